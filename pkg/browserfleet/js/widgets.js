// Controls that are built from several elements. They are known by their ARIA roles and by
// how they are drawn, and never by a library's class names.

const TYPE_AHEADS =
  'input:is([role=combobox], [aria-autocomplete="list"], [aria-autocomplete="both"], [aria-haspopup="listbox"])';
const POPUPS = "[role=listbox], [role=menu], [role=tree], [role=dialog]";
const ICONS = "svg, img, i, [role=img]";

/** How many levels above its field a shell may be, and how tall. */
const MAX_SHELL_DEPTH = 7;
const MAX_SHELL_HEIGHT = 240;
/** The most pixels between the bottom of a field and that of its shell. */
const MAX_SHELL_PADDING = 24;

/** @param {Element} el */
function canBeSeen(el) {
  return isShown(el) && !nearest(el, (at) => isConcealed(at, getComputedStyle(at)), 2);
}

/** @param {CSSStyleDeclaration} style */
function hasEdge(style) {
  return Number.parseFloat(style.borderBottomWidth) > 0 || style.boxShadow !== "none";
}

/**
 * Reports whether el is drawn as a box: by its own border or background, or by a layer over it.
 * @param {Element} el
 */
function drawsBox(el) {
  const style = getComputedStyle(el);
  if (hasEdge(style) || !/^rgba\(.*, 0\)$/.test(style.backgroundColor)) return true;
  const parts = ["::before", "::after"].map((part) => getComputedStyle(el, part)).filter((part) => part.content !== "none");
  const layers = [...parts, ...Array.from(el.children, (child) => getComputedStyle(child))];
  return layers.some((layer) => layer.position === "absolute" && hasEdge(layer));
}

/**
 * Returns the box that a person sees as a dropdown, if its field is only a bare part of it. The choices stand there, beside the field.
 * @param {Element} field
 */
function shellOf(field) {
  if (!field.matches(TYPE_AHEADS) || (hasEdge(getComputedStyle(field)) && canBeSeen(field))) return null;
  const shell = nearest(parentOf(field), (at) => at.matches("body") || (canBeSeen(at) && drawsBox(at)), MAX_SHELL_DEPTH);
  if (!shell || shell.matches("body, [role=combobox]")) return null;
  const box = shell.getBoundingClientRect();
  const isOnLastLine = !canBeSeen(field) || box.bottom - field.getBoundingClientRect().bottom <= MAX_SHELL_PADDING;
  const others = Array.from(shell.querySelectorAll(`${ENTRIES}, h1, h2, h3, h4, a[href]`));
  const holdsMore = others.some((other) => other !== field && !isDecoy(other) && canBeSeen(other));
  return box.height <= MAX_SHELL_HEIGHT && isOnLastLine && !holdsMore ? shell : null;
}

/**
 * Reports whether a field is there only to send what a widget beside it holds.
 * @param {Element} el
 */
function isDecoy(el) {
  return el.matches('input[aria-hidden="true"][tabindex="-1"]:not([type=checkbox], [type=radio], [type=file])');
}

/**
 * Returns the thumb of a slider whose own input is kept out of sight.
 * @param {Element} el
 */
function thumbOf(el) {
  if (!el.matches("input[type=range]")) return null;
  return canBeSeen(el) ? null : nearest(parentOf(el), canBeSeen, 2);
}

/**
 * Returns what a person sees and clicks of a control.
 * @param {HTMLElement} el
 */
function faceOf(el) {
  return shellOf(el) ?? thumbOf(el) ?? el;
}

/**
 * Returns the elements that an attribute of el names by their ids.
 * @param {Element} el
 * @param {string} attribute
 */
function namedBy(el, attribute) {
  const root = /** @type {Document} */ (el.getRootNode());
  return collapse(el.getAttribute(attribute))
    .split(" ")
    .flatMap((id) => root.getElementById(id) ?? []);
}

/**
 * Reports whether a text in a dropdown only asks for a choice. That is drawn faint, or describes the field.
 * @param {HTMLElement} el
 * @param {HTMLElement} control
 * @param {Camouflage} camouflage
 */
function isPrompt(el, control, camouflage) {
  if (!hasOwnText(el)) return false;
  if (namedBy(control, "aria-describedby").includes(el)) return true;
  // A choice is faint too while its list is open, or its control is disabled.
  if (control.matches('[aria-expanded="true"], :disabled, [aria-disabled="true"]')) return false;
  const face = faceOf(control);
  const isInChip = nearest(el, (at) => at === face || camouflage.hasPaint(getComputedStyle(at))) !== face;
  if (isInChip) return false;
  const background = camouflage.backgroundOf(el) ?? [255, 255, 255];
  const ink = camouflage.channelsOf(getComputedStyle(el).color);
  const contrast = Math.max(...[0, 1, 2].map((i) => (Math.abs(ink[i] - background[i]) * ink[3]) / 255));
  return contrast < FAINT_CONTRAST;
}

/** Text is faint if no channel, of 255, differs from its background by this much. */
const FAINT_CONTRAST = 110;

/**
 * Returns the choices that a custom dropdown shows, apart from what is typed into it.
 * @param {HTMLElement} control
 */
function shownChoices(control, camouflage = new Camouflage()) {
  const face = shellOf(control) ?? (isField(control) ? null : control);
  if (!face) return [];
  const labels = namedBy(control, "aria-labelledby").filter((label) => !holds(control, label));
  const isApart = (/** @type {HTMLElement} */ el) =>
    el.matches(`${POPUPS}, ${LIVE}, ${ICONS}, label, legend`) ||
    (el.matches('[aria-hidden="true"]') && el.querySelector("input") === null) ||
    labels.includes(el) ||
    isPrompt(el, control, camouflage);
  return readablePieces(face, camouflage, isApart).filter((piece) => !/^[×✕✖]$/.test(piece));
}

