// The way in from Go. The scripts in this directory are joined, and run in an
// isolated world of the top frame.

/** @type {Record<string, Function>} */
const ENTRY_POINTS = {
  aim,
  aimClick,
  isPassword,
  prepareTyping,
  scrollArea,
  selectOption,
  serialize,
  showsText,
  snapshot,
  stillFor,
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
