// What a person's mouse and keys are on. Go asks before it plays an input, and
// nothing here listens to events, so a page cannot add a step of its own.

/**
 * @typedef {{ x: number, y: number }} Point
 *
 * @typedef {object} InputTarget see Target in Go
 * @property {string} [frame] the ref of the frame that gets the input, which must be asked in turn
 * @property {Point} [at] the point, in that frame's viewport
 * @property {string[]} [refs]
 * @property {string} [kind]
 * @property {string} [value]
 * @property {string[]} [chosen]
 * @property {boolean} [password]
 * @property {boolean} [multiple]
 * @property {boolean} [partial]
 * @property {string} [option]
 * @property {boolean} [open]
 * @property {string} [suggestion]
 * @property {boolean} [hasSelection]
 * @property {boolean} [selectsAll]
 */

/** The most characters that are read of a field, or of a passage. */
const MAX_HELD = 100_000;
/** The most records of which a column is read. */
const MAX_COLUMN = 10_000;
/** A part of the page with more elements than this is no menu or row that the mouse could open. */
const MAX_REVEALERS = 6;

/**
 * Returns an element and those that it is drawn inside, from the innermost.
 * @param {Element} el
 */
function lineageOf(el) {
  const lineage = [];
  for (let at = /** @type {Element | null} */ (el); at; at = parentOf(at)) lineage.push(/** @type {HTMLElement} */ (at));
  return lineage;
}

/** @param {HTMLElement} el */
function targetKindOf(el) {
  if (isTag(el, "select")) return "list";
  if (el.matches("[role=slider]") || (isTag(el, "input") && PICKED_TYPES.includes(el.type))) return "picked";
  if (isTag(el, "input")) {
    const isPressed = ["button", "checkbox", "radio", "file"].includes(INPUT_ROLES[el.type] ?? "");
    return isPressed || el.readOnly ? "" : "line";
  }
  if (isTag(el, "textarea")) return el.readOnly ? "" : "text";
  return el.isContentEditable && !el.parentElement?.isContentEditable ? "text" : "";
}

/**
 * @param {HTMLElement} field
 * @returns {InputTarget}
 */
function contentOfField(field) {
  if (isTag(field, "select")) {
    const chosen = Array.from(field.selectedOptions, (option) => collapse(option.label));
    return { chosen, multiple: field.multiple, open: field.multiple || field.size > 1 || field.matches(":open") };
  }
  const isInput = isTag(field, "input") || isTag(field, "textarea");
  const value = isInput ? field.value : field.isContentEditable ? editorText(field) : String(rangeOf(field).now);
  // The selection has dots for a password, and a field for a number or an address does not say where its own is.
  const selected = getSelection()?.toString().trim() ?? "";
  const root = /** @type {Document} */ (field.getRootNode());
  const suggestion = root.getElementById(field.getAttribute("aria-activedescendant") ?? "");
  return {
    value: value.slice(0, MAX_HELD),
    password: isPassword(field),
    partial: value.length > MAX_HELD || (isEditor(field) && partOf(field, new Camouflage()) !== null),
    suggestion: suggestion ? refsByElement.get(suggestion) : undefined,
    hasSelection: selected !== "",
    selectsAll: selected !== "" && selected.length >= value.trim().length,
  };
}

/**
 * Returns the elements that a snapshot may have in el's place: its labels, and the control whose label or face it is.
 * @param {HTMLElement} el
 * @returns {Element[]}
 */
function partnersOf(el) {
  if (isTag(el, "label")) return el.control ? [el.control] : [];
  const inner = /** @type {HTMLElement | null} */ (el.querySelector(`${TYPE_AHEADS}, input[type=range]`));
  return inner && faceOf(inner) === el ? [inner] : Array.from(/** @type {HTMLInputElement} */ (el).labels ?? []);
}

/**
 * @param {Element} el
 * @returns {InputTarget}
 */
function describeTarget(el) {
  const lineage = lineageOf(el);
  const refs = lineage.flatMap((at) => [at, ...partnersOf(at)]).flatMap((at) => refsByElement.get(at) ?? []);
  const field = lineage.find(targetKindOf);
  if (!field) return { refs, kind: el.matches("canvas, embed, object, img[usemap], img[ismap]") ? "picture" : "" };
  const option = el.closest("option");
  return { refs, kind: targetKindOf(field), option: option ? collapse(option.label) : "", ...contentOfField(field) };
}

/**
 * @param {Point} at
 * @returns {InputTarget}
 */
function targetAt(at) {
  const hit = elementAt(at.x, at.y);
  if (!hit) return {};
  if (!hit.matches("iframe, frame")) return describeTarget(hit);
  const corner = contentCorner(hit);
  return { frame: refOf(hit), at: { x: at.x - corner.x, y: at.y - corner.y } };
}

/** @returns {InputTarget} */
function focusedTarget() {
  const el = focusedElement();
  if (!el) return {};
  return el.matches("iframe, frame") ? { frame: refOf(el) } : describeTarget(el);
}

/** @param {string} ref */
function targetOf(ref) {
  return describeTarget(elementOf(ref));
}

