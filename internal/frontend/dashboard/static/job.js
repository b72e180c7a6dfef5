// One job, as it runs and afterwards.

import { call, every, parse } from "./api.js";
import { charts } from "./chart.js";
import { deliveryList } from "./deliveries.js";
import { h, path, update } from "./dom.js";
import { askList } from "./inbox.js";
import { jobActions, needsRetry, settings } from "./jobactions.js";
import {
  badge,
  card,
  clip,
  count,
  duration,
  elapsed,
  empty,
  facts,
  failuresIn,
  inWords,
  jobBadge,
  meter,
  moment,
  money,
  sentence,
  table,
} from "./parts.js";
import { resultTable } from "./results.js";
import { stepList } from "./steps.js";

/** @import { Domain, Job, Problem, Result, Summary, Timeline, View } from "./types.js" */

/** @type {View} */
export async function job(signal, id) {
  /** @type {Summary} */
  let summary = await call(path`jobs/${id}`, { signal });
  /** @type {Job | undefined} */
  const submitted = summary.kind ? await call(path`jobs/${id}/job`, { signal }) : undefined;
  /** @type {Problem | undefined} */
  let firstFailure;
  const isAgent = summary.kind === "agent";
  const state = h("span", { role: "status" });
  const progress = h("section", { class: "card" });
  const pace = h("div", { class: "charts", hidden: isAgent && summary.tasks + (summary.open ?? 0) < 2 });
  const domains = h("div", { class: "domains", tabindex: 0 });
  const actions = jobActions(id, isAgent);
  const results = resultTable(signal, id, () => summary, submitted);
  const deliveries = deliveryList(signal, id);
  const agent = isAgent ? [askList(signal, id), stepList(signal, id)] : [];

  const draw = () => {
    actions.fit(summary);
    update(state, jobBadge(summary, firstFailure?.code));
    update(progress, whyFailed(summary, firstFailure), overview(summary));
  };
  const drawDomains = async () => update(domains, domainTable(await call(path`jobs/${id}/domains`, { signal }), summary));
  const drawFailure = async () => {
    if (!hasFailed(summary)) return;
    /** @type {{results: Result[]}} */
    const page = await call(path`jobs/${id}/rows?status=failed&limit=1`, { signal });
    firstFailure = page.results[0]?.error;
    draw();
  };
  let isStale = true; // until all has been read after the job's end
  const refresh = async () => {
    const isRunning = summary.status === "running";
    const parts = [results, ...agent].map((part) => part.refresh());
    await Promise.all([drawDomains(), drawFailure(), ...parts]);
    isStale = isRunning;
  };
  draw();
  await Promise.all([refresh(), deliveries.refresh()]);
  every(signal, 1000, async () => (isStale || results.isBehind()) && refresh());
  every(signal, 2000, async () => deliveries.isPending() && deliveries.refresh());
  follow(signal, id, (latest, timeline) => {
    summary = latest;
    draw();
    update(pace, charts(timeline, summary.usage.cost_usd !== null));
  });

  const about = [summary.kind, summary.name, clip(summary.url ?? "", 100), moment(summary.submitted)].filter(Boolean).join(" · ");
  return [
    h("div", { class: "row" }, h("h1", {}, id), state, h("span", { class: "quiet grow" }, about), actions.element),
    agent[0]?.element,
    progress,
    h("div", { class: "pair" }, pace, card("Domains", domains)),
    results.element,
    agent[1]?.element,
    submitted && h("div", { class: "pair" }, settings(submitted), deliveries.element),
  ];
}

/** @param {Summary} s */
const hasFailed = (s) => s.status === "done" && !s.counts.done && failuresIn(s.counts) > 0;

/**
 * @param {Summary} s
 * @param {Problem} [first] of its failures
 */
function whyFailed(s, first) {
  if (!hasFailed(s) || !first) return null;
  const heading =
    { denied: "The action was denied", approval_needed: "The action was not approved in time" }[first.code] ??
    (s.kind === "agent" ? "The agent has failed" : "Every page has failed");
  return h("div", { class: "notice" }, h("h2", {}, heading), clip(first.message, 500));
}

/**
 * Passes on a job's progress until it ends.
 * @param {AbortSignal} signal
 * @param {string} id
 * @param {(summary: Summary, timeline: Timeline) => void} show
 */
