// The way in from Go. The scripts in this directory are joined, and run in an
// isolated world of each frame.

/** @type {Record<string, Function>} */
const ENTRY_POINTS = {
  advanceScan,
  aim,
  aimAtOffset,
  aimClick,
  aimThrough,
  asksForConsent,
  awaitPicture,
  beginList,
  beginScan,
  clickEffect,
  declineByMarkup,
  dropFocus,
  enterEffectOf,
  fillSecret,
  findConsent,
  findLists,
  focusedField,
  focusedTarget,
  forgetPresses,
  framesInView,
  gatherList,
  insertLines,
  highlight,
  inspect,
  isFileInput,
  isPartOf,
  isToggleStuck,
  isUnderMouse,
  keepsChoice,
  keyEffect,
  loaderEffect,
  loadLazyFrames,
  locate,
  markSecretChoice,
  markup,
  newHints,
  nextLoader,
  optionEffect,
  originOf,
  passageAt,
  prepareTyping,
  pressLoader,
  probeIdle,
  removerOf,
  reveal,
  revealerOf,
  rewindList,
  rewindScan,
  scannedRows,
  scrollArea,
  scrollList,
  selectOptions,
  selectPassage,
  serialize,
  setConsentAside,
  shownTexts,
  showRow,
  showsElement,
  snapshot,
  sortOptions,
  stillFor,
  takeFocus,
  takeHints,
  targetAt,
  targetOf,
  typingEffect,
  unveil,
  veilFrame,
  veilTexts,
  wayAlongTrack,
  whereabouts,
};

/**
 * @param {string} name
 * @param {unknown[]} args
 */
async function invoke(name, ...args) {
  try {
    return { value: await ENTRY_POINTS[name](...args) };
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
