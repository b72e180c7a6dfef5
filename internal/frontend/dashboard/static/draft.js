// Turns the form for a new job into that job. The server does the checking.

import { ApiError, call, parse } from "./api.js";
import { path } from "./dom.js";
import { fieldsIn } from "./fields.js";

/** @import { Job, SentRows } from "./types.js" */

// These go into the job as they are typed.
const plainFields = ["kind", "name", "prompt", "where", "render", "site_patience", "approve"];

/**
 * @param {FormData} data
 * @param {string} name
 */
const textIn = (data, name) => String(data.get(name) ?? "").trim() || undefined;

/**
 * @param {FormData} data
 * @param {string} name
 */
const filesIn = (data, name) => data.getAll(name).flatMap((file) => (file instanceof File && file.name ? [file] : []));

/**
 * @param {FormData} data
 * @param {string} name
 * @param {string} label
 */
function objectIn(data, name, label) {
  try {
    const value = parse(textIn(data, name) ?? "null");
    if (typeof value !== "object" || Array.isArray(value)) throw new Error("it does not start with {");
    return value ?? undefined;
  } catch (error) {
    throw new ApiError(400, {
      code: "",
      field: name,
      message: `${label}: not a JSON object: ${/** @type {Error} */ (error).message}`,
    });
  }
}

/**
 * Returns the job without its files.
 * @param {FormData} data
 * @returns {Job}
 */
export function draftOf(data) {
  const text = (/** @type {string} */ name) => textIn(data, name);
  return {
    ...Object.fromEntries(plainFields.map((name) => [name, text(name)])),
    urls: text("urls")?.split(/\s*\n\s*/),
    fields: fieldsIn(data),
    list: text("list") && true,
    schema: objectIn(data, "schema", "Schema"),
    limit: text("limit") && Number(text("limit")),
    include: text("include")?.split(/\s+/),
    record: text("record") && true,
    archive: text("archive") && true,
    deliver: text("deliver") && [text("deliver")],
    ...objectIn(data, "rest", "Other fields"),
  };
}

/**
 * Stores the form's sheet, if it has one.
 * @param {FormData} data
 * @returns {Promise<SentRows | undefined>}
 */
export async function sendSheet(data) {
  const [sheet] = filesIn(data, "rows");
  if (!sheet) return undefined;
  const draft = draftOf(data);
  const use = !draft.urls ? "urls" : draft.kind === "agent" || draft.actions ? "write" : "read";
  const route = path`rows?use=${use}&sheet=${textIn(data, "sheet") ?? ""}&url_column=${textIn(data, "url_column") ?? ""}`;
  return call(route, { method: "POST", body: sheet });
}

/**
 * Returns the job, once its files are stored.
 * @param {FormData} data
 */
export async function jobOf(data) {
  const job = draftOf(data);
  for (const file of filesIn(data, "inputs")) {
    job.inputs = [...(job.inputs ?? []), await call(path`inputs?name=${file.name}`, { method: "POST", body: file })];
  }
  const sheet = await sendSheet(data);
  return sheet ? { ...job, row_parts: sheet.row_parts, url_column: sheet.url_column } : job;
}
