// The vessel under the pointer: which it is, and the card with its figures and profile.

import { $, COLOURS, ask, shown } from "./page.js";
import { redraw, scene, zoom } from "./stage.js";

let timer, latest = 0;

export function segmentAt([x, y]) {
  let best = { number: null, distance: 8 / zoom() };
  (scene.segments ?? []).forEach(({ line, reach }, number) => {
    for (let at = 2; at < line.length; at += 2) {
      const [fromX, fromY, dx, dy] = [x - line[at - 2], y - line[at - 1], line[at] - line[at - 2], line[at + 1] - line[at - 1]];
      const along = Math.min(1, Math.max(0, (fromX * dx + fromY * dy) / (dx * dx + dy * dy) || 0));
      const distance = Math.hypot(fromX - along * dx, fromY - along * dy) - reach;
      if (distance < best.distance) best = { number, distance };
    }
  });
  return best.number;
}

/** A vessel, and with `branches` all that leaves it. Parents come first in the list. */
function family(number, branches) {
  const members = new Set();
  scene.segments.forEach(({ vessel, parent }, each) => {
    if (vessel === scene.segments[number].vessel || (branches && members.has(parent))) members.add(each);
  });
  return [...members].map((each) => scene.segments[each]);
}

/** `extent` is what to light up: "vessel", "tree" or "segment". With no place, the card goes. */
export function hover(place, [left, top] = [], extent = "vessel") {
  const number = place && segmentAt(place), turn = ++latest;
  clearTimeout(timer);
  scene.hovered = number == null ? null : extent === "segment" ? [scene.segments[number]] : family(number, extent === "tree");
  redraw();
  if (number == null) {
    scene.probe = null;
    $("tip").hidden = true;
    return;
  }
  timer = setTimeout(async () => {
    const details = await ask(`eyes/${scene.key}/segments/${number}?x=${place[0]}&y=${place[1]}`).catch(() => null);
    if (details && turn === latest) showCard(details, left, top);
  }, 40);
}

function showCard({ kind, width, tortuosity, length, profile, edges, step, at }, left, top) {
  const [text, canvas] = $("tip").children, size = scene.pixelSize, stage = $("stage");
  const metric = width && size ? ` (${shown(width * size)} µm)` : "";
  text.textContent = `${kind}\nWidth ${shown(width)} px${metric}\nTortuosity ${shown(tortuosity)} over ${Math.round(length)} px`;
  canvas.hidden = !profile;
  $("tip").hidden = false;
  $("tip").style.left = `${left + 270 < stage.clientWidth ? left + 24 : left - 266}px`;
  $("tip").style.top = `${Math.min(top + 16, stage.clientHeight - 170)}px`;
  scene.probe = at;
  redraw();
  if (!profile) return;
  const context = canvas.getContext("2d"), low = Math.min(...profile), span = Math.max(...profile) - low || 1;
  const across = (index) => (index / (profile.length - 1)) * canvas.width;
  const [from, to] = edges.map((edge) => across(edge / step + (profile.length - 1) / 2));
  context.reset();
  Object.assign(context, { fillStyle: "#ffffff24", strokeStyle: COLOURS[kind], lineWidth: 3 }).fillRect(from, 8, to - from, canvas.height);
  profile.forEach((level, index) => context.lineTo(across(index), canvas.height - 6 - ((level - low) / span) * (canvas.height - 20)));
  context.stroke();
}
