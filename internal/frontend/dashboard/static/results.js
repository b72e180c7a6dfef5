// A job's results as a table, which the server filters and pages.

import { call, explain } from "./api.js";
import { names, proven, records } from "./data.js";
import { h, path, update, viewArguments } from "./dom.js";
import { afterTyping, badge, clip, count, duration, empty, failuresIn, select, table } from "./parts.js";

/** @import { Child, Job, Result, Summary } from "./types.js" */

const pageSize = 50;
// What the table leaves out of a large result is on that result's own page.
const most = { records: 20, columns: 12, values: 5, characters: 160 };
const statuses = ["done", "skipped", "blocked", "needs_human", "max_steps", "budget", "timeout", "canceled", "error"];
const changeNames = {
  "": "Any change",
  "new,changed,removed": "All changes",
  new: "new",
  changed: "changed",
  removed: "removed",
  same: "same",
};

/** The address at which a job's table was last seen, with its filter and page. */
let lastPlace = "";

/** @param {string} job */
export const placeIn = (job) => (lastPlace.startsWith(path`#/jobs/${job}?`) ? lastPlace : path`#/jobs/${job}`);

/**
 * @param {AbortSignal} signal
 * @param {string} job
 * @param {() => Summary} summary
 * @param {Job} [submitted]
 */
export function resultTable(signal, job, summary, submitted) {
  // The address keeps the place, so that going back from a result returns to it.
  const start = viewArguments();
  lastPlace = location.hash;
  const text = h("input", { type: "search", class: "grow", placeholder: "Filter", "aria-label": "Filter" });
  const statusNames = { "": "Any status", failed: "All failures", ...Object.fromEntries(statuses.map((name) => [name, name])) };
  const status = select("status", statusNames, { "aria-label": "Status" });
  const change = select("change", changeNames, { "aria-label": "Change" });
  const page = h("input", { type: "number", min: 1, "aria-label": "Page", value: start.get("page") ?? 1 });
  text.value = start.get("q") ?? "";
  status.value = start.get("status") ?? "";
  change.value = start.get("change") ?? "";
  change.hidden = !submitted?.since;
  const [rows, files, extent] = [h("div"), h("span", { class: "row" }), h("span", { class: "quiet" })];
  const number = () => Math.min(Math.max(Math.floor(page.valueAsNumber) || 1, 1), 10_000_000);
  const filter = () => path`status=${status.value}&change=${change.value}&q=${text.value}`;
  let [more, loading, isBehind, latest] = [false, false, false, new AbortController()];

  async function load() {
    latest.abort(); // or the server would finish a search for each word typed
    latest = new AbortController();
    const [mine, at] = [latest.signal, number()];
    const route = `${path`jobs/${job}/rows?offset=${(at - 1) * pageSize}&limit=${pageSize}`}&${filter()}`;
    /** @type {{results: Result[], more: boolean}} */
    let got;
    [loading, isBehind] = [true, false];
    try {
      got = await call(route, { signal: AbortSignal.any([signal, mine]) });
    } catch (error) {
      if (mine.aborted) return;
      isBehind = true;
      throw error;
    } finally {
      if (!mine.aborted) [loading, rows.ariaBusy] = [false, null];
    }
    more = got.more;
    [previous.ariaDisabled, next.ariaDisabled] = [String(at === 1), String(!more)];
    const isFiltered = status.value || change.value || text.value || at > 1;
    const none = summary().status === "running" ? "There is no result yet." : "The job has no result.";
    update(
      rows,
      got.results.length > 0 ? dataTable(got.results, summary().archived) : empty(isFiltered ? "No result matches." : none),
    );
    update(files, downloads(summary(), submitted, filter()));
  }

  /** @param {number} to */
  function turn(to) {
    page.value = String(to);
    lastPlace = `${path`#/jobs/${job}?page=${to}`}&${filter()}`;
    history.replaceState(null, "", lastPlace);
    countPages();
    rows.ariaBusy = "true";
    if (element.getBoundingClientRect().top < 0) element.scrollIntoView();
    load().catch((error) => update(rows, empty(explain(error), " Trying again.")));
  }

  function countPages() {
    const { counts, tasks } = summary();
    const total = { "": tasks, failed: failuresIn(counts) }[status.value] ?? counts[status.value] ?? 0;
    extent.textContent = text.value || change.value ? "" : `of ${count(Math.max(Math.ceil(total / pageSize), 1))}`;
  }

  afterTyping(text, () => turn(1));
  status.addEventListener("change", () => turn(1));
  change.addEventListener("change", () => turn(1));
  page.addEventListener("change", () => turn(number()));
  const previous = h("button", { type: "button", click: () => number() > 1 && turn(number() - 1) }, "Previous");
  const next = h("button", { type: "button", click: () => more && turn(number() + 1) }, "Next");
  const evidence = h("input", { type: "checkbox", checked: true, change: () => rows.classList.toggle("no-proof") });
  const element = h(
    "section",
    { class: "card", id: "results", "data-return": start.has("page") },
    h("div", { class: "row" }, h("h2", {}, "Results"), text, status, change, h("label", {}, evidence, "Evidence")),
    files,
    rows,
    h("nav", { class: "row", "aria-label": "Pages" }, previous, page, extent, next),
  );
  return {
    element,
    /** Reports whether the table has failed to load what was last asked of it. */
    isBehind: () => isBehind,
    async refresh() {
      countPages();
      const hasEnded = summary().status !== "running";
      // A full page changes only when a result is corrected, which the end of the job settles.
      if (hasEnded || isBehind || !(more || loading)) await load();
    },
  };
}

