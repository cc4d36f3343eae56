// The page's one state. It is never changed in place: `update` replaces parts of it, and the views follow.

/** @import { Listing, State } from "./types.js" */

/** @type {Listing} */
export const NO_FILTERS = {
  search: "",
  show: "All photos",
  flag: "",
  least: "",
  most: "",
  conditions: [],
  sort: "",
  sign: 1,
  page: 0,
  asTiles: false,
  plotX: "avr",
  plotY: "",
};

/** @type {Readonly<State>} */
export let state = Object.freeze({
  cohort: null,
  cells: {},
  listing: NO_FILTERS,
  queue: [],
  browsed: [],
  place: { inQueue: false, queueKey: "", openKey: "" },
  wanted: "",
  eye: null,
  stage: { width: 1, height: 1 },
  view: { zoom: 1, centre: /** @type {[number, number]} */ ([0, 0]) },
  showsZone: false,
  tool: "look",
  paint: "artery",
  brushSize: 10,
  layers: {
    photo: { isOn: true, opacity: 1 },
    grey: { isOn: false, opacity: 1 },
    outlines: { isOn: true, opacity: 0.8 },
    classes: { isOn: false, opacity: 0.5 },
    vessels: { isOn: false, opacity: 0.5 },
    lines: { isOn: false, opacity: 0.9 },
    marks: { isOn: false, opacity: 0.8 },
    calibreVessels: { isOn: true, opacity: 1 },
    disc: { isOn: true, opacity: 1 },
    cup: { isOn: true, opacity: 1 },
    zones: { isOn: true, opacity: 0.6 },
    fovea: { isOn: true, opacity: 1 },
  },
  isBare: false,
  pointer: null,
  gesture: null,
  card: null,
  selected: null,
  comparison: null,
  flicker: "off",
  outbox: [],
  unsavedReason: "",
  problems: [],
  notice: "",
  lastVerdict: "",
});

/** @type {{inputs: (state: State) => unknown[], show: () => void, seen: unknown[] | null}[]} */
const watchers = [];

/** @param {Partial<State>} changes */
export function update(changes) {
  state = Object.freeze({ ...state, ...changes });
  for (const watcher of watchers) {
    const inputs = watcher.inputs(state);
    if (isSame(inputs, watcher.seen)) continue;
    watcher.seen = inputs;
    watcher.show();
  }
}

/**
 * Have `show` called whenever any of its inputs is another than before.
 * @param {(state: State) => unknown[]} inputs
 * @param {() => void} show
 */
export function watch(inputs, show) {
  watchers.push({ inputs, show, seen: null });
}

/**
 * Something that follows from the state, and is worked out again only when its inputs change.
 * @template Value
 * @param {(state: State) => unknown[]} inputs
 * @param {(state: State) => Value} work
 * @returns {() => Value}
 */
export function derived(inputs, work) {
  /** @type {{seen: unknown[], value: Value} | null} */
  let last = null;
  return () => {
    const seen = inputs(state);
    if (!last || !isSame(seen, last.seen)) last = { seen, value: work(state) };
    return last.value;
  };
}

/** @param {unknown[]} inputs @param {unknown[] | null} seen */
function isSame(inputs, seen) {
  return seen !== null && inputs.every((input, index) => Object.is(input, seen[index]));
}
