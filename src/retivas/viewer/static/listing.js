// Which photos pass the filters, and in what order. It touches no document, so Node can test it.

/** @import { Cells, Cohort, Condition, Listing, Row } from "./types.js" */

const collator = new Intl.Collator(undefined, { numeric: true });
const flagsOf = (/** @type {Row} */ row) => row.flags.split(";").filter(Boolean);
const plain = (/** @type {string} */ text) => text.trim().toLowerCase();
const toNumber = (/** @type {string} */ text) => Number(text.replace(",", "."));

/** @type {Record<string, (row: Row) => boolean>} */
export const SHOWN = {
  "All photos": () => true,
  "Not reviewed": (row) => row.status === "ok" && !row.review,
  Doubted: (row) => row.status === "ok" && row.doubt >= 1,
  "Look again": (row) => flagsOf(row).some((flag) => flag === "review_outdated" || flag === "review_of_copy"),
  Accepted: (row) => row.review === "accepted",
  Excluded: (row) => row.review === "excluded",
  Corrected: (row) => Boolean(row.corrected),
  Outliers: (row) => Boolean(row.outlier),
  Failed: (row) => row.status !== "ok",
};

/** @type {Record<string, (text: string, number: number | null, value: string) => boolean>} */
export const TESTS = {
  is: (text, number, value) => plain(text) === plain(value) || number === toNumber(value),
  "is not": (text, number, value) => !TESTS.is(text, number, value),
  contains: (text, _, value) => plain(text).includes(plain(value)),
  "at least": (_, number, value) => number !== null && number >= toNumber(value),
  "at most": (_, number, value) => number !== null && number <= toNumber(value),
  "is empty": (text) => !text,
};

/**
 * One that is still being typed lets all pass.
 * @param {Condition} condition
 */
const isComplete = ({ test, value }) => test === "is empty" || value.trim() !== "";

/**
 * @param {Row[]} rows
 * @param {Listing} listing
 * @param {Record<string, Cells>} cells Until a condition's column is here, no row passes it.
 * @param {string} keptKey Of a row that is listed whatever the filters say.
 */
export function listRows(rows, listing, cells, keptKey = "") {
  const { show, flag, least, most, sort, sign } = listing;
  const words = plain(listing.search);
  const conditions = listing.conditions.filter(isComplete);
  const hasQuality = (/** @type {Row} */ { quality }) =>
    !(least || most) || (quality !== null && quality >= Number(least || 0) && quality <= Number(most || 1));
  /** @param {Row} row @param {Condition} condition */
  const meets = ({ index }, { column, test, value }) =>
    Boolean(cells[column]) &&
    TESTS[test](cells[column].texts[index] ?? "", cells[column].numbers[index] ?? null, value);
  const passes = (/** @type {Row} */ row) =>
    SHOWN[show](row) &&
    hasQuality(row) &&
    (!flag || flagsOf(row).includes(flag)) &&
    (!words || `${row.image} ${row.id}`.toLowerCase().includes(words)) &&
    conditions.every((condition) => meets(row, condition));

  const listed = rows.filter((row) => row.key === keptKey || passes(row));
  return sort ? listed.sort((one, other) => compare(one[sort], other[sort], sign)) : listed;
}

/**
 * Empty cells come last in both directions.
 * @param {string | number | null} one
 * @param {string | number | null} other
 * @param {number} sign
 */
function compare(one, other, sign) {
  const [lacksOne, lacksOther] = [one, other].map((value) => value === null || value === "");
  if (lacksOne || lacksOther) return Number(lacksOne) - Number(lacksOther);
  return sign * (typeof one === "number" ? one - Number(other) : collator.compare(String(one), String(other)));
}

/**
 * The eyes that await a verdict, the most doubtful first.
 * @param {Row[]} listed
 */
export function reviewQueue(listed) {
  return listed
    .filter(SHOWN["Not reviewed"])
    .sort((one, other) => other.doubt - one.doubt)
    .map((row) => row.key);
}

/**
 * Why an eye is doubted, the weightiest reason first.
 * @param {Row} row
 * @param {Cohort["flags"]} known
 */
export function reasonsOf(row, known) {
  const doubts = flagsOf(row)
    .map((flag) => known[flag])
    .filter((doubt) => doubt?.weight > 0);
  const words = doubts.sort((one, other) => other.weight - one.weight).map((doubt) => doubt.words);
  if (row.avr === null && row.doubt >= 1) words.push("no AVR");
  if (row.outlier) words.push(`outlier in ${row.outlier}`);
  return words;
}
