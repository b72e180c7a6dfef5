// The page as a whole: where it is, its HTML, and whether it has come to rest.

function whereabouts() {
  return { url: location.href.slice(0, 8192), title: collapse(document.title).slice(0, 1000) };
}

const COMPUTED = "data-trawl-computed";

/**
 * Returns the declarations by which a reader of the HTML can tell if el is kept
 * out of sight, whichever style sheet does that. For most elements it is "".
 * @param {Element} el
 * @param {Set<Element | null>} blended the elements whose own text has the colour of its background
 */
function hidingStyle(el, blended) {
  if (blended.has(el)) return "font-size:0px"; // which likewise hides its own text, and leaves its children theirs
  const style = getComputedStyle(el);
  const size = (/** @type {string} */ name) => Number.parseFloat(style.getPropertyValue(name));
  const isTiny = (/** @type {Element | null} */ at) => at && Number.parseFloat(getComputedStyle(at).fontSize) <= 1;
  /** @type {string[]} */
  const names = isTiny(el) || isTiny(el.parentElement) || blended.has(el.parentElement) ? ["font-size"] : [];
  if (size("text-indent") < -900) names.push("text-indent");
  if (style.clip !== "auto" || style.clipPath !== "none") names.push("position", "clip", "clip-path");
  if (isCollapsed(el, style)) names.push("overflow", "width", "height", "padding-top", "padding-bottom");
  if (style.transform !== "none" && !isShown(el)) names.push("transform");
  const box = el.getBoundingClientRect();
  const isBeyond = box.right + scrollX < 0 || box.bottom + scrollY < 0;
  if (isBeyond || box.left + scrollX > FAR_RIGHT) names.push("position", "left", "top", "margin-left", "margin-top", "transform");
  // What an area has scrolled or slid away, it can bring back.
  const inArea = () => nearest(parentOf(el), (at) => !at.matches("body") && getComputedStyle(at).overflow !== "visible");
  const verdict = isBeyond && document.dir !== "rtl" && isShown(el) && !inArea() ? ["off-page:yes"] : [];
  if (names.length > 0 && size("transition-duration") > 0) names.push("transition");
  return [...names.map((name) => `${name}:${style.getPropertyValue(name)}`), ...verdict].join(";");
}

/** Marks a control while the page is serialised, so that its HTML is unlike any other's. */
const STALE = "data-trawl-stale";

/** @type {WeakMap<Element, string>} What has been typed into each field, which is not the site's own word. */
const typedTexts = new WeakMap();

/**
 * Reports whether an option is chosen only because its dropdown must show one.
 * @param {HTMLOptionElement} option
 */
function isChosenByDefault(option) {
  const select = option.closest("select");
  if (select?.type !== "select-one" || select.querySelector("option[selected]")) return false;
  return option === select.querySelector("option:enabled");
}

/**
 * Returns what would bring the markup of a control up to its state, or null if it is there already.
 * @param {Element} el
 * @returns {((copy: Element) => unknown) | null}
 */
function stateUpdate(el) {
  if (isTag(el, "option")) {
    const isStale = el.selected !== el.defaultSelected && !isChosenByDefault(el);
    return isStale ? (copy) => copy.toggleAttribute("selected", el.selected) : null;
  }
  const field = /** @type {HTMLInputElement} */ (el);
  if (field.type === "checkbox" || field.type === "radio") {
    return field.checked === field.defaultChecked ? null : (copy) => copy.toggleAttribute("checked", field.checked);
  }
  if (isPassword(el) || holdsSecret(el)) return el.hasAttribute("value") ? (copy) => copy.removeAttribute("value") : null;
  // Some frameworks copy what is typed into the markup.
  const isTyped = field.value === typedTexts.get(el);
  const isInMarkup = field.value === field.defaultValue;
  if (isTyped && isInMarkup) return (copy) => Object.assign(copy, { defaultValue: "" });
  if (isTyped || isInMarkup || field.type === "file") return null;
  return (copy) => Object.assign(copy, { defaultValue: field.value });
}

/**
 * Returns the page's HTML with the live state of its controls. That is written to
 * copies, since a change to these attributes would change the controls themselves.
 */
function liveHTML() {
  const stale = Array.from(document.querySelectorAll("input, option, textarea")).flatMap((el) => {
    const update = stateUpdate(el);
    return update ? [{ el, update }] : [];
  });
  const inert = document.implementation.createHTMLDocument();
  const swaps = stale.map(({ el, update }) => {
    const copy = inert.importNode(el, true);
    update(copy);
    el.setAttribute(STALE, "");
    return { before: el.outerHTML, after: copy.outerHTML };
  });
  const html = document.documentElement?.outerHTML ?? "";
  for (const { el } of stale) el.removeAttribute(STALE);

  let live = "";
  let end = 0;
  for (const { before, after } of swaps) {
    const start = html.indexOf(before, end);
    if (start < 0) continue;
    live += html.slice(end, start) + after;
    end = start + before.length;
  }
  return live + html.slice(end);
}

/** @param {number} limit */
function serialize(limit) {
  const shown = Array.from(document.querySelectorAll("body *:not(svg *)")).filter((el) => el.checkVisibility());
  const camouflage = new Camouflage();
  const blended = new Set(shown.filter((el) => camouflage.hides(el, getComputedStyle(el))));
  const noted = shown.map((el) => ({ el, style: hidingStyle(el, blended) })).filter(({ style }) => style);
  for (const { el, style } of noted) el.setAttribute(COMPUTED, style);
  const html = `<!DOCTYPE html>${liveHTML()}`;
  for (const { el } of noted) el.removeAttribute(COMPUTED);
  return { ...whereabouts(), html: html.length > limit ? "" : html };
}

/** @param {string} selector */
function showsElement(selector) {
  return Array.from(document.querySelectorAll(selector)).some((el) => el.checkVisibility({ visibilityProperty: true }));
}

let lastChange = performance.now();
const changes = new MutationObserver(() => {
  lastChange = performance.now();
});
changes.observe(document, { subtree: true, childList: true, characterData: true });

/**
 * Returns the milliseconds since the page's content last changed.
 * @param {boolean} motion whether it counts that things move, as it does for a mouse
 */
function stillFor(motion) {
  if (motion) {
    changes.observe(document, { subtree: true, childList: true, characterData: true, attributeFilter: ["style", "class"] });
    const ends = (/** @type {Animation} */ a) => a.playState === "running" && a.effect?.getComputedTiming().endTime !== Infinity;
    if (document.getAnimations().some(ends) || showsElement('[aria-busy="true"]')) return 0;
  }
  return Math.floor(performance.now() - lastChange);
}
