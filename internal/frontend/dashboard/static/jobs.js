// The list of jobs.

import { call, every } from "./api.js";
import { h, path, update, viewArguments } from "./dom.js";
import { afterTyping, clip, count, elapsed, empty, jobBadge, meter, moment, money, select, table } from "./parts.js";

/** @import { Summary, View } from "./types.js" */

const most = 10_000;
const statuses = { "": "Any status", running: "running", done: "ended", canceled: "canceled", budget: "out of budget" };

/** @type {View} */
export async function jobs(signal) {
  let limit = 100;
  const label = "Search by name, URL or id";
  const text = h("input", { type: "search", class: "grow", placeholder: label, "aria-label": label });
  const status = select("status", statuses, { "aria-label": "Status" });
  text.value = viewArguments().get("q") ?? "";
  status.value = viewArguments().get("status") ?? "";
  const list = h("div", { class: "stack" });
  const filter = () => path`q=${text.value}&status=${status.value}`;

  const refresh = async () => {
    const asked = filter();
    /** @type {Summary[]} */
    const all = await call(`jobs?limit=${limit}&${asked}`, { signal });
    if (asked !== filter()) return;
    const none =
      text.value || status.value ? "No job matches." : ["There is no job yet. ", h("a", { href: "#/new" }, "Start one"), "."];
    update(
      list,
      all.length === 0 ? empty(none) : table(["Job", "Kind", "Status", "Results", "Cost", "Time", "Submitted"], all.map(row)),
      all.length === limit && limit < most && h("div", {}, h("button", { type: "button", click: older }, "Show older jobs")),
    );
  };
  const refreshNow = () => refresh().catch(() => {}); // the next try reports it
  const older = () => {
    limit = Math.min(4 * limit, most);
    refreshNow();
  };
  const search = () => {
    history.replaceState(null, "", `#/jobs?${filter()}`);
    refreshNow();
  };
  afterTyping(text, search);
  status.addEventListener("change", search);
  await refresh();
  every(signal, 2000, refresh);
  return [h("h1", {}, "Jobs"), h("section", { class: "card" }, h("div", { class: "row" }, text, status), list)];
}

/** @param {Summary} s */
const row = (s) => [
  [
    h("a", { href: path`#/jobs/${s.job}` }, s.job),
    s.name && h("small", {}, s.name),
    h("small", {}, s.rows ? `${count(s.rows)} rows` : clip(s.url ?? "", 100)),
  ],
  s.kind,
  jobBadge(s),
  [count(s.tasks), s.open ? ` of ${count(s.tasks + s.open)}` : "", meter(s)],
  money(s.usage.cost_usd),
  elapsed(s),
  moment(s.submitted),
];
