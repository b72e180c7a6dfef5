// Keeping the rows of a list as they pass, also where it drops them or uses one element for many.

/**
 * @typedef {object} Row
 * @property {HTMLElement} el the element that showed it, which a virtual list may use again for another
 * @property {string} content
 * @property {number} top where it lies in all that its area scrolls over
 * @property {number} bottom
 * @property {number} left
 * @property {number} parts how many elements it has
 * @property {Element} [copy]
 */

/** The rows that one container has shown. A list goes on in another where each load brings its own. */
class ListPart {
  /** @type {Row[]} */
  rows = [];
  /** The index in rows of the first that the container showed when last seen. */
  start = 0;
  /** Set once the container has dropped rows, as it scrolled or in answer to a press. */
  hasLostRows = false;

  /**
   * @param {HTMLElement} container
   * @param {Set<string>} kinds
   */
  constructor(container, kinds) {
    this.container = container;
    this.kinds = kinds;
  }

  presentRows() {
    return spanOfItems(drawnRows(this.container), this.kinds);
  }

  copies() {
    return this.rows.flatMap((row) => row.copy?.cloneNode(true) ?? []);
  }

  /**
   * Returns the index in rows at which a sample begins, or null if it has no known row. The index is
   * negative if rows have come in at the top.
   * @param {Row[]} sample
   */
  align(sample) {
    const known = Map.groupBy(this.rows.slice(this.start).entries(), ([, row]) => row.content);
    const counts = Map.groupBy(sample, (row) => row.content);
    for (const [i, row] of sample.entries()) {
      const same = known.get(row.content)?.find(([, other]) => isSamePlace(row, other));
      if (same) return this.start + same[0] - i;
    }
    // Rows move when those above them are measured or dropped.
    for (const [i, row] of sample.entries()) {
      const alike = known.get(row.content);
      if (alike?.length === 1 && counts.get(row.content)?.length === 1) return this.start + alike[0][0] - i;
    }
    return null;
  }

  /**
   * Returns how many parts the rows have gained if a sample has only known ones, as the columns of a wall of cards do.
   * @param {Row[]} sample
   */
  grownWithin(sample) {
    const isSameOrLonger = (/** @type {Row} */ row, /** @type {number} */ i) =>
      row.el === this.rows[i].el && row.content.startsWith(this.rows[i].content);
    if (sample.length !== this.rows.length || !sample.every(isSameOrLonger)) return 0;
    const gained = sample.map((row, i) =>
      row.content === this.rows[i].content ? 0 : Math.max(row.parts - this.rows[i].parts, 0),
    );
    return gained.reduce((sum, parts) => sum + parts, 0);
  }

  /**
   * Is align for a sample with no known content. It may stand where placeholders did, or follow the last row.
   * @param {Row[]} sample
   */
  alignByPlace([first]) {
    if (!first) return null;
    const index = this.rows.findLastIndex((row) => isSamePlace(row, first));
    if (index >= 0) return index;
    const last = /** @type {Row} */ (this.rows.at(-1));
    const follows = first.top > last.top && first.top - last.bottom < (last.bottom - last.top) / 2;
    return follows ? this.rows.length : null;
  }

  /**
   * Puts a sample in its place, and returns how many characters of HTML that has added.
   * @param {Row[]} sample
   * @param {number} start
   */
  merge(sample, start) {
    const copier = new Copier();
    let size = 0;
    for (const [i, row] of sample.entries()) {
      const old = this.rows[start + i];
      if (old?.content === row.content && old.copy) {
        row.copy = old.copy;
        continue;
      }
      row.copy = /** @type {Element} */ (copier.copy(row.el));
      row.copy.removeAttribute("style"); // by its position, a reader would take it to be off the page
      size += old?.copy ? 0 : row.copy.outerHTML.length;
    }
    const rest = this.rows.slice(start + sample.length);
    this.start = Math.max(start, 0);
    this.hasLostRows ||= start > 0;
    // One row that has gone from the end was a spinner.
    this.rows = [...this.rows.slice(0, this.start), ...sample, ...(rest.length > 1 ? rest : [])];
    return size;
  }
}

/**
 * @param {Row} a
 * @param {Row} b
 */
function isSamePlace(a, b) {
  return Math.abs(a.top - b.top) < 2 && Math.abs(a.left - b.left) < 2;
}
