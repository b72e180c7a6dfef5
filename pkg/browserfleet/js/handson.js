// What only a person asks of a page: elements by selector, and their markup.

/**
 * @param {Document | ShadowRoot} root
 * @param {string} selector
 * @returns {Element[]}
 */
function matchesIn(root, selector) {
  const shadows = Array.from(root.querySelectorAll("*"), shadowOf).filter((shadow) => shadow !== null);
  return [...root.querySelectorAll(selector), ...shadows.flatMap((shadow) => matchesIn(shadow, selector))];
}

/**
 * @param {string} selector
 * @param {number} usedRefs
 */
function locate(selector, usedRefs) {
  lastRef = Math.max(lastRef, usedRefs);
  try {
    document.querySelector(selector);
  } catch {
    throw new Error(`${quote(selector)} is neither a ref, like e12, nor a CSS selector`);
  }
  const matches = matchesIn(document, selector);
  const shown = matches.find((el) => el.checkVisibility({ visibilityProperty: true }));
  const el = shown ?? matches[0];
  return { ref: el ? refOf(el) : "", shown: Boolean(shown), lastRef };
}

/** @param {string} ref */
function reveal(ref) {
  elementOf(ref).scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
}

/**
 * @param {string} ref
 * @param {number} limit
 */
function markup(ref, limit) {
  const html = ref ? elementOf(ref).outerHTML : `<!DOCTYPE html>\n${document.documentElement?.outerHTML ?? ""}`;
  return html.length > limit ? "" : html;
}

/** @param {string} ref */
function isFileInput(ref) {
  return elementOf(ref).matches("input[type=file]:enabled");
}
