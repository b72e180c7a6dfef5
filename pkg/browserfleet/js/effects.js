// What a click or a key is about to set off, for Go to judge before it happens.

/**
 * @typedef {{ name: string, label: string, type: string, value: string, hint: string, choices: Record<string, string> }} FormField
 * @typedef {{ method: string, action: string, name: string, text: string, search: boolean, fields: FormField[] }} Form
 *
 * @typedef {object} Effect
 * @property {string} [frameOrigin] see frameOrigin
 * @property {string} [frame] the ref of the frame that gets the input, which must be asked in turn
 * @property {{ x: number, y: number }} [at] the point, in that frame's viewport
 * @property {string} [url]
 * @property {string} [role]
 * @property {string} [name]
 * @property {string[]} [aliases]
 * @property {string[]} [near]
 * @property {string} [field]
 * @property {string} [heading]
 * @property {string} [headline]
 * @property {string} [around]
 * @property {string[]} [ticked]
 * @property {string} [href]
 * @property {string} [row]
 * @property {string} [dialog]
 * @property {Form} [form]
 * @property {boolean} [submits]
 * @property {boolean} [default]
 */

const MAX_FIELDS = 100;
const MAX_CHOICES = 500;
const MAX_CONTEXT = 600;
const BOXES = "input[type=checkbox], [role=checkbox]";
const BUTTONS = "button, [role=button], input[type=submit], input[type=image], input[type=button]";
const ENTRIES = "input:not([type=hidden], [type=submit], [type=button], [type=image]), textarea, select, [contenteditable]";

/**
 * Reads a form's own property, which a field of the same name would hide.
 * @template {keyof HTMLFormElement & string} Name
 * @param {HTMLFormElement} form
 * @param {Name} name
 * @returns {HTMLFormElement[Name]}
 */
function formProperty(form, name) {
  return Reflect.get(HTMLFormElement.prototype, name, form);
}

/** @param {Element} el */
function isSubmitter(el) {
  return (isTag(el, "button") || isTag(el, "input")) && el.form !== null && ["submit", "image"].includes(el.type);
}

/**
 * Returns the nearest of el and its ancestors, across shadow roots, for which test holds.
 * @param {Element | null} el
 * @param {(el: HTMLElement) => unknown} test
 * @param {number} levels
 */
function nearest(el, test, levels = Number.POSITIVE_INFINITY) {
  for (let at = el, left = levels; at && left > 0 && !at.matches("html"); at = parentOf(at), left--) {
    if (test(/** @type {HTMLElement} */ (at))) return /** @type {HTMLElement} */ (at);
  }
  return null;
}

/** @param {Element} el */
function formOf(el) {
  const owner = /** @type {HTMLInputElement} */ (el).form;
  return owner ?? /** @type {HTMLFormElement | null} */ (nearest(el, (at) => isTag(at, "form")));
}

/**
 * Reports whether two controls do the same, each for its own record.
 * @param {HTMLElement} el
 * @param {HTMLElement} other
 */
function isTwin(el, other) {
  if (kindOf(el) !== kindOf(other)) return false;
  if (el.matches(BOXES)) return other.matches(BOXES) && !(isTag(el, "input") && el.labels?.length);
  return !isField(el) && nameOf(el, collapse(el.innerText)) === nameOf(other, collapse(other.innerText));
}

/**
 * Returns the row that a control is in. Where the markup names no rows, that is one of
 * several siblings that are built alike, of which another has a twin of the control.
 * @param {HTMLElement} el
 * @param {RecordFinder} finder
 */
function rowOf(el, finder = new RecordFinder()) {
  const holdsTwin = (/** @type {Element} */ record) =>
    Array.from(record.getElementsByTagName(el.localName)).some((other) => isTwin(el, /** @type {HTMLElement} */ (other)));
  const isRow = (/** @type {Element} */ at) =>
    finder.isRecord(at) &&
    Array.from(at.parentNode?.children ?? []).some((other) => other !== at && finder.isRecord(other) && holdsTwin(other));
  return nearest(parentOf(el), (at) => at.matches(ROWS)) ?? nearest(parentOf(el), isRow);
}

/**
 * Returns the text of a row, without that of one control.
 * @param {Element | null} row
 * @param {Element} control
 */
function rowText(row, control) {
  return row ? clip(collapse(visibleText(row, control)), MAX_NAME) : "";
}

/**
 * Returns the options of a custom dropdown that keeps its choice in a hidden field.
 * @param {HTMLInputElement} field
 */
