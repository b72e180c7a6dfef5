// What a person can learn of a job before starting it: one page of it, its estimate, and whether a recipe is at hand.

import { call, post } from "./api.js";
import { fieldName, leaves, proven } from "./data.js";
import { h } from "./dom.js";
import { clip, count, duration, facts, money, outLink } from "./parts.js";

/** @import { Book, Child, Estimate, Job, Result } from "./types.js" */

// A preview leaves out what concerns the rest of the job, or would outlast it.
const notForOnePage = [
  ...["id", "name", "schedule", "deliver", "since", "archive", "retry_of", "limit", "depth", "per", "scope"],
  ...["include", "exclude", "sitemap", "search", "subdomains", "ignore_query"],
];

/**
 * @param {Job} job
 * @param {string} url of the page to read
 * @returns {Promise<Child>}
 */
export async function preview(job, url) {
  const kept = Object.entries(job).filter(([name]) => !notForOnePage.includes(name));
  /** @type {Result} */
  const r = await post("scrape", { ...Object.fromEntries(kept), kind: "scrape", urls: [url] });
  const values = r.data === undefined ? [] : leaves(r.data).slice(0, 100);
  return [
    h("h2", {}, "Preview", h("small", {}, outLink(r.url))),
    r.error && h("p", { class: "notice" }, r.error.message),
    values.length > 0 && facts(values.map((leaf) => [fieldName(leaf[0]), proven(r, leaf, 300)])),
    r.markdown && h("pre", { tabindex: 0 }, clip(r.markdown, 3000)),
  ];
}

/**
 * @param {Job} job
 * @returns {Promise<Child>}
 */
export async function estimate(job) {
  /** @type {Estimate} */
  const e = await post("estimate", job);
  return [
    h("h2", {}, "Estimate", h("small", {}, `From a sample of ${count(e.sampled)} pages.`)),
    facts([
      ["Pages", `${e.at_least ? "at least " : ""}${count(e.pages)}`],
      ["Rows", count(e.rows)],
      ["Model calls", count(e.calls)],
      ["Cost", e.calls && `${money(e.cost_usd)}; if no recipe holds, ${money(e.cost_usd_without_recipes)}`],
      ["Time", duration(e.duration_ms)],
      ["Each page costs a call because", e.model_reason],
    ]),
  ];
}

/**
 * Returns the books that have a recipe for the site of a URL.
 * @param {string} url
 */
export async function booksFor(url) {
  const host = URL.parse(url.includes("://") ? url : `https://${url}`)?.hostname;
  if (!host) return [];
  /** @type {Book[]} */
  const books = await call("recipes");
  return books.filter((book) => book.export !== undefined && `.${host}`.endsWith(`.${book.site}`));
}

/** @param {Book} book */
export const fieldsOf = (book) => [...new Set(book.templates.flatMap((t) => t.fields ?? []).map(fieldName))].join(", ");
