// Takes in photos and folders that are dropped onto the page, or chosen.

import { ask, messageOf } from "./api.js";
import { loadCohort } from "./cohort.js";
import { $, input } from "./dom.js";
import { goTo } from "./navigation.js";
import { state, update } from "./state.js";

/** @typedef {{path: string, file: File}} Dropped */

/** @param {Dropped[]} dropped */
async function addPhotos(dropped) {
  goTo("");
  const listedBefore = new Set(state.cohort?.rows.filter(({ status }) => status === "ok").map(({ image }) => image));
  const counts = {
    analysed: 0,
    failed: 0,
    "already listed": 0,
    "passed over, as they are no photos": 0,
    "not taken": 0,
  };
  for (const [index, { path, file }] of dropped.entries()) {
    update({ notice: `Analysing ${path} (${index + 1} of ${dropped.length})…` });
    const isTooLarge = file.size > (state.cohort?.largestUpload ?? 0);
    try {
      const row = await ask(
        `photos?name=${encodeURIComponent(path)}&too_large=${isTooLarge}`,
        "POST",
        isTooLarge ? new Blob() : file,
      );
      if (!row) counts["passed over, as they are no photos"]++;
      else if (row.status !== "ok") counts.failed++;
      else counts[listedBefore.has(row.image) ? "already listed" : "analysed"]++;
      await loadCohort();
    } catch (error) {
      counts["not taken"]++;
      update({ problems: [...state.problems, `${path} was not taken: ${messageOf(error)}`] });
    }
  }
  const outcomes = Object.entries(counts).filter(([, count]) => count);
  update({ notice: outcomes.map(([outcome, count]) => `${count} ${outcome}`).join(", ") });
}

/**
 * With their paths from what was dropped, as a folder's name may be all that tells two photos apart.
 * @param {FileSystemEntry} entry
 * @returns {Promise<Dropped[]>}
 */
async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
    );
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {() => Promise<FileSystemEntry[]>} */
  const readSome = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  const found = [];
  for (let batch = await readSome(); batch.length; batch = await readSome()) {
    for (const child of batch) found.push(...(await filesIn(child)));
  }
  return found;
}

/** @param {DataTransferItem} item */
function filesOf(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  if (entry) return filesIn(entry);
  return file ? [{ path: file.name, file }] : [];
}

export function startDropping() {
  addEventListener("dragover", (event) => {
    event.preventDefault();
    $("drop").hidden = !event.dataTransfer?.types.includes("Files");
  });
  addEventListener("dragleave", () => {
    $("drop").hidden = true;
  });
  addEventListener("drop", async (event) => {
    event.preventDefault();
    $("drop").hidden = true;
    const items = [...(event.dataTransfer?.items ?? [])].filter(({ kind }) => kind === "file");
    if (items.length) addPhotos((await Promise.all(items.map(filesOf))).flat());
  });
  for (const name of ["files", "folder"]) {
    const chooser = input(name);
    $(`add-${name}`).onclick = () => chooser.click();
    chooser.onchange = () => {
      addPhotos([...(chooser.files ?? [])].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
      chooser.value = "";
    };
  }
}