function optionsBeside(field) {
  const widget = field.parentElement;
  if (!widget || Element.prototype.querySelectorAll.call(widget, "[name]").length !== 1) return [];
  return Array.from(Element.prototype.querySelectorAll.call(widget, "[data-value]")).slice(0, MAX_CHOICES);
}

/**
 * Returns the text that a person sees for each value that a field can send.
 * @param {HTMLElement} el
 * @param {RecordFinder} finder
 * @returns {Record<string, string>}
 */
function choicesOf(el, finder) {
  if (holdsSecret(el)) return {};
  if (isTag(el, "select")) {
    // Some pages select a list's options only as they send it.
    const options = [...el.selectedOptions, ...el.options].slice(0, MAX_CHOICES);
    return Object.fromEntries(options.map((option) => [clip(option.value, MAX_NAME), clip(collapse(option.label), MAX_NAME)]));
  }
  if (isTag(el, "input") && el.type === "hidden") {
    const short = (/** @type {string | null} */ text) => clip(collapse(text), MAX_NAME);
    return Object.fromEntries(
      optionsBeside(el).map((option) => [short(option.getAttribute("data-value")), short(option.textContent)]),
    );
  }
  if (!isTag(el, "input") || !/checkbox|radio/.test(el.type)) return {};
  const row = el.labels?.length ? null : rowOf(el, finder);
  return { [clip(el.value, MAX_NAME)]: row ? rowText(row, el) : nameOf(el, "") };
}

/**
 * Returns what a field is called. A placeholder may be only an example, such as "#c320f6", so the field's name goes with it.
 * @param {HTMLInputElement} field
 */
function fieldLabel(field) {
  const label = nameOf(field, "");
  const hasOnlyPlaceholder = label === collapse(field.placeholder) && !field.labels?.length && !field.ariaLabel;
  return hasOnlyPlaceholder && label && field.name ? `${clip(field.name, MAX_NAME)} (${label})` : label;
}

/**
 * @param {Iterable<Element>} elements
 * @returns {FormField[]}
 */
function fieldsOf(elements) {
  const fields = [];
  const finder = new RecordFinder();
  for (const element of elements) {
    const el = /** @type {HTMLInputElement} */ (element);
    const hidden = el.type === "hidden";
    if (!(hidden || el.matches(ENTRIES)) || el.disabled || (/checkbox|radio/.test(el.type) && !el.checked)) continue;
    const masked = isPassword(el) || holdsSecret(el);
    const value = masked ? el.value && "***" : /checkbox|radio/.test(el.type) ? el.value : heldBy(el);
    const type = isPassword(el) ? "password" : el.checkVisibility() || el.labels?.length ? (el.type ?? "textarea") : "hidden";
    const isDigit = el.maxLength === 1 || (isTag(el, "input") && el.size === 1);
    const hint = isDigit ? "digit" : (el.getAttribute("autocomplete") ?? "");
    const label = hidden ? "" : fieldLabel(el);
    fields.push({ name: el.name ?? "", label, type, value: clip(value, MAX_CONTEXT), hint, choices: choicesOf(el, finder) });
  }
  // What shows comes first, so that no number of hidden fields can push it out.
  return fields.sort((a, b) => Number(a.type === "hidden") - Number(b.type === "hidden")).slice(0, MAX_FIELDS);
}

/**
 * Describes the form of a control. Without one, the fields near it pass for a form that has no method.
 * @param {HTMLElement} el
 * @returns {Form | undefined}
 */
function describeForm(el) {
  const form = formOf(el);
  const search = nearest(el, (at) => at.matches("search, [role=search]")) !== null;
  if (!form) {
    const around = (/** @type {string} */ selector) => nearest(parentOf(el), (at) => at.querySelector(selector), 4);
    const group = isField(el) ? (around(BUTTONS) ?? around(ENTRIES)) : around(ENTRIES);
    if (!group) return undefined;
    const text = clip(collapse(group.innerText), MAX_CONTEXT);
    return { method: "", action: "", name: "", text, search, fields: fieldsOf(group.querySelectorAll(ENTRIES)) };
  }
  const button = /** @type {HTMLButtonElement} */ (el);
  const attribute = (/** @type {string} */ name) => Element.prototype.getAttribute.call(form, name) ?? "";
  return {
    method: (button.formMethod || formProperty(form, "method")).toUpperCase(),
    action: (el.hasAttribute("formaction") ? button.formAction : formProperty(form, "action")).slice(0, 2000),
    name: clip(["id", "name", "class", "aria-label"].map(attribute).join(" "), MAX_NAME),
    text: clip(collapse(formProperty(form, "innerText")), MAX_CONTEXT),
    search,
    fields: fieldsOf(formProperty(form, "elements")),
  };
}