function follow(signal, id, show) {
  /** @type {EventSource | undefined} */
  let feed;
  let hasEnded = false;
  const attend = () => {
    // A browser has six connections to a server, which tabs out of view must not use up.
    if (signal.aborted || document.hidden || hasEnded) return feed?.close();
    // It connects again by itself, but not after an answer such as 503.
    if (feed && feed.readyState !== EventSource.CLOSED) return;
    /** @type {Timeline} */
    let timeline;
    feed = new EventSource(path`v1/jobs/${id}/events?kinds=summary,timeline`);
    feed.addEventListener("timeline", (event) => {
      timeline = parse(event.data);
    });
    feed.addEventListener("summary", (event) => {
      const summary = parse(event.data);
      hasEnded = summary.status !== "running";
      attend();
      show(summary, timeline);
    });
  };
  attend();
  every(signal, 2000, async () => attend());
  document.addEventListener("visibilitychange", attend, { signal });
  signal.addEventListener("abort", attend);
}

/** @param {Summary} s */
function whyIncomplete(s) {
  if (!s.incomplete) return null;
  if (!needsRetry(s)) return h("p", { class: "notice" }, s.incomplete.message);
  const { message, tasks, sitemaps } = s.incomplete;
  const left = [tasks && `Tasks left: ${count(tasks)}. `, sitemaps && `Sitemaps left: ${count(sitemaps)}. `].filter(Boolean);
  return h("p", { class: "notice" }, `Incomplete: ${sentence(message)} `, left, '"Retry" gets the rest.');
}

/** @param {NonNullable<Summary["doubts"]>[number]} doubt */
function describeDoubt({ recipe, reason, results, to }) {
  const retired = `The recipe ${recipe} was retired: ${sentence(reason)}`;
  if (!results) return retired;
  return `${retired} Its results that were ${to ? "left in doubt" : "read again"}: ${count(results)}.`;
}

/** @param {Summary} s */
function overview(s) {
  /** @type {[string, string][]} */
  const figures = [
    ["Results", count(s.tasks)],
    s.unstarted ? ["Unstarted", count(s.unstarted)] : ["Open", count(s.open ?? 0)],
    ["Time", elapsed(s)],
    ["Model calls", count(s.usage.calls)],
    ["Tokens", count(s.usage.total_tokens)],
    ["Cost", money(s.usage.cost_usd)],
  ];
  const notes = [
    s.by_via && `Read by: ${inWords(s.by_via)}.`,
    s.model_reason && `Why the model judged pages: ${sentence(s.model_reason)}`,
    s.partial_results && `Partial results, whose pages have more than was read: ${count(s.partial_results)}.`,
    s.rejected_values && `Values rejected and left empty: ${count(s.rejected_values)}.`,
    s.ungrounded_values && `Values that the model worked out: ${count(s.ungrounded_values)}.`,
    s.changes && `Since the earlier job: ${inWords(s.changes)}.`,
    s.dropped && `Links not followed: ${inWords(s.dropped)}.`,
  ];
  const counts = Object.entries(s.counts).map(([status, n]) => badge(status, `${count(n)} `));
  return [
    facts(figures, "figures"),
    meter(s),
    h("div", { class: "row" }, counts, h("small", {}, notes.filter(Boolean).join(" "))),
    s.waiting?.map((wait) => h("p", { class: "notice" }, `Waiting for ${wait.host} until ${moment(wait.until)}: ${wait.reason}`)),
    whyIncomplete(s),
    s.doubts?.map((doubt) => h("p", { class: "notice" }, describeDoubt(doubt))),
  ];
}

/**
 * @param {Domain[]} domains
 * @param {Summary} summary
 */
function domainTable(domains, summary) {
  if (domains.length === 0) {
    return empty(summary.status === "running" && summary.open ? "A job with over 100 sites lists them when it ends." : "None.");
  }
  const rate = (/** @type {number} */ n) => (n ? `${count(n)}/s` : "unlimited");
  const backOff = (/** @type {Domain} */ d) => {
    if (!d.measured) return "unknown without Redis";
    if (d.pause_ms > 0) return badge(`paused for ${duration(d.pause_ms)}`);
    return d.rate_now === d.rate ? "none" : badge(`slowed to ${rate(d.rate_now)}`);
  };
  const rows = domains.map((d) => [d.domain, count(d.results), rate(d.rate), backOff(d)]);
  return table(["Domain", "Results", "Rate", "Back-off"], rows);
}
