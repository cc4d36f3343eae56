// The list of the vessels behind CRAE and CRVE, and what is done to the chosen one.

/** @import { CalibreVessel } from "./types.js" */

import { $, button, element, refill } from "./dom.js";
import { submitEdit } from "./outbox.js";
import { anchorOf, canEdit, doubtfulVessels, inUnit, nameOf, selectedVessel } from "./scene.js";
import { frame } from "./stage.js";
import { state, update, watch } from "./state.js";

const SPARE = 2; // of each class: the widest vessels that do not count, but are listed

/**
 * The widest first.
 * @param {string} kind
 */
function listedVessels(kind) {
  const vessels = state.eye?.calibreVessels.filter((vessel) => vessel.kind === kind) ?? [];
  const matters = (/** @type {CalibreVessel} */ vessel) =>
    vessel.share >= 0.05 || vessel.isTickedByHand || vessel.givesWay || doubtfulVessels().includes(vessel);
  const spare = vessels.filter((vessel) => !matters(vessel)).slice(0, SPARE);
  return vessels.filter((vessel) => matters(vessel) || spare.includes(vessel) || vessel === selectedVessel());
}

/**
 * Choose a vessel, and show it closely.
 * @param {CalibreVessel} vessel
 */
export function pointAt(vessel) {
  update({ selected: anchorOf(vessel), tool: "look" });
  if (!state.showsZone) frame(true);
}

/**
 * It starts with the most doubtful.
 * @param {number} way
 */
export function selectNext(way) {
  const [vessels, selected] = [[...listedVessels("artery"), ...listedVessels("vein")], selectedVessel()];
  const next = selected
    ? vessels.at((vessels.indexOf(selected) + way) % vessels.length)
    : (doubtfulVessels().at(0) ?? vessels.at(0));
  if (next) pointAt(next);
}

/** @param {"swap" | "tick" | "daughters"} action */
export function toggleSelected(action) {
  const vessel = selectedVessel();
  if (!vessel) return update({ notice: "Choose a vessel first: click it, or press J." });
  if (action === "daughters" && !vessel.canDivide)
    return update({ notice: `${nameOf(vessel)} does not divide near zone B.` });
  const [x, y] = anchorOf(vessel);
  submitEdit({ action, x, y });
}

/** @param {CalibreVessel} vessel */
function remarksOn(vessel) {
  const isPartial = vessel.share >= 0.05 && vessel.share <= 0.95;
  const remarks = [
    doubtfulVessels().includes(vessel) && "?",
    vessel.isSwapped && "⇄",
    vessel.givesWay && "Y",
    (vessel.hasSetWidth || vessel.isTickedByHand) && "✎",
    isPartial && `${Math.round(100 * vessel.share)}%`,
  ];
  return remarks.filter(Boolean).join(" ");
}

/** @param {CalibreVessel} vessel */
function item(vessel) {
  const name = nameOf(vessel);
  const tick = element("input", {
    type: "checkbox",
    id: `tick-${vessel.number}`,
    checked: vessel.isTicked,
    disabled: !canEdit(),
    ariaLabel: `${name} counts`,
    onclick: (event) => {
      event.preventDefault(); // the box shows what is stored
      pointAt(vessel);
      toggleSelected("tick");
    },
  });
  const choose = element(
    "button",
    { id: `vessel-${vessel.number}`, ariaPressed: String(vessel === selectedVessel()), onclick: () => pointAt(vessel) },
    element("b", { className: vessel.kind }, name),
    element("small", {}, remarksOn(vessel)),
    element("span", {}, inUnit(vessel.width)),
  );
  return element("li", { className: vessel.isTicked ? "" : "quiet" }, tick, choose);
}

function show() {
  const selected = selectedVessel();
  $("calibre").hidden = !state.eye?.facts.disc;
  $("width-unit").textContent = state.eye?.facts.row.pixel_size_um ? "µm" : "px";
  refill($("arteries"), listedVessels("artery").map(item));
  refill($("veins"), listedVessels("vein").map(item));
  button("swap-vessel").disabled = button("tick-vessel").disabled = !selected || !canEdit();
  button("divide-vessel").disabled = !selected?.canDivide || !canEdit();
}

export function startVessels() {
  $("swap-vessel").onclick = () => toggleSelected("swap");
  $("tick-vessel").onclick = () => toggleSelected("tick");
  $("divide-vessel").onclick = () => toggleSelected("daughters");
  watch(({ eye, selected }) => [eye?.calibreVessels, selected, canEdit()], show);
}
