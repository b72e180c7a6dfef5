// The text that a person can read in an element.

/**
 * Reports whether the text directly inside an element can be seen.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @param {Camouflage} camouflage
 */
function showsOwnText(el, style, camouflage) {
  const transparent = /^rgba\(.*, 0\)$/.test(style.color) && style.backgroundClip !== "text";
  const tiny = Number.parseFloat(style.fontSize) <= 1;
  if (style.visibility !== "visible" || transparent || tiny || el.matches("details:not([open])")) return false;
  return !camouflage.hides(el, style);
}

/**
 * Returns the pieces of text that show in root: one for each box.
 * @param {Element} root
 * @param {Camouflage} camouflage
 * @param {(el: HTMLElement) => boolean} skips says which parts to leave out
 */
function readablePieces(root, camouflage, skips = () => false) {
  /** @type {(el: HTMLElement) => string} */
  const textOf = (el) => {
    if (UNREADABLE.has(el.localName) || el.matches("select, textarea") || (el !== root && skips(el))) return "";
    const style = getComputedStyle(el);
    const isLaidOut = style.display === "contents" || el.checkVisibility();
    if (!isLaidOut || isConcealed(el, style) || isCollapsed(el, style) || el.getBoundingClientRect().right < -FAR_RIGHT)
      return "";
    const shows = showsOwnText(el, style, camouflage);
    const own = (/** @type {Node} */ node) => (isText(node) && shows ? node.data.replace(/\s+/g, " ") : "");
    const text = drawnChildren(el)
      .map((child) => (isElement(child) ? textOf(child) : own(child)))
      .join("");
    return /^(inline|contents)$/.test(style.display) && el.localName !== "br" ? text : `\n${text}\n`;
  };
  return textOf(/** @type {HTMLElement} */ (root))
    .split("\n")
    .map(collapse)
    .filter(Boolean);
}

/**
 * Returns the text that shows in root, as one line.
 * @param {Element} root
 * @param {Camouflage} camouflage
 */
function readableText(root, camouflage) {
  return readablePieces(root, camouflage).join(" ");
}

/** @param {Element} el */
function hasOwnText(el) {
  return Array.from(el.childNodes).some((child) => isText(child) && child.data.trim());
}
