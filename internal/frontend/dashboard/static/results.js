// A job's results as a table, which the server filters and pages.

import { call, explain } from "./api.js";
import { names, proven, records } from "./data.js";
import { h, path, update } from "./dom.js";
import { badge, clip, count, duration, empty, table } from "./parts.js";

/** @import { Child, Result, Summary } from "./types.js" */

const pageSize = 50;
// What the table leaves out of a large result is on that result's own page.
const most = { records: 20, columns: 12, values: 5, characters: 160 };
const statuses = ["done", "skipped", "blocked", "needs_human", "max_steps", "budget", "timeout", "canceled", "error"];

/**
 * @param {AbortSignal} signal
 * @param {string} job
 * @param {() => Summary} summary
 */
export function resultTable(signal, job, summary) {
  // The address keeps the place, so that going back from a result returns to it.
  const start = new URLSearchParams(location.hash.split("?")[1]);
  const text = h("input", {
    type: "search",
    class: "grow",
    placeholder: "Filter",
    "aria-label": "Filter",
    value: start.get("q") ?? "",
  });
  const options = statuses.map((name) => h("option", { selected: name === start.get("status") }, name));
  const status = h("select", { "aria-label": "Status" }, h("option", { value: "" }, "Any status"), options);
  const page = h("input", { type: "number", min: 1, "aria-label": "Page", value: start.get("page") ?? 1 });
  const [rows, downloads, extent] = [h("div"), h("span", { class: "row" }), h("span", { class: "quiet" })];
  const number = () => Math.min(Math.max(Math.floor(page.valueAsNumber) || 1, 1), 10_000_000);
  let [more, loading, latest] = [false, false, new AbortController()];

  async function load() {
    latest.abort(); // or the server would finish a search for each word typed
    latest = new AbortController();
    const [mine, at] = [latest.signal, number()];
    const filter = path`status=${status.value}&q=${text.value}`;
    const route = `${path`jobs/${job}/rows?offset=${(at - 1) * pageSize}&limit=${pageSize}`}&${filter}`;
    /** @type {{results: Result[], more: boolean, chunks?: boolean}} */
    let got;
    loading = true;
    try {
      got = await call(route, { signal: AbortSignal.any([signal, mine]) });
    } catch (error) {
      if (mine.aborted) return;
      more = false; // so that a refresh tries again
      throw error;
    } finally {
      if (!mine.aborted) [loading, rows.ariaBusy] = [false, null];
    }
    more = got.more;
    [previous.ariaDisabled, next.ariaDisabled] = [String(at === 1), String(!more)];
    const isFiltered = status.value || text.value || at > 1;
    const none = summary().status === "running" ? "There is no result yet." : "The job has no result.";
    update(rows, got.results.length > 0 ? dataTable(got.results) : empty(isFiltered ? "No result matches." : none));
    const link = (/** @type {string} */ format, /** @type {string} */ name) =>
      h("a", { href: `${path`v1/jobs/${job}/results?format=${format}`}&${filter}`, download: true }, name);
    const links = ["csv", "xlsx", "json", "jsonl", "parquet", "sqlite"].map((format) => link(format, format.toUpperCase()));
    update(downloads, h("span", { class: "quiet" }, "Download"), links, got.chunks && link("chunks.jsonl", "Chunks"));
  }

  /** @param {number} to */
  function turn(to) {
    page.value = String(to);
    history.replaceState(null, "", path`#/jobs/${job}?page=${to}&status=${status.value}&q=${text.value}`);
    countPages();
    rows.ariaBusy = "true";
    load().catch((error) => update(rows, empty(explain(error))));
  }

  function countPages() {
    const total = status.value ? (summary().counts[status.value] ?? 0) : summary().tasks;
    extent.textContent = text.value ? "" : `of ${count(Math.max(Math.ceil(total / pageSize), 1))}`;
  }

  let typing = 0;
  text.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => signal.aborted || turn(1), 300);
  });
  status.addEventListener("change", () => turn(1));
  page.addEventListener("change", () => turn(number()));
  const previous = h("button", { type: "button", click: () => number() > 1 && turn(number() - 1) }, "Previous");
  const next = h("button", { type: "button", click: () => more && turn(number() + 1) }, "Next");
  const evidence = h("input", { type: "checkbox", checked: true, change: () => rows.classList.toggle("no-proof") });
  const element = h(
    "section",
    { class: "card", id: "results" },
    h("div", { class: "row" }, h("h2", {}, "Results"), text, status, h("label", {}, evidence, "Evidence"), downloads),
    rows,
    h("nav", { class: "row", "aria-label": "Pages" }, previous, page, extent, next),
  );
  return {
    element,
    async refresh() {
      countPages();
      const hasEnded = summary().status !== "running";
      // A full page changes only when a result is corrected, which the end of the job settles.
      if (hasEnded || !(more || loading)) await load();
    },
  };
}

/** @param {Result[]} results */
function dataTable(results) {
  const all = results.map((result) => ({ result, list: records(result) }));
  const columns = [...new Set(all.flatMap(({ list }) => list.flatMap((record) => [...record.keys()])))].slice(0, most.columns);
  /** @type {Child[][]} */
  const rows = [];
  for (const { result, list } of all) {
    const href = path`#/jobs/${result.job}/${result.task}`;
    const rest = (/** @type {number} */ n) => n > 0 && h("a", { href }, `${count(n)} more`);
    const cell = (/** @type {string} */ column, /** @type {[string, unknown][]} */ values = []) => [
      values.slice(0, most.values).map((leaf) => [label(leaf[0], column), proven(result, leaf, most.characters)]),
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
