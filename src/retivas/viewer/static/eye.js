// One eye: loading it, sending edits, and the results beside it.

import { listed } from "./cohort.js";
import { hover } from "./hover.js";
import { $, ask, element, picture, shown, toast } from "./page.js";
import { fit, redraw, scene } from "./stage.js";
import { chooseTool, pressKey, startTools } from "./tools.js";

const METHODS = ["net", "pcnn", "fcm"];
let state = null, unsavedNote = null, visit = {}, queue = Promise.resolve();

/** Changes go to the server one at a time, and all are done before another eye is shown. */
function inTurn(work) {
  const done = queue.then(work);
  queue = done.catch((error) => toast(error.message));
  return done;
}

export function closeEye() {
  saveNote();
  return inTurn(() => (state = null));
}

export async function openEye(key) {
  saveNote();
  const thisVisit = (visit = {});
  $("eye").inert = true;
  await inTurn(async () => {
    if (visit !== thisVisit) return;
    const loading = [ask(`eyes/${key}`), picture(`eyes/${key}/photo`).catch(() => null), picture(`eyes/${key}/mask`)];
    const [opened, photo, mask] = await Promise.all(loading);
    const wasComparing = scene.rivals;
    for (const name of Object.keys(scene)) delete scene[name];
    Object.assign(scene, { key, photo, mask });
    hover(null);
    show(opened);
    $("note").value = opened.row.review_note ?? "";
    Object.assign($("report"), { href: `api/eyes/${key}/report`, download: `${opened.row.image.split("/").pop()}.html`, hidden: Boolean(opened.read_only) });
    $("compare").disabled = !photo;
    $("size").value = Math.max(3, Math.round((photo?.width ?? 0) / 200));
    compare(wasComparing && photo);
    $("eye").inert = false;
    $("stage").focus();
    await loadShapes();
  }).catch(() => (location.hash = ""));
}

async function loadShapes(...more) {
  if (!state.read_only) {
    const [{ segments, calibreVessels }, mask = scene.mask] = await Promise.all([ask(`eyes/${scene.key}/shapes`), ...more]);
    Object.assign(scene, { segments, calibreVessels, mask });
  }
  $("eye").dataset.ready = `${scene.key} ${state.edits ?? 0}`;
  redraw();
}

function show(next) {
  state = next;
  const { row, automatic = {}, withheld = {}, disc, cup, fovea } = state, unit = row.pixel_size_um ? "um" : "px", suffix = unit === "um" ? "µm" : "px";
  Object.assign(scene, { disc, cup, fovea, readOnly: state.read_only, pixelSize: Number(row.pixel_size_um) });
  const headline = {
    avr: "AVR", [`crae_${unit}`]: `CRAE, ${suffix}`, [`crve_${unit}`]: `CRVE, ${suffix}`, quality: "Quality", eye: "Eye",
    cup_disc_ratio: "Cup / disc", artery_tortuosity: "Tortuosity, A", vein_tortuosity: "Tortuosity, V", vessel_density: "Density",
  };
  $("headline").replaceChildren(...Object.entries(headline).map(([name, title]) => {
    const before = row.corrected && shown(automatic[name]) !== shown(row[name]) ? [element("small", {}, `was ${shown(automatic[name])}`)] : [];
    if (!row[name] && name in withheld) before.push(element("small", {}, `doubtful: ${shown(withheld[name])}`));
    return element("div", {}, element("dt", {}, title), element("dd", {}, element("span", { id: `value-${name}` }, shown(row[name])), ...before));
  }));
  $("name").textContent = row.image + (row.id ? ` (${row.id})` : "");
  $("message").textContent = (row.status === "ok" ? "" : "Failed: ") + row.message.replaceAll("; ", "\n");
  $("all").replaceChildren(...Object.entries(row).filter(([, value]) => value).map((pair) => element("tr", {}, ...pair.map((text) => element("td", {}, text)))));
  $("accept").ariaPressed = String(row.review === "accepted");
  $("exclude").ariaPressed = String(row.review === "excluded");
  $("accept").disabled = $("exclude").disabled = $("note").disabled = row.status !== "ok" || !("review" in row);
  $("undo").disabled = !state.edits;
  if (state.trouble) toast(state.trouble);
  chooseTool();
}

