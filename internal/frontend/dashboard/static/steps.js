// An agent's steps, with what the page showed before each.

import { call } from "./api.js";
import { h, path } from "./dom.js";
import { badge, card, clip, folded, screenshot } from "./parts.js";

/** @import { Step } from "./types.js" */

// A job of many agents has each one's steps on that result's page.
const most = 300;

/**
 * @param {AbortSignal} signal
 * @param {string} job
 */
export function stepList(signal, job, task = "") {
  const groups = h("div", { class: "stack" });
  /** @type {Map<string, HTMLElement>} */
  const lists = new Map();
  /** @param {Step} first of its task's steps */
  const addList = (first) => {
    const list = h("ol", { class: "steps" });
    const heading = h("h3", {}, `Task ${lists.size + 1}`, h("small", {}, clip(first.url, 200)));
    groups.append(h("section", { class: "stack task" }, heading, list));
    lists.set(first.task, list);
    return list;
  };
  const note = h("small", { hidden: true }, `These are the first ${most}. Each result's page has all of its own.`);
  const element = card("Steps", groups, note);
  element.hidden = true;
  const shown = new Set();
  return {
    element,
    async refresh() {
      if (shown.size >= most && !task) return;
      /** @type {Step[]} */
      const steps = await call(path`jobs/${job}/steps?task=${task}`, { signal });
      for (const step of task ? steps : steps.slice(0, most)) {
        const key = [step.task, step.attempt, step.number].join();
        if (!shown.has(key)) (lists.get(step.task) ?? addList(step)).append(item(step));
        shown.add(key);
      }
      element.hidden = shown.size === 0;
      note.hidden = task !== "" || shown.size < most;
    },
  };
}

/** @param {Step} step */
function item(step) {
  const { reason: _, ...args } = step.args ?? {};
  const heading = h(
    "div",
    { class: "row" },
    h("strong", {}, `${step.number}. ${step.action}`),
    Object.keys(args).length > 0 && h("code", { class: "quiet" }, clip(JSON.stringify(args), 200)),
    step.failed && badge("error"),
    step.replayed && badge("replayed"),
    step.shown && badge("shown"),
    step.approvals?.map((approval) => badge(approval.verdict)),
  );
  const words = [
    step.reason && h("p", { class: "quiet" }, step.reason),
    h("p", {}, step.outcome),
    h("small", {}, clip(step.url, 200)),
  ];
  return h(
    "li",
    {},
    h("div", { class: "stack" }, heading, words, step.seen && folded("What the agent saw", step.seen)),
    screenshot(step, `The page before step ${step.number}`),
  );
}