/**
 * @param {Summary} summary
 * @param {Job | undefined} submitted
 * @param {string} filter
 */
function downloads(summary, submitted, filter) {
  /** @type {(name: string, format: string, filter: string) => Child} */
  const link = (name, format, filter) =>
    h("a", { href: `${path`v1/jobs/${summary.job}/results?format=${format}`}&${filter}`, download: true }, name);
  return [
    h("span", { class: "quiet" }, "Download"),
    ["CSV", "XLSX", "JSON", "JSONL", "Parquet", "SQLite"].map((name) => link(name, name.toLowerCase(), filter)),
    submitted?.formats?.includes("chunks") && link("Chunks", "chunks.jsonl", filter),
    summary.archived && link("WARC", "warc.gz", ""),
  ];
}

/**
 * @param {Result[]} results
 * @param {boolean} [isArchived]
 */
function dataTable(results, isArchived) {
  const all = results.map((result) => ({ result, list: records(result) }));
  const columns = [...new Set(all.flatMap(({ list }) => list.flatMap((record) => [...record.keys()])))].slice(0, most.columns);
  /** @type {Child[][]} */
  const rows = [];
  for (const { result, list } of all) {
    const href = path`#/jobs/${result.job}/${result.task}`;
    const rest = (/** @type {number} */ n) => n > 0 && h("a", { href }, `${count(n)} more`);
    const cell = (/** @type {string} */ column, /** @type {[string, unknown][]} */ values = []) => [
      values.slice(0, most.values).map((leaf) => [label(leaf[0], column), proven(result, leaf, most.characters, isArchived)]),
      rest(values.length - most.values),
    ];
    const about = [
      [
        h("a", { href }, clip(result.title || result.url, most.characters)),
        result.title && h("small", {}, clip(result.url, most.characters)),
      ],
      [badge(result.status), h("small", {}, result.error ? clip(result.error.message, most.characters) : howRead(result))],
    ];
    list.slice(0, most.records).forEach((record, i) => {
      rows.push([...(i === 0 ? about : ["", ""]), ...columns.map((column) => cell(column, record.get(column)))]);
    });
    if (list.length > most.records) rows.push(["", "", rest(list.length - most.records)]);
  }
  return table(["Page", "Status", ...columns.map((column) => clip(column, 40))], rows);
}

/**
 * Names a value that lies deeper than its column.
 * @param {string} pointer
 * @param {string} column
 */
function label(pointer, column) {
  const [name, ...above] = names(pointer).reverse();
  const isNamed = name === undefined || /^\d+$/.test(name) || (name === column && !above.includes(column));
  return !isNamed && h("small", {}, clip(name, 40));
}

/** @param {Result} r */
const howRead = (r) => [r.change, r.via ?? r.tier, duration(r.duration_ms)].filter(Boolean).join(" · ");
