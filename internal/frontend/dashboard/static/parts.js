// The small pieces that several views share.

import { explain } from "./api.js";
import { h, path } from "./dom.js";

/** @import { Child, Summary } from "./types.js" */

/** @param {number} n */
export const count = (n) => n.toLocaleString("en", { maximumFractionDigits: 2 });

/** @param {number | null} usd */
export const money = (usd) => (usd === null ? "unknown" : `$${usd.toFixed(usd > 0 && usd < 1 ? 4 : 2)}`);

/** @param {number} ms */
export function duration(ms) {
  const s = Math.floor(ms / 1000);
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (s < 60) return `${(ms / 1000).toFixed(1)} s`;
  return s < 3600 ? `${Math.floor(s / 60)} min ${s % 60} s` : `${Math.floor(s / 3600)} h ${Math.floor(s / 60) % 60} min`;
}

/**
 * A running job's own figure is as old as its latest result.
 * @param {Summary} s
 */
export const elapsed = (s) =>
  duration(Math.max(s.duration_ms, s.status === "running" ? Date.now() - Date.parse(s.submitted ?? "") : 0));

/** @param {string} [time] */
export const moment = (time) =>
  time ? new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }) : "";

/**
 * @param {string} text
 * @param {number} most
 */
export const clip = (text, most) => (text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text);

/** @param {string} state of a job, a result, a recipe or an approval */
function tone(state) {
  if (["done", "active", "approved", "answered", "always", "for_job", "preapproved"].includes(state)) return "good";
  if (["error", "invalid", "timeout", "denied", "failed", "refused", "not_approved"].includes(state)) return "bad";
  if (["running", "learning"].includes(state)) return "busy";
  return ["skipped", "canceled"].includes(state) ? "" : "warn";
}

/**
 * @param {string} state
 * @param {string} [before]
 */
export const badge = (state, before = "") => h("span", { class: `badge ${tone(state)}` }, before, state.replaceAll("_", " "));

/** @param {Record<string, number>} [counts] by status */
export const failuresIn = (counts = {}) =>
  Object.entries(counts).reduce((sum, [status, n]) => (status === "done" || status === "skipped" ? sum : sum + n), 0);

/**
 * A job that has run to its end is a success only if its tasks were.
 * @param {{status: string, complete: boolean, counts?: Record<string, number>}} job
 * @param {string} [code] of its first failure
 */
export function jobBadge({ status, complete, counts = {} }, code = "") {
  const failures = failuresIn(counts);
  if (status !== "done") return badge(status);
  if (failures > 0 && !counts.done) return badge({ denied: "denied", approval_needed: "not_approved" }[code] ?? "failed");
  if (!complete) return badge("incomplete");
  if (failures > 0) return badge(`done, but ${count(failures)} failed`);
  return badge(counts.done ? "done" : "nothing found");
}

/** @param {Record<string, number>} [counts] */
export const inWords = (counts = {}) =>
  Object.entries(counts)
    .map(([name, n]) => `${count(n)} ${name.replaceAll("_", " ")}`)
    .join(", ");

/** @param {string} text */
export const sentence = (text) => (text.endsWith(".") ? text : `${text}.`);

/** @param {Summary} summary */
export function meter(summary) {
  const total = summary.tasks + (summary.open ?? 0) + (summary.unstarted ?? 0);
  const shares = Object.entries(summary.counts).map(([status, n]) => {
    const share = h("span", { class: tone(status) });
    share.style.width = `${(100 * n) / total}%`;
    return share;
  });
  const values = { "aria-label": "Progress", "aria-valuenow": summary.tasks, "aria-valuemax": total };
  return h("div", { class: "meter", role: "progressbar", ...values }, shares);
}

/**
 * Links to a page of the web, and to nothing else.
 * @param {string} url
 * @param {Child} [text]
 */
export const outLink = (url, text = clip(url, 200)) =>
  /^https?:\/\//i.test(url) ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text) : h("span", {}, text);

/**
 * @param {string} title
 * @param {Child[]} children
 */
export const card = (title, ...children) => h("section", { class: "card" }, h("h2", {}, title), children);

/** @param {Child[]} children */
export const empty = (...children) => h("p", { class: "empty" }, children);

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const head = headings.map((heading) => h("th", { scope: "col" }, heading));
  const body = rows.map((row) =>
    h(
      "tr",
      {},
      row.map((cell) => h("td", {}, cell)),
    ),
  );
  return h("div", { class: "scroll", tabindex: 0 }, h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)));
}

/**
 * Lists names and values, but for those that have none.
 * @param {[string, Child][]} entries
 * @param {"facts" | "figures"} [style]
 */
export function facts(entries, style = "facts") {
  const pairs = entries.filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  return h("dl", { class: style }, style === "facts" ? pairs : pairs.map((pair) => h("div", {}, pair)));
}

/**
 * @param {string} title
 * @param {string} text
 */
export const folded = (title, text) => h("details", {}, h("summary", {}, title), h("pre", { tabindex: 0 }, text));

/**
 * @param {{job: string, screenshot_object?: string}} owner
 * @param {string} alt
 */
export function screenshot({ job, screenshot_object: object }, alt) {
  if (!object) return null;
  const src = path`v1/jobs/${job}/screenshot?object=${object}`;
  return h("a", { href: src, target: "_blank" }, h("img", { class: "shot", src, alt, loading: "lazy" }));
}

/**
 * Makes a form that is submitted once at a time, and shows why that has failed.
 * @param {(data: FormData, form: HTMLFormElement) => Promise<void>} submit
 * @param {Child[]} children
 */
export function form(submit, ...children) {
  const failure = h("p", { class: "error", role: "alert" });
  const element = h("form", { class: "stack" }, children, failure);
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    [element.ariaBusy, failure.textContent] = ["true", ""];
    try {
      await submit(new FormData(element, event.submitter), element);
    } catch (error) {
      failure.textContent = explain(error);
    }
    element.ariaBusy = null;
  });
  return element;
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [help]
 */
export const field = (label, control, help) => h("label", { class: "field" }, label, control, help && h("small", {}, help));

/**
 * @param {string} name
 * @param {Record<string, string>} options what is shown for each value
 * @param {Record<string, string>} [attributes]
 */
export const select = (name, options, attributes = {}) =>
  h(
    "select",
    { name, ...attributes },
    Object.entries(options).map(([value, text]) => h("option", { value }, text)),
  );

/**
 * Makes a button that does one thing, and shows why that has failed.
 * @param {string} label
 * @param {() => Promise<unknown>} act
 * @param {{style?: string, question?: string}} [options] with a question, it must be confirmed
 */
export function action(label, act, { style, question } = {}) {
  const submit = async () => {
    if (!question || (await confirmed(question, label))) await act();
  };
  return form(submit, h("div", {}, h("button", { class: style }, label)));
}

/**
 * @param {string} question
 * @param {string} label of the button that says yes
 * @returns {Promise<boolean>}
 */
function confirmed(question, label) {
  const dialog = h("dialog", { class: "card", "aria-label": question });
  const buttons = [
    h("button", { type: "button", click: () => dialog.close() }, "Keep it"),
    h("button", { type: "button", class: "danger", click: () => dialog.close("yes") }, `Yes, ${label.toLowerCase()}`),
  ];
  dialog.append(h("p", {}, question), h("div", { class: "row" }, buttons));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}

/**
 * Calls act once typing in a field has paused.
 * @param {HTMLElement} input
 * @param {() => unknown} act
 */
export function afterTyping(input, act) {
  let timer = 0;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => input.isConnected && act(), 300);
  });
}
