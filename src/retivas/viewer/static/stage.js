// Draws the photo with its masks, in one pane or several.

/** @import { OpenEye } from "./types.js" */

import { rowsByKey } from "./cohort.js";
import { COLOURS } from "./colours.js";
import { $, canvas, element, freshContext, setPressed } from "./dom.js";
import { wholeView, zoneView } from "./geometry.js";
import { drawMarks, opacityOf, writeLabel } from "./marks.js";
import { landmarks, METHODS, paneSize } from "./scene.js";
import { state, update, watch } from "./state.js";

/** @typedef {{title: string, problem: string, photo: ImageBitmap | null, mask: ImageBitmap | null}} Pane */

const OUTLINE = 1.25; // pixels on the screen
const CRISP_ZOOM = 10; // from which pixels are drawn as squares

/**
 * Show the whole photo, or zone B closely.
 * @param {boolean} showsZone
 */
export function frame(showsZone) {
  const box = $("stage-box");
  update({ stage: { width: box.clientWidth, height: box.clientHeight } });
  const { disc } = landmarks();
  const photo = state.eye?.photo ?? state.eye?.mask ?? { width: 1, height: 1 };
  update({ showsZone, view: showsZone && disc ? zoneView(disc, paneSize()) : wholeView(photo, paneSize()) });
}

/** @param {OpenEye} eye @returns {Pane[]} */
function panesOf({ photo, mask, facts }) {
  const { comparison, flicker } = state;
  if (!comparison) return [{ title: "", problem: photo ? "" : facts.readOnly, photo, mask }];
  if (comparison.kind === "methods") {
    return METHODS.map((method) => {
      const [found, problem = ""] = [comparison.masks[method], comparison.problems[method]];
      return { title: found || problem ? method : `${method}: working…`, problem, photo, mask: found };
    });
  }
  const first = { title: facts.row.image, problem: "", photo, mask: null };
  const second = {
    title: rowsByKey().get(comparison.key)?.image ?? "",
    problem: comparison.problem || (comparison.picture ? "" : "Aligning…"),
    photo: comparison.picture,
    mask: null,
  };
  if (flicker === "off") return [first, second];
  return [flicker === "first" && comparison.picture ? first : second];
}

/**
 * Have a context draw in the photo's pixels.
 * @param {OffscreenCanvasRenderingContext2D} context
 */
function enterPhoto(context) {
  const [{ zoom, centre }, pane] = [state.view, paneSize()];
  context.translate(pane.width / 2, pane.height / 2);
  context.scale(zoom, zoom);
  context.translate(-centre[0], -centre[1]);
  context.imageSmoothingEnabled = zoom < CRISP_ZOOM;
}

function paneBuffer() {
  const { width, height } = paneSize();
  const buffer = new OffscreenCanvas(Math.ceil(width * devicePixelRatio), Math.ceil(height * devicePixelRatio));
  return /** @type {OffscreenCanvasRenderingContext2D} */ (buffer.getContext("2d"));
}

/**
 * A pane's photo and masks. Outlines lie just outside the vessels, whose own colour is what classes are judged by.
 * @param {Pane} pane
 */
