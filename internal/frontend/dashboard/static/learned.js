// What the fleet has learned: recipes that read pages, and flows that repeat tasks.

import { call, remove } from "./api.js";
import { h, path } from "./dom.js";
import { action, badge, card, clip, count, empty, facts, folded, outLink, table } from "./parts.js";

/** @import { Book, Flow, View } from "./types.js" */

/** @param {string} why */
const nothing = (why) => h("section", { class: "card" }, empty(why));

/**
 * @param {string} route
 * @param {string} question
 */
function forget(route, question) {
  const button = action("Forget", () => remove(route).then(() => button.replaceWith(badge("forgotten"))), {
    style: "danger",
    question,
  });
  return button;
}

/** @type {View} */
export async function recipes(signal) {
  /** @type {Book[]} */
  const books = await call("recipes", { signal });
  const inUse = books.filter((book) => book.templates.length > 0);
  const none = "No recipe yet. One is learned when a job extracts data from several pages of a site.";
  return [h("h1", {}, "Recipes"), inUse.length > 0 ? inUse.map(bookCard) : nothing(none)];
}

/** @param {Book} book */
function bookCard(book) {
  const rows = book.templates.map((t) => [
    [t.name, t.urls?.slice(0, 1).map((url) => h("small", {}, outLink(url)))],
    badge(t.state),
    t.no_match ? "(no match)" : t.fields?.map((pointer) => pointer.slice(1)).join(", "),
    t.judgment?.join(", "),
    [
      count(t.checked),
      h("small", {}, [t.imported && "imported", t.where && `where ${t.where}`, t.render].filter(Boolean).join(" · ")),
    ],
    forget(
      path`recipes/${book.key}?name=${t.name}`,
      `Forget ${t.name}? The model then reads such pages until it is learned again.`,
    ),
  ]);
  return card(
    book.site,
    h("p", {}, book.prompt, h("small", {}, `Book ${book.key.slice(0, 8)}`)),
    table(["Template", "State", "Fields by rule", "Fields left to the model", "Pages checked", "Undo"], rows),
    book.schema !== undefined && folded("The schema", JSON.stringify(book.schema, null, 2)),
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
    [`${i + 1}. ${step.tool} `, step.writes && badge("writes"), step.shown && badge("shown")],
    Object.values(step.elements ?? {}).map(({ role, name, row }) =>
      h("div", {}, role, " ", name && h("q", {}, name), row && h("small", {}, `in ${clip(row.join(" "), 200)}`)),
    ),
    step.args && h("code", {}, clip(JSON.stringify(step.args), 300)),
    step.replay?.replace("_", " ") ?? "always",
    (step.repeat && `repeats until ${step.repeat.until}`) || (step.expect?.file && "a download") || step.expect?.path,
  ]);
  return card(
    flow.site + flow.start,
    h("p", {}, flow.prompt, h("small", {}, `${id} · recorded on ${flow.day}`)),
    table(["Step", "Element", "Arguments", "Replayed", "Then"], rows),
    facts([["The answer comes from", flow.answer.from]]),
    folded("As stored", JSON.stringify(flow, null, 2)),
    forget(path`flows/${id}`, "Forget this flow? The next run then needs the model, or a person."),
  );
}
