// What the fleet has learned: recipes that read pages, and flows that repeat tasks.

import { call } from "./api.js";
import { h } from "./dom.js";
import { badge, card, clip, count, empty, folded, outLink, table } from "./parts.js";

/** @import { Book, Flow, View } from "./types.js" */

/** @param {string} why */
const nothing = (why) => h("section", { class: "card" }, empty(why));

/** @type {View} */
export async function recipes(signal) {
  /** @type {Book[]} */
  const books = await call("recipes", { signal });
  const none = "No recipe yet. One is learned when a job extracts data from several pages of a site.";
  return [h("h1", {}, "Recipes"), books.length > 0 ? books.map(bookCard) : nothing(none)];
}

/** @param {Book} book */
function bookCard(book) {
  const rows = book.templates.map((t) => [
    [t.name, t.urls?.slice(0, 1).map((url) => h("small", {}, outLink(url)))],
    badge(t.state),
    t.fields?.map((pointer) => pointer.slice(1)).join(", "),
    t.judgment?.join(", "),
    count(t.checked),
  ]);
  return card(
    book.site,
    h("p", {}, book.prompt),
    table(["Template", "State", "Fields by rule", "Fields left to the model", "Pages checked"], rows),
    book.export !== undefined && folded("The rules", JSON.stringify(book.export, null, 2)),
  );
}

/** @type {View} */
export async function flows(signal) {
  /** @type {Record<string, Flow>} */
  const all = await call("flows", { signal });
  const cards = Object.entries(all).map(([id, flow]) => flowCard(id, flow));
  return [
    h("h1", {}, "Flows"),
    cards.length > 0 ? cards : nothing("No flow yet. One is recorded when an agent finishes a task in a browser."),
  ];
}

/**
 * @param {string} id
 * @param {Flow} flow
 */
function flowCard(id, flow) {
  const rows = flow.steps.map((step, i) => [
    `${i + 1}. ${step.tool}`,
    Object.values(step.elements ?? {}).map(({ role, name }) => h("div", {}, role, " ", name && h("q", {}, name))),
    step.args && h("code", {}, clip(JSON.stringify(step.args), 300)),
    [step.replay?.replace("_", " ") ?? "always", step.repeat && `, repeats until ${step.repeat.until}`],
  ]);
  return card(
    flow.site + flow.start,
    h("p", {}, flow.prompt, h("small", {}, `${id} · recorded on ${flow.day}`)),
    table(["Step", "Element", "Arguments", "Replayed"], rows),
    folded("As stored", JSON.stringify(flow, null, 2)),
  );
}
