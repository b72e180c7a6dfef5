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

/** How far below its top an element is tried, if its middle belongs to one of its own kind, as in a tree. */
const FIRST_LINE = 12;

/**
 * Scrolls an element into view, and returns a point of the viewport that is on it.
 * @param {string} ref
 */
function aim(ref) {
  const el = elementOf(ref);
  const face = faceOf(el);
  /** @type {Element | null} */
  let cover = null;
  for (const block of /** @type {const} */ (["nearest", "center"])) {
    face.scrollIntoView({ block, inline: block, behavior: "instant" });
    for (const point of [...pointsOn(el), ...(face === el ? [] : pointsOn(face))]) {
      const hit = elementAt(point.x, point.y);
      if (hit && reaches(hit, el) && !isOtherPart(hit, el, face)) return point;
      cover ??= hit;
    }
  }
  throw cover && isShown(face) ? coveredBy(cover, ref) : new Error(`${ref} is not visible now`);
}

/** @param {Element} el */
function pointsOn(el) {
  const boxes = Array.from(el.getClientRects(), (box) => {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    return { left, top, width: Math.min(box.right, innerWidth) - left, height: Math.min(box.bottom, innerHeight) - top };
  });
  const diagonal = AIMS.flatMap((share) =>
    boxes.map((box) => ({ x: box.left + box.width * share, y: box.top + box.height * share })),
  );
  return [
    ...diagonal,
    ...boxes.map((box) => ({ x: box.left + box.width / 2, y: box.top + Math.min(FIRST_LINE, box.height / 2) })),
  ];
}

/**
 * Reports whether a click inside a control would go to another: an item of its subtree or its list, or the button that removes a choice.
 * @param {Element} hit
 * @param {HTMLElement} el
 * @param {HTMLElement} face
 */
function isOtherPart(hit, el, face) {
  if (el.matches("[role=treeitem]")) return (hit.closest("[role=treeitem]") ?? el) !== el;
  const list = hit.closest("[role=listbox], [role=menu]");
  if (list && list !== el && holds(face, list)) return true;
  const remover = face !== el && el.matches(TYPE_AHEADS) ? hit.closest(REMOVERS) : null;
  return remover !== null && holds(face, remover);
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
  if (secretChoices.has(el) && el.matches("[aria-expanded], [role=combobox]")) {
    throw new Error(`${ref} holds a secret, which its list would show; use select to replace it`);
  }
  const box = isTag(el, "label") ? (el.control ?? el) : el;
  const toggles = box.matches("[type=checkbox], [role=checkbox], [role=switch]") && box.matches("input, [aria-checked]");
  lastToggle = toggles ? { box, state: stateAround(box) } : null;
  return aim(ref);
}

/** @type {{ box: Element, state: string } | null} the box that the last click was meant for */
let lastToggle = null;

/** @param {Element} box */
function stateAround(box) {
  return [box.matches(":checked"), box.matches(":indeterminate"), box.ariaChecked, document.body?.innerText].join();
}

/** Reports whether the last click was on a box, and has changed neither that nor the page's text. */
function isToggleStuck() {
  const toggle = lastToggle;
  lastToggle = null;
  return toggle?.box.isConnected === true && stateAround(toggle.box) === toggle.state;
}

/** @param {string} ref */
function isUnderMouse(ref) {
  // In a page without a doctype, :hover alone matches only links.
  return elementOf(ref).ownerDocument.querySelector(":root:hover") !== null;
}

/**
 * Returns how text or a choice gets into an element.
 * @param {HTMLElement} el
 */
function kindOfControl(el) {
  if (isTag(el, "select")) return "select";
  if (isEditor(el)) return "editor";
  if (isField(el)) return "field";
  if (el.matches("[role=slider]")) return "slider";
  return el.matches(CELLS) && el.closest(GRIDS) ? "cell" : "other";
}

/**
 * Says how a control is operated, and what it holds.
 * @param {string} ref
 */
