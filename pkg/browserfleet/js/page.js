// The page as a whole: where it is, and whether it has come to rest.

function whereabouts() {
  return { url: location.href.slice(0, 8192), title: collapse(document.title).slice(0, 1000) };
}

/** @param {string} selector */
function showsElement(selector) {
  return Array.from(document.querySelectorAll(selector)).some((el) => el.checkVisibility({ visibilityProperty: true }));
}

/** @type {number | undefined} It is unset until the content is first watched. */
let lastChange;
const changes = new MutationObserver(() => {
  lastChange = performance.now();
});

/**
 * Returns the milliseconds since the page's content last changed.
 * @param {boolean} motion whether it counts that things move, as it does for a mouse
 */
function stillFor(motion) {
  lastChange ??= performance.now();
  const content = { subtree: true, childList: true, characterData: true };
  changes.observe(document, motion ? { ...content, attributeFilter: ["style", "class"] } : content);
  if (motion) {
    const ends = (/** @type {Animation} */ a) => a.playState === "running" && a.effect?.getComputedTiming().endTime !== Infinity;
    if (document.getAnimations().some(ends) || showsElement('[aria-busy="true"]')) return 0;
  }
  return Math.floor(performance.now() - lastChange);
}

/** The elements that play or load by themselves, and those that say that they are not done. */
const RESTLESS = 'audio, video, embed, object, marquee, animate, animateMotion, animateTransform, set, [aria-busy="true"]';

/**
 * Reports whether the page has nothing under way but what DevTools would tell of.
 * @param {string} question the event that pending.js cancels if that holds for the page's scripts
 */
function seemsIdle(question) {
  return (
    document.readyState === "complete" &&
    !dispatchEvent(new Event(question, { cancelable: true })) &&
    document.querySelector(RESTLESS) === null &&
    document.getAnimations().every((animation) => animation.playState !== "running") &&
    document.fonts.status === "loaded"
  );
}

/**
 * Reports whether the page is idle, and stays so without a change for two frames. If so, it passes token to Go's binding.
 * The first frame lays the page out. That may call its observers, load pictures and fonts, or start transitions.
 * @param {string} question
 * @param {string} token
 */
async function probeIdle(question, token) {
  const maxFrames = 5;
  const scope = /** @type {Record<string, any>} */ (globalThis);
  let calmFrames = 0;
  const startOver = () => {
    calmFrames = -1; // the frame that is under way does not count
  };
  const observer = new MutationObserver(startOver);
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  addEventListener("scroll", startOver, true);
  try {
    for (let frames = 0; frames <= maxFrames && seemsIdle(question); frames++) {
      if (calmFrames === 2) {
        scope.reportIdle(token);
        return true;
      }
      await new Promise(requestAnimationFrame);
      await scope.scheduler.postTask(() => {}, { priority: "background" }); // which lets every other task go first
      calmFrames++;
    }
    return false;
  } finally {
    observer.disconnect();
    removeEventListener("scroll", startOver, true);
  }
}
