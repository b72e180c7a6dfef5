// The jobs that run again and again, and what their runs have found.

import { ApiError, call, every, post, remove } from "./api.js";
import { historyChart } from "./chart.js";
import { asText, changes, fieldName, leaves, shownData } from "./data.js";
import { h, path, update } from "./dom.js";
import { action, badge, card, clip, empty, facts, inWords, jobBadge, moment, outLink, sentence, table } from "./parts.js";
import { describeTimes } from "./repeat.js";

/** @import { Child, Reading, Result, Run, Schedule, View } from "./types.js" */

const mostPages = 200;
const mostValues = 1000;

/** @type {View} */
export async function schedules(signal) {
  const list = h("section", { class: "card" });
  const refresh = async () => {
    /** @type {Schedule[]} */
    const all = await call("schedules", { signal });
    const none = empty("Nothing is scheduled. ", h("a", { href: "#/new" }, "Start a job"), ', and choose "Repeat".');
    update(list, all.length > 0 ? table(["Schedule", "Runs", "Next run", "Last run", "Changes"], all.map(listRow)) : none);
  };
  await refresh();
  every(signal, 2000, refresh);
  return [h("h1", {}, "Schedules"), list];
}

/** @param {Schedule} s */
const listRow = (s) => [
  [h("a", { href: path`#/schedules/${s.name}` }, s.name), h("small", {}, clip(s.url ?? "", 100))],
  describeTimes(s.schedule),
  s.paused ? badge("paused") : moment(s.next),
  s.runs[0] && [jobBadge(s.runs[0]), h("small", {}, moment(s.runs[0].tick))],
  inWords(s.runs[0]?.changes),
];

/** @type {View} */
export async function schedule(signal, name) {
  const route = path`schedules/${name}`;
  const [about, runs] = [h("section", { class: "card" }), h("div")];
  const values = valueList(signal, name);
  let chosen = ""; // or else the latest that has ended is shown

  async function refresh() {
    /** @type {Schedule} */
    const s = await call(route, { signal });
    [pause.hidden, resume.hidden] = [s.paused, !s.paused];
    update(about, overview(s));
    const rows = s.runs.map((run) => runRow(run));
    update(runs, rows.length > 0 ? table(["Run", "Status", "Results", "Changes", "Data"], rows) : empty("It has not run yet."));
    await values.show(s.runs.find((run) => (chosen ? run.job === chosen : run.status !== "running")));
  }
  // The table's buttons are patched in place, so they have no listeners of their own.
  runs.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    chosen = target.value;
    refresh().then(values.focus, () => {}); // the next try reports it
  });
  const order = (/** @type {string} */ what) => () => post(`${route}/${what}`).then(refresh);
  const [pause, resume] = [action("Pause", order("pause")), action("Resume", order("resume"), { style: "primary" })];
  const removal = action("Remove", () => remove(route).then(() => location.replace("#/schedules")), {
    style: "danger",
    question: `Remove the schedule ${name}? Its runs stay until they expire.`,
  });
  await refresh();
  every(signal, 1000, refresh);
  return [
    h("div", { class: "row" }, h("h1", { class: "grow" }, name), action("Run now", order("run")), pause, resume, removal),
    about,
    card("Runs", runs),
    values.element,
  ];
}

/** @param {Schedule} s */
const overview = (s) => [
  s.pause_reason && h("p", { class: "notice" }, `It has paused itself, since ${sentence(s.pause_reason)}`),
  facts([
    ["Job", [s.kind, " ", s.url && outLink(s.url)]],
    ["Runs", describeTimes(s.schedule)],
    ["Next run", s.paused ? badge("paused") : moment(s.next)],
    ["Delivers to", s.destinations?.join("\n")],
    ["Ticks skipped", s.skipped],
  ]),
];

/** @param {Run} run */
const runRow = (run) => [
  [
    h("a", { href: path`#/jobs/${run.job}` }, moment(run.tick)),
    run.trigger !== "tick" && h("small", {}, run.trigger.replace("_", "-")),
  ],
  [jobBadge(run), run.error && h("small", {}, run.error.message)],
  inWords(run.counts),
  inWords(run.changes),
  run.counts?.done &&
    h(
      "div",
      { class: "row" },
      h("a", { href: path`v1/jobs/${run.job}/results?format=csv`, download: true }, "CSV"),
      h("button", { type: "button", value: run.job }, "Show changes"),
    ),
];

