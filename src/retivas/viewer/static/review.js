// Verdicts and the note.

/** @import { Verdict } from "./types.js" */

import { $, button, setPressed, setValue, textArea } from "./dom.js";
import { step } from "./navigation.js";
import { submit } from "./outbox.js";
import { pendingEdits, shownEye } from "./scene.js";
import { state, update, watch } from "./state.js";

const canJudge = () => state.eye?.facts.row.status === "ok" && "review" in state.eye.facts.row;

/**
 * The one that waits in the outbox, or else the stored one.
 * @param {"review" | "note"} part
 */
function latest(part) {
  const { eye, outbox } = state;
  const waiting = outbox.findLast((change) => change.key === eye?.key && change[part] !== undefined);
  return waiting?.[part] ?? eye?.facts.row[part === "note" ? "review_note" : "review"] ?? "";
}

/**
 * Returns whether the verdict was given. An acceptance is only ever of the values on the screen.
 * @param {Verdict} review
 */
function judge(review) {
  const eye = shownEye();
  if (!eye || !canJudge()) return false;
  const name = eye.facts.row.image;
  if (review === "accepted" && (!eye.isCurrent || pendingEdits().length)) {
    update({ notice: `Not accepted: ${name} does not show its new values yet.` });
    return false;
  }
  submit({ key: eye.key, name, review, version: review === "accepted" ? eye.facts.version : undefined });
  return true;
}

export function acceptAndGoOn() {
  if (judge("accepted") || !canJudge()) step(1);
}

/** The page stays on the eye, so that what is typed next is its reason and not a row of keys. */
export function excludeAndAskWhy() {
  judge("excluded");
  textArea("note").focus();
}

function show() {
  const { eye } = state;
  if (!eye) return;
  setPressed($("accept"), latest("review") === "accepted");
  setPressed($("exclude"), latest("review") === "excluded");
  button("accept").disabled = button("exclude").disabled = !canJudge();
  const note = textArea("note");
  note.disabled = !eye.facts.takesNote;
  note.placeholder = latest("review") === "excluded" ? "Why is it excluded? Enter goes on." : "Note";
  note.classList.toggle("unsaved", Boolean(state.unsavedReason) && latest("note") !== eye.facts.row.review_note);
  // An answer that was under way may be older than what has been typed since.
  if (document.activeElement !== note || note.dataset.key !== eye.key) setValue(note, latest("note"));
  note.dataset.key = eye.key;
}

export function startReview() {
  const note = textArea("note");
  $("accept").onclick = () => judge(latest("review") === "accepted" ? "" : "accepted");
  $("exclude").onclick = () => (latest("review") === "excluded" ? judge("") : excludeAndAskWhy());
  note.oninput = () => {
    const eye = shownEye();
    if (eye) submit({ key: eye.key, name: eye.facts.row.image, note: note.value });
  };
  note.onkeydown = (event) => {
    if (event.repeat && event.key.toLowerCase() === "x" && !note.value) event.preventDefault(); // X is still held
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    $("stage").focus();
    if (latest("review") === "excluded") step(1);
  };
  watch(({ eye, outbox, unsavedReason }) => [eye?.facts, outbox, unsavedReason], show);
}