/**
 * Returns the text between two points, or that of the element at the first if they are on one character.
 * @param {Point} from
 * @param {Point} to
 */
function passageAt(from, to) {
  const hit = /** @type {HTMLElement | null} */ (elementAt(from.x, from.y));
  if (!hit || hit.matches("html, body, iframe, frame")) return {};
  const [start, end] = [from, to].map((at) => document.caretPositionFromPoint(at.x, at.y));
  const range = new Range();
  if (start && end && isText(start.offsetNode) && isText(end.offsetNode)) {
    range.setStart(start.offsetNode, start.offset);
    const [first, last] = range.comparePoint(end.offsetNode, end.offset) < 0 ? [end, start] : [start, end];
    range.setStart(first.offsetNode, first.offset);
    range.setEnd(last.offsetNode, last.offset);
  }
  const dragged = collapse(range.toString());
  return { text: (dragged || collapse(hit.innerText)).slice(0, MAX_HELD), column: dragged ? [] : columnThrough(hit) };
}

/**
 * Returns the text at an element's place in each record of the nearest list around it.
 * @param {HTMLElement} el
 */
function columnThrough(el) {
  const lineage = lineageOf(el);
  const siblingsLike = (/** @type {Element} */ at) =>
    Array.from(at.parentElement?.children ?? []).filter((other) => other.localName === at.localName && isShown(other));
  const finder = new RecordFinder();
  const depth = lineage.findIndex((at) => at.matches(ROWS) || (!at.matches("td, th") && finder.isRecord(at)));
  if (depth < 0) return [];
  const path = lineage.slice(0, depth).reverse();
  const textIn = (/** @type {Element} */ record) => {
    let at = /** @type {Element | undefined} */ (record);
    for (const step of path) {
      const peers = Array.from(at?.children ?? []).filter((child) => child.localName === step.localName && isShown(child));
      at = peers[siblingsLike(step).indexOf(step)];
    }
    return collapse(/** @type {HTMLElement | undefined} */ (at)?.innerText).slice(0, MAX_LINE);
  };
  const records = siblingsLike(lineage[depth]).filter((record) => !record.matches("tr:not(:has(td))"));
  return records.length > MAX_COLUMN ? [] : records.map(textIn);
}

/**
 * Returns the selectors that show or hide something while the mouse is on another element.
 * @param {CSSStyleSheet | CSSGroupingRule} group
 * @returns {string[]}
 */
function hoverSelectorsIn(group) {
  try {
    return Array.from(group.cssRules).flatMap((rule) => {
      if (rule instanceof CSSGroupingRule && !(rule instanceof CSSStyleRule)) return hoverSelectorsIn(rule);
      if (!(rule instanceof CSSStyleRule) || !/:hover[^\s,]*[\s>+~]/.test(rule.selectorText)) return [];
      const { display, visibility, opacity } = rule.style;
      return display || visibility || opacity === "0" || opacity === "1" ? [rule.selectorText] : [];
    });
  } catch {
    return []; // another site's style sheet cannot be read
  }
}

/**
 * Returns the outermost of an element and its ancestors that a style sheet shows only because of where the mouse is, if any.
 * @param {Element} el
 */
function shownByHover(el) {
  const selectors = Array.from(/** @type {Document} */ (el.getRootNode()).styleSheets).flatMap(hoverSelectorsIn);
  return lineageOf(el).findLast((at) =>
    selectors.some((selector) => at.matches(selector) !== at.matches(selector.replaceAll(":hover", ":not(*)"))),
  );
}

/**
 * Says whether an element needs the mouse on another, and gives the ref of a known one that will do. That is
 * one in the same menu item or row, or else one on the mouse's path which says that it opens something.
 * @param {string} ref
 * @param {string[]} knownRefs
 * @param {Point[]} path
 */
function revealerOf(ref, knownRefs, path) {
  const el = elementOf(ref);
  const revealed = shownByHover(el);
  if (!revealed && knownRefs.includes(ref)) return {};
  const known = knownRefs
    .flatMap((each) => elementsByRef.get(each)?.deref() ?? [])
    .filter((other) => other.isConnected && !holds(revealed ?? el, other));
  const passed = path.flatMap((at) => {
    const hit = elementAt(at.x ?? 0, at.y ?? 0);
    return (hit && lineageOf(hit).find((other) => known.includes(other))) ?? [];
  });
  const owner = lineageOf(el).find((at) => known.some((other) => holds(at, other)));
  const neighbours = owner?.matches("html, body") === false ? known.filter((other) => holds(owner, other)) : [];
  const isRow = owner?.matches(ROWS) === true;
  const near = isRow || neighbours.length <= MAX_REVEALERS ? neighbours : [];
  const opens = (/** @type {Element} */ other) =>
    other.matches('[aria-haspopup], [aria-expanded="true"]') || listensFor(other, "hover");
  const revealer =
    passed.findLast((other) => near.includes(other)) ??
    (revealed ? undefined : passed.findLast(opens)) ??
    (revealed || isRow ? near[0] : undefined);
  return { ref: revealer ? refOf(revealer) : "", isNeeded: revealed !== undefined && !knownRefs.includes(ref) };
}