/**
 * Shows what one run has found changed, and the history of a value.
 * @param {AbortSignal} signal
 * @param {string} name
 */
function valueList(signal, name) {
  const [list, history] = [
    h("section", { class: "card", tabindex: -1 }),
    h("section", { class: "card", tabindex: -1, hidden: true }),
  ];
  const showsAll = h("input", { type: "checkbox", change: () => show(latest).catch(() => {}) });
  /** @type {Run | undefined} */
  let latest;
  let drawn = "";

  /**
   * @param {Result} result
   * @param {string} pointer
   */
  async function showHistory(result, pointer) {
    /** @type {Reading[]} */
    const readings = await call(path`schedules/${name}/history?job=${result.job}&task=${result.task}`, { signal });
    const points = readings.map((r) => ({ time: r.fetched_at, value: new Map(leaves(r.data)).get(pointer) }));
    history.replaceChildren(
      h("h2", {}, `History of ${fieldName(pointer)}`, h("small", {}, clip(result.url, 200))),
      historyChart(points),
    );
    history.hidden = false;
    history.focus();
  }

  /** @param {Run | undefined} run */
  async function show(run) {
    latest = run;
    list.hidden = !run;
    const wanted = `${run?.job} ${showsAll.checked}`;
    if (!run || wanted === drawn) return;
    const change = showsAll.checked || !run.changes ? "" : "new,changed,removed";
    const content = await call(path`jobs/${run.job}/rows?limit=${mostPages}&change=${change}`, { signal }).then(
      (page) => changeTable(page, showsAll.checked, showHistory),
      (error) =>
        error instanceof ApiError && error.status === 404 ? empty("This run's results have expired.") : Promise.reject(error),
    );
    heading.textContent = `What changed on ${moment(run.tick)}`;
    body.replaceChildren(content);
    drawn = wanted;
  }
  const [heading, body] = [h("h2", { class: "grow" }), h("div")];
  list.append(h("div", { class: "row" }, heading, h("label", {}, showsAll, "All values")), body);
  return { element: [list, history], show, focus: () => list.focus() };
}

/**
 * @param {{results: Result[], more: boolean}} page
 * @param {boolean} showsAll
 * @param {(result: Result, pointer: string) => Promise<void>} showHistory
 */
function changeTable({ results, more }, showsAll, showHistory) {
  /** @type {Child[][]} */
  const rows = results.flatMap((r) => {
    const link = () => h("a", { href: path`#/jobs/${r.job}/${r.task}` }, clip(r.title || r.url, 100));
    const values = oldAndNew(r, showsAll);
    if (values.length === 0 && r.status === "done") return [[link(), r.change && badge(r.change), "the page", "", "", ""]];
    return values.map(([pointer, from, to]) => [
      link(),
      r.change && badge(r.change),
      fieldName(pointer),
      clip(from, 200),
      clip(to, 200),
      action("History", () => showHistory(r, pointer)),
    ]);
  });
  if (rows.length === 0) return empty("Nothing has changed.");
  const isCut = more || rows.length > mostValues;
  return h(
    "div",
    { class: "stack" },
    table(["Page", "Change", "Field", "Old", "New", "Over time"], rows.slice(0, mostValues)),
    isCut && h("small", {}, "These are the first. The run's own page has them all."),
  );
}

/**
 * Returns a result's values as texts, each after its pointer and what it was before.
 * @param {Result} r
 * @param {boolean} showsAll and not only those that have changed
 * @returns {[string, string, string][]}
 */
function oldAndNew(r, showsAll) {
  const changed = changes(r);
  if (r.change === "changed" && !showsAll) {
    return Object.entries(changed).map(([pointer, { from, to }]) => [pointer, asText(from), asText(to)]);
  }
  const data = shownData(r);
  return (data === undefined ? [] : leaves(data)).map(([pointer, value]) => {
    if (r.change === "removed") return [pointer, asText(value), ""];
    return [pointer, changed[pointer] ? asText(changed[pointer].from) : "", asText(value)];
  });
}
