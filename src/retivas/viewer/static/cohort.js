// The list of photos: filters, sorting, pages, and the plot beside it.

import { $, ask, element, shown } from "./page.js";
import { drawPlot } from "./plot.js";

const PAGE = 60;
const COLUMNS = { image: "Photo", id: "Id", eye: "Eye", quality: "Quality", crae_px: "CRAE px", crve_px: "CRVE px", avr: "AVR", outlier: "Outlier in", review: "Review", status: "Status" };
const NUMBERS = ["quality", "crae_px", "crve_px", "avr"];
const FILTERS = {
  "All photos": () => true,
  "Not reviewed": (row) => row.status === "ok" && !row.review,
  "Look again": (row) => /review_(outdated|of_copy)/.test(row.flags),
  Accepted: (row) => row.review === "accepted",
  Excluded: (row) => row.review === "excluded",
  Corrected: (row) => row.corrected,
  Outliers: (row) => row.outlier,
  Failed: (row) => row.status !== "ok",
};
const collator = new Intl.Collator(undefined, { numeric: true });
let rows = [], order = { column: null, sign: 1 }, page = 0, plotted = new Map();

/** The rows that pass the filters, in order. Next and previous follow them. */
export let listed = [];

const open = (row) => (location.hash = row.key);
const thumbnail = (row) => row.status !== "ok" ? "" : element("img", { src: `api/eyes/${row.key}/thumbnail`, loading: "lazy", alt: "", onerror: ({ target }) => (target.style.visibility = "hidden") });

export async function loadCohort() {
  const { folder, method, measurements, values } = await ask("cohort");
  const names = Object.keys(values);
  rows = values.key.map((_, index) => {
    const row = { index };
    for (const name of names) row[name] = values[name][index];
    return row;
  });
  plotted = new Map(NUMBERS.map((name) => [name, values[name]]));
  $("place").textContent = `${folder} · ${rows.length.toLocaleString()} photo${rows.length === 1 ? "" : "s"} · ${method}`;
  const [x, y] = [$("plot-x").value || "avr", $("plot-y").value];
  $("plot-x").replaceChildren(...measurements.map((name) => new Option(name, name, false, name === x)));
  $("plot-y").replaceChildren(new Option("count (histogram)", ""), ...measurements.map((name) => new Option(name, name, false, name === y)));

  const causes = new Map();
  for (const row of rows.filter(FILTERS.Failed)) {
    const [cause] = row.message.split("; the manifest");
    causes.set(cause, (causes.get(cause) ?? 0) + 1);
  }
  const commonest = [...causes].sort((a, b) => b[1] - a[1]).slice(0, 12).map(([cause, count]) => `${count} × ${cause}`);
  $("failures").replaceChildren(...(causes.size ? commonest : ["None"]).map((text) => element("li", {}, text)));
  await refilter();
}

async function refilter() {
  const words = $("search").value.toLowerCase(), [least, most] = [$("least").value, $("most").value];
  const isInRange = ({ quality }) => !(least || most) || (quality !== null && quality >= (least || 0) && quality <= (most || 1));
  listed = rows.filter((row) => FILTERS[$("show").value](row) && isInRange(row) && `${row.image} ${row.id}`.toLowerCase().includes(words));
  if (order.column) {
    const isEmpty = (value) => value === null || value === "";
    const compare = NUMBERS.includes(order.column) ? (a, b) => a - b : collator.compare;
    listed.sort(({ [order.column]: a }, { [order.column]: b }) => isEmpty(a) - isEmpty(b) || order.sign * compare(a, b));
  }
  if ($("cohort").hidden) return;
  showPage();
  await replot();
}

function cell(row, column) {
  if (column === "image") return element("td", {}, element("a", { href: `#${row.key}` }, thumbnail(row), row.image));
  if (column === "status" && row.status !== "ok") return element("td", { className: "warning" }, `✕ ${row.message}`);
  if (NUMBERS.includes(column)) return element("td", { className: "number" }, shown(row[column]));
  return element("td", { className: column === "outlier" ? "warning" : "" }, column === "review" ? verdict(row) : row[column]);
}

function verdict(row) {
  return [{ accepted: "✓ accepted", excluded: "✕ excluded" }[row.review], row.corrected && "✎ corrected", FILTERS["Look again"](row) && "↻ look again"].filter(Boolean).join(" ");
}

function showPage() {
  const pages = Math.max(1, Math.ceil(listed.length / PAGE)), asTiles = $("tiles").ariaPressed === "true";
  page = Math.min(page, pages - 1);
  const visible = listed.slice(page * PAGE, (page + 1) * PAGE);
  const columns = Object.keys(COLUMNS).filter((column) => column !== "id" || rows.some((row) => row.id));
  $("photos").tHead.rows[0].replaceChildren(...columns.map((column) => {
    const onclick = async () => {
      order = { column, sign: order.column === column ? -order.sign : 1 };
      page = 0;
      await refilter();
      $(`sort-${column}`).focus();
    };
    const ariaSort = order.column === column ? (order.sign > 0 ? "ascending" : "descending") : null;
    return element("th", { ariaSort, className: NUMBERS.includes(column) ? "number" : "" }, element("button", { id: `sort-${column}`, onclick }, COLUMNS[column]));
  }));
  $("photos").tBodies[0].replaceChildren(...(asTiles ? [] : visible).map((row) =>
    element("tr", { onclick: () => open(row) }, ...columns.map((column) => cell(row, column)))));
  $("gallery").replaceChildren(...(asTiles ? visible : []).map((row) => {
    const facts = row.status === "ok" ? `Quality ${shown(row.quality)} · AVR ${shown(row.avr)} ${verdict(row)}` : `✕ ${row.message}`;
    return element("a", { href: `#${row.key}` }, thumbnail(row), row.image, element("div", { className: "quiet" }, facts));
  }));
  $("gallery").hidden = !asTiles;
  Object.assign($("nothing"), { hidden: listed.length > 0, textContent: rows.length ? "No photo passes these filters." : "Drop fundus photos here, or choose Add photos." });
  $("count").textContent = `${listed.length.toLocaleString()} of ${rows.length.toLocaleString()}`;
  $("page").textContent = `Page ${page + 1} of ${pages}`;
  $("page-back").disabled = page === 0;
  $("page-on").disabled = page === pages - 1;
}

async function replot() {
  const names = [$("plot-x").value, $("plot-y").value].filter(Boolean);
  for (const name of names) if (!plotted.has(name)) plotted.set(name, await ask(`column?name=${encodeURIComponent(name)}`));
  const [xs, ys] = names.map((name) => plotted.get(name));
  const points = xs ? listed.map((row) => ({ row, x: xs[row.index], y: ys?.[row.index] })) : [];
  drawPlot(points.filter(({ x, y }) => x !== null && y !== null), Boolean(ys), open);
}

function turnPage(step) {
  page += step;
  showPage();
  $("photos").parentElement.scrollTop = 0;
}

$("show").append(...Object.keys(FILTERS).map((name) => new Option(name)));
$("filters").oninput = () => ((page = 0), refilter());
$("filters").onsubmit = (event) => event.preventDefault();
$("plot-x").onchange = $("plot-y").onchange = replot;
$("page-back").onclick = () => turnPage(-1);
$("page-on").onclick = () => turnPage(1);
$("tiles").onclick = () => (($("tiles").ariaPressed = String($("tiles").ariaPressed !== "true")), showPage());
addEventListener("resize", () => $("cohort").hidden || replot());
