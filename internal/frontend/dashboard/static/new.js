// The form that starts a job. The server does the checking.

import { ApiError, call, parse, post } from "./api.js";
import { h, path } from "./dom.js";
import { field, form } from "./parts.js";

/** @import { View } from "./types.js" */

const kinds = {
  scrape: "Read the given pages.",
  crawl: "Follow links, and read each page.",
  map: "List a site's URLs and titles.",
  agent: "Do a task in a browser.",
};

// These go into the job as they are typed.
const plainFields = ["kind", "name", "prompt", "where", "render", "site_patience", "approve"];

/**
 * @param {string} name
 * @param {string[]} options the first of which is the default
 */
const choice = (name, ...options) =>
  h(
    "select",
    { name },
    options.map((option, i) => h("option", { value: i ? option : "" }, option)),
  );

/**
 * @param {string} name
 * @param {string} placeholder
 */
const code = (name, placeholder) => h("textarea", { name, placeholder, rows: 3, class: "mono", spellcheck: "false" });

/** @type {View} */
export async function newJob() {
  const reading = ["scrape", "crawl", "agent"];
  const urls = h("textarea", { name: "urls", rows: 2, required: true, placeholder: "https://example.com", "data-first": true });
  /** @type {[string[], HTMLElement][]} */
  const optional = [
    [
      reading,
      field("Prompt", h("textarea", { name: "prompt", rows: 2 }), "What to extract or do. Without one, pages come as Markdown."),
    ],
    [
      reading,
      field(
        "Schema",
        code("schema", '{"type": "object", "properties": {"price": {"type": "number"}}}'),
        "A JSON Schema for the data.",
      ),
    ],
    [
      reading,
      field(
        "Where",
        h("input", { name: "where", class: "mono", placeholder: "price < 50 && in_stock", spellcheck: "false" }),
        "A condition that each record must pass.",
      ),
    ],
    [
      ["crawl", "map"],
      field(
        "Limit",
        h("input", { name: "limit", type: "number", min: 0, placeholder: 1000 }),
        "The most pages per site; 0 is no limit.",
      ),
    ],
    [["agent"], field("Approve", choice("approve", "sensitive", "writes", "none"), "Which actions wait for you in the inbox.")],
    [["agent"], field("Done by", choice("record", "the model", "you"), "If you do it once, its flow needs no model.")],
    [["agent"], field("Files", h("input", { name: "inputs", type: "file", multiple: true }), "For the agent to read or attach.")],
  ];
  const fit = (/** @type {string} */ kind) => {
    for (const [uses, label] of optional) {
      label.hidden = !uses.includes(kind);
      label.firstElementChild?.toggleAttribute("disabled", label.hidden);
    }
  };
  const radios = Object.entries(kinds).map(([kind, about], i) => {
    const radio = h("input", { type: "radio", name: "kind", value: kind, checked: i === 0, change: () => fit(kind) });
    return h("label", {}, radio, kind, h("small", {}, about));
  });
  fit("scrape");
  const more = [
    field("Name", h("input", { name: "name" }), "A label for the runs of a recurring job."),
    field("Browser", choice("render", "auto", "never", "always"), "When a page is rendered."),
    field("Site patience", h("input", { name: "site_patience", placeholder: "15m" }), "How long to wait out an outage."),
    field("Other fields", code("rest", '{"depth": 2, "formats": ["markdown", "links"]}'), "Any of a job's fields, as JSON."),
  ];
  const content = form(
    submit,
    h("fieldset", { class: "kinds", "aria-label": "Kind" }, radios),
    field("URLs", urls, "One on each line."),
    optional.map(([, label]) => label),
    h("details", {}, h("summary", {}, "More"), h("div", { class: "stack" }, more)),
    h("div", {}, h("button", { class: "primary" }, "Start")),
  );
  return h("section", { class: "card narrow" }, h("h1", {}, "New job"), content);
}

/**
 * @param {FormData} data
 * @param {HTMLFormElement} element
 */
async function submit(data, element) {
  for (const control of element.elements) control.ariaInvalid = null;
  try {
    /** @type {{id: string}} */
    const { id } = await post("jobs", await jobOf(data));
    location.hash = path`#/jobs/${id}`;
  } catch (error) {
    const name = error instanceof ApiError ? error.field?.replace(/^url$/, "urls") : undefined;
    const control = name && (element.elements.namedItem(name) ?? element.elements.namedItem("rest"));
    if (control instanceof HTMLElement) {
      control.closest("details")?.setAttribute("open", "");
      control.ariaInvalid = "true";
      control.focus();
    }
    throw error;
  }
}

/** @param {FormData} data */
async function jobOf(data) {
  const text = (/** @type {string} */ name) => String(data.get(name) ?? "").trim() || undefined;
  const object = (/** @type {string} */ name, /** @type {string} */ label) => {
    try {
      const value = parse(text(name) ?? "null");
      if (typeof value !== "object" || Array.isArray(value)) throw new Error("it does not start with {");
      return value ?? undefined;
    } catch (error) {
      throw new ApiError(400, {
        code: "",
        field: name,
        message: `${label}: not a JSON object: ${/** @type {Error} */ (error).message}`,
      });
    }
  };
  const job = {
    ...Object.fromEntries(plainFields.map((name) => [name, text(name)])),
    urls: (text("urls") ?? "").split(/\s*\n\s*/),
    schema: object("schema", "Schema"),
    limit: text("limit") && Number(text("limit")),
    record: text("record") && true,
    ...object("rest", "Other fields"),
  };
  for (const file of data.getAll("inputs")) {
    if (file instanceof File && file.name) {
      job.inputs = [...(job.inputs ?? []), await call(path`inputs?name=${file.name}`, { method: "POST", body: file })];
    }
  }
  return job;
}
