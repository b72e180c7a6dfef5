// The way in from Go. The scripts in this directory are joined, and run in an
// isolated world of each frame.

/** @type {Record<string, Function>} */
const ENTRY_POINTS = {
  aim,
  aimClick,
  aimThrough,
  asksForConsent,
  beginList,
  clickEffect,
  declineByMarkup,
  enterEffectOf,
  fillSecret,
  findConsent,
  findLists,
  focusedTarget,
  forgetPresses,
  framesInView,
  gatherList,
  inspect,
  isFileInput,
  isUnderMouse,
  keyEffect,
  loaderEffect,
  loadLazyFrames,
  locate,
  markup,
  newHints,
  nextLoader,
  optionEffect,
  originOf,
  passageAt,
  prepareTyping,
  pressLoader,
  reveal,
  revealerOf,
  rewindList,
  scrollArea,
  scrollList,
  selectOption,
  serialize,
  setConsentAside,
  shownTexts,
  showsElement,
  snapshot,
  stillFor,
  takeHints,
  targetAt,
  targetOf,
  typingEffect,
  unveil,
  veilFrame,
  veilTexts,
  whereabouts,
};

/**
 * @param {string} name
 * @param {unknown[]} args
 */
function invoke(name, ...args) {
  try {
    return { value: ENTRY_POINTS[name](...args) };
  } catch (error) {
    return { error: /** @type {Error} */ (error).message };
  }
}

/**
 * Returns the element for a ref, or the document for none, for DevTools to hold.
 * @param {string} ref
 */
function nodeOf(ref) {
  return ref ? elementsByRef.get(ref)?.deref() : document;
}
