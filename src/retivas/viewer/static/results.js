// The open eye's values, why it is doubted, and the switches for the layers.

/** @import { Facts } from "./types.js" */

import { rowsByKey } from "./cohort.js";
import { $, element, link, refill, shown } from "./dom.js";
import { reasonsOf } from "./listing.js";
import { doubtfulVessels, nameOf } from "./scene.js";
import { state, update, watch } from "./state.js";
import { pointAt } from "./vessels.js";

const OTHER_VALUES = {
  quality: "Quality",
  eye: "Eye",
  cup_disc_ratio: "Cup / disc",
  artery_tortuosity: "Tortuosity, A",
  vein_tortuosity: "Tortuosity, V",
  vessel_density: "Density",
};
const LAYERS = {
  photo: "Photo",
  grey: "Photo in grey",
  outlines: "Outlines by class",
  classes: "Filled by class",
  vessels: "Filled, all vessels",
  lines: "Centrelines",
  marks: "Width marks",
  calibreVessels: "Vessels in zone B",
  disc: "Disc",
  cup: "Cup",
  zones: "Zones B and C",
  fovea: "Fovea",
};

/**
 * A withheld value is shown, and marked, as an acceptance would put it into the table.
 * @param {Facts} facts
 * @param {string} name
 * @param {string} title
 */
function tile({ row, withheld, automatic }, name, title) {
  const isDoubtful = !row[name] && name in withheld;
  const value = shown(isDoubtful ? withheld[name] : row[name]);
  const before = row.corrected && shown(automatic[name]) !== value ? `was ${shown(automatic[name])}` : "";
  const remarks = [isDoubtful && "doubtful", before];
  return element(
    "div",
    { className: isDoubtful ? "doubtful" : "" },
    element("dt", {}, title),
    element(
      "dd",
      {},
      element("span", { id: `value-${name}` }, value),
      element("small", {}, remarks.filter(Boolean).join(", ")),
    ),
  );
}

/** @param {[string, unknown]} pair */
const tableRow = ([name, value]) => element("tr", {}, element("td", {}, name), element("td", {}, String(value)));

function showValues() {
  if (!state.eye) return;
  const { key, facts } = state.eye;
  const { row } = facts;
  const [unit, sign] = row.pixel_size_um ? ["um", "µm"] : ["px", "px"];
  const calibres = { avr: "AVR", [`crae_${unit}`]: `CRAE ${sign}`, [`crve_${unit}`]: `CRVE ${sign}` };
  $("name").textContent = row.image + (row.id ? ` (${row.id})` : "");
  $("headline").replaceChildren(...Object.entries(calibres).map(([name, title]) => tile(facts, name, title)));
  $("other-values").replaceChildren(...Object.entries(OTHER_VALUES).map(([name, title]) => tile(facts, name, title)));
  $("all").replaceChildren(
    ...Object.entries(row)
      .filter(([, value]) => value)
      .map(tableRow),
  );

  const withheld = Object.entries(facts.withheld).filter(([name]) => !row[name]);
  $("withheld-box").hidden = !withheld.length;
  $("withheld-count").textContent =
    `Accepting puts ${withheld.length} doubtful value${withheld.length > 1 ? "s" : ""} into the table`;
  $("withheld").replaceChildren(...withheld.map(([name, value]) => tableRow([name, shown(value)])));

  $("reports").hidden = Boolean(facts.readOnly);
  const download = `${row.image.split("/").pop()}.html`;
  Object.assign(link("report"), { href: `api/eyes/${key}/report`, download });
  Object.assign(link("full-report"), { href: `api/eyes/${key}/report?full=true`, download });
}

function showDoubts() {
  const { eye, cohort } = state;
  if (!eye || !cohort) return;
  const { status, message, flags, avr } = eye.facts.row;
  const listed = rowsByKey().get(eye.key);
  // A flag may have come with an edit, after the list was loaded.
  const fresh = Object.fromEntries(
    flags.split(";").map((flag) => [flag, { weight: 1, words: flag.replaceAll("_", " ") }]),
  );
  const reasons = listed
    ? reasonsOf({ ...listed, flags, avr: avr ? Number(avr) : null }, { ...fresh, ...cohort.flags })
    : [];
  const pointers = doubtfulVessels().map((vessel) => {
    const other = vessel.kind === "artery" ? "a vein" : "an artery";
    const text = `${nameOf(vessel)} may be ${other} (${Math.round(100 * vessel.doubt)} %)`;
    return element(
      "button",
      { id: `doubt-${vessel.number}`, className: "pointer", onclick: () => pointAt(vessel) },
      text,
    );
  });
  const words = status === "ok" ? reasons.join(" · ") : `Failed: ${message}`;
  refill($("doubts"), [
    element("p", { className: words ? "warning" : "quiet" }, words || "No flag or outlier."),
    ...pointers,
  ]);
  $("message-box").hidden = status !== "ok" || !message;
  $("message").replaceChildren(...message.split("; ").map((sentence) => element("li", {}, sentence)));
}

/** @param {string} name @param {string} title */
function layerSwitch(name, title) {
  const { isOn, opacity } = state.layers[name];
  const box = element("input", { type: "checkbox", checked: isOn, id: `layer-${name}` });
  const slider = element("input", { type: "range", min: "0", max: "1", step: "0.05", ariaLabel: `${title}: opacity` });
  slider.value = String(opacity);
  const oninput = () =>
    update({ layers: { ...state.layers, [name]: { isOn: box.checked, opacity: Number(slider.value) } } });
  return element("div", { oninput }, element("label", {}, box, ` ${title}`), slider);
}

export function startResults() {
  $("layers").append(...Object.entries(LAYERS).map(([name, title]) => layerSwitch(name, title)));
  watch(({ eye }) => [eye?.facts], showValues);
  watch(({ eye }) => [eye?.facts, eye?.calibreVessels], showDoubts);
}
