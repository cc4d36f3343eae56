// Turns the pointer and the keys into edits.

import { hover, segmentAt } from "./hover.js";
import { $, toast } from "./page.js";
import { fit, magnify, middle, pan, redraw, scene, toPhoto, zoom } from "./stage.js";

const HINTS = {
  look: "Drag to move, and scroll to zoom. Point at a vessel for its width and profile.",
  swap: "Click a vessel to swap it and its branches between artery and vein. Shift-click swaps one segment.",
  brush: "Drag to paint. Drag with the right button to move the photo.",
  erase: "Drag to erase. Drag with the right button to move the photo.",
  disc: "Drag the disc, or its rim to resize it. A click elsewhere puts it there.",
  fovea: "Drag the fovea, or click where it is.",
};
const KEYS = { v: "look", s: "swap", b: "brush", e: "erase", d: "disc", f: "fovea" };
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const canvas = $("stage");
let tool = "look", drag = null, submit;

const active = () => (scene.readOnly || scene.rivals ? "look" : tool);
const paints = () => ["brush", "erase"].includes(active());
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const rounded = (place) => place.map((each) => Math.round(each * 10) / 10);
const discDiameter = () => scene.disc?.diameter ?? Math.min(scene.photo.width, scene.photo.height) / 6;
const placeDisc = ({ centre: [x, y], diameter }) => submit({ action: "disc", x, y, diameter: Math.max(8, diameter) });

export function chooseTool(name = tool) {
  tool = name;
  for (const button of $("tools").children) {
    button.ariaPressed = String(button.dataset.tool === active());
    button.disabled = Boolean(scene.readOnly || scene.rivals) && button.dataset.tool !== "look";
  }
  $("paint").hidden = active() !== "brush";
  $("size-label").hidden = !paints();
  $("hint").textContent = scene.readOnly || HINTS[active()];
  scene.ghost = null;
  redraw();
}

function startStroke(place) {
  const label = active() === "erase" ? "background" : $("paint").value;
  const edit = { action: "paint", label, strokes: [{ width: Number($("size").value), points: [rounded(place)] }] };
  scene.wet = [...(scene.wet ?? []), edit];
  return edit;
}

function useAt(place, isShifted) {
  if (paints()) submit(startStroke(place));
  else if (active() === "disc") placeDisc({ centre: place, diameter: discDiameter() });
  else if (active() === "fovea") submit({ action: "fovea", x: place[0], y: place[1] });
  // The segment is looked up when the edit's turn comes, as earlier edits number the segments anew.
  else if (active() === "swap") submit(() => {
    const segment = segmentAt(place);
    return segment === null ? toast("There is no traced vessel at that place.") : { action: "swap", segment, whole: !isShifted };
  });
}

function startDrag(event) {
  const place = toPhoto(event), { disc, fovea } = scene, grip = 14 / zoom();
  if (event.button === 0 && paints()) {
    const edit = startStroke(place);
    return { move: (to) => edit.strokes[0].points.push(rounded(to)), end: () => submit(edit), endsOnClick: true };
  }
  if (event.button === 0 && active() === "disc" && disc && distance(place, disc.centre) < disc.diameter / 2 + grip) {
    const byRim = distance(place, disc.centre) > Math.max(disc.diameter / 2 - grip, disc.diameter / 3);
    const move = (to) => (scene.ghost = byRim
      ? { centre: disc.centre, diameter: 2 * distance(to, disc.centre) }
      : { centre: disc.centre.map((each, axis) => each + to[axis] - place[axis]), diameter: disc.diameter });
    return { move, end: () => placeDisc(scene.ghost), ignoresClick: true };
  }
  if (event.button === 0 && active() === "fovea" && fovea && distance(place, fovea) < grip) {
    return { move: (to) => (scene.fovea = to), end: () => useAt(scene.fovea) };
  }
  return { move: (to) => pan((to[0] - place[0]) * zoom(), (to[1] - place[1]) * zoom()) };
}

function point(place, screen, isShifted) {
  const extent = active() !== "swap" ? "vessel" : isShifted ? "segment" : "tree";
  scene.ghost = place && paints() ? { centre: place, diameter: Number($("size").value) } : null;
  hover(["look", "swap"].includes(active()) && !scene.rivals ? place : null, screen, extent);
}

/** Returns whether the key was one of the stage's. */
export function pressKey({ key, shiftKey, target }) {
  if (key.toLowerCase() in KEYS) chooseTool(KEYS[key.toLowerCase()]);
  else if (key === "0") fit();
  else if ("+=-".includes(key)) magnify(key === "-" ? 0.8 : 1.25);
  else if ("[]".includes(key) && active() === "disc" && scene.disc) placeDisc({ ...scene.disc, diameter: scene.disc.diameter * (key === "[" ? 0.97 : 1.03) });
  else if ("[]".includes(key)) $("size").stepUp(key === "[" ? -2 : 2);
  else if (target !== canvas) return false;
  else if (key === "Enter") useAt(middle(), shiftKey);
  else if (key in ARROWS) {
    scene.usesKeys = true;
    pan(...ARROWS[key].map((way) => way * (shiftKey ? 3 : 16)));
    point(middle(), [canvas.clientWidth / 2, canvas.clientHeight / 2], false);
  } else return false;
  return true;
}

export function startTools(onEdit) {
  submit = onEdit;
  $("tools").onclick = ({ target }) => target.dataset.tool && chooseTool(target.dataset.tool);
  $("fit").onclick = fit;
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    magnify(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), toPhoto(event));
  }, { passive: false });
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    drag = { ...startDrag(event), from: [event.offsetX, event.offsetY] };
    if (drag.endsOnClick) redraw();
  };
  canvas.onpointermove = (event) => {
    const screen = [event.offsetX, event.offsetY];
    scene.usesKeys = false;
    if (!drag) return point(toPhoto(event), screen, event.shiftKey);
    drag.hasMoved ||= drag.endsOnClick || distance(screen, drag.from) > 4;
    if (!drag.hasMoved) return;
    point(paints() ? toPhoto(event) : null);
    drag.move(toPhoto(event));
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (drag?.hasMoved || drag?.endsOnClick) drag.end?.();
    else if (drag && !drag.ignoresClick && event.button === 0) useAt(toPhoto(event), event.shiftKey);
    drag = null;
  };
  canvas.onpointerleave = () => point(null);
}
