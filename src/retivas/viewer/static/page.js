// What all parts of the page share. Text only ever enters the page as text nodes.

export const COLOURS = { artery: "#ff7a29", vein: "#40a9ff", vessel: "#78ebcd", mark: "#faeb50", quiet: "#a0adbd" };
export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function shown(value) {
  if (value === null || value === undefined || value === "") return "–";
  const number = Number(value);
  if (Number.isNaN(number)) return value;
  return Number.isInteger(number) || Math.abs(number) >= 1000 ? String(Math.round(number)) : number.toPrecision(Math.abs(number) < 1 ? 3 : 4);
}

let toastTimer;
export function toast(text) {
  Object.assign($("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), 6000);
}

async function send(path, options) {
  const response = await fetch(`api/${path}`, options).catch((error) => {
    throw error.name === "TypeError" ? new Error("The viewer has stopped, so this was not done. Start it again.") : error;
  });
  if (response.ok) return response;
  const text = await response.text();
  throw new Error(text.startsWith('{"detail":"') ? JSON.parse(text).detail : text);
}

export async function ask(path, method = "GET", content = undefined) {
  const isFile = content instanceof Blob;
  const headers = isFile ? {} : { "Content-Type": "application/json" };
  return (await send(path, { method, headers, keepalive: method === "PUT", body: isFile ? content : JSON.stringify(content) })).json();
}

export async function picture(path) {
  const response = await send(path);
  return response.status === 204 ? null : createImageBitmap(await response.blob());
}

/** Size a canvas to its box on the screen, and return a context that draws in CSS pixels. */
export function freshContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  return context;
}