/**
 * Returns the text of the last heading before an element.
 * @param {Element} el
 * @param {string} selector
 */
function headingOver(el, selector) {
  const headings = /** @type {HTMLElement[]} */ (Array.from(document.querySelectorAll(selector)));
  const heading = headings.findLast((h) => h.compareDocumentPosition(el) & Node.DOCUMENT_POSITION_FOLLOWING && isShown(h));
  return clip(collapse(heading?.innerText), MAX_NAME);
}

/**
 * Returns the text around a form that is only buttons, which is where a page says what they confirm.
 * @param {HTMLFormElement | null} form
 */
function textAround(form) {
  if (!form || Array.from(formProperty(form, "elements")).some((el) => el.matches(ENTRIES))) return "";
  const own = collapse(formProperty(form, "innerText"));
  const outer = nearest(parentOf(form), (at) => collapse(at.innerText) !== own, 3);
  return clip(outer ? collapse(outer.innerText) : own, MAX_CONTEXT);
}

/**
 * Returns the text of each row that is ticked. Past the first MAX_FIELDS, a row is only counted, and its text is "".
 * @param {Element} scope
 */
function tickedRows(scope) {
  const finder = new RecordFinder();
  /** @type {Map<Element, string>} */
  const texts = new Map();
  for (const box of scope.querySelectorAll("input[type=checkbox]:checked, [role=checkbox][aria-checked=true]")) {
    const row = box.closest("thead, [role=columnheader]") ? null : rowOf(/** @type {HTMLElement} */ (box), finder);
    if (row && !texts.has(row)) texts.set(row, texts.size < MAX_FIELDS ? rowText(row, box) : "");
  }
  return Array.from(texts.values());
}

/**
 * Returns the button that Enter in one of a form's fields stands for.
 * @param {HTMLFormElement} form
 */
function defaultButtonOf(form) {
  const root = /** @type {Document} */ (form.getRootNode());
  return Array.from(root.querySelectorAll("button, input")).find((el) => isSubmitter(el) && formOf(el) === form);
}

/**
 * Describes activating a control.
 * @param {HTMLElement} el
 * @param {string} role
 * @returns {Effect}
 */
function effectOf(el, role) {
  const isSecret = nearest(el, (at) => secretChoices.has(at), 4) !== null;
  const text = isField(el) || isSecret ? "" : collapse(el.innerText ?? el.textContent);
  const link = /** @type {HTMLAnchorElement | null} */ (nearest(el, (at) => isTag(at, "a") && at.hasAttribute("href")));
  const dialog = nearest(el, (at) => at.matches("dialog, [role$=dialog], [aria-modal=true], .modal"));
  const form = formOf(el);
  const others = [text, el.getAttribute("title"), link?.getAttribute("data-method") ?? link?.getAttribute("data-turbo-method")];
  return {
    url: location.href.slice(0, 2000),
    frameOrigin: frameOrigin(),
    role,
    name: isSecret && role !== "combobox" ? "***" : nameOf(el, text),
    // A label for screen readers need not say what the button does.
    aliases: (isSecret ? [] : others).map((other) => clip(collapse(other), MAX_NAME)).filter(Boolean),
    href: link && !link.getAttribute("href")?.startsWith("#") ? String(link.href).slice(0, 2000) : "",
    row: rowText(rowOf(el), el),
    dialog: clip(collapse(dialog?.innerText), MAX_CONTEXT),
    heading: headingOver(el, "h1, h2, h3, legend, [role=heading]"),
    headline: headingOver(el, "h1"),
    around: textAround(form),
    // A dialog's form confirms what is ticked behind it.
    ticked: tickedRows(form && !dialog ? form : document.documentElement),
    form: describeForm(el),
    submits: isSubmitter(el),
    default: form !== null && defaultButtonOf(form) === el,
  };
}

/**
 * Describes a click on a point. That lands on whatever lies there, which may be a button inside the element that was meant.
 * @param {{ x: number, y: number }} at
 * @returns {Effect}
 */
