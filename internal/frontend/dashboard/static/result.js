// One result, whole.

import { call } from "./api.js";
import { asText, changes, fieldName, leaves, proven, shownData } from "./data.js";
import { h, path } from "./dom.js";
import { badge, card, clip, count, duration, facts, folded, money, outLink, table } from "./parts.js";
import { placeIn } from "./results.js";
import { stepList } from "./steps.js";

/** @import { Child, Outline, Result, Summary, View } from "./types.js" */

const mostValues = 2000;
const mostChunks = 200;

/** @type {View} */
export async function result(signal, job, task) {
  const route = path`jobs/${job}/results/${task}`;
  /** @type {Result} */
  const r = await call(route, { signal });
  /** @type {Outline | undefined} */
  const outline = r.markdown ? await call(`${route}/outline`, { signal }) : undefined;
  /** @type {Summary} */
  const { archived } = await call(path`jobs/${job}`, { signal });
  const steps = stepList(signal, job, task);
  if (r.steps) await steps.refresh();

  const files = r.files?.map((file) => [
    h("a", { href: `v1/${route}/files/${file.sha256}`, download: true }, file.name),
    `${count(file.size)} bytes`,
    h("code", {}, file.sha256),
  ]);
  const sources = Object.entries({
    Report: r.report,
    Markdown: r.markdown,
    Text: r.text,
    Chunks: JSON.stringify(r.chunks, null, 2),
    "Removed chunks": r.removed_chunks?.join("\n"),
    Summary: r.summary,
    HTML: r.html,
    "Raw HTML": r.raw_html,
    "Clean HTML": r.clean_html,
    Links: r.links?.join("\n"),
    Images: r.images?.map((image) => image.url).join("\n"),
    Responses: JSON.stringify(r.responses, null, 2),
    Metadata: JSON.stringify(r.metadata, null, 2),
    Data: JSON.stringify(shownData(r), null, 2),
  }).map(([name, text]) => text && folded(name, text));
  return [
    h("a", { href: placeIn(job) }, `← ${job}`),
    h("div", { class: "row" }, h("h1", {}, clip(r.title || r.url, 200)), badge(r.status)),
    r.error && h("p", { class: "notice" }, r.error.message, h("small", {}, r.error.code)),
    r.partial && h("p", { class: "notice" }, `Partial: ${r.partial.message}`, h("small", {}, r.partial.reason)),
    h("section", { class: "card" }, about(r)),
    shownData(r) !== undefined && card(r.data === undefined ? "Last data" : "Data", values(r, archived)),
    r.rejected && card("Rejected guesses", guesses(r.rejected)),
    r.conflicts && card("Conflicts", conflictList(r.conflicts)),
    r.pages && card("Pages visited", pageList(r.pages)),
    r.diff && card("Changes", differences(r)),
    files && card("Files", table(["Name", "Size", "SHA-256"], files)),
    steps.element,
    outline && card("Page", h("article", {}, render(outline))),
    r.chunks && card("Chunks", chunkList(r.chunks)),
    r.screenshot &&
      card("Screenshot", h("img", { class: "shot", src: `data:image/jpeg;base64,${r.screenshot}`, alt: "The page" })),
    sources.some(Boolean) && card("As stored", sources),
  ];
}

/** @param {Result} r */
const about = (r) =>
  facts([
    ["URL", outLink(r.url)],
    ["Ended at", r.final_url && r.final_url !== r.url && outLink(r.final_url)],
    ["Read by", [r.tier, r.via, r.recipe].filter(Boolean).join(" · ")],
    ["HTTP status", r.http_status],
    ["Change", r.change],
    ["Time", duration(r.duration_ms)],
    [
      "Model",
      r.usage.calls && `calls: ${r.usage.calls} · tokens: ${count(r.usage.total_tokens)} · cost: ${money(r.usage.cost_usd)}`,
    ],
    ["Refused", r.denied?.join(", ")],
    ["PDF", r.pdf && h("a", { href: `data:application/pdf;base64,${r.pdf}`, download: `${r.task}.pdf` }, "Download")],
  ]);

/** @param {NonNullable<Result["chunks"]>} chunks */
function chunkList(chunks) {
  const rows = chunks
    .slice(0, mostChunks)
    .map((chunk) => [outLink(chunk.url, chunk.headings.join(" › ") || chunk.url), clip(chunk.text, 300), count(chunk.tokens)]);
  return [
    table(["Place", "Text", "Tokens"], rows),
    chunks.length > mostChunks && h("small", {}, `${count(chunks.length - mostChunks)} more are under "As stored".`),
  ];
}

/** @param {Record<string, unknown>} rejected */
function guesses(rejected) {
  const rows = Object.entries(rejected).map(([pointer, guess]) => [fieldName(pointer), asText(guess)]);
  return table(["Field", "The model's guess"], rows.slice(0, mostValues));
}

/** @param {NonNullable<Result["conflicts"]>} conflicts */
function conflictList(conflicts) {
  const rows = Object.entries(conflicts).flatMap(([pointer, others]) =>
    others.map((other) => [fieldName(pointer), asText(other.value), outLink(other.url)]),
  );
  return table(["Field", "Another value", "On the page"], rows.slice(0, mostValues));
}

/** @param {NonNullable<Result["pages"]>} pages */
function pageList(pages) {
  const rows = pages.map((page) => [outLink(page.url), page.error?.message ?? "Read"]);
  return table(["Page", "Outcome"], rows);
}

/** @param {Result} r */
function differences(r) {
  if (typeof r.diff === "string") return h("pre", { tabindex: 0 }, r.diff);
  const rows = Object.entries(changes(r)).map(([pointer, { from, to }]) => [fieldName(pointer), asText(from), asText(to)]);
  return table(["Field", "From", "To"], rows.slice(0, mostValues));
}

/**
 * @param {Result} r
 * @param {boolean} [isArchived]
 */
function values(r, isArchived) {
  const all = leaves(shownData(r));
  return [
    facts(all.slice(0, mostValues).map((leaf) => [fieldName(leaf[0]), proven(r, leaf, 20_000, isArchived)])),
    all.length > mostValues && h("small", {}, `${count(all.length - mostValues)} more are under "As stored".`),
  ];
}

/**
 * @param {Outline | string} node
 * @returns {Child}
 */
function render(node) {
  if (typeof node === "string") return node;
  const children = node.children.map(render);
  return node.href ? outLink(node.href, children) : h(node.tag, { start: node.start }, children);
}
