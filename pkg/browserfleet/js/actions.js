// What comes before an action: finding its place, and saying why it cannot be
// done. The mouse and the keyboard themselves are driven from Go.

/** Input types whose value is picked, not typed. */
const PICKED_TYPES = ["date", "datetime-local", "month", "week", "time", "color", "range"];

/** @param {string} ref */
function enabledElement(ref) {
  const el = elementOf(ref);
  if (el.matches(':disabled, [aria-disabled="true"]')) throw new Error(`${ref} is disabled`);
  return el;
}

/** Where on an element to try, as shares of its width and height. A badge may sit on the middle. */
const AIMS = [0.5, 0.2, 0.8];

/**
 * Scrolls an element into view, and returns a point of the viewport that is on it.
 * @param {string} ref
 */
function aim(ref) {
  const el = elementOf(ref);
  /** @type {Element | null} */
  let cover = null;
  for (const block of /** @type {const} */ (["nearest", "center"])) {
    el.scrollIntoView({ block, inline: block, behavior: "instant" });
    for (const share of AIMS) {
      for (const box of el.getClientRects()) {
        const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
        const x = left + (Math.min(box.right, innerWidth) - left) * share;
        const y = top + (Math.min(box.bottom, innerHeight) - top) * share;
        const hit = elementAt(x, y);
        if (hit && reaches(hit, el)) return { x, y };
        cover ??= hit;
      }
    }
  }
  throw cover && isShown(el) ? coveredBy(cover, ref) : new Error(`${ref} is not visible now`);
}

/**
 * @param {Element} cover
 * @param {string} what
 */
function coveredBy(cover, what) {
  const el = /** @type {HTMLElement} */ (cover.closest("dialog, [role$=dialog]") ?? cover);
  return new Error(`${what} is covered by <${el.localName}> ${quote(nameOf(el, el.innerText))}; deal with that first`);
}

/**
 * Turns a point of a child frame's viewport into one of this frame's, and scrolls to it.
 * @param {string} ref the frame's element
 * @param {{ x: number, y: number }} inner
 */
function aimThrough(ref, inner) {
  const frame = elementOf(ref);
  const locate = () => {
    const corner = contentCorner(frame);
    return { x: corner.x + inner.x, y: corner.y + inner.y };
  };
  let at = locate();
  if (elementAt(at.x, at.y) !== frame) {
    frame.scrollIntoView({ block: "nearest", behavior: "instant" });
    areaAround(frame)?.scrollBy({ top: locate().y - innerHeight / 2, behavior: "instant" });
    at = locate();
  }
  const hit = elementAt(at.x, at.y);
  if (hit !== frame) throw hit ? coveredBy(hit, "its frame") : new Error("its frame is not visible now");
  return at;
}

/** @param {string} ref */
function aimClick(ref) {
  const el = enabledElement(ref);
  if (isTag(el, "select")) throw new Error(`${ref} is a list of options; use select on it`);
  return aim(ref);
}

/** @param {string} ref */
function isUnderMouse(ref) {
  // In a page without a doctype, :hover alone matches only links.
  return elementOf(ref).ownerDocument.querySelector(":root:hover") !== null;
}

/**
 * Says how a control is operated, and what it holds.
 * @param {string} ref
 */
function inspect(ref) {
  const el = enabledElement(ref);
  const editable = el.matches(":read-write") && !(isTag(el, "input") && PICKED_TYPES.includes(el.type));
  return {
    native: isTag(el, "select"),
    editable,
    listed: el.matches("input[list]"),
    value: isField(el) ? heldBy(el) : heldBy(el) || collapse(el.innerText),
  };
}

