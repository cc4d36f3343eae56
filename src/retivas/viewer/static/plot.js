// A histogram or a scatter plot in which every eye has a place that can be clicked.

import { $, COLOURS, freshContext, shown } from "./page.js";

const MARGIN = { left: 48, right: 14, top: 10, bottom: 24 };

function axis(values, from, to) {
  let low = values.reduce((a, b) => Math.min(a, b)), high = values.reduce((a, b) => Math.max(a, b));
  const spare = (high - low) * 0.04 || Math.abs(low) * 0.05 || 1;
  [low, high] = [low - spare, high + spare];
  const rough = (high - low) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((each) => each * power).find((each) => each >= rough);
  const ticks = [];
  for (let index = Math.ceil(low / step); index * step <= high; index++) ticks.push(Number((index * step).toPrecision(6)));
  return { ticks, at: (value) => from + ((value - low) / (high - low)) * (to - from) };
}

/** `points` have x, y (unless it is a histogram), a row, and a name. */
export function drawPlot(points, isScatter, open) {
  const canvas = $("plot"), context = freshContext(canvas);
  const right = canvas.clientWidth - MARGIN.right, bottom = canvas.clientHeight - MARGIN.bottom;
  const hint = points.length ? "Click to open an eye. Outliers are orange diamonds or blocks." : "No values to plot.";
  $("plot-hint").textContent = hint;
  canvas.onclick = canvas.onpointermove = null;
  if (!points.length) return;

  const across = axis(points.map((point) => point.x), MARGIN.left, right);
  let up, block;
  if (isScatter) {
    up = axis(points.map((point) => point.y), bottom, MARGIN.top);
    for (const point of points) point.place = [across.at(point.x), up.at(point.y)];
  } else {
    const width = (right - MARGIN.left) / Math.min(40, Math.ceil(2 * Math.sqrt(points.length)) + 4), counts = new Map();
    for (const point of points.sort((a, b) => a.x - b.x)) {
      point.bin = Math.floor((across.at(point.x) - MARGIN.left) / width);
      counts.set(point.bin, (point.level = (counts.get(point.bin) ?? 0) + 1));
    }
    up = axis([0, Math.max(5, ...counts.values())], bottom, MARGIN.top);
    block = [width - 1, up.at(0) - up.at(1)];
    for (const point of points) point.place = [MARGIN.left + (point.bin + 0.5) * width, up.at(point.level - 0.5)];
  }

  context.textBaseline = "middle";
  const grid = (text, x, y, align, ...line) => {
    Object.assign(context, { fillStyle: "#303b4a", textAlign: align }).fillRect(...line);
    Object.assign(context, { fillStyle: COLOURS.quiet }).fillText(text, x, y);
  };
  for (const tick of across.ticks) grid(tick, across.at(tick), bottom + 13, "center", across.at(tick), MARGIN.top, 1, bottom - MARGIN.top);
  for (const tick of up.ticks) grid(tick, MARGIN.left - 5, up.at(tick), "right", MARGIN.left, up.at(tick), right - MARGIN.left, 1);
  for (const { place: [x, y], row } of points) {
    context.fillStyle = row.outlier ? COLOURS.artery : COLOURS.vein;
    context.beginPath();
    if (block) context.rect(x - block[0] / 2, y - block[1] / 2, block[0], block[1] > 4 ? block[1] - 1 : block[1] + 1);
    else if (row.outlier) for (const [dx, dy] of [[5, 0], [0, 5], [-5, 0], [0, -5]]) context.lineTo(x + dx, y + dy);
    else context.arc(x, y, points.length > 500 ? 1.5 : 3.5, 0, 7);
    context.fill();
  }

  const nearest = (event) => {
    const distance = ({ place: [x, y] }) => Math.hypot(x - event.offsetX, y - event.offsetY);
    const point = points.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    return distance(point) < 28 ? point : null;
  };
  canvas.onpointermove = (event) => {
    const point = nearest(event);
    $("plot-hint").textContent = point ? `${point.row.image}: ${[point.x, ...(isScatter ? [point.y] : [])].map(shown).join(", ")}` : hint;
  };
  canvas.onclick = (event) => nearest(event) && open(nearest(event).row);
}
