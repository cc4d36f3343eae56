// Loads one eye, and loads it again when it has changed.

/** @import { Facts, OpenEye } from "./types.js" */

import { ask, messageOf, picture, RETRY_MS } from "./api.js";
import { carryComparison } from "./compare.js";
import { $ } from "./dom.js";
import { goTo } from "./navigation.js";
import { frame } from "./stage.js";
import { state, update } from "./state.js";

let latestOpening = 0;
let latestRefresh = 0;

/**
 * Does nothing if another eye is open by now.
 * @param {string} key
 * @param {(eye: OpenEye) => Partial<OpenEye>} changes
 */
export function updateEye(key, changes) {
  if (state.eye?.key === key) update({ eye: { ...state.eye, ...changes(state.eye) } });
}

/** @param {string} key */
export async function openEye(key) {
  const opening = ++latestOpening;
  try {
    /** @type {[Facts, ImageBitmap | null, ImageBitmap | null]} */
    const [facts, photo, mask] = await Promise.all([
      ask(`eyes/${key}`),
      picture(`eyes/${key}/photo`).catch(() => null),
      picture(`eyes/${key}/mask`),
    ]);
    if (opening !== latestOpening || state.wanted !== key) return;
    const [before, comparison] = [state.eye, state.comparison];
    const isSameSize = before?.photo?.width === photo?.width;
    update({
      eye: { key, facts, photo, mask, segments: [], calibreVessels: [], landing: [], isCurrent: true },
      brushSize: isSameSize ? state.brushSize : Math.max(3, Math.round((photo?.width ?? 0) / 200)),
      selected: null,
      comparison: null,
    });
    carryComparison(comparison);
    frame(state.showsZone);
    $("stage").focus();
    const shapes = facts.readOnly ? {} : await ask(`eyes/${key}/shapes`);
    if (state.eye?.key !== key || state.eye.facts.version !== facts.version) return;
    updateEye(key, () => shapes);
    markReady(key, facts);
  } catch (error) {
    if (opening !== latestOpening || state.wanted !== key) return;
    goTo(state.eye?.key ?? "");
    update({ notice: `The photo could not be opened. ${messageOf(error)}` });
  }
}

/** @param {string} key */
export async function refreshEye(key) {
  const { eye } = state;
  if (eye?.key !== key || eye.isCurrent) return;
  const refresh = ++latestRefresh;
  const loaded = await loadResults(key).catch(() => null);
  const isOvertaken =
    refresh !== latestRefresh ||
    state.eye?.facts !== eye.facts ||
    state.outbox.some((change) => change.key === key && change.edit);
  if (isOvertaken) return; // the later change brings its own refresh
  if (!loaded) {
    setTimeout(() => refreshEye(key), RETRY_MS);
    return;
  }
  updateEye(key, () => ({ ...loaded, landing: [], isCurrent: true }));
  markReady(key, loaded.facts);
}

/** @param {string} key @returns {Promise<Partial<OpenEye> & {facts: Facts}>} */
async function loadResults(key) {
  const facts = await ask(`eyes/${key}`);
  const [shapes, mask] = await Promise.all([
    facts.readOnly ? {} : ask(`eyes/${key}/shapes`),
    picture(`eyes/${key}/mask`),
  ]);
  return { ...shapes, facts, mask };
}

/**
 * For programs that drive the page.
 * @param {string} key
 * @param {Facts} facts
 */
function markReady(key, facts) {
  $("eye").dataset.ready = `${key} ${facts.edits}`;
}
