// What an element is: its ref, role, name and state.

/** @type {Map<string, WeakRef<Element>>} */
const elementsByRef = new Map();
/** @type {WeakMap<Element, string>} */
const refsByElement = new WeakMap();
let lastRef = 0;

const MAX_NAME = 200;
const MAX_OPTIONS = 30;

/** @type {Record<string, string | undefined>} */
const INPUT_ROLES = {
  button: "button",
  submit: "button",
  reset: "button",
  image: "button",
  file: "button",
  checkbox: "checkbox",
  radio: "radio",
  range: "slider",
  number: "spinbutton",
  search: "searchbox",
};

const WIDGET_ROLES = new Set(
  `button checkbox combobox link menuitem menuitemcheckbox menuitemradio option radio
   searchbox slider spinbutton switch tab textbox treeitem`.split(/\s+/),
);

const CONTROLS = "a[href], button, input, select, textarea, summary, [role], [contenteditable], [onclick]";

/**
 * instanceof cannot tell this for an element of another frame.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} el
 * @param {Tag} tag
 * @returns {el is HTMLElementTagNameMap[Tag]}
 */
function isTag(el, tag) {
  return el.localName === tag;
}

/** @param {Element} el */
function refOf(el) {
  let ref = refsByElement.get(el);
  if (!ref) {
    lastRef += 1;
    ref = `e${lastRef}`;
    refsByElement.set(el, ref);
    elementsByRef.set(ref, new WeakRef(el));
  }
  return ref;
}

/** @param {string} ref */
function elementOf(ref) {
  const el = elementsByRef.get(ref)?.deref();
  if (!el?.isConnected) {
    throw new Error(`there is no element ${ref} on the page now; use a ref from the latest snapshot`);
  }
  return /** @type {HTMLElement} */ (el);
}

/** @param {string | null | undefined} text */
function collapse(text) {
  return (text ?? "").replace(/\s+/g, " ").trim();
}

/**
 * Keeps the page's own words from posing as a ref.
 * @param {string} text
 */
function defuse(text) {
  return text.replaceAll("[ref=", "[ref =");
}

/** @param {string} text */
function quote(text) {
  return JSON.stringify(defuse(text.length > MAX_NAME ? `${text.slice(0, MAX_NAME)}…` : text));
}

/** @param {Element} el */
function isShown(el) {
  const box = el.getBoundingClientRect();
  return box.width > 1 && box.height > 1 && el.checkVisibility({ visibilityProperty: true });
}

/**
 * Returns the role under which el can be acted on, or "".
 * @param {HTMLElement} el
 * @param {CSSStyleDeclaration} style
 * @returns {string}
 */
function roleOf(el, style) {
  const declared = el.getAttribute("role") ?? "";
  if (WIDGET_ROLES.has(declared)) return declared;
  if (isTag(el, "input")) return INPUT_ROLES[el.type] ?? "textbox";
  if (isTag(el, "select")) return "combobox";
  if (isTag(el, "label")) return standsIn(el) ? roleOf(/** @type {HTMLElement} */ (el.control), style) : "";
  const tag = el.localName;
  if (tag === "a" && el.hasAttribute("href")) return "link";
  if (tag === "button" || tag === "summary") return "button";
  if (tag === "textarea" || (el.isContentEditable && !el.parentElement?.isContentEditable)) return "textbox";

  const pointer = style.cursor === "pointer" && (!el.parentElement || getComputedStyle(el.parentElement).cursor !== "pointer");
  const listens = el.matches('[onclick], [onmouseover], [onmouseenter], [aria-haspopup], [tabindex="0"]');
  return (pointer || listens) && !el.matches("html, body") ? "clickable" : "";
}

/**
 * Reports whether a label is all that shows of a restyled checkbox or radio button.
 * @param {HTMLLabelElement} label
 */
function standsIn(label) {
  return label.control?.matches("[type=checkbox], [type=radio]") === true && !isShown(label.control);
}

/**
 * Returns the text of a label without that of the controls inside it.
 * @param {Node} node
 * @returns {string}
 */
function labelText(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.nodeValue ?? "";
  if (["SELECT", "TEXTAREA", "SCRIPT", "STYLE"].includes(node.nodeName)) return " ";
  return Array.from(node.childNodes, labelText).join("");
}

