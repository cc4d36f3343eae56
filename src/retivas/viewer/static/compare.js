// Comparisons on the stage: the three methods, or another photo of the eye laid onto this one.

/** @import { State } from "./types.js" */

import { messageOf, picture } from "./api.js";
import { rowsByKey } from "./cohort.js";
import { $, button, element, select, setPressed } from "./dom.js";
import { followedKeys } from "./navigation.js";
import { METHODS } from "./scene.js";
import { state, update, watch } from "./state.js";

const FLICKER_MS = 600;
const NEIGHBOURS = 100; // on each side in the list, which are offered besides the photos of the same eye

export function toggleMethods() {
  const { eye } = state;
  if (!eye?.photo || state.comparison?.kind === "methods") return update({ comparison: null });
  update({ comparison: { kind: "methods", masks: {}, problems: {} } });
  for (const method of METHODS) loadMethod(eye.key, method);
}

/** @param {string} key @param {string} method */
async function loadMethod(key, method) {
  const found = await picture(`eyes/${key}/mask?method=${method}`).catch(messageOf);
  const { comparison } = state;
  if (state.eye?.key !== key || comparison?.kind !== "methods") return;
  if (typeof found === "string")
    update({ comparison: { ...comparison, problems: { ...comparison.problems, [method]: found } } });
  else update({ comparison: { ...comparison, masks: { ...comparison.masks, [method]: found } } });
}

export function togglePair() {
  const { eye } = state;
  if (!eye || eye.facts.readOnly || state.comparison?.kind === "photos") return update({ comparison: null });
  loadPair(eye.key, eye.facts.sameEye[0] ?? "");
}

/** @param {string} first @param {string} key */
async function loadPair(first, key) {
  update({ comparison: { kind: "photos", key, picture: null, problem: key ? "" : "Choose the other photo below." } });
  if (!key) return;
  const { comparison } = state;
  const found = await picture(`eyes/${first}/aligned/${key}`).catch(messageOf);
  if (state.comparison !== comparison) return;
  const outcome = typeof found === "string" ? { picture: null, problem: found } : { picture: found, problem: "" };
  update({ comparison: { kind: "photos", key, ...outcome } });
}

/**
 * The next eye is compared as the last one was.
 * @param {State["comparison"]} comparison
 */
export function carryComparison(comparison) {
  if (comparison?.kind === "methods") toggleMethods();
  else if (comparison && state.eye?.facts.sameEye.length) togglePair();
}

export function toggleFlicker() {
  update({ flicker: state.flicker === "off" ? "first" : "off" });
}

function show() {
  const { eye, comparison } = state;
  setPressed($("compare"), comparison?.kind === "methods");
  setPressed($("pair"), comparison?.kind === "photos");
  button("compare").disabled = !eye?.photo;
  button("pair").disabled = !eye || Boolean(eye.facts.readOnly);
  $("pair-options").hidden = comparison?.kind !== "photos";
  if (!eye || comparison?.kind !== "photos") return;

  const position = followedKeys().indexOf(eye.key);
  const near = followedKeys().slice(Math.max(0, position - NEIGHBOURS), position + NEIGHBOURS);
  const others = near.filter(
    (key) => key !== eye.key && !eye.facts.sameEye.includes(key) && rowsByKey().get(key)?.status === "ok",
  );
  const option = (/** @type {string} */ key) =>
    new Option(rowsByKey().get(key)?.image, key, false, key === comparison.key);
  select("other-photo").replaceChildren(
    new Option("Choose a photo", ""),
    ...(eye.facts.sameEye.length
      ? [element("optgroup", { label: "Same id and side" }, ...eye.facts.sameEye.map(option))]
      : []),
    element("optgroup", { label: "Other photos" }, ...others.map(option)),
  );
}

export function startCompare() {
  $("compare").onclick = toggleMethods;
  $("pair").onclick = togglePair;
  $("flicker").onclick = toggleFlicker;
  select("other-photo").onchange = () => state.eye && loadPair(state.eye.key, select("other-photo").value);
  watch(({ eye, comparison }) => [eye?.key, comparison], show);
  watch(
    ({ flicker }) => [flicker],
    () => setPressed($("flicker"), state.flicker !== "off"),
  );
  setInterval(() => {
    if (state.flicker !== "off" && state.comparison?.kind === "photos" && state.comparison.picture) {
      update({ flicker: state.flicker === "first" ? "second" : "first" });
    }
  }, FLICKER_MS);
}
