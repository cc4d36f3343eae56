// Draws the photo and its layers, and keeps the pan and zoom. Places are in the photo's pixels.

import { $, COLOURS, element, freshContext } from "./page.js";

const canvas = $("stage");
const LAYERS = {
  photo: ["Photo", 1], grey: ["Photo in grey", 0.9], vessels: ["Vessels", 0.7, false, COLOURS.vessel],
  classes: ["Arteries and veins", 0.75, true, COLOURS.artery, COLOURS.vein], lines: ["Centrelines", 0.9, false],
  marks: ["Width marks", 0.8, false], calibreVessels: ["CRAE and CRVE vessels", 1, true, COLOURS.mark],
  disc: ["Disc", 1], cup: ["Cup", 0.8], zones: ["Zones B and C", 0.6], fovea: ["Fovea", 1],
};
const opacity = {};
let view = { zoom: 1, x: 0, y: 0 }, isQueued = false;

/** What is shown. Change it, then call redraw. */
export const scene = {};

for (const [name, [title, start, checked = true, ...colours]] of Object.entries(LAYERS)) {
  const box = element("input", { type: "checkbox", checked, id: `layer-${name}` });
  const slider = element("input", { type: "range", min: 0, max: 1, step: 0.05, value: start, ariaLabel: `${title}: opacity` });
  const swatches = colours.map((colour) => element("i"));
  swatches.forEach((swatch, index) => (swatch.style.background = colours[index]));
  opacity[name] = () => (box.checked && !(scene.isBare && name !== "photo") ? Number(slider.value) : 0);
  $("layers").append(element("div", { oninput: redraw }, element("label", {}, box, ` ${title}`, ...swatches), slider));
}
new ResizeObserver(redraw).observe(canvas);

const paneWidth = () => canvas.clientWidth / (scene.rivals?.length ?? 1);
export const zoom = () => view.zoom;
export const middle = () => [view.x, view.y];

export function toPhoto(event) {
  const across = event.offsetX - paneWidth() * (Math.min(Math.max(Math.floor(event.offsetX / paneWidth()), 0), (scene.rivals?.length ?? 1) - 1) + 0.5);
  return [view.x + across / view.zoom, view.y + (event.offsetY - canvas.clientHeight / 2) / view.zoom];
}

export function fit() {
  const { width, height } = scene.photo ?? scene.mask ?? { width: 1, height: 1 };
  view = { zoom: 0.98 * Math.min(paneWidth() / width, canvas.clientHeight / height), x: width / 2, y: height / 2 };
  redraw();
}

export function pan(dx, dy) {
  view.x -= dx / view.zoom;
  view.y -= dy / view.zoom;
  redraw();
}

export function magnify(factor, [x, y] = middle()) {
  const next = Math.min(40, Math.max(0.02, view.zoom * factor)), kept = view.zoom / next;
  view = { zoom: next, x: x + (view.x - x) * kept, y: y + (view.y - y) * kept };
  redraw();
}

export function redraw() {
  if (!isQueued) requestAnimationFrame(draw);
  isQueued = true;
}

/** A mask in one colour, made once. */
const recoloured = new WeakMap();
function plain(mask) {
  if (!recoloured.has(mask)) {
    const context = new OffscreenCanvas(mask.width, mask.height).getContext("2d");
    context.drawImage(mask, 0, 0);
    Object.assign(context, { globalCompositeOperation: "source-in", fillStyle: COLOURS.vessel }).fillRect(0, 0, mask.width, mask.height);
    recoloured.set(mask, context.canvas);
  }
  return recoloured.get(mask);
}

function draw() {
  isQueued = false;
  const context = freshContext(canvas);
  (scene.rivals ?? [null]).forEach((rival, index) => {
    const left = index * paneWidth();
    context.save();
    context.beginPath();
    context.rect(left + Math.min(index, 1), 0, paneWidth() - 1, canvas.clientHeight);
    context.clip();
    context.translate(left + paneWidth() / 2, canvas.clientHeight / 2);
    context.scale(view.zoom, view.zoom);
    context.translate(-view.x, -view.y);
    context.imageSmoothingEnabled = view.zoom < 3;
    context.imageSmoothingQuality = "medium";
    const show = (alpha, bitmap, change = (same) => same) => alpha && bitmap && Object.assign(context, { globalAlpha: alpha }).drawImage(change(bitmap), -0.5, -0.5);
    show(opacity.photo(), scene.photo);
    if (scene.photo && opacity.grey()) {
      // Orange would not show on the retina's own colour.
      Object.assign(context, { globalAlpha: opacity.grey(), globalCompositeOperation: "saturation", fillStyle: "#000" });
      context.fillRect(-0.5, -0.5, scene.photo.width, scene.photo.height);
      context.globalCompositeOperation = "source-over";
    }
    if (rival) show(scene.isBare ? 0 : 0.75, rival.mask);
    else {
      show(opacity.vessels(), scene.mask, plain);
      show(opacity.classes(), scene.mask);
      drawShapes(context);
    }
    context.restore();
    if (rival) label(context, rival.mask ? rival.method : `${rival.method}: working…`, left + 12, 24, "#fff", 15);
  });
  if (scene.usesKeys) label(context, "+", canvas.clientWidth / 2 - 9, canvas.clientHeight / 2 + 9, "#fff", 28);
}