/** @param {HTMLElement} el */
function nameOf(el) {
  const root = /** @type {Document} */ (el.getRootNode());
  const labelledBy = collapse(el.getAttribute("aria-labelledby")).split(" ");
  const labels = /** @type {HTMLInputElement} */ (el).labels ?? [];
  const isField = el.matches("input, select, textarea") || el.isContentEditable;
  const sources = [
    () => labelledBy.map((id) => root.getElementById(id)?.textContent).join(" "),
    () => el.getAttribute("aria-label"),
    () => Array.from(labels, labelText).join(" "),
    () => (isTag(el, "input") && ["button", "submit", "reset"].includes(el.type) ? el.value || el.type : ""),
    () => (isField ? "" : (el.innerText ?? el.textContent)),
    () => (el.querySelector("img[alt]") ?? el).getAttribute("alt"),
    ...["placeholder", "title", "name", "id"].map((attribute) => () => el.getAttribute(attribute)),
  ];
  for (const source of sources) {
    const name = collapse(source());
    if (name) return name;
  }
  return "";
}

/** @param {HTMLSelectElement} select */
function optionsOf(select) {
  const labels = Array.from(select.options, (option) => quote(collapse(option.label)));
  const more = labels.length - MAX_OPTIONS;
  return labels.slice(0, MAX_OPTIONS).join(", ") + (more > 0 ? `, and ${more} more` : "");
}

/**
 * @param {HTMLElement} el
 * @returns {string[]}
 */
function statesOf(el) {
  if (isTag(el, "label") && el.control) return statesOf(el.control);
  const states = ["checked", "selected", "expanded", "pressed", "invalid"].filter(
    (state) => el.getAttribute(`aria-${state}`) === "true",
  );
  if (el.matches(':disabled, [aria-disabled="true"]')) states.push("disabled");
  if (el.matches(":required")) states.push("required");
  if (el.matches("input:checked")) states.push("checked");
  if (el.matches("details[open] > summary")) states.push("expanded");

  if (isTag(el, "select")) {
    const chosen = Array.from(el.selectedOptions, (option) => collapse(option.label));
    states.push(`value=${quote(chosen.join(", "))}`, `options: ${optionsOf(el)}`);
  } else if (isTag(el, "input") || isTag(el, "textarea")) {
    states.push(...fieldStates(el));
  } else if (isTag(el, "a") && /^https?:/.test(el.href) && !el.getAttribute("href")?.startsWith("#")) {
    states.push(`-> ${(el.origin === location.origin ? el.href.slice(el.origin.length) : el.href).slice(0, MAX_NAME)}`);
  } else if (el.isContentEditable && collapse(el.innerText)) {
    states.push(`value=${quote(collapse(el.innerText))}`);
  }
  return states;
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function fieldStates(field) {
  if (["button", "checkbox", "radio"].includes(INPUT_ROLES[field.type] ?? "")) return [];
  const states = ["text", "textarea", "search", "number"].includes(field.type) ? [] : [`type=${field.type}`];
  if (field.readOnly) states.push("readonly");
  if (field.value) states.push(field.type === "password" ? "filled" : `value=${quote(field.value)}`);
  if (field.matches(":user-invalid")) states.push(`invalid: ${quote(field.validationMessage)}`);
  return states;
}

/**
 * Returns the line of a snapshot for an element that can be acted on.
 * @param {HTMLElement} el
 * @param {string} role
 */
function describe(el, role) {
  return [role, quote(nameOf(el)), `[ref=${refOf(el)}]`, ...statesOf(el)].join(" ");
}

/** @param {Element} el */
function hasControls(el) {
  return el.querySelector(CONTROLS) !== null;
}

/**
 * Returns how far the content of el's frame is from the top frame's viewport.
 * @param {Element} el
 */
function frameOffset(el) {
  const offset = { x: 0, y: 0 };
  for (let frame = el.ownerDocument.defaultView?.frameElement; frame; frame = frame.ownerDocument.defaultView?.frameElement) {
    const box = frame.getBoundingClientRect();
    offset.x += box.left + frame.clientLeft;
    offset.y += box.top + frame.clientTop;
  }
  return offset;
}

/**
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 */
function scrolls(el, style) {
  const tall = /auto|scroll/.test(style.overflowY) && el.scrollHeight > el.clientHeight + 1;
  const wide = /auto|scroll/.test(style.overflowX) && el.scrollWidth > el.clientWidth + 1;
  return tall || wide;
}
