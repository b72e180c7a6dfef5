// What an element is: its ref, role, name and state.

/** @type {Map<string, WeakRef<Element>>} */
const elementsByRef = new Map();
/** @type {WeakMap<Element, string>} */
const refsByElement = new WeakMap();
let lastRef = 0;
/** @type {WeakSet<Element>} Fields that have held a password, which "show password" must not give away. */
const passwordFields = new WeakSet();

const MAX_NAME = 200;
const MAX_OPTIONS = 30;
/** The most characters of one field that a snapshot keeps. */
const MAX_CONTENT = 1_000_000;

/** @type {Record<string, string | undefined>} */
const INPUT_ROLES = {
  button: "button",
  submit: "button",
  reset: "button",
  image: "button",
  file: "file",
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

const ROWS = "tr, li, [role=row], [role=listitem]";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} el
 * @param {Tag} tag
 * @returns {el is HTMLElementTagNameMap[Tag]}
 */
function isTag(el, tag) {
  return el.localName === tag;
}

/**
 * instanceof cannot tell this, or the next, for a node that another frame has handled first.
 * @param {Node} node
 * @returns {node is HTMLElement}
 */
function isElement(node) {
  return node.nodeType === Node.ELEMENT_NODE;
}

/**
 * @param {Node} node
 * @returns {node is Text}
 */
function isText(node) {
  return node.nodeType === Node.TEXT_NODE;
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
  return (text ?? "")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .replace(/[\u00ad\u200b\u2060\ufeff\u{e0000}-\u{e007f}]/gu, "")
    .trim();
}

/**
 * Keeps the page's own words from posing as a ref.
 * @param {string} text
 */