function label(context, text, x, y, fillStyle, size) {
  Object.assign(context, { font: `600 ${size}px system-ui, sans-serif`, lineWidth: size / 4, strokeStyle: "#000", fillStyle });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

function drawShapes(context) {
  const pixel = 1 / view.zoom, { disc, cup, fovea, segments = [], calibreVessels = [] } = scene;
  Object.assign(context, { lineCap: "round", lineJoin: "round" });
  const stroke = (alpha, strokeStyle, width, trace, dashes = []) => {
    if (!alpha) return;
    Object.assign(context, { globalAlpha: alpha, strokeStyle, lineWidth: width * pixel }).setLineDash(dashes.map((dash) => dash * pixel));
    context.beginPath();
    trace();
    context.stroke();
    context.setLineDash([]);
  };
  const path = (flat, every = Infinity) => {
    for (let at = 0; at < flat.length; at += 2) context[at % every ? "lineTo" : "moveTo"](flat[at], flat[at + 1]);
  };
  const circle = ([x, y], radius) => (context.moveTo(x + radius, y), context.arc(x, y, radius, 0, 7));

  stroke(opacity.marks(), "#fff", 1, () => segments.forEach((segment) => path(segment.marks, 4)));
  for (const kind of ["artery", "vein", "vessel"]) {
    const trace = () => segments.forEach((segment) => segment.kind === kind && path(segment.line));
    stroke(opacity.lines(), "#000", 3, trace);
    stroke(opacity.lines(), COLOURS[kind], 1.5, trace, kind === "vein" ? [5, 4] : []);
  }
  stroke(scene.hovered ? 0.9 : 0, "#fff", 2.5, () => scene.hovered.forEach((segment) => path(segment.line)));
  stroke(opacity.calibreVessels(), COLOURS.mark, 1.5, () => calibreVessels.forEach((vessel) => path(vessel.marks, 4)));
  const taken = []; // a label that would cover another waits for a closer zoom
  for (const { kind, width, marks } of opacity.calibreVessels() ? calibreVessels : []) {
    const [x, y] = marks.slice(-2);
    if (taken.some((other) => Math.abs(other.x - x) < 44 * pixel && Math.abs(other.y - y) < 13 * pixel)) continue;
    taken.push({ x, y });
    label(context, `${kind[0].toUpperCase()} ${width.toFixed(1)}`, x + 6 * pixel, y, COLOURS.mark, 11 * pixel);
  }
  if (disc) {
    stroke(opacity.disc(), "#fff", 2, () => path(disc.outline));
    stroke(opacity.zones(), "#fff", 1, () => [2, 3, 5].forEach((radii) => circle(disc.centre, (radii * disc.diameter) / 2)), [6, 5]);
  }
  if (cup) stroke(opacity.cup(), "#1b2430", 1.5, () => path(cup));
  if (fovea) {
    const [x, y] = fovea, arm = 13 * pixel;
    stroke(opacity.fovea(), "#fff", 2, () => (circle(fovea, 8 * pixel), path([x - arm, y, x + arm, y, x, y - arm, x, y + arm], 4)));
  }
  if (scene.probe) stroke(1, "#fff", 2, () => path(scene.probe));
  if (scene.ghost) stroke(1, COLOURS.mark, 1.5, () => circle(scene.ghost.centre, scene.ghost.diameter / 2));
  for (const { label: kind, strokes: [{ points, width }] } of scene.wet ?? []) {
    stroke(0.8, COLOURS[kind] ?? "#000", width / pixel, () => path([...points.flat(), points.at(-1)[0] + 0.01, points.at(-1)[1]]));
  }
}
