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

/**
 * Reports whether a click that lands on hit reaches el.
 * @param {Element} hit
 * @param {Element} el
 */
function reaches(hit, el) {
  /** @type {Node | null | undefined} */
  let node = hit;
  while (node && node !== el) {
    node = /** @type {Element} */ (node).assignedSlot ?? node.parentNode ?? /** @type {ShadowRoot} */ (node).host;
  }
  return node === el || hit.closest("label")?.control === el;
}

/**
 * Scrolls an element into view, and returns a point of the viewport that is on it.
 * @param {string} ref
 */
function aim(ref) {
  const el = elementOf(ref);
  const root = /** @type {Document} */ (el.getRootNode());
  /** @type {Element | null} */
  let cover = null;
  for (const block of /** @type {const} */ (["nearest", "center"])) {
    el.scrollIntoView({ block, inline: block, behavior: "instant" });
    const view = el.ownerDocument.defaultView ?? window;
    for (const box of el.getClientRects()) {
      const x = (Math.max(box.left, 0) + Math.min(box.right, view.innerWidth)) / 2;
      const y = (Math.max(box.top, 0) + Math.min(box.bottom, view.innerHeight)) / 2;
      const hit = root.elementFromPoint(x, y);
      if (hit && reaches(hit, el)) {
        const offset = frameOffset(el);
        return { x: x + offset.x, y: y + offset.y };
      }
      cover = hit ?? cover;
    }
  }
  if (!cover || !isShown(el)) throw new Error(`${ref} is not visible now`);
  const name = nameOf(/** @type {HTMLElement} */ (cover));
  throw new Error(`${ref} is covered by <${cover.localName}> ${quote(name)}; deal with that first`);
}

/** @param {string} ref */
function aimClick(ref) {
  const el = enabledElement(ref);
  if (isTag(el, "select") && !el.multiple) throw new Error(`${ref} is a list of options; use select on it`);
  const point = aim(ref);
  // A session has one tab, so whatever would open another opens here.
  const opener = el.closest("a") ?? /** @type {HTMLButtonElement} */ (el).form;
  const target = opener?.getAttribute("target") ?? el.ownerDocument.querySelector("base")?.target;
  if (target === "_blank") opener?.setAttribute("target", "_top");
  return point;
}

/** @param {string} ref */
function isPassword(ref) {
  return elementOf(ref).matches('input[type="password" i]');
}

/** @param {Element} el */
function announceChange(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Focuses a field and selects its content, so that typing replaces it. Returns
 * false if the field takes no keys, and has been given the text directly.
 * @param {string} ref
 * @param {string} text
 */
function prepareTyping(ref, text) {
  const el = enabledElement(ref);
  const field = isTag(el, "input") || isTag(el, "textarea") ? el : null;
  const takesText = field ? !["button", "checkbox", "radio"].includes(INPUT_ROLES[field.type] ?? "") : el.isContentEditable;
  if (!takesText) throw new Error(`${ref} takes no text; use ${el.localName === "select" ? "select" : "click"} on it`);
  if (field?.readOnly) throw new Error(`${ref} is read-only; try clicking it`);
  aim(ref);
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
    return false;
  }
  if (field) field.select();
  else el.ownerDocument.getSelection()?.selectAllChildren(el);
  return true;
}

/**
 * @param {string} ref
 * @param {string} wanted the value or the text of an option
 */
function selectOption(ref, wanted) {
  const el = enabledElement(ref);
  if (!isTag(el, "select")) throw new Error(`${ref} is not a select element; click it, and then click the option`);
  aim(ref);
  const options = Array.from(el.options);
  const option =
    options.find((o) => collapse(o.label) === collapse(wanted)) ??
    options.find((o) => o.value === wanted) ??
    options.find((o) => collapse(o.label).toLowerCase() === collapse(wanted).toLowerCase());
  if (!option) throw new Error(`${ref} has no option ${quote(wanted)}; it has ${optionsOf(el)}`);
  if (option.matches(":disabled")) throw new Error(`the option ${quote(wanted)} is disabled`);
  el.focus();
  option.selected = true;
  announceChange(el);
  return Array.from(el.selectedOptions, (o) => collapse(o.label)).join(", ");
}

/**
 * Returns the nearest area that scrolls, starting at el.
 * @param {Element | null} el
 * @returns {Element | null}
 */
function areaAround(el) {
  if (!el) return null;
  if (!el.matches("html, body") && scrolls(el, getComputedStyle(el))) return el;
  return areaAround(el.parentElement) ?? el.ownerDocument.scrollingElement;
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
  const start = ref ? elementOf(ref) : pageScrolls ? null : document.elementFromPoint(innerWidth / 2, innerHeight / 2);
  const area = areaAround(start) ?? page;

  const across = direction === "left" || direction === "right";
  const screen = Math.min(across ? area.clientWidth : area.clientHeight, across ? innerWidth : innerHeight);
  const length = direction === "top" || direction === "bottom" ? area.scrollHeight : pixels || screen * 0.9;
  const delta = ["up", "left", "top"].includes(direction) ? -length : length;
  const before = area.scrollLeft + area.scrollTop;
  area.scrollBy({ [across ? "left" : "top"]: delta, behavior: "instant" });
  return Math.round(Math.abs(area.scrollLeft + area.scrollTop - before));
}
