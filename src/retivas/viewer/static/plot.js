// A histogram or a scatter plot in which every eye has a place that can be clicked.

/** @import { Place, Row } from "./types.js" */

import { changeListing, listed } from "./cohort.js";
import { COLOURS } from "./colours.js";
import { $, canvas, freshContext, select, shown } from "./dom.js";
import { columnOptions } from "./filters.js";
import { axis, distance } from "./geometry.js";
import { SHOWN } from "./listing.js";
import { openFromList } from "./navigation.js";
import { state, watch } from "./state.js";

/** @typedef {{row: Row, values: number[]}} Point */

const MARGIN = { left: 48, right: 18, top: 10, bottom: 24 };
const REACH = 28; // pixels within which the pointer is on an eye

/** Excluded eyes are left out, unless they are what is listed. */
function pointsToPlot() {
  const { listing, cells } = state;
  const columns = [listing.plotX, listing.plotY].filter(Boolean).map((name) => cells[name]?.numbers ?? []);
  const rows = listing.show === "Excluded" ? listed() : listed().filter((row) => !SHOWN.Excluded(row));
  const all = rows.map((row) => ({ row, values: columns.map((numbers) => numbers[row.index] ?? Number.NaN) }));
  const points = all.filter(({ values }) => values.every(Number.isFinite));
  return { points, excluded: listed().length - rows.length, lacking: all.length - points.length };
}

/**
 * Blocks stacked in bins, or dots.
 * @param {Point[]} points
 * @param {number} right
 * @param {number} bottom
 */
function layOut(points, right, bottom) {
  const across = axis(
    points.map(({ values }) => values[0]),
    MARGIN.left,
    right,
    48,
  );
  if (state.listing.plotY) {
    const up = axis(
      points.map(({ values }) => values[1]),
      bottom,
      MARGIN.top,
      36,
    );
    const places = points.map(({ values: [x, y] }) => /** @type {Place} */ ([across.at(x), up.at(y)]));
    return { across, up, places, block: null };
  }
  const width = (right - MARGIN.left) / Math.min(40, Math.ceil(2 * Math.sqrt(points.length)) + 4);
  /** @type {Map<number, number>} */
  const counts = new Map();
  const stacked = points.map(({ values: [x] }) => {
    const bin = Math.floor((across.at(x) - MARGIN.left) / width);
    const level = (counts.get(bin) ?? 0) + 1;
    counts.set(bin, level);
    return { bin, level };
  });
  const up = axis([0, Math.max(6, ...counts.values())], bottom, MARGIN.top, 36);
  const places = stacked.map(
    ({ bin, level }) => /** @type {Place} */ ([MARGIN.left + (bin + 0.5) * width, up.at(level - 0.5)]),
  );
  return { across, up, places, block: { width: width - 1, height: up.at(0) - up.at(1) } };
}

function draw() {
  if (state.wanted) return;
  const surface = canvas("plot");
  const context = freshContext(surface);
  const { points, excluded, lacking } = pointsToPlot();
  const counts = [
    `${points.length} plotted`,
    excluded && `${excluded} excluded and left out`,
    lacking && `${lacking} with no value`,
  ];
  $("plot-counts").textContent = `${counts.filter(Boolean).join(", ")}.`;
  const hint = points.length ? "Click to open an eye. Outliers are orange diamonds or blocks." : "";
  $("plot-hint").textContent = hint;
  surface.onclick = surface.onpointermove = null;
  if (!points.length) return;

  const [right, bottom] = [surface.clientWidth - MARGIN.right, surface.clientHeight - MARGIN.bottom];
  points.sort((one, other) => one.values[0] - other.values[0]);
  const { across, up, places, block } = layOut(points, right, bottom);
  context.fillStyle = COLOURS.grid;
  for (const tick of across.ticks) context.fillRect(across.at(tick), MARGIN.top, 1, bottom - MARGIN.top);
  for (const tick of up.ticks) context.fillRect(MARGIN.left, up.at(tick), right - MARGIN.left, 1);
  Object.assign(context, { fillStyle: COLOURS.quiet, textBaseline: "middle", textAlign: "center" });
  for (const tick of across.ticks) context.fillText(String(tick), across.at(tick), bottom + 13, 46);
  context.textAlign = "right";
  for (const tick of up.ticks) context.fillText(String(tick), MARGIN.left - 5, up.at(tick), MARGIN.left - 6);

  places.forEach(([x, y], index) => {
    const { outlier } = points[index].row;
    context.fillStyle = outlier ? COLOURS.outlier : COLOURS.vein;
    context.beginPath();
    if (block)
      context.rect(x - block.width / 2, y - block.height / 2, block.width, block.height + (block.height > 4 ? -1 : 1));
    else if (outlier)
      for (const [dx, dy] of [
        [5, 0],
        [0, 5],
        [-5, 0],
        [0, -5],
      ])
        context.lineTo(x + dx, y + dy);
    else context.arc(x, y, points.length > 500 ? 1.5 : 3.5, 0, 2 * Math.PI);
    context.fill();
  });

  /** @param {MouseEvent} event */
  const pointAt = ({ offsetX, offsetY }) => {
    const gaps = places.map((place) => distance(place, [offsetX, offsetY]));
    const least = gaps.reduce((one, other) => Math.min(one, other));
    return least < REACH ? points[gaps.indexOf(least)] : null;
  };
  surface.onpointermove = (event) => {
    const point = pointAt(event);
    $("plot-hint").textContent = point ? `${point.row.image}: ${point.values.map(shown).join(", ")}` : hint;
  };
  surface.onclick = (event) => {
    const point = pointAt(event);
    if (point) openFromList(point.row.key);
  };
}

function showChoices() {
  select("plot-x").replaceChildren(...columnOptions(state.listing.plotX, true));
  select("plot-y").replaceChildren(new Option("count (histogram)", ""), ...columnOptions(state.listing.plotY, true));
}

export function startPlot() {
  select("plot-x").onchange = select("plot-y").onchange = () =>
    changeListing({ plotX: select("plot-x").value, plotY: select("plot-y").value, page: state.listing.page });
  watch(({ cohort }) => [cohort?.columns], showChoices);
  watch(({ cohort, listing, cells, wanted }) => [cohort, listing, cells, wanted], draw);
  addEventListener("resize", draw);
}
