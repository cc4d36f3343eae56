// What each tool makes of a click, a drag, and the keys for smaller and larger.

/** @import { CalibreVessel, Circle, Drawing, Edit, Place, Placing, Tool, Widening } from "./types.js" */

import { $, button, input, select, setPressed, setValue } from "./dom.js";
import { clamp, distance, rounded, toScreen, widened, withEdgeAt } from "./geometry.js";
import { handlesOf } from "./marks.js";
import { submitEdit } from "./outbox.js";
import {
  activeTool,
  anchorOf,
  calibreVesselAt,
  caliperOf,
  canEdit,
  landmarks,
  paints,
  segmentNear,
  selectedVessel,
} from "./scene.js";
import { state, update, watch } from "./state.js";

/** @typedef {(to: Place, sofar: Edit | null) => Edit} Drag Gives the edit that the drag has made by a place. */

/** @type {Record<Tool, string>} */
const HINTS = {
  look: "Drag to move, and scroll to zoom. Click a vessel in zone B to choose it.",
  swap: "Click a vessel to swap it and its branches. Shift-click swaps one segment.",
  brush: "The right button moves the photo.",
  erase: "The right button moves the photo.",
  disc: "Drag the disc, or its rim to resize it. A click elsewhere puts it there.",
  cup: "Drag the cup, or its rim to resize it. Delete says that there is none.",
  fovea: "Drag the fovea, or click where it is.",
};
const GRIP = 10; // pixels on the screen
const BRUSH_SIZES = { least: 1, most: 120 };
const SMALLEST_CIRCLE = 8;
const SIZE_STEP = 1.03;

/** @param {Place[]} points @returns {Drawing} */
function drawing(points) {
  const label = activeTool() === "erase" ? "background" : state.paint;
  return { action: "draw", label, strokes: [{ width: state.brushSize, points: points.map(rounded) }] };
}

/** @param {"disc" | "cup"} action @param {Circle} circle @returns {Placing} */
function placing(action, { centre: [x, y], diameter }) {
  return { action, x, y, diameter: Math.max(SMALLEST_CIRCLE, diameter) };
}

/** @param {CalibreVessel} vessel @param {[Place, Place]} edges @returns {Widening} */
function widening(vessel, edges) {
  const [x, y] = anchorOf(vessel);
  return { action: "width", x, y, edges };
}

/** @param {"disc" | "cup"} part */
function usualDiameter(part) {
  const { width = 0, height = 0 } = state.eye?.photo ?? {};
  const ofDisc = landmarks().disc?.diameter ?? Math.min(width, height) / 6;
  return landmarks()[part]?.diameter ?? (part === "disc" ? ofDisc : 0.4 * ofDisc);
}

/** @param {Place} place @param {boolean} isShifted */
export function useToolAt(place, isShifted) {
  const tool = activeTool();
  if (paints()) submitEdit(drawing([place]));
  else if (tool === "disc" || tool === "cup")
    submitEdit(placing(tool, { centre: place, diameter: usualDiameter(tool) }));
  else if (tool === "fovea") submitEdit({ action: "fovea", x: place[0], y: place[1] });
  else if (tool === "swap") {
    const anchor = segmentNear(place)?.anchor;
    if (anchor) submitEdit({ action: isShifted ? "swap_segment" : "swap", x: anchor[0], y: anchor[1] });
    else update({ notice: "There is no traced vessel at that place." });
  } else {
    const vessel = calibreVesselAt(place);
    update({ selected: vessel && anchorOf(vessel) });
  }
}

/**
 * The drag that starts at a place; or null if a drag from there moves the photo.
 * @param {Place} from
 * @returns {Drag | null}
 */
export function dragFrom(from) {
  const tool = activeTool();
  if (paints()) return (to, sofar) => drawing([...(sofar?.action === "draw" ? sofar.strokes[0].points : []), to]);
  if (tool === "disc" || tool === "cup") return circleDrag(tool, from);
  if (tool === "look") return edgeDrag(from);
  const { fovea } = landmarks();
  const isOnFovea = tool === "fovea" && fovea && distance(from, fovea) * state.view.zoom < 1.5 * GRIP;
  return isOnFovea ? ([x, y]) => ({ action: "fovea", x, y }) : null;
}

