// The list of photos, as a table or as thumbnails.

/** @import { Row } from "./types.js" */

import { changeListing, isInRows, listed } from "./cohort.js";
import { $, button, element, refill, setPressed, shown } from "./dom.js";
import { reasonsOf, SHOWN } from "./listing.js";
import { openFromList } from "./navigation.js";
import { state, watch } from "./state.js";

const PAGE = 60;
const MOST_CAUSES = 12;
/** @type {[keyof Row, string][]} */
const COLUMNS = [
  ["image", "Photo"],
  ["id", "Id"],
  ["eye", "Eye"],
  ["quality", "Quality"],
  ["crae_px", "CRAE px"],
  ["crve_px", "CRVE px"],
  ["avr", "AVR"],
  ["review", "Review"],
  ["doubt", "Doubts"],
];

/** @param {Row} row @param {(Node | string)[]} children */
function photoLink(row, ...children) {
  const thumbnail = element("img", { alt: "" });
  thumbnail.loading = "lazy";
  thumbnail.onerror = () => thumbnail.removeAttribute("src");
  if (row.status === "ok") thumbnail.src = `api/eyes/${row.key}/thumbnail`;
  return element("a", { id: `open-${row.key}`, href: `#${row.key}` }, thumbnail, row.image, ...children);
}

/** @param {Row} row */
function verdict(row) {
  const parts = [
    SHOWN.Accepted(row) && "✓ accepted",
    SHOWN.Excluded(row) && "✕ excluded",
    row.corrected && "✎ corrected",
  ];
  return parts.filter(Boolean).join(" ");
}

/** @param {Row} row */
const doubts = (row) =>
  row.status === "ok" ? reasonsOf(row, state.cohort?.flags ?? {}).join(" · ") : `✕ Failed: ${row.message}`;

/** @param {Row} row @param {keyof Row} column */
function cell(row, column) {
  if (column === "image") return element("td", {}, photoLink(row));
  if (column === "doubt") return element("td", { className: "warning" }, doubts(row));
  if (isInRows(column)) return element("td", { className: "number" }, shown(row[column]));
  return element("td", {}, column === "review" ? verdict(row) : String(row[column]));
}

/** @param {[keyof Row, string]} column */
function heading([column, title]) {
  const { sort, sign } = state.listing;
  const firstSign = column === "doubt" ? -1 : 1;
  const onclick = () => changeListing({ sort: column, sign: sort === column ? -sign : firstSign });
  const ariaSort = sort !== column ? null : sign > 0 ? "ascending" : "descending";
  const className = isInRows(column) ? "number" : "";
  return element("th", { ariaSort, className }, element("button", { id: `sort-${column}`, onclick }, title));
}

/** @param {Row} row @returns {(event: MouseEvent) => void} */
const opener = (row) => (event) => {
  if (event.ctrlKey || event.metaKey) return; // for a new tab
  event.preventDefault();
  openFromList(row.key);
};

/** @param {Row} row */
function galleryTile(row) {
  const values = row.status === "ok" ? `Quality ${shown(row.quality)} · AVR ${shown(row.avr)} ${verdict(row)}` : "";
  const tile = photoLink(
    row,
    element("div", { className: "quiet" }, values),
    element("div", { className: "warning" }, doubts(row)),
  );
  tile.onclick = opener(row);
  return tile;
}

const pageCount = () => Math.max(1, Math.ceil(listed().length / PAGE));
const pageNumber = () => Math.min(state.listing.page, pageCount() - 1);

function showPage() {
  if (state.wanted || !state.cohort) return;
  const [{ rows }, { asTiles }, page] = [state.cohort, state.listing, pageNumber()];
  const visible = listed().slice(page * PAGE, (page + 1) * PAGE);
  const columns = COLUMNS.filter(([column]) => column !== "id" || rows.some((row) => row.id));
  const tableRow = (/** @type {Row} */ row) =>
    element("tr", { onclick: opener(row) }, ...columns.map(([column]) => cell(row, column)));
  refill($("headings"), columns.map(heading));
  refill($("rows"), asTiles ? [] : visible.map(tableRow));
  refill($("gallery"), asTiles ? visible.map(galleryTile) : []);
  $("gallery").hidden = !asTiles;
  setPressed($("tiles"), asTiles);
  $("nothing").hidden = visible.length > 0;
  $("nothing").textContent = rows.length
    ? "No photo passes these filters."
    : "Drop fundus photos here, or choose Add photos.";
  $("count").textContent = `${listed().length.toLocaleString()} of ${rows.length.toLocaleString()} photos`;
  $("page").textContent = `Page ${page + 1} of ${pageCount()}`;
  button("page-back").disabled = page === 0;
  button("page-on").disabled = page === pageCount() - 1;
}

function showFailures() {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { message } of state.cohort?.rows.filter(SHOWN.Failed) ?? [])
    counts.set(message, (counts.get(message) ?? 0) + 1);
  const commonest = [...counts].sort((one, other) => other[1] - one[1]).slice(0, MOST_CAUSES);
  const lines = commonest.map(([cause, count]) => `${count} × ${cause}`);
  $("failures").replaceChildren(...(lines.length ? lines : ["None"]).map((line) => element("li", {}, line)));
}

/** @param {number} way */
function turnPage(way) {
  changeListing({ page: pageNumber() + way });
  $("list-box").scrollTop = 0;
}

export function startTable() {
  $("page-back").onclick = () => turnPage(-1);
  $("page-on").onclick = () => turnPage(1);
  $("tiles").onclick = () => changeListing({ asTiles: !state.listing.asTiles, page: pageNumber() });
  watch(({ cohort, listing, cells, wanted }) => [cohort, listing, cells, wanted], showPage);
  watch(({ cohort }) => [cohort], showFailures);
}
