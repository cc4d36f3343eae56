// Requests to the viewer. Addresses are relative, so each starts with the token.

export const RETRY_MS = 2000;
const STOPPED = "The viewer does not answer. If it has stopped, start it again and open the address that it prints.";
const RESTARTED = "The viewer was started again. Open the new address that it printed.";

export class Refusal extends Error {
  /** @param {string} message @param {boolean} mayPass Whether the same request may work later. */
  constructor(message, mayPass) {
    super(message);
    this.mayPass = mayPass;
  }
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} path @param {RequestInit} [options] */
async function send(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Refusal(STOPPED, true);
  });
  if (response.ok) return response;
  if (response.status === 403) throw new Refusal(RESTARTED, true);
  const isJson = response.headers.get("Content-Type") === "application/json";
  const detail = isJson ? (await response.json()).detail : await response.text();
  throw new Refusal(typeof detail === "string" ? detail : detail[0].msg, response.status === 503);
}

/**
 * @param {string} path
 * @param {string} [method]
 * @param {object} [content] A file, or what JSON can hold.
 * @returns {Promise<any>}
 */
export async function ask(path, method = "GET", content = undefined) {
  if (content instanceof Blob) return (await send(path, { method, body: content })).json();
  const body = JSON.stringify(content);
  const keepalive = method === "PUT" && body.length < 10_000; // so that it outlives the tab; browsers limit its size
  return (await send(path, { method, headers: { "Content-Type": "application/json" }, keepalive, body })).json();
}

/** @param {string} path */
export async function picture(path) {
  const response = await send(path);
  return response.status === 204 ? null : createImageBitmap(await response.blob());
}