/** @param {Element} el */
function announceChange(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Focuses a field and selects its content, so that typing replaces it. Returns what
 * to type, or null if the field takes no keys, and has been given the text directly.
 * @param {string} ref
 * @param {string} text
 */
function prepareTyping(ref, text) {
  const el = enabledElement(ref);
  const field = isTag(el, "input") || isTag(el, "textarea") ? el : null;
  const takesText = field
    ? !["button", "checkbox", "radio", "file"].includes(INPUT_ROLES[field.type] ?? "")
    : el.isContentEditable;
  if (!takesText) throw new Error(`${ref} takes no text; use ${el.localName === "select" ? "select" : "click"} on it`);
  if (field?.readOnly) throw new Error(`${ref} is read-only; try clicking it`);
  aim(ref);
  isPassword(el);
  typedTexts.set(el, text);
  el.focus();
  if (!el.matches(":focus")) throw new Error(`${ref} did not take the focus, so nothing was typed`);

  if (field && PICKED_TYPES.includes(field.type)) {
    const before = field.value;
    field.value = text;
    if (text && !field.value) {
      field.value = before;
      throw new Error(`${ref} is a ${field.type} field; write a date like 2026-03-31, a month like 2026-03, a time like 14:30`);
    }
    announceChange(field);
    return null;
  }
  secretFields.delete(el); // typing replaces all that it holds
  if (field) field.select();
  else el.ownerDocument.getSelection()?.selectAllChildren(el);
  // A field of one line would submit its form at a line break.
  return isTag(el, "input") ? text.replace(/[\r\n]+$/, "").replace(/[\r\n]+/g, " ") : text;
}

/**
 * @param {string} ref a select element
 * @param {string} wanted the value or the text of one of its options
 */
function optionOf(ref, wanted) {
  const el = /** @type {HTMLSelectElement} */ (enabledElement(ref));
  const options = Array.from(el.options);
  const option =
    options.find((o) => collapse(o.label) === collapse(wanted)) ??
    options.find((o) => o.value === wanted) ??
    options.find((o) => collapse(o.label).toLowerCase() === collapse(wanted).toLowerCase());
  if (!option) throw new Error(`${ref} has no option ${quote(wanted)}; it has ${optionsOf(el)}`);
  if (option.matches(":disabled")) throw new Error(`the option ${quote(wanted)} is disabled`);
  return option;
}

/**
 * Chooses an option, or in a multiple select element toggles it. Returns its text, if it is now chosen.
 * @param {string} ref
 * @param {string} wanted
 */
function selectOption(ref, wanted) {
  const [el, option] = [/** @type {HTMLSelectElement} */ (elementOf(ref)), optionOf(ref, wanted)];
  aim(ref);
  el.focus();
  option.selected = !(el.multiple && option.selected);
  const chosen = option.selected ? collapse(option.label) : "";
  announceChange(el);
  return chosen;
}

/**
 * Returns the nearest area that scrolls, starting at el.
 * @param {Element | null} el
 * @returns {Element | null}
 */
function areaAround(el) {
  if (!el) return null;
  if (!el.matches("html, body") && scrolls(el, getComputedStyle(el))) return el;
  return areaAround(parentOf(el)) ?? document.scrollingElement;
}

/**
 * @param {string} ref an element of the area to scroll, or "" for the page
 * @param {string} direction
 * @param {number} pixels
 */
function scrollArea(ref, direction, pixels) {
  const page = document.scrollingElement ?? document.documentElement;
  // In an app's layout the page stands still, and its middle scrolls.
  const pageScrolls = page.scrollHeight > innerHeight || page.scrollWidth > innerWidth;
  const start = ref ? elementOf(ref) : pageScrolls ? null : elementAt(innerWidth / 2, innerHeight / 2);
  const area = areaAround(start) ?? page;

  const across = direction === "left" || direction === "right";
  const screen = Math.min(across ? area.clientWidth : area.clientHeight, across ? innerWidth : innerHeight);
  const length = direction === "top" || direction === "bottom" ? area.scrollHeight : pixels || screen * 0.9;
  const delta = ["up", "left", "top"].includes(direction) ? -length : length;
  const before = area.scrollLeft + area.scrollTop;
  area.scrollBy({ [across ? "left" : "top"]: delta, behavior: "instant" });
  return Math.round(Math.abs(area.scrollLeft + area.scrollTop - before));
}
