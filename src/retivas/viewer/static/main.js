// Shows the cohort or the eye that the address names, and takes in new photos.

import { loadCohort } from "./cohort.js";
import { closeEye, openEye } from "./eye.js";
import { $, ask, toast } from "./page.js";
import { scene } from "./stage.js";

async function route() {
  const key = location.hash.slice(1);
  $("cohort").hidden = Boolean(key);
  $("eye").hidden = !key;
  if (/^[\w-]+$/.test(key)) return openEye(key);
  await closeEye();
  await loadCohort();
  if (scene.key) document.querySelector(`#cohort a[href="#${scene.key}"]`)?.focus();
}

async function addPhotos(files) {
  location.hash = "";
  const troubles = [];
  for (const [index, file] of files.entries()) {
    toast(`Analysing ${file.name} (${index + 1} of ${files.length})…`);
    try {
      if (file.size > 200e6) throw new Error("the limit is 200 MB");
      await ask(`photos?name=${encodeURIComponent(file.name)}`, "POST", file);
    } catch (error) {
      troubles.push(`${file.name}: ${error.message}`);
    }
    await loadCohort();
  }
  toast([`${files.length - troubles.length} of ${files.length} analysed.`, ...troubles.slice(0, 3)].join("\n"));
}

async function filesIn(entry) {
  if (entry.name.startsWith(".") || entry.name === "Thumbs.db") return [];
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader(), files = [];
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const child of batch) files.push(...(await filesIn(child)));
  }
  return files;
}

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message));
addEventListener("hashchange", route);
addEventListener("dragover", (event) => (event.preventDefault(), ($("drop").hidden = !event.dataTransfer.types.includes("Files"))));
addEventListener("dragleave", () => ($("drop").hidden = true));
addEventListener("drop", async (event) => {
  event.preventDefault();
  $("drop").hidden = true;
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => (item.webkitGetAsEntry() ? filesIn(item.webkitGetAsEntry()) : [item.getAsFile()]));
  if (items.length) addPhotos((await Promise.all(found)).flat());
});
$("add").onclick = () => $("files").click();
$("files").onchange = () => (addPhotos([...$("files").files]), ($("files").value = ""));
$("show-help").onclick = () => $("help").showModal();

history.replaceState(null, "", `/${location.hash}`); // the token now lives in a cookie
if (location.hash) loadCohort();
route();