/** @param {"disc" | "cup"} part @param {Place} from @returns {Drag | null} */
function circleDrag(part, from) {
  const circle = landmarks()[part];
  if (!circle) return null;
  const { centre, diameter } = circle;
  const [away, grip] = [distance(from, centre), GRIP / state.view.zoom];
  if (away > diameter / 2 + grip) return null;
  if (away > Math.max(diameter / 2 - grip, diameter / 3)) {
    return (to) => placing(part, { centre, diameter: (diameter * distance(to, centre)) / away });
  }
  return (to, sofar) =>
    placing(part, {
      centre: [centre[0] + to[0] - from[0], centre[1] + to[1] - from[1]],
      diameter: sofar && "diameter" in sofar ? sofar.diameter : diameter, // a key may have changed it on the way
    });
}

/** @param {Place} from @returns {Drag | null} */
function edgeDrag(from) {
  const vessel = selectedVessel();
  if (!vessel || !canEdit()) return null;
  const edges = caliperOf(vessel);
  const gaps = handlesOf(edges).map((handle) => distance(handle, toScreen(state.view, state.stage, from)));
  const moved = gaps[0] < gaps[1] ? 0 : 1;
  if (gaps[moved] > GRIP) return null;
  const [x, y] = edges[moved];
  return (to) => widening(vessel, withEdgeAt(edges, moved, [x + to[0] - from[0], y + to[1] - from[1]]));
}

/**
 * Of the brush, the disc, the cup or the chosen vessel's width.
 * @param {number} way 1 or -1.
 */
export function resize(way) {
  const [tool, factor, vessel] = [activeTool(), SIZE_STEP ** way, selectedVessel()];
  if (tool === "disc" || tool === "cup") {
    const circle = landmarks()[tool];
    if (!circle) return;
    const edit = placing(tool, { centre: circle.centre, diameter: circle.diameter * factor });
    if (state.gesture) update({ gesture: edit });
    else submitEdit(edit);
  } else if (paints()) {
    const step = state.brushSize + way > 10 ? 2 : 1;
    update({ brushSize: clamp(state.brushSize + way * step, BRUSH_SIZES.least, BRUSH_SIZES.most) });
  } else if (vessel && !state.gesture) submitEdit(widening(vessel, widened(caliperOf(vessel), factor)));
}

export function removeCup() {
  const { cup } = landmarks();
  if (cup && activeTool() === "cup") submitEdit({ ...placing("cup", cup), diameter: 0 });
}

/** @param {"undo" | "redo"} action */
export function stepHistory(action) {
  if (!button(action).disabled) submitEdit({ action });
}

const toolNames = () => /** @type {Tool[]} */ (Object.keys(HINTS));

function show() {
  const { eye, outbox, comparison } = state;
  for (const tool of toolNames()) {
    setPressed($(`tool-${tool}`), tool === activeTool());
    button(`tool-${tool}`).disabled = tool !== "look" && !canEdit();
  }
  $("paint").hidden = activeTool() !== "brush";
  $("size-label").hidden = !paints();
  setValue(input("size"), String(state.brushSize));
  $("size-value").textContent = `${state.brushSize} px`;
  $("hint").textContent = comparison ? "" : eye?.facts.readOnly || HINTS[activeTool()];
  // While edits are under way, only the server knows.
  const isUnknown = !eye?.isCurrent || outbox.some(({ key, edit }) => key === eye.key && edit);
  button("undo").disabled = !canEdit() || !(isUnknown || eye?.facts.canUndo);
  button("redo").disabled = !canEdit() || !(isUnknown || eye?.facts.canRedo);
}

export function startTools() {
  for (const tool of toolNames()) $(`tool-${tool}`).onclick = () => update({ tool });
  $("undo").onclick = () => stepHistory("undo");
  $("redo").onclick = () => stepHistory("redo");
  input("size").oninput = () => update({ brushSize: Number(input("size").value) });
  select("paint").onchange = () => {
    update({ paint: /** @type {import("./types.js").Kind} */ (select("paint").value) });
    $("stage").focus();
  };
  watch(
    ({ eye, wanted, tool, brushSize, comparison, outbox }) => [eye, wanted, tool, brushSize, comparison, outbox],
    show,
  );
}
