// The form that starts a job.

import { ApiError, call, explain, post } from "./api.js";
import { h, nodes, path } from "./dom.js";
import { draftOf, jobOf, sendSheet } from "./draft.js";
import { fieldBuilder } from "./fields.js";
import { afterTyping, clip, count, field, form, select } from "./parts.js";
import { repeatChooser } from "./repeat.js";
import { booksFor, estimate, fieldsOf, preview } from "./trial.js";

/** @import { Book, Child, Job, Schedule, View } from "./types.js" */

const kinds = {
  scrape: "Read the given pages.",
  crawl: "Follow links, and read each page.",
  map: "List a site's URLs and titles.",
  agent: "Do a task in a browser.",
};

/** @type {{key: number, element: HTMLElement} | undefined} The last form, which its entry in the history brings back as it was. */
let kept;

/** @type {View} */
export async function newJob() {
  if (!kept || history.state?.form !== kept.key) {
    kept = { key: Math.random(), element: h("section", { class: "card narrow" }, h("h1", {}, "New job"), jobForm()) };
    history.replaceState({ form: kept.key }, "");
  }
  return kept.element;
}

/**
 * @param {string} name
 * @param {string} [placeholder]
 */
const line = (name, placeholder) => h("input", { name, placeholder, spellcheck: "false", autocomplete: "off" });

/**
 * @param {string} name
 * @param {string} placeholder
 */
const code = (name, placeholder) => h("textarea", { name, placeholder, rows: 3, class: "mono", spellcheck: "false" });

/**
 * Makes a group of controls that only some kinds of job have.
 * @param {string} uses those kinds
 * @param {Child[]} children
 */
const only = (uses, ...children) => h("fieldset", { class: "stack", "data-uses": uses }, children);

function jobForm() {
  const reading = "scrape crawl agent";
  const urls = h("textarea", { name: "urls", rows: 2, placeholder: "https://example.com", "data-first": true });
  const prompt = h("textarea", { name: "prompt", rows: 2 });
  const schema = code("schema", '{"type": "object", "properties": {"price": {"type": "number"}}}');
  const [hints, trial] = [h("div", { class: "stack" }), h("div", { class: "stack", role: "status" })];
  const builder = fieldBuilder();
  const start = h("button", { class: "primary" }, "Start");
  const repeat = repeatChooser(() => {
    start.textContent = repeat.value() ? "Schedule" : "Start";
  });
  const radios = Object.entries(kinds).map(([kind, about], i) => {
    const radio = h("input", { type: "radio", name: "kind", value: kind, checked: i === 0, change: () => fit(element, kind) });
    return h("label", {}, radio, kind, h("small", {}, about));
  });

  /** @param {Book} book */
  const adopt = (book) => {
    builder.clear();
    prompt.value = book.prompt ?? "";
    schema.value = book.schema === undefined ? "" : JSON.stringify(book.schema);
    hints.replaceChildren(
      h("p", { class: "notice", role: "status" }, `The job now asks what the recipe reads: ${fieldsOf(book)}.`),
    );
    prompt.focus();
  };
  afterTyping(urls, async () => {
    const books = await booksFor(urls.value.trim().split("\n")[0] ?? "").catch(() => []); // it is only a hint
    hints.replaceChildren(...books.slice(0, 3).map((book) => recipeHint(book, () => adopt(book))));
  });

  /** @param {FormData} data */
  async function act(data) {
    const draft = draftOf(data);
    const wanted = data.get("trial");
    if (!wanted) return submit(await jobOf(data), repeat.value(), repeat.startsNow());
    trial.replaceChildren(h("p", { class: "quiet" }, "Reading…"));
    try {
      const page = String(data.get("page") ?? "").trim() || draft.urls?.[0];
      if (!page) throw new ApiError(400, { code: "", field: "urls", message: "Give a URL to try." });
      trial.replaceChildren(...nodes(await (wanted === "preview" ? preview(draft, page) : estimate(await jobOf(data)))));
    } catch (error) {
      trial.replaceChildren();
      throw error;
    }
  }
  const element = form(
    (data) => pointingAtFaults(element, () => act(data)),
    h("fieldset", { class: "kinds", "aria-label": "Kind" }, radios),
    field("URLs", urls, "One on each line."),
    sheetPicker(),
    only("scrape crawl", hints),
    only(reading, builder.element, field("Prompt", prompt, "In your own words, what to extract or do.")),
    only(
      "crawl map",
      field(
        "Limit",
        h("input", { name: "limit", type: "number", min: 0, placeholder: 1000 }),
        "The most pages per site; 0 is no limit.",
      ),
    ),
    only("agent", agentFields()),
    repeat.element,
    h("details", {}, h("summary", {}, "More"), h("div", { class: "stack" }, moreFields(reading, schema))),
    h(
      "div",
      { class: "row" },
      start,
      only("scrape crawl", h("button", { name: "trial", value: "preview" }, "Preview a page")),
      only("scrape crawl map", h("button", { name: "trial", value: "estimate" }, "Estimate")),
    ),
    trial,
  );
  fit(element, "scrape");
  return element;
}

/**
 * @param {HTMLFormElement} element
 * @param {string} kind
 */
function fit(element, kind) {
  for (const group of element.querySelectorAll("fieldset")) {
    group.hidden = group.disabled = !(group.dataset.uses ?? kind).includes(kind);
  }
}

