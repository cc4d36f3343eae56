// The lines and labels over the photo. They are drawn in the screen's pixels, so they keep their size at any zoom.

/** @import { CalibreVessel, OpenEye, Place } from "./types.js" */

import { COLOURS } from "./colours.js";
import { between, distance, placedOutline, placeLabels, toScreen } from "./geometry.js";
import {
  caliperOf,
  doubtfulVessels,
  inUnit,
  landmarks,
  litSegments,
  nameOf,
  paints,
  pendingEdits,
  selectedVessel,
} from "./scene.js";
import { state } from "./state.js";

const LABEL = { width: 66, height: 17 };
const LEAST_DISC_FOR_LABELS = 100; // around a smaller disc they would hide the vessels
const ZONE_DIAMETERS = [2, 3, 5];
const HANDLE_GAP = 9; // between an edge and its handle, which would otherwise hide it

/** @param {string} layer */
export const opacityOf = (layer) => (state.layers[layer].isOn && !state.isBare ? state.layers[layer].opacity : 0);

/** @param {Place} place */
const onScreen = (place) => toScreen(state.view, state.stage, place);

/**
 * Where the selected vessel's width is dragged, on the screen.
 * @param {[Place, Place]} edges
 * @returns {Place[]}
 */
export function handlesOf(edges) {
  const [one, other] = edges.map(onScreen);
  const gap = HANDLE_GAP / distance(one, other);
  return [between(one, other, -gap), between(one, other, 1 + gap)];
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {Place} middle
 * @param {string} colour
 * @param {number} size
 */
export function writeLabel(context, text, [x, y], colour, size) {
  Object.assign(context, { font: `600 ${size}px system-ui, sans-serif`, textBaseline: "middle", lineJoin: "round" });
  Object.assign(context, { lineWidth: size / 3.5, strokeStyle: COLOURS.casing, fillStyle: colour });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number[][]} lines In the photo's pixels.
 * @param {object} style
 * @param {number} [style.opacity]
 * @param {string} [style.colour]
 * @param {number} [style.width]
 * @param {number[]} [style.dashes]
 * @param {boolean} [style.isCased] A dark edge keeps a line visible on the bright disc.
 * @param {boolean} [style.inPairs] Every two points are a line of their own.
 */
function drawLines(context, lines, { opacity = 1, colour = COLOURS.mark, width = 1, dashes = [], isCased, inPairs }) {
  if (!opacity) return;
  context.beginPath();
  for (const line of lines) {
    for (let at = 0; at < line.length; at += 2) {
      const [x, y] = onScreen([line[at], line[at + 1]]);
      if (at === 0 || (inPairs && at % 4 === 0)) context.moveTo(x, y);
      else context.lineTo(x, y);
    }
  }
  context.globalAlpha = opacity;
  if (isCased) Object.assign(context, { strokeStyle: COLOURS.casing, lineWidth: width + 2 }).stroke();
  context.setLineDash(dashes);
  Object.assign(context, { strokeStyle: colour, lineWidth: width }).stroke();
  context.setLineDash([]);
  context.globalAlpha = 1;
}

/** @param {Place} centre @param {number} diameter */
const circle = (centre, diameter) => placedOutline(null, { centre, diameter }).outline;

/** @param {CanvasRenderingContext2D} context @param {OpenEye} eye */
export function drawMarks(context, eye) {
  Object.assign(context, { lineCap: "round", lineJoin: "round", textAlign: "center" });
  drawLines(
    context,
    eye.segments.map(({ marks }) => marks),
    { opacity: opacityOf("marks"), inPairs: true },
  );
  for (const kind of /** @type {const} */ (["artery", "vein", "vessel"])) {
    const lines = eye.segments.filter((segment) => segment.kind === kind).map(({ line }) => line);
    const dashes = kind === "vein" ? [5, 5] : [];
    drawLines(context, lines, {
      opacity: opacityOf("lines"),
      colour: COLOURS[kind],
      width: 1.5,
      dashes,
      isCased: true,
    });
  }
  drawLandmarks(context);
  if (opacityOf("calibreVessels")) drawCalibreVessels(context, eye.calibreVessels);
  if (state.isBare) return;

  drawLines(
    context,
    litSegments().map(({ line }) => line),
    { opacity: 0.9, width: 1.5, dashes: [2, 5] },
  );
  if (state.card?.profile) drawLines(context, [state.card.profile.at], { width: 2, isCased: true });
  for (const edit of pendingEdits()) {
    if (edit.action !== "draw") continue;
    const [{ points, width }] = edit.strokes;
    const [x, y] = points[points.length - 1];
    const line = [...points.flat(), x + 0.01, y]; // so that one point makes a dot
    drawLines(context, [line], { opacity: 0.6, colour: COLOURS[edit.label], width: width * state.view.zoom });
  }
  if (state.pointer && paints()) drawLines(context, [circle(state.pointer.place, state.brushSize)], { isCased: true });
}

/** @param {CanvasRenderingContext2D} context */
function drawLandmarks(context) {
  const { disc, cup, fovea } = landmarks();
  if (disc) {
    const rings = ZONE_DIAMETERS.map((times) => circle(disc.centre, times * disc.diameter));
    drawLines(context, rings, { opacity: opacityOf("zones"), dashes: [6, 6] });
    drawLines(context, [disc.outline], { opacity: opacityOf("disc"), width: 1.5, isCased: true });
  }
  if (cup)
    drawLines(context, [cup.outline], { opacity: opacityOf("cup"), colour: COLOURS.cup, width: 1.5, isCased: true });
  if (fovea) {
    const [[x, y], arm] = [fovea, 11 / state.view.zoom];
    const cross = [
      [x - arm, y, x + arm, y],
      [x, y - arm, x, y + arm],
    ];
    drawLines(context, cross, { opacity: opacityOf("fovea"), width: 1.5, isCased: true });
  }
}

/** @param {CanvasRenderingContext2D} context @param {CalibreVessel[]} all */
function drawCalibreVessels(context, all) {
  const [opacity, selected, doubtful] = [opacityOf("calibreVessels"), selectedVessel(), doubtfulVessels()];
  // In order of their claim to a label.
  const vessels = [
    ...new Set([...(selected ? [selected] : []), ...doubtful, ...all.filter(({ isTicked }) => isTicked)]),
  ];
  const calipers = vessels.map(caliperOf);
  const middles = calipers.map(([one, other]) => between(one, other, 0.5));
  const labels = placeLabels(middles.map(onScreen), onScreen(landmarks().disc?.centre ?? [0, 0]), LABEL);
  const { zoom } = state.view;
  const isClose = (landmarks().disc?.diameter ?? 0) * zoom > LEAST_DISC_FOR_LABELS;
  drawLines(
    context,
    calipers.map((edges) => edges.flat()),
    { opacity, width: 1.5, isCased: true },
  );

  vessels.forEach((vessel, index) => {
    const [middle, label, width] = [middles[index], labels[index], distance(...calipers[index])];
    const shownWidth = Math.abs(width - vessel.width) < 0.02 ? vessel.width : width; // the edges are rounded
    const isDoubtful = doubtful.includes(vessel);
    if (isDoubtful)
      drawLines(context, [circle(middle, width + 34 / zoom)], {
        opacity,
        colour: COLOURS.doubt,
        width: 2,
        isCased: true,
      });
    if (!label || !(isClose || isDoubtful || vessel === selected)) return;
    const [x, y] = onScreen(middle);
    const [from, to] = [between([x, y], label, 0.2), between([x, y], label, 0.7)];
    context.globalAlpha = opacity;
    context.beginPath();
    context.moveTo(...from);
    context.lineTo(...to);
    Object.assign(context, { strokeStyle: COLOURS[vessel.kind], lineWidth: 1 }).stroke();
    context.beginPath();
    context.roundRect(
      label[0] - LABEL.width / 2 + 1,
      label[1] - LABEL.height / 2 + 1,
      LABEL.width - 2,
      LABEL.height - 2,
      4,
    );
    Object.assign(context, { fillStyle: vessel === selected ? COLOURS.mark : `${COLOURS.casing}d0` }).fill();
    Object.assign(context, { font: "600 11px system-ui, sans-serif", textBaseline: "middle" });
    context.fillStyle = vessel === selected ? COLOURS.casing : COLOURS[vessel.kind];
    context.fillText(
      `${nameOf(vessel)}${isDoubtful ? "?" : ""}  ${inUnit(shownWidth)}`,
      label[0],
      label[1] + 1,
      LABEL.width - 6,
    );
  });

  for (const [x, y] of selected ? handlesOf(calipers[0]) : []) {
    context.beginPath();
    context.arc(x, y, 4.5, 0, 2 * Math.PI);
    Object.assign(context, { fillStyle: COLOURS.mark, strokeStyle: COLOURS.casing, lineWidth: 1.5 }).fill();
    context.stroke();
  }
  context.globalAlpha = 1;
}
