// Loads the cohort, and keeps the filters, the queue and the place in the output folder.

/** @import { Cohort, Listing, Row, State } from "./types.js" */

import { ask } from "./api.js";
import { listRows, SHOWN, TESTS } from "./listing.js";
import { derived, NO_FILTERS, state, update, watch } from "./state.js";

/** The rows that pass the filters, in order. */
export const listed = derived(
  ({ cohort, listing, cells }) => [cohort, listing, cells],
  ({ cohort, listing, cells }) => listRows(cohort?.rows ?? [], listing, cells),
);

export const rowsByKey = derived(
  ({ cohort }) => [cohort],
  ({ cohort }) => new Map(cohort?.rows.map((row) => [row.key, row])),
);

/**
 * A new filter starts on the first page.
 * @param {Partial<Listing>} changes
 */
export async function changeListing(changes) {
  update({ listing: { ...state.listing, page: 0, ...changes } });
  const { cohort } = state;
  const missing = neededColumns(state.listing).filter((name) => !state.cells[name]);
  const cells = await fetchColumns(missing);
  if (missing.length && cohort === state.cohort) update({ cells: { ...state.cells, ...cells } });
}

/** @param {Listing} listing */
function neededColumns({ conditions, plotX, plotY }) {
  const names = new Set([...conditions.map(({ column }) => column), plotX, plotY]);
  return [...names].filter((name) => name && !isInRows(name));
}

/** @param {string} name @returns {name is "quality" | "crae_px" | "crve_px" | "avr"} */
export const isInRows = (name) => ["quality", "crae_px", "crve_px", "avr"].includes(name);

/** @param {string[]} names @returns {Promise<State["cells"]>} */
async function fetchColumns(names) {
  const fetched = names.map(async (name) => [name, await ask(`column?name=${encodeURIComponent(name)}`)]);
  return Object.fromEntries(await Promise.all(fetched));
}

let latestLoad = 0;

export async function loadCohort() {
  const load = ++latestLoad;
  const [{ values, ...about }, cells] = await Promise.all([ask("cohort"), fetchColumns(neededColumns(state.listing))]);
  if (load !== latestLoad) return;
  const names = Object.keys(values);
  /** @type {Row[]} */
  const rows = values.key.map((/** @type {string} */ _, /** @type {number} */ index) => {
    /** @type {Record<string, unknown>} */
    const row = { index };
    for (const name of names) row[name] = values[name][index];
    return row;
  });
  for (const name of names.filter(isInRows)) {
    cells[name] = { numbers: values[name], texts: rows.map((row) => String(row[name] ?? "")) };
  }
  /** @type {Cohort} */
  const cohort = { ...about, rows };
  const keys = new Set(values.key);
  const queue = state.queue.every((key) => keys.has(key)) ? state.queue : state.queue.filter((key) => keys.has(key));
  update({ cohort, cells, queue, listing: fitted(state.listing, cohort) });
}

/**
 * Without what a run has taken out of the table since.
 * @param {Listing} listing
 * @param {Cohort} cohort
 * @returns {Listing}
 */
function fitted(listing, { columns }) {
  const has = (/** @type {string} */ name) => columns.some((column) => column.name === name);
  return {
    ...listing,
    show: listing.show in SHOWN ? listing.show : NO_FILTERS.show,
    conditions: listing.conditions.filter(({ column, test }) => has(column) && test in TESTS),
    plotX: has(listing.plotX) ? listing.plotX : NO_FILTERS.plotX,
    plotY: has(listing.plotY) ? listing.plotY : "",
  };
}

/** Go on where the grader left off. */
export async function startCohort() {
  const stored = await ask("bookmarks");
  update({
    listing: { ...NO_FILTERS, ...stored.listing },
    queue: stored.queue ?? [],
    place: stored.place ?? state.place,
  });
  await loadCohort();

  /** @type {Partial<State>} */
  let kept = { listing: state.listing, queue: state.queue, place: state.place };
  let isSending = false;
  const keep = async () => {
    const { listing, queue, place } = state;
    const changed = Object.entries({ listing, queue, place }).filter(
      ([name, value]) => value !== Reflect.get(kept, name),
    );
    if (isSending || !changed.length) return;
    isSending = true; // one at a time, so that an older one cannot overtake a newer
    const isKept = await ask("bookmarks", "PUT", Object.fromEntries(changed)).catch(() => null);
    isSending = false;
    if (!isKept) return;
    kept = { listing, queue, place };
    keep();
  };
  watch(({ listing, queue, place }) => [listing, queue, place], keep);
}
