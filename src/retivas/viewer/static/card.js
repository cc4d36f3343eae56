// The card for the segment under the pointer: its row of segments.csv, and its profile.

/** @import { Card } from "./types.js" */

import { ask } from "./api.js";
import { COLOURS } from "./colours.js";
import { $, canvas, element, freshContext, shown } from "./dom.js";
import { axis } from "./geometry.js";
import { hoveredSegment } from "./scene.js";
import { state, update, watch } from "./state.js";

const DELAY_MS = 60; // so that a pointer that only passes asks for nothing
const MARGIN = { left: 28, right: 26, top: 4, bottom: 16 };
let timer = 0;

function askForCard() {
  clearTimeout(timer);
  const [segment, { eye, pointer }] = [hoveredSegment(), state];
  // Until an edit shows, the server may number the segments otherwise.
  if (!segment || !eye?.isCurrent || !pointer) {
    if (state.card) update({ card: null });
    return;
  }
  timer = setTimeout(async () => {
    const [x, y] = pointer.place;
    const card = await ask(`eyes/${eye.key}/segments/${segment.number}?x=${x}&y=${y}`).catch(() => null);
    if (state.pointer === pointer && state.eye === eye) update({ card });
  }, DELAY_MS);
}

function show() {
  const { card, pointer, stage } = state;
  const tip = $("tip");
  tip.hidden = !card;
  if (!card || !pointer) return;
  const { row, profile } = card;
  const length = (/** @type {string} */ stem) =>
    `${shown(row[`${stem}_px`])} px${row[`${stem}_um`] ? `, ${shown(row[`${stem}_um`])} µm` : ""}`;
  const figures = [
    ["Width", length("width")],
    ["Length", length("length")],
    ["Tortuosity", shown(row.tortuosity)],
    ...(row.calibre_width_px ? [["Calibre width", `${shown(row.calibre_width_px)} px`]] : []),
  ];
  $("tip-title").textContent = `Segment ${row.segment} · ${row.kind} · vessel ${row.vessel}`;
  $("tip-figures").replaceChildren(
    ...figures.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]),
  );
  $("tip-profile").hidden = !profile;
  // In a corner, where it hides neither the vessel nor its neighbours.
  tip.classList.toggle("right", pointer.onScreen[0] < stage.width / 2);
  tip.classList.toggle("low", pointer.onScreen[1] < stage.height / 2);
  if (profile) drawProfile(profile);
}

/**
 * Grey levels across the vessel, with its width shaded.
 * @param {NonNullable<Card["profile"]>} profile
 */
function drawProfile({ levels, step, edges }) {
  const surface = canvas("profile");
  const context = freshContext(surface);
  const [right, bottom] = [surface.clientWidth - MARGIN.right, surface.clientHeight - MARGIN.bottom];
  const offsets = levels.map((_, index) => (index - (levels.length - 1) / 2) * step);
  const [across, up] = [axis(offsets, MARGIN.left, right, 30), axis(levels, bottom, MARGIN.top, 18)];
  context.fillStyle = "#ffffff24";
  context.fillRect(across.at(edges[0]), MARGIN.top, across.at(edges[1]) - across.at(edges[0]), bottom - MARGIN.top);
  levels.forEach((level, index) => {
    context.lineTo(across.at(offsets[index]), up.at(level));
  });
  Object.assign(context, { strokeStyle: COLOURS.mark, lineWidth: 1.5 }).stroke();
  Object.assign(context, {
    fillStyle: COLOURS.quiet,
    font: "10px system-ui, sans-serif",
    textBaseline: "middle",
    textAlign: "center",
  });
  for (const tick of across.ticks) context.fillText(String(tick), across.at(tick), bottom + 9);
  context.textAlign = "right";
  context.fillText("px", surface.clientWidth, bottom + 9);
  for (const tick of up.ticks) context.fillText(String(tick), MARGIN.left - 4, up.at(tick));
}

export function startCard() {
  watch(({ pointer, eye }) => [pointer, eye?.isCurrent, hoveredSegment()], askForCard);
  watch(({ card }) => [card], show);
}
