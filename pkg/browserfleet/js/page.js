// The page as a whole: where it is, and whether it has come to rest.

function whereabouts() {
  return { url: location.href.slice(0, 8192), title: collapse(document.title).slice(0, 1000) };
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
