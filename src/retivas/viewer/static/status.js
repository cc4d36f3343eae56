// What surrounds both screens: the header, the status line and the list of problems.

import { $, dialog, element } from "./dom.js";
import { state, update, watch } from "./state.js";

function showScreen() {
  $("cohort").hidden = Boolean(state.wanted);
  $("eye").hidden = !state.wanted;
  $("eye").inert = state.eye?.key !== state.wanted;
  $("eye").classList.toggle("waiting", !state.eye);
}

function showHeader() {
  if (!state.cohort) return;
  const { folder, method, rows, isBlind, isMeasured } = state.cohort;
  const photos = `${rows.length.toLocaleString()} photo${rows.length === 1 ? "" : "s"}`;
  $("place").textContent = [folder, photos, method, ...(isBlind ? ["blinded"] : [])].join(" · ");
  $("download").hidden = isBlind;
  $("study").hidden = isBlind || !isMeasured || !rows.length;
}

function showStatus() {
  const { outbox, unsavedReason, notice, lastVerdict } = state;
  $("notice").textContent = notice || lastVerdict;
  $("saved").textContent = unsavedReason ? `⚠ ${outbox.length} unsaved` : outbox.length ? "Saving…" : "All saved";
  $("saved").className = unsavedReason ? "warning" : "quiet";
}

function showProblems() {
  const { outbox, unsavedReason, problems, eye } = state;
  const names = [...new Set(outbox.map(({ name }) => name))].join(", ");
  const unsaved = unsavedReason && `Unsaved changes to ${names} are kept, and tried again. ${unsavedReason}`;
  const lines = [unsaved, eye?.facts.trouble ?? "", ...problems].filter(Boolean);
  $("problems").hidden = !lines.length;
  $("dismiss").hidden = !problems.length;
  $("problem-list").replaceChildren(...lines.map((line) => element("li", {}, line)));
}

export function startStatus() {
  $("show-help").onclick = () => dialog("help").showModal();
  $("dismiss").onclick = () => update({ problems: [] });
  watch(({ wanted, eye }) => [wanted, eye?.key], showScreen);
  watch(({ cohort }) => [cohort], showHeader);
  watch(({ outbox, unsavedReason, notice, lastVerdict }) => [outbox, unsavedReason, notice, lastVerdict], showStatus);
  watch(
    ({ outbox, unsavedReason, problems, eye }) => [
      unsavedReason && outbox,
      unsavedReason,
      problems,
      eye?.facts.trouble,
    ],
    showProblems,
  );
}
