// The fields that filter the list.

/** @import { Condition } from "./types.js" */

import { changeListing } from "./cohort.js";
import { $, element, input, select, setValue } from "./dom.js";
import { SHOWN, TESTS } from "./listing.js";
import { NO_FILTERS, state, watch } from "./state.js";

const FIELDS = /** @type {const} */ (["search", "least", "most"]);
const MOST_SUGGESTIONS = 50;

/**
 * The user's own columns come first.
 * @param {string} chosen
 * @param {boolean} onlyNumeric
 */
export function columnOptions(chosen, onlyNumeric) {
  const columns = state.cohort?.columns.filter(({ isNumeric }) => isNumeric || !onlyNumeric) ?? [];
  const groups = {
    Manifest: columns.filter(({ isOwn }) => isOwn),
    Results: columns.filter(({ isOwn }) => !isOwn),
  };
  return Object.entries(groups)
    .filter(([, members]) => members.length)
    .map(([label, members]) =>
      element("optgroup", { label }, ...members.map(({ name }) => new Option(name, name, false, name === chosen))),
    );
}

/** @param {Condition} condition @param {number} index */
function conditionFields({ column, test, value }, index) {
  const change = (/** @type {Partial<Condition>} */ changes) =>
    changeListing({
      conditions: state.listing.conditions.with(index, { ...state.listing.conditions[index], ...changes }),
    });
  const tests = element(
    "select",
    { id: `test-${index}`, ariaLabel: `Test of ${column}` },
    ...Object.keys(TESTS).map((name) => new Option(name, name, false, name === test)),
  );
  const field = element("input", {
    id: `wanted-${index}`,
    value,
    ariaLabel: `Value of ${column}`,
    hidden: test === "is empty",
  });
  const suggestions = element("datalist", { id: `values-${index}` });
  field.setAttribute("list", suggestions.id);
  field.onfocus = () => {
    const values = [...new Set(state.cells[column]?.texts)].filter(Boolean);
    suggestions.replaceChildren(
      ...(values.length <= MOST_SUGGESTIONS ? values.sort() : []).map((text) => new Option(text)),
    );
  };
  field.oninput = () => change({ value: field.value });
  tests.onchange = () => {
    field.hidden = tests.value === "is empty";
    change({ test: tests.value });
  };
  const remove = () => changeListing({ conditions: state.listing.conditions.toSpliced(index, 1) });
  const button = element(
    "button",
    { type: "button", ariaLabel: `Remove the filter on ${column}`, onclick: remove },
    "✕",
  );
  return element("span", { className: "condition" }, element("b", {}, column), tests, field, suggestions, button);
}

function showChoices() {
  const { cohort, listing } = state;
  const flags = new Set([...Object.keys(cohort?.flags ?? {}), ...(listing.flag ? [listing.flag] : [])]);
  select("flag").replaceChildren(
    new Option("Any flag", ""),
    ...[...flags].map((flag) => new Option(flag, flag, false, flag === listing.flag)),
  );
  select("add-condition").replaceChildren(new Option("Filter by column…", ""), ...columnOptions("", false));
}

function showValues() {
  for (const name of FIELDS) setValue(input(name), state.listing[name]);
  setValue(select("show"), state.listing.show);
  setValue(select("flag"), state.listing.flag);
}

export function startFilters() {
  select("show").append(...Object.keys(SHOWN).map((name) => new Option(name)));
  for (const name of FIELDS) input(name).oninput = () => changeListing({ [name]: input(name).value });
  for (const name of ["show", "flag"]) select(name).onchange = () => changeListing({ [name]: select(name).value });
  select("add-condition").onchange = () => {
    const column = select("add-condition").value;
    const isNumeric = state.cohort?.columns.find(({ name }) => name === column)?.isNumeric;
    select("add-condition").value = "";
    changeListing({
      conditions: [...state.listing.conditions, { column, test: isNumeric ? "at least" : "is", value: "" }],
    });
  };
  $("clear-filters").onclick = () => {
    const { sort, sign, asTiles, plotX, plotY } = state.listing;
    changeListing({ ...NO_FILTERS, sort, sign, asTiles, plotX, plotY });
  };
  $("filters").onsubmit = (event) => event.preventDefault();
  watch(({ cohort }) => [cohort?.flags], showChoices);
  watch(({ listing }) => [listing], showValues);
  // Not on every letter, or the field that is typed in would be replaced.
  watch(
    ({ listing }) => [JSON.stringify(listing.conditions.map(({ column }) => column))],
    () => $("conditions").replaceChildren(...state.listing.conditions.map(conditionFields)),
  );
}
