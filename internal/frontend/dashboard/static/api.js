// The dashboard's way to the API, and what it does when that fails.

import { byId } from "./dom.js";

export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {import("./types.js").Problem} problem
   */
  constructor(status, problem) {
    super(problem.message);
    this.status = status;
    this.code = problem.code;
    this.field = problem.field;
  }
}

/**
 * Keeps the digits of a whole number that is too long for JavaScript, such as an id.
 * @param {string} text
 */
export function parse(text) {
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const keep = (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && context?.source
      ? Reflect.get(JSON, "rawJSON")(context.source)
      : value;
  return JSON.parse(text, keep);
}

/**
 * @template T
 * @param {string} route after /v1/
 * @param {RequestInit} [init]
 * @returns {Promise<T>}
 */
export async function call(route, init) {
  const response = await fetch(`v1/${route}`, init);
  const text = await response.text();
  if (response.ok) return parse(text);
  if (response.status === 401 && route !== "session") dispatchEvent(new Event("signedout"));
  const isOurs = response.headers.get("Content-Type") === "application/json";
  throw new ApiError(
    response.status,
    isOurs ? parse(text).error : { code: "", message: `The server answered ${response.status}.` },
  );
}

/**
 * @template T
 * @param {string} route
 * @param {unknown} [body]
 * @returns {Promise<T>}
 */
export const post = (route, body) =>
  call(route, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

/** @param {string} route */
export const remove = (route) => call(route, { method: "DELETE" });

/** @param {unknown} error */
export const explain = (error) =>
  error instanceof TypeError ? "The server does not answer." : /** @type {Error} */ (error).message;

/** @param {string} message or "" once all is well */
export function showTrouble(message) {
  byId("trouble").textContent = message;
  byId("trouble").hidden = !message;
}

/**
 * Runs refresh again and again, while the tab is in view, until signal is aborted.
 * @param {AbortSignal} signal
 * @param {number} milliseconds
 * @param {() => Promise<unknown>} refresh
 */
export async function every(signal, milliseconds, refresh) {
  for (let failed = false; ; ) {
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
    if (signal.aborted) return;
    if (document.hidden) continue;
    try {
      await refresh();
      if (failed) showTrouble("");
      failed = false;
    } catch (error) {
      failed = !signal.aborted;
      if (failed) showTrouble(`${explain(error)} Trying again.`);
    }
  }
}
