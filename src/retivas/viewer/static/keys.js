// The keyboard, while an eye is shown.

/** @import { Place } from "./types.js" */

import { toggleFlicker, toggleMethods, togglePair } from "./compare.js";
import { $, dialog } from "./dom.js";
import { magnified, panned } from "./geometry.js";
import { goTo, step } from "./navigation.js";
import { cancelDrag } from "./pointer.js";
import { acceptAndGoOn, excludeAndAskWhy } from "./review.js";
import { paneSize, shownEye } from "./scene.js";
import { frame } from "./stage.js";
import { state, update } from "./state.js";
import { removeCup, resize, stepHistory, useToolAt } from "./tools.js";
import { selectNext, toggleSelected } from "./vessels.js";

const zoom = (/** @type {number} */ factor) => update({ view: magnified(state.view, factor, state.view.centre) });

/**
 * These go on while their key is held.
 * @type {Record<string, () => unknown>}
 */
const REPEATING = {
  n: () => step(1),
  p: () => step(-1),
  j: () => selectNext(1),
  k: () => selectNext(-1),
  "+": () => zoom(1.25),
  "=": () => zoom(1.25),
  "-": () => zoom(0.8),
  "[": () => resize(-1),
  "]": () => resize(1),
};

/** @type {Record<string, (event: KeyboardEvent) => unknown>} */
const ONCE = {
  a: acceptAndGoOn,
  x: excludeAndAskWhy,
  z: ({ shiftKey }) => stepHistory(shiftKey ? "redo" : "undo"),
  v: () => update({ tool: "look" }),
  s: () => update({ tool: "swap" }),
  b: () => update({ tool: "brush" }),
  e: () => update({ tool: "erase" }),
  d: () => update({ tool: "disc" }),
  u: () => update({ tool: "cup" }),
  f: () => update({ tool: "fovea" }),
  r: () => toggleSelected("swap"),
  t: () => toggleSelected("tick"),
  y: () => toggleSelected("daughters"),
  g: () => frame(!state.showsZone),
  0: () => frame(false),
  c: toggleMethods,
  o: togglePair,
  l: toggleFlicker,
  h: () => update({ isBare: true }),
  delete: removeCup,
  backspace: removeCup,
  escape: () => cancelDrag() || goTo(""),
};

/** @type {Record<string, Place>} */
const ARROWS = { arrowleft: [1, 0], arrowright: [-1, 0], arrowup: [0, 1], arrowdown: [0, -1] };

/**
 * Move the photo under a cross, which stands in for the pointer.
 * @param {Place} way
 * @param {boolean} isFine
 */
function moveUnderCross([across, down], isFine) {
  const [pixels, { width, height }] = [isFine ? 3 : 16, paneSize()];
  const view = panned(state.view, [across * pixels, down * pixels]);
  update({
    view,
    pointer: { place: view.centre, onScreen: [width / 2, height / 2], isShifted: false, isOfKeys: true },
  });
}

/**
 * Returns whether the key was one of ours.
 * @param {KeyboardEvent} event
 */
function press(event) {
  const [key, target] = [event.key.toLowerCase(), /** @type {HTMLElement} */ (event.target)];
  if (target.matches("textarea, select")) {
    if (key === "escape") $("stage").focus();
    return false;
  }
  // Many keyboards make brackets with AltGr or Option, which are reported as these.
  const isModified = (event.ctrlKey || event.metaKey || event.altKey) && key !== "[" && key !== "]";
  if (isModified) {
    if (event.altKey || (key !== "z" && key !== "y")) return false;
    stepHistory(key === "y" || event.shiftKey ? "redo" : "undo");
  } else if (key in REPEATING) REPEATING[key]();
  else if (key in ONCE) {
    if (!event.repeat) ONCE[key](event);
  } else if (target !== $("stage")) return false;
  else if (key in ARROWS) moveUnderCross(ARROWS[key], event.shiftKey);
  else if (key !== "enter") return false;
  else if (state.pointer?.isOfKeys && !event.repeat) useToolAt(state.view.centre, event.shiftKey);
  else moveUnderCross([0, 0], true); // the first Enter shows where the next will act
  return true;
}

export function startKeys() {
  addEventListener("keydown", (event) => {
    if (!event.defaultPrevented && shownEye() && !dialog("help").open && press(event)) event.preventDefault();
  });
  addEventListener("keyup", ({ key }) => key.toLowerCase() === "h" && update({ isBare: false }));
  addEventListener("blur", () => update({ isBare: false }));
}
