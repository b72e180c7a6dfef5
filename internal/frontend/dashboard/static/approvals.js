// The kinds of request that a person has allowed for good.

import { call, remove } from "./api.js";
import { h, path } from "./dom.js";
import { badge, empty, form, table } from "./parts.js";

/** @import { Allowance, RequestKind, View } from "./types.js" */

/** @param {RequestKind} kind */
export function describeKind({ method, site, path: pattern, operation, control }) {
  return `${method} ${site}${pattern}${operation ? ` (${operation})` : ""}${control ? `, by "${control}"` : ""}`;
}

/** @type {View} */
export async function approvals(signal) {
  /** @type {Allowance[]} */
  const all = await call("approvals", { signal });
  const rows = all.map((one) => [h("code", {}, describeKind(one)), one.by, one.time?.slice(0, 10), forgetForm(one.id)]);
  const none = "Nothing is allowed for good. A question in the inbox offers that for a request that only reads.";
  return [
    h("h1", {}, "Approvals"),
    h("section", { class: "card" }, all.length > 0 ? table(["Request", "By", "Since", "Undo"], rows) : empty(none)),
  ];
}

/** @param {string} id */
function forgetForm(id) {
  const button = h("button", { class: "danger" }, "Forget");
  return form(async () => {
    await remove(path`approvals/${id}`);
    button.replaceWith(badge("forgotten"));
  }, button);
}
