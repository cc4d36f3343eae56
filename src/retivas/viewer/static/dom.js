// Small helpers for the document. Text only ever enters the page as text nodes.

/**
 * @template {HTMLElement} Found
 * @param {string} id
 * @param {new () => Found} type
 */
function find(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page has no ${type.name} "${id}".`);
  return found;
}

export const $ = (/** @type {string} */ id) => find(id, HTMLElement);
export const button = (/** @type {string} */ id) => find(id, HTMLButtonElement);
export const input = (/** @type {string} */ id) => find(id, HTMLInputElement);
export const select = (/** @type {string} */ id) => find(id, HTMLSelectElement);
export const textArea = (/** @type {string} */ id) => find(id, HTMLTextAreaElement);
export const link = (/** @type {string} */ id) => find(id, HTMLAnchorElement);
export const canvas = (/** @type {string} */ id) => find(id, HTMLCanvasElement);
export const dialog = (/** @type {string} */ id) => find(id, HTMLDialogElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Replace an element's children, and keep the focus on the one with the same id.
 * @param {HTMLElement} parent
 * @param {(Node | string)[]} children
 */
export function refill(parent, children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement?.id : "";
  parent.replaceChildren(...children);
  if (focused) document.getElementById(focused)?.focus();
}

/**
 * Setting the same value would move the caret.
 * @param {{value: string}} field
 * @param {string} value
 */
export function setValue(field, value) {
  if (field.value !== value) field.value = value;
}

/** @param {HTMLElement} toggle @param {boolean} isPressed */
export function setPressed(toggle, isPressed) {
  toggle.setAttribute("aria-pressed", String(isPressed));
}

/** @param {unknown} value */
export function shown(value) {
  if (value === null || value === undefined || value === "") return "–";
  const number = Number(value);
  if (Number.isNaN(number)) return String(value);
  if (Number.isInteger(number) || Math.abs(number) >= 1000) return String(Math.round(number));
  return number.toPrecision(Math.abs(number) < 1 ? 3 : 4);
}

/**
 * Size a canvas to its box on the screen, and return a context that draws in CSS pixels.
 * @param {HTMLCanvasElement} surface
 */
export function freshContext(surface) {
  const [width, height] = [surface.clientWidth, surface.clientHeight].map((side) =>
    Math.round(side * devicePixelRatio),
  );
  if (surface.width !== width || surface.height !== height) Object.assign(surface, { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (surface.getContext("2d"));
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  return context;
}