function inspect(ref) {
  const el = enabledElement(ref);
  const camouflage = new Camouflage();
  const isHidden = isPassword(el) || holdsSecret(el);
  const choices = isPassword(el) ? [] : shownChoices(el, camouflage);
  const bounds = Object.entries(rangeOf(el)).filter(([, number]) => Number.isFinite(number));
  return {
    kind: kindOfControl(el),
    editable: el.matches(":read-write") && !(isTag(el, "input") && PICKED_TYPES.includes(el.type)),
    listed: el.matches("input[list]"),
    multiline: isTag(el, "textarea") || isEditor(el),
    virtual: isEditor(el) && partOf(el, camouflage) !== null,
    hidden: isHidden,
    echoed: !isHidden && heldBy(el).length <= 2 && echoesOf(typedTexts.get(el) ?? "") > echoesBefore,
    focused: holds(el, focusedElement()),
    expanded: expandedOf(el),
    value: isHidden || isField(el) ? ownValueOf(el) : heldBy(el) || choices.join(", "),
    choices: isHidden ? [] : choices,
    ...Object.fromEntries(isHidden ? [] : bounds),
  };
}

/** @param {Element} el */
function announceChange(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/** How often the page showed the last text before that was typed. */
let echoesBefore = 0;

/** @param {string} text */
function echoesOf(text) {
  return text ? collapse(document.body?.innerText).split(collapse(text)).length - 1 : 0;
}

/** @param {string} ref */
function takeFocus(ref) {
  const el = enabledElement(ref);
  aim(ref);
  el.focus({ preventScroll: true });
  if (!el.matches(":focus")) throw new Error(`${ref} did not take the focus, so nothing was typed`);
}

/**
 * Says how to work a control that takes no text. A bare handle that takes the focus is likely a slider's.
 * @param {HTMLElement} el
 */
function adviceFor(el) {
  if (isTag(el, "select")) return "use select on it";
  return isBlank(el) && el.tabIndex >= 0 && !roleOf(el) ? "click it, and then try the arrow keys" : "use click on it";
}

/**
 * Focuses a field and selects its content, so that typing replaces it. Returns whether
 * it is to be typed: a field that takes no keys has been given the text directly.
 * @param {string} ref
 * @param {string} text
 */
function prepareTyping(ref, text) {
  const el = enabledElement(ref);
  const field = isTag(el, "input") || isTag(el, "textarea") ? el : null;
  const takesText = field
    ? !["button", "checkbox", "radio", "file"].includes(INPUT_ROLES[field.type] ?? "")
    : el.isContentEditable;
  if (!takesText) throw new Error(`${ref} takes no text; ${adviceFor(el)}`);
  if (field?.readOnly) throw new Error(`${ref} is read-only; try clicking it`);
  isPassword(el);
  typedTexts.set(el, text);
  echoesBefore = echoesOf(text);
  takeFocus(ref);
  secretFields.delete(el); // typing replaces all that it holds
  secretChoices.delete(el);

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
  // Backspace in an empty field would take away the choice beside it.
  if (field && !field.value && !text) return false;
  if (field) field.select();
  else el.ownerDocument.getSelection()?.selectAllChildren(el);
  return true;
}

/**
 * Returns the nearest area that scrolls, starting at el.
 * @param {Element | null} el
 * @param {"down" | "across" | "any"} way
 * @returns {Element | null}
 */
function areaAround(el, way = "any") {
  if (!el) return null;
  if (!el.matches("html, body") && scrolls(el, getComputedStyle(el), way)) return el;
  return areaAround(parentOf(el), way) ?? document.scrollingElement;
}

/**
 * Returns the area that scrolls within a grid, or in the open list of a dropdown.
 * @param {Element} el
 * @param {"down" | "across"} way
 */
function areaWithin(el, way) {
  // A list may keep its role apart from the options that it draws.
  const lists = el.matches('[aria-expanded="true"]')
    ? popupsOf(el).map((list) => (isShown(list) ? list : list.parentElement))
    : [];
  const grid = el.closest(GRIDS);
  const all = [...lists, grid].flatMap((root) => (root ? [root, ...root.querySelectorAll("*")] : []));
  const inner = all.find((other) => scrolls(other, getComputedStyle(other), way));
  return inner ?? (lists[0] ? areaAround(lists[0], way) : null);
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
  const across = direction === "left" || direction === "right";
  const way = across ? "across" : "down";
  const area = (start && areaWithin(start, way)) ?? areaAround(start, way) ?? page;

  const screen = Math.min(across ? area.clientWidth : area.clientHeight, across ? innerWidth : innerHeight);
  const length = direction === "top" || direction === "bottom" ? area.scrollHeight : pixels || screen * 0.9;
  const delta = ["up", "left", "top"].includes(direction) ? -length : length;
  const before = area.scrollLeft + area.scrollTop;
  area.scrollBy({ [across ? "left" : "top"]: delta, behavior: "instant" });
  return Math.round(Math.abs(area.scrollLeft + area.scrollTop - before));
}