/**
 * Returns what is typed in a field. One that is hidden in a shell only repeats the choices that stand there.
 * @param {HTMLElement} field
 */
function ownValueOf(field) {
  return field.matches(":read-only") && shellOf(field) && shownChoices(field).length > 0 ? "" : heldBy(field);
}

/**
 * Returns "true" or "false" for whether a dropdown is open, or "" if no part of it says.
 * @param {HTMLElement} control
 */
function expandedOf(control) {
  const part = control.closest("[role=combobox][aria-expanded]") ?? (control.ariaExpanded ? control : null);
  return (part ?? shellOf(control)?.querySelector("[aria-expanded]"))?.ariaExpanded ?? "";
}

/**
 * Reports whether el holds the parts of a date or a time. An empty one is transparent until it has the focus.
 * @param {Element} el
 */
function holdsDateParts(el) {
  return el.parentElement?.matches("[role=group]") === true && el.querySelector("[role=spinbutton][contenteditable]") !== null;
}

/**
 * Returns the labels of a widget that no label can name by itself. They point at a wrapper around it,
 * or at the hidden field that it stands in for.
 * @param {HTMLElement} el
 * @returns {Element[]}
 */
function borrowedLabels(el) {
  if (!el.matches("[role=combobox], [role=slider], [role=searchbox], [role=textbox], [aria-autocomplete]")) return [];
  const root = /** @type {Document} */ (el.getRootNode());
  const MAX_LEVELS = 6;
  /** @type {Element | null} */
  let at = el;
  for (let level = 0; at && level < MAX_LEVELS && !at.matches("body, form"); at = parentOf(at), level++) {
    if (at !== el && Array.from(at.querySelectorAll(ENTRIES)).some((other) => !holds(el, other) && canBeSeen(other))) break;
    const fields = [at.previousElementSibling, at.nextElementSibling, at.querySelector(":scope > select")];
    const hidden = fields.find((field) => field?.matches("select, input, textarea") && !canBeSeen(field));
    for (const named of [at, hidden]) {
      const labels = named?.id ? root.querySelectorAll(`label[for="${CSS.escape(named.id)}"]`) : [];
      if (labels.length > 0) return Array.from(labels);
    }
  }
  return [];
}

/** @type {WeakSet<Element>} Lists in which an item has been seen with its mark hidden. */
const listsWithMarks = new WeakSet();

/**
 * Returns the icon that comes before an item's text, or null.
 * @param {Element} item
 */
function markOf(item) {
  const icon = item.querySelector(ICONS);
  if (!icon) return null;
  const before = new Range();
  before.setStart(item, 0);
  before.setEndBefore(icon);
  return before.toString().trim() ? null : icon;
}

/**
 * Reports whether an item of a popup is ticked by a mark alone: each item has that icon, and only some show it.
 * @param {Element} item
 */
function hasTick(item) {
  const list = item.parentElement;
  const mark = list && item.closest("[role=listbox], [role=menu]") && markOf(item);
  if (!list || !mark) return false;
  const shows = (/** @type {Element} */ icon) => icon.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  const hidesMark = (/** @type {Element} */ other) => {
    const icon = markOf(other);
    return icon !== null && kindOf(icon) === kindOf(mark) && isShown(other) && !shows(icon);
  };
  if (!listsWithMarks.has(list) && Array.from(list.children).slice(0, MAX_OPTIONS).some(hidesMark)) listsWithMarks.add(list);
  return listsWithMarks.has(list) && shows(mark);
}

/**
 * Returns the value and the bounds of a slider or a number field, each NaN if it has none.
 * @param {Element} el
 */
function rangeOf(el) {
  const number = (/** @type {string} */ own, /** @type {string} */ aria) =>
    Number.parseFloat(el.getAttribute(aria) ?? (el.matches("[type=range], [type=number]") ? el.getAttribute(own) : "") ?? "");
  const isSlider = el.matches("[role=slider], input[type=range]");
  const [min, max] = [number("min", "aria-valuemin"), number("max", "aria-valuemax")];
  return {
    now: Number.parseFloat((isTag(el, "input") ? el.value : el.getAttribute("aria-valuenow")) ?? ""),
    min: isSlider && Number.isNaN(min) ? 0 : min,
    max: isSlider && Number.isNaN(max) ? 100 : max,
  };
}

/**
 * Returns how far a slider's thumb is from the point of its track that stands for a value, or null if it has no track.
 * @param {string} ref
 * @param {number} value
 */
function wayAlongTrack(ref, value) {
  const slider = elementOf(ref);
  const thumb = slider.getBoundingClientRect();
  const isUpright = slider.matches('[aria-orientation="vertical"]');
  const length = (/** @type {DOMRect} */ box) => (isUpright ? box.height : box.width);
  const breadth = Math.min(thumb.width, thumb.height);
  const track = nearest(slider, (at) => length(at.getBoundingClientRect()) > 4 * breadth, 5)?.getBoundingClientRect();
  if (!track) return null;
  const { now, min, max } = rangeOf(slider);
  const distance = ((value - now) / (max - min)) * length(track);
  if (isUpright) return { x: 0, y: -distance };
  return { x: getComputedStyle(slider).direction === "rtl" ? -distance : distance, y: 0 };
}
