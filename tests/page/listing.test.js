import assert from "node:assert/strict";
import { test } from "node:test";
import { listRows, reasonsOf, reviewQueue } from "../../src/retivas/viewer/static/listing.js";
import { derived, NO_FILTERS, state, update, watch } from "../../src/retivas/viewer/static/state.js";

const ROWS = [
  { key: "a", image: "eye 10.jpg", avr: 0.7, doubt: 0.1 },
  { key: "b", image: "eye 9.jpg", avr: null, doubt: 20, flags: "no_cup;blurred;doubtful_class" },
  { key: "c", image: "other.jpg", avr: 0.6, doubt: 4, flags: "not_blurred" },
  { key: "d", image: "done.jpg", avr: 0.8, doubt: 30, review: "accepted" },
].map((row, index) => ({ index, id: "", status: "ok", flags: "", review: "", outlier: "", quality: 0.8, ...row }));
const CELLS = {
  age: { texts: ["61,5", "", "40", "70"], numbers: [61.5, null, 40, 70] },
  arm: { texts: ["Case", "control", "case ", ""], numbers: [null, null, null, null] },
};
const keys = (changes, kept) =>
  listRows(ROWS, { ...NO_FILTERS, ...changes }, CELLS, kept)
    .map(({ key }) => key)
    .join("");
const meeting = (column, test, value) => keys({ conditions: [{ column, test, value }] });

test("a search ignores case and the spaces at its ends, and a flag is matched whole", () => {
  assert.deepEqual(
    [keys({ search: " EYE " }), keys({ flag: "blurred" }), keys({ flag: "blurred" }, "d")],
    ["ab", "b", "bd"],
  );
});

test("columns are filtered as text or as numbers", () => {
  assert.deepEqual(
    [meeting("arm", "is", "case"), meeting("arm", "is not", "case"), meeting("arm", "contains", "ont")],
    ["ac", "bd", "b"],
  );
  assert.deepEqual(
    [meeting("age", "at least", "61,5"), meeting("age", "at most", "50"), meeting("age", "is", "40.0")],
    ["ad", "c", "c"],
  );
  assert.deepEqual([meeting("age", "is empty", ""), meeting("age", "at least", " ")], ["b", "abcd"]);
});

test("empty cells sort last, and names sort by their numbers", () => {
  assert.deepEqual(
    [keys({ sort: "avr" }), keys({ sort: "avr", sign: -1 }), keys({ sort: "image" })],
    ["cadb", "dacb", "dbac"],
  );
});

test("the queue has the most doubtful first, with the weightiest reason first", () => {
  assert.deepEqual(reviewQueue(ROWS), ["b", "c", "a"]);
  const known = {
    no_cup: { weight: 0, words: "no cup" },
    blurred: { weight: 4, words: "blurred" },
    doubtful_class: { weight: 16, words: "class" },
  };
  assert.deepEqual(reasonsOf(ROWS[1], known), ["class", "blurred", "no AVR"]);
});

test("the state changes only by update, and views follow only what they watch", () => {
  const seen = [];
  const tools = derived(
    ({ tool }) => [tool],
    ({ tool }) => [tool],
  );
  watch(
    () => [tools()],
    () => seen.push(state.tool),
  );
  for (const changes of [{ tool: "swap" }, { notice: "hello" }, { tool: "cup" }]) update(changes);
  assert.deepEqual(seen, ["swap", "cup"]);
  assert.throws(() => Object.assign(state, { tool: "look" }), TypeError);
});
