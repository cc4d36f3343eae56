// Changes wait here, and in the browser's storage, until the viewer has stored them. They go one at a time, in order.

/** @import { Change, Edit } from "./types.js" */

import { ask, messageOf, RETRY_MS, Refusal } from "./api.js";
import { loadCohort } from "./cohort.js";
import { refreshEye, updateEye } from "./eye.js";
import { canEdit } from "./scene.js";
import { state, update, watch } from "./state.js";

const VERDICTS = { accepted: "✓ Accepted", excluded: "✕ Excluded", "": "Took back the verdict on" };

/** @type {Change | null} */
let inFlight = null;
let retryTimer = 0;

/** @param {Edit} edit */
export function submitEdit(edit) {
  const { eye } = state;
  if (eye && canEdit()) submit({ key: eye.key, name: eye.facts.row.image, version: eye.facts.version, edit });
}

/**
 * A newer note takes the place of one that still waits.
 * @param {Change} change
 */
export function submit(change) {
  const isReplaced = (/** @type {Change} */ other) =>
    other !== inFlight && other.key === change.key && other.note !== undefined && change.note !== undefined;
  update({ outbox: [...state.outbox.filter((other) => !isReplaced(other)), change] });
  sendNext();
}

async function sendNext() {
  if (inFlight || !state.outbox.length) return;
  clearTimeout(retryTimer);
  const change = state.outbox[0];
  inFlight = change;
  try {
    await (change.edit ? storeEdit(change, change.edit) : storeReview(change));
  } catch (error) {
    if (error instanceof Refusal && error.mayPass) {
      update({ unsavedReason: error.message });
      retryTimer = setTimeout(sendNext, RETRY_MS);
      return;
    }
    const lostNote = change.note ? ` The note was: ${change.note}` : "";
    const problem = `Not stored for ${change.name}: ${messageOf(error)}.${lostNote}`;
    const isLoss = change.edit?.action !== "undo" && change.edit?.action !== "redo";
    update(isLoss ? { problems: [...new Set([...state.problems, problem])] } : { notice: problem });
    update({ outbox: state.outbox.slice(1), unsavedReason: "" });
    updateEye(change.key, () => ({ isCurrent: false }));
  } finally {
    inFlight = null;
  }
  sendNext();
  if (!state.wanted && !state.outbox.length) await loadCohort();
  else if (!state.outbox.some(({ key, edit }) => key === change.key && edit)) await refreshEye(change.key);
}

/** @param {Change} change @param {Edit} edit */
async function storeEdit(change, edit) {
  /** @type {{version: string, values: Record<string, number | string | null>, withheld: string[]}} */
  const answer = await ask(`eyes/${change.key}/edits`, "POST", { version: change.version, edit });
  // The calibres come first, as the grader waits for them.
  updateEye(change.key, ({ facts, landing }) => {
    const [row, withheld] = [{ ...facts.row }, { ...facts.withheld }];
    for (const [name, value] of Object.entries(answer.values)) {
      delete withheld[name];
      row[name] = answer.withheld.includes(name) ? "" : String(value ?? "");
      if (value !== null && !row[name]) withheld[name] = value;
    }
    const version = facts.version === change.version ? answer.version : facts.version;
    return { facts: { ...facts, row, withheld, version }, landing: [...landing, edit], isCurrent: false };
  });
  // What was done next was done to this result.
  const follows = (/** @type {Change} */ other) => other.key === change.key && other.version === change.version;
  const outbox = state.outbox.slice(1).map((other) => (follows(other) ? { ...other, version: answer.version } : other));
  update({ outbox, unsavedReason: "", notice: "" });
}

/** @param {Change} change */
async function storeReview({ key, name, version, review, note }) {
  /** @type {Record<string, string>} */
  const row = await ask(`eyes/${key}/review`, "PUT", { version, review, note });
  updateEye(key, ({ facts }) => ({ facts: { ...facts, row } }));
  const { cohort } = state;
  if (cohort && review !== undefined) {
    const rows = cohort.rows.map((each) => (each.key === key ? { ...each, review: row.review } : each));
    update({ cohort: { ...cohort, rows }, notice: "", lastVerdict: `${VERDICTS[review]} ${name}` });
  }
  update({ outbox: state.outbox.slice(1), unsavedReason: "" });
}

/**
 * Take up what an earlier page could not store, and keep what waits from now on.
 * @param {string} folderId
 */
export function startOutbox(folderId) {
  const name = `unsaved ${folderId}`;
  try {
    update({ outbox: JSON.parse(localStorage.getItem(name) ?? "[]") });
    watch(
      ({ outbox, unsavedReason }) => [outbox, Boolean(unsavedReason)],
      () => {
        // A change that is merely on its way is not kept, or a reload would send it twice.
        const waiting = state.unsavedReason
          ? state.outbox
          : state.outbox.filter((change, index) => index || !change.edit);
        try {
          if (waiting.length) localStorage.setItem(name, JSON.stringify(waiting));
          else localStorage.removeItem(name);
        } catch {
          // The storage is full. The changes still wait in this page.
        }
      },
    );
  } catch {
    // The browser allows no storage.
  }
  addEventListener("beforeunload", (event) => {
    if (state.unsavedReason || state.outbox.some(({ edit }) => edit)) event.preventDefault();
  });
  sendNext();
}
