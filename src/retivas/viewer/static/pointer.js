// The mouse, pen or finger on the stage.

/** @import { Drag } from "./tools.js" */
/** @import { Place } from "./types.js" */

import { canvas } from "./dom.js";
import { distance, magnified, panned, toPhoto } from "./geometry.js";
import { submitEdit } from "./outbox.js";
import { paints, paneCount, paneSize } from "./scene.js";
import { state, update, watch } from "./state.js";
import { dragFrom, useToolAt } from "./tools.js";

const LEAST_MOVE = 3; // pixels on the screen, below which a press is a click

/** @type {{id: number, from: Place, last: Place, isMain: boolean, hasMoved: boolean, drag: Drag | null} | null} */
let press = null;

/** @param {MouseEvent} event */
function locate(event) {
  const box = canvas("stage").getBoundingClientRect();
  /** @type {Place} */
  const onScreen = [event.clientX - box.left, event.clientY - box.top];
  const place = toPhoto(state.view, paneSize(), onScreen, paneCount());
  return { place, onScreen, isShifted: event.shiftKey, isOfKeys: false };
}

/** Drop the drag that is under way, and return whether there was one. */
export function cancelDrag() {
  const wasPressed = press !== null;
  press = null;
  if (state.gesture) update({ gesture: null });
  return wasPressed;
}

/** @param {PointerEvent} event */
function start(event) {
  if (press) return;
  const { place, onScreen } = locate(event);
  const isMain = event.button === 0;
  const drag = isMain ? dragFrom(place) : null;
  press = { id: event.pointerId, from: onScreen, last: onScreen, isMain, hasMoved: Boolean(drag) && paints(), drag };
  canvas("stage").setPointerCapture(event.pointerId);
  canvas("stage").focus();
  if (drag && press.hasMoved) update({ gesture: drag(place, null) });
}

/** @param {PointerEvent} event */
function move(event) {
  const pointer = locate(event);
  if (!press) return update({ pointer });
  if (event.pointerId !== press.id) return;
  const { onScreen, place } = pointer;
  press.hasMoved ||= distance(onScreen, press.from) > (press.drag ? 1 : LEAST_MOVE);
  if (!press.hasMoved) return;
  if (press.drag) update({ pointer, gesture: press.drag(place, state.gesture) });
  else update({ pointer: null, view: panned(state.view, [onScreen[0] - press.last[0], onScreen[1] - press.last[1]]) });
  press.last = onScreen;
}

/** @param {PointerEvent} event */
function finish(event) {
  if (press?.id !== event.pointerId) return;
  const [{ isMain, hasMoved, drag }, { gesture }] = [press, state];
  cancelDrag();
  if (gesture) submitEdit(gesture);
  else if (isMain && !hasMoved && !drag) useToolAt(locate(event).place, event.shiftKey);
}

export function startPointer() {
  const stage = canvas("stage");
  stage.onpointerdown = start;
  stage.onpointermove = move;
  stage.onpointerup = finish;
  stage.onpointercancel = stage.onlostpointercapture = ({ pointerId }) => pointerId === press?.id && void cancelDrag();
  stage.onpointerleave = () => update({ pointer: null });
  // With text selected, the browser would take the press for a drag of that text, and cancel the stroke.
  for (const type of ["mousedown", "dragstart", "contextmenu"])
    stage.addEventListener(type, (event) => event.preventDefault());
  stage.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const factor = Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002));
      update({ view: magnified(state.view, factor, locate(event).place) });
    },
    { passive: false },
  );
  watch(({ wanted, tool, comparison }) => [wanted, tool, comparison?.kind], cancelDrag);
}
