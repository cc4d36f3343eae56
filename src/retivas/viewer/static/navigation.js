// Going from eye to eye: through the review queue, or through the list from which an eye was opened.

import { listed, loadCohort, rowsByKey } from "./cohort.js";
import { $, button } from "./dom.js";
import { openEye } from "./eye.js";
import { listRows, reviewQueue } from "./listing.js";
import { derived, state, update, watch } from "./state.js";

export const followedKeys = () => (state.place.inQueue ? state.queue : state.browsed);

const reviewedInQueue = derived(
  ({ queue, cohort }) => [queue, cohort],
  ({ queue }) => queue.filter((key) => rowsByKey().get(key)?.review).length,
);

/**
 * The state changes at once, so that no key falls on the eye that is being left.
 * @param {string} key Empty for the list.
 */
export function goTo(key) {
  location.hash = key;
  return route();
}

/** @param {string} key */
export function openFromList(key) {
  update({ browsed: listed().map((row) => row.key), place: { ...state.place, inQueue: false } });
  goTo(key);
}

/** @param {number} way */
export function step(way) {
  const key = followedKeys()[followedKeys().indexOf(state.wanted) + way];
  if (key) goTo(key);
  return Boolean(key);
}

/** @param {string[]} queue @param {string} key */
function enterQueue(queue, key) {
  update({ queue, place: { ...state.place, inQueue: true } });
  goTo(key);
}

async function route() {
  const key = /^#\w+$/.test(location.hash) ? location.hash.slice(1) : "";
  if (key === state.wanted) return;
  const inQueue = state.place.inQueue && (!key || state.queue.includes(key));
  const isBrowsed = !key || inQueue || state.browsed.includes(key);
  const left = state.wanted;
  update({
    wanted: key,
    place: { inQueue, openKey: key, queueKey: inQueue && key ? key : state.place.queueKey },
    browsed: isBrowsed
      ? state.browsed
      : listRows(state.cohort?.rows ?? [], state.listing, state.cells, key).map((row) => row.key),
    gesture: null,
    pointer: null,
    notice: "",
  });
  if (key) return openEye(key);
  update({ eye: null });
  await loadCohort();
  if (document.activeElement === document.body) document.getElementById(`open-${left}`)?.focus();
}

function showProgress() {
  const keys = followedKeys();
  const position = keys.indexOf(state.wanted);
  const count = `${(position + 1).toLocaleString()} of ${keys.length.toLocaleString()}`;
  $("progress").textContent = position < 0 ? "" : count;
  $("queue-state").textContent = state.place.inQueue ? `Queue · ${reviewedInQueue().toLocaleString()} done` : "List";
  button("previous").disabled = position <= 0;
  button("next").disabled = position === keys.length - 1;
}

function showQueueButtons() {
  if (state.wanted) return;
  const waiting = listed().filter((row) => row.status === "ok" && !row.review).length;
  button("start-queue").textContent = `Review ${waiting.toLocaleString()}, most doubtful first`;
  button("start-queue").disabled = !waiting;
  const position = state.queue.indexOf(state.place.queueKey);
  $("resume-queue").hidden = position < 0 || reviewedInQueue() === state.queue.length;
  $("resume-queue").textContent =
    `Go on at ${(position + 1).toLocaleString()} of ${state.queue.length.toLocaleString()}`;
}

export function startNavigation() {
  $("previous").onclick = () => step(-1);
  $("next").onclick = () => step(1);
  $("resume-queue").onclick = () => enterQueue(state.queue, state.place.queueKey);
  $("start-queue").onclick = () => {
    const queue = reviewQueue(listed());
    enterQueue(queue, queue[0]);
  };
  watch(({ wanted, place, queue, browsed, cohort }) => [wanted, place, queue, browsed, cohort], showProgress);
  watch(({ wanted, queue, cohort, listing, cells }) => [wanted, queue, cohort, listing, cells], showQueueButtons);
  addEventListener("hashchange", route);
  // After a restart the address names no eye, but the bookmark does.
  if (!location.hash && rowsByKey().has(state.place.openKey)) location.hash = state.place.openKey;
  return route();
}