const agentFields = () => [
  field(
    "Approve",
    select("approve", { "": "sensitive", writes: "writes", none: "none" }),
    "Which actions wait for you in the inbox.",
  ),
  field("Done by", select("record", { "": "the model", you: "you" }), "If you do it once, its flow needs no model."),
  field("Files", h("input", { name: "inputs", type: "file", multiple: true }), "For the agent to read or attach."),
];

/**
 * @param {string} reading the kinds that read data
 * @param {HTMLElement} schema
 */
const moreFields = (reading, schema) => [
  field("Name", line("name"), "A label for the runs of a recurring job."),
  only(
    "crawl map",
    field(
      "Only these pages",
      line("include", "/products/**"),
      "Paths of the pages to read. Others are followed for their links.",
    ),
  ),
  only("crawl", field("Page to preview", line("page"), "If it is not the first URL.")),
  only(reading, field("Where", line("where", "price < 50 && in_stock"), "A condition that each record must pass.")),
  only(
    "scrape crawl",
    h("label", {}, h("input", { type: "checkbox", name: "archive" }), "Keep the pages, to show where each value stands"),
  ),
  field("Deliver to", line("deliver"), "A postgres://, s3:// or https:// address for the results."),
  field("Browser", select("render", { "": "auto", never: "never", always: "always" }), "When a page is rendered."),
  field("Site patience", line("site_patience", "15m"), "How long to wait out an outage."),
  only(reading, field("Schema", schema, "A JSON Schema, in place of the fields.")),
  field("Other fields", code("rest", '{"depth": 2, "formats": ["markdown", "links"]}'), "Any of a job's fields, as JSON."),
];

function sheetPicker() {
  const file = h("input", { name: "rows", type: "file", accept: ".csv,.tsv,.txt,.xlsx,.json,.jsonl" });
  const about = h("p", { class: "quiet", role: "status" });
  const choices = h(
    "div",
    { class: "row", hidden: true },
    field("Sheet", line("sheet"), "If the workbook has several."),
    field("Column of URLs", line("url_column"), "If several have URLs."),
  );
  const describe = async () => {
    choices.hidden = !file.value;
    try {
      const sheet = await sendSheet(new FormData(file.form ?? undefined));
      const urls = sheet?.url_column ? ` The URLs are in ${sheet.url_column}.` : "";
      const notices = sheet?.notices?.join(" ") ?? "";
      about.textContent = sheet
        ? `${count(sheet.rows)} rows, with the columns ${clip(sheet.columns.join(", "), 300)}.${urls} ${notices}`
        : "";
    } catch (error) {
      about.textContent = explain(error);
    }
  };
  const help = "The job runs once for each row of a CSV or XLSX file. A prompt can use a column as {{name}}.";
  return h("div", { class: "stack", change: describe }, field("Or a spreadsheet", file, help), choices, about);
}

/**
 * @param {Book} book
 * @param {() => void} adopt
 */
function recipeHint(book, adopt) {
  const prompt = book.prompt && [" under the prompt ", h("q", {}, clip(book.prompt, 200))];
  return h(
    "div",
    { class: "notice row" },
    h(
      "span",
      { class: "grow" },
      `${book.site} has a recipe that reads ${fieldsOf(book)} without a model`,
      prompt,
      ". Another prompt or other fields start afresh.",
    ),
    h("button", { type: "button", click: adopt }, "Use the recipe"),
  );
}

/**
 * Runs act, and marks the control that its error is about.
 * @param {HTMLFormElement} element
 * @param {() => Promise<void>} act
 */
async function pointingAtFaults(element, act) {
  for (const control of element.elements) control.ariaInvalid = null;
  try {
    await act();
  } catch (error) {
    const name = error instanceof ApiError ? error.field?.replace(/^url$/, "urls") : undefined;
    const control = name && (element.querySelector(`[name="${CSS.escape(name)}"]:enabled`) ?? element.elements.namedItem("rest"));
    if (control instanceof HTMLElement) {
      control.closest("details")?.setAttribute("open", "");
      control.ariaInvalid = "true";
      control.focus();
    }
    throw error;
  }
}

/**
 * @param {Job} job
 * @param {string} schedule or ""
 * @param {boolean} startsNow if it has a schedule
 */
async function submit(job, schedule, startsNow) {
  /** @type {{id: string, schedule?: Schedule}} */
  const accepted = await post("jobs", schedule ? await repeating(job, schedule) : job);
  const name = accepted.schedule?.name;
  if (name && startsNow && schedule) await post(path`schedules/${name}/run`);
  location.hash = name ? path`#/schedules/${name}` : path`#/jobs/${accepted.id}`;
}

/**
 * Gives a job its schedule, and a name that no other schedule has, since it would replace that one.
 * @param {Job} job
 * @param {string} schedule
 * @returns {Promise<Job>}
 */
async function repeating(job, schedule) {
  /** @type {Schedule[]} */
  const all = await call("schedules");
  const isTaken = (/** @type {string} */ name) => all.some((other) => other.name === name);
  if (job.name && isTaken(job.name)) {
    throw new ApiError(409, {
      code: "",
      field: "name",
      message: `A schedule is called ${job.name} already. Choose another name, or remove it.`,
    });
  }
  const stem = job.urls?.[0]?.replace(/^\w+:\/\//, "").split(/[/?#:]/)[0] || "sheet";
  let name = job.name ?? stem;
  for (let n = 2; isTaken(name); n++) name = `${stem} ${n}`;
  return { since: job.kind === "agent" ? undefined : "last", ...job, name, schedule };
}
