// A result's data as cells, each with its evidence.

import { h, path } from "./dom.js";
import { clip } from "./parts.js";

/** @import { Child, Result } from "./types.js" */

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
const hasParts = (value) => typeof value === "object" && value !== null && !Reflect.get(JSON, "isRawJSON")?.(value);

/**
 * Returns the values inside one, by their JSON pointers.
 * @param {unknown} value
 * @param {string} pointer
 * @returns {[string, unknown][]}
 */
export function leaves(value, pointer = "") {
  if (!hasParts(value) || Object.keys(value).length === 0) return [[pointer, value]];
  return Object.entries(value).flatMap(([key, part]) => leaves(part, inside(pointer, key)));
}

/**
 * @param {string} pointer
 * @param {string} key
 */
const inside = (pointer, key) => `${pointer}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;

/** @param {string} pointer */
export const names = (pointer) =>
  pointer
    .split("/")
    .slice(1)
    .map((name) => name.replaceAll("~1", "/").replaceAll("~0", "~"));

/** @param {string} pointer */
export const fieldName = (pointer) => names(pointer).join("/") || "data";

/**
 * Returns a result's data, or its last data if the page is removed.
 * @param {Result} result
 */
export const shownData = (result) => (result.data === undefined ? result.previous : result.data);

/** @param {unknown} value */
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value ?? null));

/**
 * Returns the changes to a result's data, by their JSON pointers.
 * @param {Result} result
 */
export const changes = (result) => (typeof result.diff === "object" ? result.diff : {});

/**
 * Returns the records of a result, each of which has a list of values by column.
 * @param {Result} result
 * @returns {Map<string, [string, unknown][]>[]}
 */
export function records(result) {
  const data = shownData(result);
  /** @type {(value: unknown, pointer: string) => Map<string, [string, unknown][]>} */
  const record = (value, pointer) =>
    hasParts(value) && !Array.isArray(value)
      ? new Map(Object.entries(value).map(([key, part]) => [key, leaves(part, inside(pointer, key))]))
      : new Map(value === undefined ? [] : [["data", leaves(value, pointer)]]);
  const isList = Array.isArray(data) && data.length > 0 && data.every(hasParts);
  return isList ? data.map((item, i) => record(item, `/${i}`)) : [record(data, "")];
}

/**
 * @param {Result} result
 * @param {[string, unknown]} leaf
 * @param {number} most characters
 * @param {boolean} [isArchived] so that the evidence can be opened in its page
 * @returns {Child}
 */
export function proven(result, [pointer, value], most, isArchived) {
  const evidence = result.evidence?.[pointer];
  const proof = path`v1/jobs/${result.job}/results/${result.task}/proof#${pointer || "/"}`;
  const guess = result.rejected?.[pointer];
  const change = changes(result)[pointer];
  return h(
    "div",
    { class: (value === null || result.data === undefined) && "quiet" },
    clip(asText(value), most),
    evidence &&
      h(
        "small",
        { class: "proof good" },
        h("q", {}, clip(evidence.text, most)),
        h("code", {}, clip(evidence.url ?? evidence.selector ?? "", most)),
        isArchived && h("a", { href: proof, target: "_blank" }, "Show in the page"),
      ),
    result.ungrounded?.includes(pointer) && h("small", { class: "proof warn" }, "Worked out. The page does not show this."),
    guess !== undefined && h("small", { class: "proof bad" }, `Rejected. The page does not show ${clip(asText(guess), most)}.`),
    change && h("small", { class: "proof warn" }, `Was ${clip(asText(change.from), most)}.`),
  );
}
