// The part of a form in which a person lists the fields to extract.

import { h } from "./dom.js";
import { select } from "./parts.js";

const types = {
  string: "Text",
  number: "Number",
  integer: "Whole number",
  boolean: "Yes or no",
  date: "Date",
  url: "Link",
  "string[]": "List of texts",
};

export function fieldBuilder() {
  const rows = h("div", { class: "stack" });
  const isList = h("input", { type: "checkbox", name: "list" });

  function addRow() {
    const name = h("input", {
      name: "fields",
      class: "grow",
      placeholder: rows.childElementCount > 0 ? "" : "such as price",
      "aria-label": "Field's name",
      pattern: "[^,:]*",
      title: "A name has no comma or colon.",
      autocomplete: "off",
      autocapitalize: "off",
    });
    const drop = () => {
      row.remove();
      add.focus();
    };
    const row = h(
      "div",
      { class: "row builder" },
      name,
      select("type", types, { "aria-label": "Field's type" }),
      h("button", { type: "button", "aria-label": "Remove this field", click: drop }, "×"),
    );
    rows.append(row);
    return name;
  }
  const add = h("button", { type: "button", click: () => addRow().focus() }, "Add a field");
  addRow();
  return {
    element: h(
      "fieldset",
      { class: "stack" },
      h("legend", {}, "Fields", h("small", {}, "The columns that you want from each page. Without any, pages come as Markdown.")),
      rows,
      h("div", { class: "row" }, add, h("label", {}, isList, "Each page lists several")),
    ),
    clear() {
      rows.replaceChildren();
      addRow();
      isList.checked = false;
    },
  };
}

/**
 * Returns the fields of a form as a job has them, or undefined.
 * @param {FormData} data
 */
export function fieldsIn(data) {
  const kinds = data.getAll("type");
  const fields = data.getAll("fields").flatMap((name, i) => (String(name).trim() ? [`${String(name).trim()}:${kinds[i]}`] : []));
  return fields.length > 0 ? fields : undefined;
}