function paint({ photo, mask }) {
  const context = paneBuffer();
  const { width, height } = context.canvas;
  /** @param {OffscreenCanvasRenderingContext2D} target @param {ImageBitmap} picture */
  const place = (target, picture) => {
    target.save();
    target.scale(devicePixelRatio, devicePixelRatio);
    enterPhoto(target);
    target.drawImage(picture, -0.5, -0.5);
    target.restore();
  };
  /** @param {string} layer @param {() => OffscreenCanvas} picture */
  const lay = (layer, picture) => {
    context.globalAlpha = opacityOf(layer);
    if (context.globalAlpha) context.drawImage(picture(), 0, 0);
  };
  context.fillRect(0, 0, width, height);
  context.globalAlpha = state.isBare ? 1 : opacityOf("photo");
  if (photo) place(context, photo);
  if (opacityOf("grey")) {
    context.globalAlpha = opacityOf("grey");
    context.globalCompositeOperation = "saturation";
    context.fillRect(0, 0, width, height);
    context.globalCompositeOperation = "source-over";
  }
  if (!mask) return context.canvas;

  const filled = paneBuffer();
  place(filled, mask);
  lay("classes", () => filled.canvas);
  lay("outlines", () => {
    // An enlarged mask fades out over a whole pixel of the photo. Laid over itself, it gets a sharp edge.
    const [solid, outlines] = [paneBuffer(), paneBuffer()];
    solid.drawImage(filled.canvas, 0, 0);
    for (let zoom = Math.min(state.view.zoom, CRISP_ZOOM); zoom > 1; zoom /= 1.5) solid.drawImage(solid.canvas, 0, 0);
    const reach = Math.round(OUTLINE * devicePixelRatio);
    for (const [x, y] of [
      [reach, 0],
      [-reach, 0],
      [0, reach],
      [0, -reach],
    ])
      outlines.drawImage(solid.canvas, x, y);
    outlines.globalCompositeOperation = "destination-out";
    outlines.drawImage(solid.canvas, 0, 0);
    return outlines.canvas;
  });
  lay("vessels", () => {
    filled.globalCompositeOperation = "source-in";
    filled.fillStyle = COLOURS.vessel;
    filled.fillRect(0, 0, width, height);
    return filled.canvas;
  });
  return context.canvas;
}

/**
 * The pointer moves far more often than the picture changes, so that is kept.
 * @type {{inputs: unknown[], panes: OffscreenCanvas[]}}
 */
let painted = { inputs: [], panes: [] };
let isQueued = false;

function draw() {
  isQueued = false;
  const context = freshContext(canvas("stage"));
  const { eye, view, stage, layers, isBare, comparison, flicker, pointer } = state;
  if (!eye || !stage.width || !stage.height) return;
  const [panes, { width, height }] = [panesOf(eye), paneSize()];
  const inputs = [eye.photo, eye.mask, view, stage, layers, isBare, comparison, flicker, devicePixelRatio];
  if (inputs.some((input, index) => input !== painted.inputs[index])) painted = { inputs, panes: panes.map(paint) };
  panes.forEach(({ title }, index) => {
    const picture = painted.panes[index];
    const left = Math.round(index * width);
    context.drawImage(picture, left, 0, picture.width / devicePixelRatio, picture.height / devicePixelRatio);
    if (index) context.clearRect(left - 1, 0, 2, height);
    context.textAlign = "left";
    writeLabel(context, title, [left + 12, 20], COLOURS.mark, 15);
  });
  if (!comparison) drawMarks(context, eye);
  context.textAlign = "center";
  if (pointer?.isOfKeys) writeLabel(context, "+", pointer.onScreen, COLOURS.mark, 28);
}

function showProblems() {
  const panes = state.eye ? panesOf(state.eye) : [];
  $("pane-problems").replaceChildren(...panes.map(({ problem }) => element("p", {}, problem)));
}

export function startStage() {
  const box = $("stage-box");
  new ResizeObserver(() => {
    const [width, height] = [box.clientWidth, box.clientHeight];
    if (width && (width !== state.stage.width || height !== state.stage.height)) update({ stage: { width, height } });
  }).observe(box);
  $("fit").onclick = () => frame(false);
  $("zone").onclick = () => frame(!state.showsZone);
  watch(
    ({ showsZone }) => [showsZone],
    () => setPressed($("zone"), state.showsZone),
  );
  watch(({ eye, comparison, flicker }) => [eye?.facts, comparison, flicker], showProblems);
  watch(
    (whole) => [whole],
    () => {
      if (!isQueued && state.eye) requestAnimationFrame(draw);
      isQueued = Boolean(state.eye);
    },
  );
}
