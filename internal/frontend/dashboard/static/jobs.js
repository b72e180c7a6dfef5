// The list of jobs.

import { call, every } from "./api.js";
import { h, path, update } from "./dom.js";
import { count, elapsed, empty, jobBadge, meter, moment, money, table } from "./parts.js";

/** @import { Summary, View } from "./types.js" */

const most = 10_000;

/** @type {View} */
export async function jobs(signal) {
  let limit = 100;
  const list = h("section", { class: "card" });
  const older = () => {
    limit = Math.min(4 * limit, most);
    return refresh();
  };
  const refresh = async () => {
    /** @type {Summary[]} */
    const all = await call(path`jobs?limit=${limit}`, { signal });
    update(
      list,
      all.length === 0
        ? empty("There is no job yet. ", h("a", { href: "#/new" }, "Start one"), ".")
        : table(["Job", "Kind", "Status", "Results", "Cost", "Time", "Submitted"], all.map(row)),
      all.length === limit && limit < most && h("div", {}, h("button", { type: "button", click: older }, "Show older jobs")),
    );
  };
  await refresh();
  every(signal, 2000, refresh);
  return [h("h1", {}, "Jobs"), list];
}

/** @param {Summary} s */
const row = (s) => [
  [h("a", { href: path`#/jobs/${s.job}` }, s.job), s.name && h("small", {}, s.name)],
  s.kind,
  jobBadge(s),
  [count(s.tasks), s.open ? ` of ${count(s.tasks + s.open)}` : "", meter(s)],
  money(s.usage.cost_usd),
  elapsed(s),
  moment(s.submitted),
];
