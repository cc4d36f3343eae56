// What follows from the state for the eye on the stage. Several views and the tools share it.

/** @import { CalibreVessel, Edit, Outline, Place } from "./types.js" */

import { endsOf, placedOutline, segmentAt, withBranches } from "./geometry.js";
import { derived, state } from "./state.js";

export const METHODS = ["net", "pcnn", "fcm"];

/** The eye that the address names, once it shows. Until then no key or click may act on one. */
export const shownEye = () => (state.eye?.key === state.wanted ? state.eye : null);

export const canEdit = () => Boolean(shownEye() && !state.eye?.facts.readOnly && !state.comparison);
export const activeTool = () => (canEdit() ? state.tool : "look");
export const paints = () => activeTool() === "brush" || activeTool() === "erase";

export function paneCount() {
  if (state.comparison?.kind === "methods") return METHODS.length;
  return state.comparison && state.flicker === "off" ? 2 : 1;
}

export const paneSize = () => ({ width: state.stage.width / paneCount(), height: state.stage.height });

/** Those that the grader has made or is making, and that the server's picture of the eye still lacks. */
export const pendingEdits = derived(
  ({ eye, outbox, gesture }) => [eye, outbox, gesture],
  ({ eye, outbox, gesture }) => {
    const waiting = outbox.flatMap(({ key, edit }) => (key === eye?.key && edit ? [edit] : []));
    return /** @type {Edit[]} */ ([...(eye?.landing ?? []), ...waiting, ...(gesture ? [gesture] : [])]);
  },
);

/** With the pending edits, so that one edit builds on another that is not yet stored. */
export const landmarks = derived(
  () => [pendingEdits()],
  ({ eye }) => {
    /** @type {{disc: Outline | null, cup: Outline | null, fovea: Place | null}} */
    const found = { disc: eye?.facts.disc ?? null, cup: eye?.facts.cup ?? null, fovea: eye?.facts.fovea ?? null };
    for (const edit of pendingEdits()) {
      if (edit.action === "fovea") found.fovea = [edit.x, edit.y];
      if (edit.action === "disc" || edit.action === "cup") {
        const { x, y, diameter } = edit;
        found[edit.action] = diameter ? placedOutline(found[edit.action], { centre: [x, y], diameter }) : null;
      }
    }
    return found;
  },
);

/** @param {Place} place */
export const segmentNear = (place) => segmentAt(state.eye?.segments ?? [], place, 8 / state.view.zoom);

/** @param {Place} place */
export function calibreVesselAt(place) {
  const number = segmentNear(place)?.number ?? 0;
  const vessels = state.eye?.calibreVessels.filter((vessel) => vessel.segments.includes(number)) ?? [];
  return vessels.find((vessel) => vessel.number === number) ?? vessels.at(0) ?? null;
}

/** @param {CalibreVessel} vessel @returns {Place} */
export const anchorOf = (vessel) => state.eye?.segments[vessel.number - 1].anchor ?? [0, 0];

/** @param {CalibreVessel} vessel */
export const nameOf = (vessel) => `${vessel.kind[0].toUpperCase()}${vessel.number}`;

export const selectedVessel = derived(
  ({ eye, selected }) => [eye?.calibreVessels, selected],
  ({ selected }) => selected && calibreVesselAt(selected),
);

/**
 * Its two edges, with any pending change of its width.
 * @param {CalibreVessel} vessel
 */
export function caliperOf(vessel) {
  const set = pendingEdits().findLast(
    (edit) => edit.action === "width" && calibreVesselAt([edit.x, edit.y]) === vessel,
  );
  return set?.action === "width" ? set.edges : endsOf(vessel.caliper);
}

export const hoveredSegment = derived(
  ({ eye, pointer, gesture, comparison }) => [eye?.segments, pointer, gesture, comparison, activeTool()],
  ({ pointer, gesture, comparison }) => {
    const points = activeTool() === "look" || activeTool() === "swap";
    return pointer && points && !gesture && !comparison ? segmentNear(pointer.place) : null;
  },
);

/** The segment under the pointer, or all that a click there would swap. */
export function litSegments() {
  const segment = hoveredSegment();
  if (!segment) return [];
  return activeTool() === "swap" && !state.pointer?.isShifted
    ? withBranches(state.eye?.segments ?? [], segment)
    : [segment];
}

/** Those whose class matters to AVR and may be wrong, the weightiest first. */
export function doubtfulVessels() {
  const doubtful = state.eye?.calibreVessels.filter((vessel) => vessel.doubtEffect > 0) ?? [];
  return doubtful.sort((one, other) => other.doubtEffect - one.doubtEffect).slice(0, 3);
}

/**
 * A length in the table's unit: micrometres if the pixel size is known.
 * @param {number} pixels
 */
export function inUnit(pixels) {
  const size = Number(state.eye?.facts.row.pixel_size_um);
  return size ? (pixels * size).toFixed(0) : pixels.toFixed(1);
}