function clickEffect(at) {
  const hit = /** @type {HTMLElement | null} */ (elementAt(at.x, at.y));
  if (!hit) return {};
  if (hit.matches("iframe, frame")) {
    const corner = contentCorner(hit);
    return { frame: refOf(hit), at: { x: at.x - corner.x, y: at.y - corner.y } };
  }
  const submitter = nearest(hit, (el) => isSubmitter(el) || (isTag(el, "label") && el.control && isSubmitter(el.control)));
  if (submitter) return effectOf(isTag(submitter, "label") && submitter.control ? submitter.control : submitter, "button");
  const label = nearest(hit, (el) => isTag(el, "label") && el.control);
  const marked = nearest(hit, roleOf) ?? (label && /** @type {HTMLLabelElement} */ (label).control);
  if (marked) return effectOf(marked, roleOf(marked));
  return effectOf(nearest(hit, (el) => behaviourOf(el, getComputedStyle(el))) ?? hit, "clickable");
}

/** Returns the element that has the focus, inside any shadow roots. */
function focusedElement() {
  let el = document.activeElement;
  while (el && shadowOf(el)?.activeElement) el = shadowOf(el)?.activeElement ?? null;
  return /** @type {HTMLElement | null} */ (el);
}

/**
 * Describes Enter in a field, which stands for its form's first button, or for the one beside it.
 * @param {HTMLElement} field
 * @returns {Effect}
 */
function enterEffect(field) {
  const form = formOf(field);
  const own = form && defaultButtonOf(form);
  const near = (form ?? nearest(field, (at) => at.querySelector(BUTTONS), 4))?.querySelectorAll(BUTTONS) ?? [];
  const next = Array.from(near).filter((el) => field.compareDocumentPosition(el) & Node.DOCUMENT_POSITION_FOLLOWING);
  const button = /** @type {HTMLElement | undefined} */ (own || next.at(-1));
  const effect = button ? effectOf(button, "button") : effectOf(field, roleOf(field));
  const names = own ? [] : next.slice(0, 10).map((el) => effectOf(/** @type {HTMLElement} */ (el), "button").name ?? "");
  return { ...effect, near: names, form: own ? effect.form : describeForm(field), submits: form !== null, default: true };
}

/** @param {string} ref */
function enterEffectOf(ref) {
  return enterEffect(elementOf(ref));
}

/**
 * Describes typing into a field.
 * @param {string} ref
 */
function typingEffect(ref) {
  const field = elementOf(ref);
  return effectOf(field, roleOf(field));
}

/**
 * Describes pressing a key.
 * @param {"enter" | "space" | "delete" | "leave" | "access" | "other"} kind
 * @param {string} character
 * @returns {Effect}
 */
function keyEffect(kind, character) {
  const el = focusedElement();
  if (!el) return {};
  if (el.matches("iframe, frame")) return { frame: refOf(el) };
  if (holdsSecret(el) && kind !== "enter" && kind !== "leave") {
    throw new Error(
      "that field holds a secret, and takes only Enter, Tab and Escape; use type or select to replace what it holds",
    );
  }
  if (kind === "access") {
    const keyed = Array.from(document.querySelectorAll("[accesskey]")).find(
      (other) => other.getAttribute("accesskey")?.toLowerCase() === character.toLowerCase(),
    );
    return keyed ? effectOf(/** @type {HTMLElement} */ (keyed), "button") : {};
  }
  const isEntry = el.matches(ENTRIES);
  if (kind === "enter" && isEntry) return enterEffect(el);
  if (kind === "delete" && !isEntry) return { ...effectOf(el, "key"), name: "Delete", aliases: [], submits: false };
  const activates = (kind === "enter" || kind === "space") && !isEntry && !el.matches("body");
  return activates ? effectOf(el, roleOf(el) || "clickable") : { frameOrigin: frameOrigin() };
}

/** Returns this frame's origin, which is "null" if it has none, or "" if it is the whole page. */
function frameOrigin() {
  return window === window.top ? "" : self.origin;
}

/**
 * Describes choosing an option of a select element.
 * @param {string} ref
 * @param {string} wanted
 * @returns {Effect}
 */
function optionEffect(ref, wanted) {
  const list = /** @type {HTMLSelectElement} */ (elementOf(ref));
  const field = `${list.name} ${nameOf(list, "")}`;
  const label = collapse(optionOf(ref, wanted).label);
  return { ...effectOf(list, "option"), field, name: holdsSecret(list) ? "***" : label, aliases: [] };
}
