// How far a job's results have come to each of its destinations.

import { call, post, remove } from "./api.js";
import { h, path, update } from "./dom.js";
import { action, badge, card, clip, count, field, form, moment, table } from "./parts.js";

/** @import { Delivery } from "./types.js" */

/**
 * @param {AbortSignal} signal
 * @param {string} job
 */
export function deliveryList(signal, job) {
  const route = path`jobs/${job}/deliveries`;
  /** @type {Delivery[]} */
  let all = [];
  const list = h("div");
  const isPending = () => all.some(({ state }) => state !== "done" && state !== "canceled");

  async function refresh() {
    all = await call(route, { signal });
    update(list, all.length > 0 && table(["To", "State", "Delivered", "Lag", "Last error"], all.map(row)));
    pending.hidden = !isPending();
  }
  const pending = h(
    "div",
    { class: "row" },
    action("Try now", () => post(route, {}).then(refresh)),
    action("Give up", () => remove(route).then(refresh), { style: "danger", question: "Stop sending what is left?" }),
  );
  const to = h("input", { name: "to", required: true, class: "mono", spellcheck: "false", autocomplete: "off" });
  const send = form(
    () => post(route, { deliver: [to.value.trim()] }).then(refresh),
    field("Send the results to", to, "A postgres://, s3:// or https:// address. Write a password as {{secret:NAME}}."),
    h("div", {}, h("button", {}, "Deliver")),
  );
  return { element: card("Deliveries", list, pending, send), refresh, isPending };
}

/** @param {Delivery} d */
const row = (d) => [
  d.to,
  badge(d.state),
  count(d.delivered),
  count(d.lag),
  d.last_error && [clip(d.last_error.message, 300), h("small", {}, moment(d.last_error_at))],
];