function defuse(text) {
  return text.replace(/\[ref=/gi, "[ref =");
}

/**
 * @param {string} text
 * @param {number} limit
 */
function clip(text, limit) {
  return text.length > limit ? `${text.slice(0, limit)}…` : text;
}

/** @param {string} text */
function quote(text) {
  return JSON.stringify(defuse(clip(text, MAX_NAME)));
}

/**
 * Returns the element that el is drawn inside, across slots and shadow roots.
 * @param {Element} el
 * @returns {Element | null}
 */
function parentOf(el) {
  return el.assignedSlot ?? el.parentElement ?? /** @type {ShadowRoot | null} */ (el.parentNode)?.host ?? null;
}

/**
 * @param {Element} outer
 * @param {Element | null} el
 */
function holds(outer, el) {
  let at = el;
  while (at && at !== outer) at = parentOf(at);
  return at === outer;
}

/** @param {Element} el */
function isShown(el) {
  const box = el.getBoundingClientRect();
  return box.width > 1 && box.height > 1 && el.checkVisibility({ visibilityProperty: true });
}

/**
 * Returns the role that el's markup gives it, or "" if that is not a control's.
 * @param {HTMLElement} el
 * @returns {string}
 */
function roleOf(el) {
  const declared = el.getAttribute("role") ?? "";
  if (WIDGET_ROLES.has(declared)) return declared;
  if (isTag(el, "input")) return INPUT_ROLES[el.type] ?? (suggests(el) ? "combobox" : "textbox");
  if (isTag(el, "select")) return "combobox";
  if (isTag(el, "label")) return standsIn(el) ? roleOf(/** @type {HTMLElement} */ (el.control)) : "";
  if (el.matches("a[*|href]")) return "link";
  if (el.matches("button, summary")) return "button";
  return el.localName === "textarea" || (el.isContentEditable && !el.parentElement?.isContentEditable) ? "textbox" : "";
}

/** @param {Element} el */
function suggests(el) {
  return el.matches('[aria-autocomplete="list"], [aria-autocomplete="both"], [aria-haspopup="listbox"][readonly]');
}

/**
 * Returns the role of a plain element that behaves as a control, or "".
 * @param {HTMLElement} el
 * @param {CSSStyleDeclaration} style
 */
function behaviourOf(el, style) {
  const figure = figureRoleOf(el, style);
  if (figure) return figure;
  const parent = parentOf(el);
  if (
    !parent ||
    el.matches("body, dialog, [role$=dialog]") ||
    style.cursor.endsWith("-resize") ||
    (isTag(el, "label") && el.control)
  )
    return "";
  const cursor = /pointer|grab|move/.test(style.cursor) && getComputedStyle(parent).cursor !== style.cursor ? style.cursor : "";
  if (el.matches('[draggable="true"], .ui-draggable, .ui-sortable-handle') || /grab|move/.test(cursor)) return "draggable";
  // An app's root listens for every kind of event.
  const takesDrops = listensFor(el, "drop") && !(listensFor(el, "hover") && listensFor(el, "wheel"));
  if (takesDrops || el.matches(".ui-droppable")) return "droptarget";
  if (el.matches("[aria-selected]:not([role], tr, td, th)") && (cursor || listensFor(el, "press"))) return "option";
  if (cursor || el.matches("[aria-haspopup]")) return "clickable";

  // A list listens on behalf of its items, and a page's root on behalf of everything.
  if (el.matches("li, tr:has(td)")) {
    const list = el.closest("ul, ol, table");
    if (list && (listensFor(list, "press") || listensFor(parent, "press") || list.matches("[role=listbox]"))) return "clickable";
  }
  const box = el.getBoundingClientRect();
  if (el.matches("ul, ol, table, tbody, form") || box.width * box.height > (innerWidth * innerHeight) / 2) return "";
  return listensFor(el, "press") || listensFor(el, "hover") || el.matches('[tabindex="0"]') ? "clickable" : "";
}

/**
 * Reports whether a label is all that shows of a restyled control.
 * @param {HTMLLabelElement} label
 */
function standsIn(label) {
  return label.control?.matches("[type=checkbox], [type=radio], [type=file]") === true && !isShown(label.control);
}

/** @param {Element} el */
function isPassword(el) {
  if (el.matches('input[type="password" i], input[autocomplete$="-password" i]')) passwordFields.add(el);
  return passwordFields.has(el);
}

/**
 * Reports whether a field, or a box that holds no other field, is named as a CAPTCHA.
 * @param {Element} el
 */
function isCaptcha(el) {
  const box = el.closest('[id*="captcha" i], [class*="captcha" i], [name*="captcha" i]');
  if (!box || box.matches("html, body, form") || box.querySelector("form")) return false;
  return box.querySelectorAll('input:not([type="hidden"], [type="submit"]), [role=checkbox]').length <= 1;
}

/** @param {HTMLElement} el */
function isField(el) {
  return el.matches("input, select, textarea") || el.isContentEditable;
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

/**
 * Returns the name that the page gives an element for people, or "".
 * @param {HTMLElement} el
 * @param {string} content the text that shows inside it
 */
function wordsFor(el, content) {
  // A dropdown often counts its own choice among its labels.
  const isChoice = (/** @type {Element} */ label) => el.matches("[role=combobox]") && holds(el, label);
  const labelledBy = namedBy(el, "aria-labelledby").filter((label) => !isChoice(label));
  const labels = /** @type {HTMLInputElement} */ (el).labels ?? [];
  const hidesText = isField(el) || holdsSecret(el);
  const sources = [
    () => labelledBy.map(labelText).join(" "),
    () => el.getAttribute("aria-label"),
    () => Array.from(labels, labelText).join(" "),
    () => borrowedLabels(el).map(labelText).join(" "),
    () => (isTag(el, "input") && ["button", "submit", "reset"].includes(el.type) ? el.value || el.type : ""),
    () => (holdsSecret(el) ? "" : content),
    () => (el.querySelector("img[alt]") ?? el).getAttribute("alt"),
    ...["placeholder", "data-placeholder", "title"].map((attribute) => () => el.getAttribute(attribute)),
    () => (hidesText ? "" : clip(collapse(el.innerText || el.querySelector("title")?.textContent), 40)), // an icon's, for screen readers
  ];
  for (const source of sources) {
    const name = collapse(source());
    if (name) return clip(name, MAX_NAME);
  }
  return "";
}

/**
 * Returns what the markup calls an element that has no words.
 * @param {HTMLElement} el
 */
function markupNameOf(el) {
  const name = collapse(el.getAttribute("name")) || collapse(el.getAttribute("id"));
  return clip(name, MAX_NAME) || (isField(el) || el.matches("a[href]") ? "" : collapse(iconOf(el)));
}

/**
 * @param {HTMLElement} el
 * @param {string} content the text that shows inside it
 */
function nameOf(el, content) {
  return wordsFor(el, content) || markupNameOf(el);
}

/**
 * Returns what the markup calls a picture that has no words.
 * @param {Element} el
 */
function iconOf(el) {
  const icon = el.querySelector("img[src], use, i[class], svg[class], span[class]") ?? el;
  const file = /([\w-]+)(\.\w+)?$/.exec(icon.getAttribute("src") ?? icon.getAttribute("href") ?? "");
  // Classes repeat their prefix, and differ at the end.
  const words = new Set(icon.getAttribute("class")?.split(/[\s_-]+/));
  return clip(file?.[1] ?? (Array.from(words).join(" ") || (el.closest("svg") ? el.localName : "")), 50);
}

/**
 * Returns the colour of a swatch or a shape, which may be all that tells it from the next, or "".
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 */
function colourOf(el, style) {
  const paint = el.matches("svg *") ? style.fill : el.matches(":empty:not(input, textarea)") ? style.backgroundColor : "";
  const channels = /^rgb\((\d+), (\d+), (\d+)\)$/.exec(paint)?.slice(1);
  return channels ? `#${channels.map((channel) => Number(channel).toString(16).padStart(2, "0")).join("")}` : "";
}

/** @param {HTMLSelectElement} select */
function optionsOf(select) {
  const labels = Array.from(select.options, (option) => quote(collapse(option.label)));
  const more = labels.length - MAX_OPTIONS;
  return labels.slice(0, MAX_OPTIONS).join(", ") + (more > 0 ? `, and ${more} more` : "");
}

/**
 * Returns what a control holds, which for a password or a secret is nothing.
 * @param {HTMLElement} el
 */
function heldBy(el) {
  if (holdsSecret(el)) return "";
  if (isTag(el, "select")) return Array.from(el.selectedOptions, (option) => collapse(option.label)).join(", ");
  if (isTag(el, "input") && el.type === "file") return Array.from(el.files ?? [], (file) => file.name).join(", ");
  if (isTag(el, "input") && ["button", "checkbox", "radio"].includes(INPUT_ROLES[el.type] ?? "")) return "";
  if (isTag(el, "input") || isTag(el, "textarea")) return isPassword(el) ? "" : el.value;
  if (el.isContentEditable) return editorText(el).trimEnd();
  return el.getAttribute("aria-valuetext") ?? el.getAttribute("aria-valuenow") ?? "";
}

/**
 * Returns the states of a control that are one word each.
 * @param {HTMLElement} el
 */
function flagsOf(el) {
  const flags = ["checked", "selected", "expanded", "pressed", "invalid"].filter(
    (state) => el.getAttribute(`aria-${state}`) === "true",
  );
  const more = {
    current: el.matches('[aria-current]:not([aria-current="false"])'),
    disabled: el.matches(':disabled, [aria-disabled="true"]'),
    required: el.matches(":required"),
    checked: el.matches("input:checked") || hasTick(el),
    mixed: el.matches('[type=checkbox]:indeterminate, [aria-checked="mixed"]'),
    expanded: el.matches("details[open] > summary"),
    collapsed: el.matches('[role=treeitem][aria-expanded="false"]'),
    multiple: el.matches("select[multiple]"),
  };
  for (const [flag, isSet] of Object.entries(more)) if (isSet && !flags.includes(flag)) flags.push(flag);
  return flags;
}

/**
 * Returns what a line says of a control after its ref, and puts the same facts in the line's fields.
 * @param {HTMLElement} el
 * @param {Line} line
 * @param {Camouflage} camouflage
 * @returns {string[]}
 */
function statesOf(el, line, camouflage) {
  if (isTag(el, "label") && el.control) return statesOf(el.control, line, camouflage);
  const states = flagsOf(el);
  if (states.length > 0) line.states = [...states];
  if (isTag(el, "input") || isTag(el, "textarea")) states.push(...fieldStates(el));
  else if (holdsSecret(el)) states.push("filled");
  if (el.matches("[role=slider], input[type=range]")) states.push(`range=${rangeOf(el).min}..${rangeOf(el).max}`);
  if (el.matches("[role=treeitem][aria-level]")) states.push(`level=${numberIn(el, "aria-level")}`);
  if (el.matches("[role=radio][aria-posinset][aria-setsize]")) {
    states.push(`${numberIn(el, "aria-posinset")} of ${numberIn(el, "aria-setsize")}`);
  }

  const choices = isField(el) && !holdsSecret(el) ? shownChoices(el, camouflage) : [];
  const held = defuse([...choices, ownValueOf(el)].filter(Boolean).join(", "));
  if (held) {
    line.values = [clip(held, MAX_LINE)];
    states.push(`value=${JSON.stringify(line.values[0])}`);
  }
  if (held.length > MAX_LINE) {
    line.content = held.slice(0, MAX_CONTENT);
    states.push(`(the first ${MAX_LINE} of ${held.length} characters; read gives all)`);
  }
  if (isTag(el, "select")) {
    line.options = Array.from(el.options)
      .slice(0, MAX_OPTIONS)
      .map((option) => defuse(clip(collapse(option.label), MAX_NAME)));
    states.push(`options: ${optionsOf(el)}`);
  }
  return states;
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function fieldStates(field) {
  if (["button", "checkbox", "radio", "file"].includes(INPUT_ROLES[field.type] ?? "")) return [];
  const states = ["text", "textarea", "search", "number"].includes(field.type) ? [] : [`type=${field.type}`];
  if (isTag(field, "textarea")) states.push("multiline");
  // A dropdown that takes no typing can still be chosen in.
  if (field.readOnly && !field.matches("[role=combobox]")) states.push("readonly");
  if ((field.value && isPassword(field)) || holdsSecret(field)) states.push("filled");
  // It often gives the format.
  if (!field.value && field.placeholder && nameOf(field, "") !== collapse(field.placeholder)) {
    states.push(`placeholder=${quote(collapse(field.placeholder))}`);
  }
  if (field.matches(":user-invalid") && !isPassword(field) && !holdsSecret(field))
    states.push(`invalid: ${quote(field.validationMessage)}`);
  return states;
}

/**
 * Returns an attribute by which el may be known on another day, or "".
 * @param {Element} el
 */
function keyOf(el) {
  for (const attribute of ["data-testid", "id", "name"]) {
    const value = el.getAttribute(attribute);
    // One with digits or colons is likely to have been generated.
    if (value && /^[a-z_][a-z_.[\]-]{0,80}$/i.test(value)) return `${attribute}=${value}`;
  }
  return "";
}

/**
 * Reports whether a person can scroll an element. A script may do the scrolling, in answer to the wheel.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @param {"down" | "across" | "any"} way
 */
function scrolls(el, style, way = "any") {
  const rolls = /auto|scroll/.test(style.overflowY) || (style.overflowY === "hidden" && listensFor(el, "wheel"));
  const tall = way !== "across" && rolls && el.scrollHeight > el.clientHeight + 1;
  const wide = way !== "down" && /auto|scroll/.test(style.overflowX) && el.scrollWidth > el.clientWidth + 1;
  return tall || wide;
}

/**
 * Returns the innermost element at a point of the viewport.
 * @param {number} x
 * @param {number} y
 */
function elementAt(x, y) {
  let hit = document.elementFromPoint(x, y);
  for (;;) {
    const inner = hit && shadowOf(hit)?.elementFromPoint(x, y);
    if (!inner || inner === hit || !holds(/** @type {Element} */ (hit), inner)) return hit;
    hit = inner;
  }
}

/**
 * Reports whether a click that lands on hit reaches el.
 * @param {Element} hit
 * @param {Element} el
 */
function reaches(hit, el) {
  if (holds(el, hit) || hit.closest("label")?.control === el) return true;
  if (isTag(el, "input") && holds(faceOf(el), hit)) return true;
  if (isOutline(el)) return hit.closest("svg") === el.closest("svg"); // it has no inside to hit
  // Text in a slot is hit as the host that it belongs to.
  return el.querySelector("slot") !== null && holds(hit, el) && shadowOf(hit) !== null;
}
