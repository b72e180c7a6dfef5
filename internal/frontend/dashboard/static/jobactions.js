// What can be done to a job, and the settings that it was given.

import { post, remove } from "./api.js";
import { h, path } from "./dom.js";
import { action, card, clip, facts, failuresIn, folded } from "./parts.js";

/** @import { Job, Summary } from "./types.js" */

/**
 * @param {string} id
 * @param {boolean} isAgent
 */
export function jobActions(id, isAgent) {
  const start = async (/** @type {string} */ how) => {
    /** @type {{id: string}} */
    const started = await post(path`jobs/${id}/${how}`);
    location.hash = path`#/jobs/${started.id}`;
  };
  const erase = async () => {
    await remove(path`jobs/${id}/data`);
    location.replace("#/jobs");
  };
  const cancel = action("Cancel job", () => remove(path`jobs/${id}`), { style: "danger" });
  const retry = action("Retry", () => start("retry"), { style: "primary" });
  const again = action("Run again", () => start("again"), {
    question: isAgent ? "The agent will do all of its work again, on the real site." : "",
  });
  const deletion = action("Delete", erase, { style: "danger", question: `Erase ${id}, with all its results and files?` });
  return {
    element: h("div", { class: "row" }, cancel, retry, again, deletion),
    /** @param {Summary} s */
    fit(s) {
      const isRunning = s.status === "running";
      cancel.hidden = !isRunning;
      retry.hidden = isRunning || !s.kind || (!needsRetry(s) && failuresIn(s.counts) === 0);
      again.hidden = isRunning || !s.kind;
      deletion.hidden = isRunning;
    },
  };
}

/**
 * Says whether a job fell short in a way that a retry can mend.
 * @param {Summary} s
 */
export function needsRetry(s) {
  return Boolean(s.incomplete) && s.status !== "invalid" && s.incomplete?.code !== "not_archived";
}

/** @param {Job} job */
export function settings(job) {
  const isPlain = (/** @type {unknown} */ value) => typeof value !== "object";
  const shown = (/** @type {unknown} */ value) =>
    [value].flat().every(isPlain) ? [value].flat().join("\n") : JSON.stringify(value);
  return card(
    "Settings",
    facts(Object.entries(job).map(([name, value]) => [name, clip(shown(value), 400)])),
    folded("As JSON", clip(JSON.stringify(job, null, 2), 200_000)),
  );
}