function submit(change) {
  const key = scene.key;
  inTurn(async () => {
    if (scene.key !== key) return;
    const edit = typeof change === "function" ? change() : change;
    if (!edit) return;
    try {
      const calibres = await ask(`eyes/${key}/edits`, "POST", { version: state.version, edit });
      for (const [name, value] of Object.entries(calibres)) $(`value-${name}`)?.replaceChildren(shown(value));
      $("undo").disabled = false;
    } catch (error) {
      toast(error.message);
    }
    hover(null);
    show(await ask(`eyes/${key}`));
    await loadShapes(picture(`eyes/${key}/mask`));
    scene.wet = scene.wet?.filter((each) => each !== edit);
  });
}

/** `change` has a review or a note. The eye is named, as another may be open by its turn. A verdict says what was seen. */
function review(key, change) {
  return inTurn(async () => {
    const seen = "review" in change ? { version: scene.key === key ? state.version : "" } : {};
    const row = await ask(`eyes/${key}/review`, "PUT", { ...change, ...seen }).catch((error) => {
      if (seen.version) openEye(key);
      throw error;
    });
    if (state && scene.key === key) show({ ...state, row });
  });
}

function saveNote(isClosing = false) {
  if (!unsavedNote) return;
  const { key, note, timer } = unsavedNote;
  clearTimeout(timer);
  unsavedNote = null;
  if (isClosing) ask(`eyes/${key}/review`, "PUT", { note });
  else review(key, { note });
}

/** Keys are dead until the next eye shows, so that no verdict falls on one that was not seen. */
async function judge(verdict) {
  if ($("accept").disabled) return step(1);
  const key = scene.key;
  $("eye").inert = true;
  await review(key, { review: verdict }).finally(() => ($("eye").inert = false));
  if (location.hash === `#${key}`) step(1);
}

function step(way) {
  const row = listed[listed.findIndex(({ key }) => key === location.hash.slice(1)) + way];
  $("eye").inert = Boolean(row);
  if (row) location.hash = row.key;
  else toast(`This is the ${way > 0 ? "last" : "first"} photo of the list.`);
}

function compare(isOn) {
  scene.rivals = isOn ? METHODS.map((method) => ({ method })) : null;
  $("compare").ariaPressed = String(Boolean(isOn));
  for (const rival of scene.rivals ?? []) picture(`eyes/${scene.key}/mask?method=${rival.method}`).then((mask) => ((rival.mask = mask), redraw()));
  chooseTool();
  fit();
}

const undo = () => submit(() => state.edits && { action: "undo" });
const KEYS = {
  n: () => step(1), p: () => step(-1), a: () => judge("accepted"), x: () => judge("excluded"), z: undo,
  c: () => $("compare").click(), h: () => ((scene.isBare = true), redraw()), escape: () => (location.hash = ""),
};

startTools(submit);
$("next").onclick = KEYS.n;
$("previous").onclick = KEYS.p;
$("undo").onclick = undo;
$("compare").onclick = () => compare(!scene.rivals);
$("accept").onclick = () => review(scene.key, { review: state.row.review === "accepted" ? "" : "accepted" });
$("exclude").onclick = () => review(scene.key, { review: state.row.review === "excluded" ? "" : "excluded" });
$("note").oninput = () => {
  clearTimeout(unsavedNote?.timer);
  unsavedNote = { key: scene.key, note: $("note").value, timer: setTimeout(saveNote, 500) };
};
$("note").onchange = () => saveNote();
addEventListener("pagehide", () => saveNote(true));
addEventListener("keyup", ({ key }) => key.toLowerCase() === "h" && ((scene.isBare = false), redraw()));
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase(), isModified = event.ctrlKey || event.metaKey || event.altKey;
  if (!state || $("eye").inert || $("help").open || (isModified && (key !== "z" || event.shiftKey))) return;
  if (event.target.matches("textarea, select")) return key === "escape" && $("stage").focus();
  if (event.repeat && "ax".includes(key)) return;
  if (key in KEYS) KEYS[key]();
  else if (!pressKey(event)) return;
  event.preventDefault();
});
