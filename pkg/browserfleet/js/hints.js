// What no script can find out by itself, and Go learns from DevTools: closed
// shadow roots, and which elements have listeners.

/** @typedef {"press" | "hover" | "move" | "drop" | "wheel" | "shadow"} Hint */

/** @type {WeakMap<Node, ShadowRoot>} */
const closedRoots = new WeakMap();
/** @type {WeakMap<Node, Set<Hint>>} */
const listeners = new WeakMap();
/** @type {Set<string>} */
const takenHints = new Set();

/**
 * Returns the hints, each a kind and a node's id, that have not been taken yet.
 * @param {string[]} hints
 */
function newHints(hints) {
  return hints.filter((hint) => !takenHints.has(hint));
}

/**
 * @param {string[]} hints
 * @param {(Node | null)[]} nodes one for each hint
 */
function takeHints(hints, ...nodes) {
  hints.forEach((hint, i) => {
    takenHints.add(hint);
    const node = nodes[i];
    if (!node) return;
    const kind = /** @type {Hint} */ (hint.split(" ")[0]);
    if (kind !== "shadow") listeners.set(node, (listeners.get(node) ?? new Set()).add(kind));
    else closedRoots.set(/** @type {ShadowRoot} */ (node).host, /** @type {ShadowRoot} */ (node));
  });
}

/** @param {Element} el */
function shadowOf(el) {
  return el.shadowRoot ?? closedRoots.get(el) ?? null;
}

/**
 * @param {Element} el
 * @param {Hint} kind
 */
function listensFor(el, kind) {
  return listeners.get(el)?.has(kind) === true;
}
