// Those of drawing/pictures.py. They show on a retina, and colour-blind people can tell them apart.

export const COLOURS = {
  artery: "#ffdd33",
  vein: "#33b5ff",
  vessel: "#6ef0be",
  background: "#000000",
  mark: "#ffffff",
  cup: "#c080ff",
  doubt: "#ff9ad5",
  casing: "#141820",
  quiet: "#a0adbd",
  grid: "#303b4a",
  outlier: "#ff9a52",
};
