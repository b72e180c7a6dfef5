// Grids that are built of ARIA rows and cells.

const GRIDS = "[role=grid], [role=treegrid], [role=table]";
const GRID_ROWS = "[role=row], tr";
const CELLS = "[role=gridcell], [role=cell], [role=columnheader], [role=rowheader], td, th";
const COLUMN_HEADERS = "[role=columnheader], thead th";

/**
 * @param {Element} el
 * @param {string} attribute
 */
function numberIn(el, attribute) {
  return Number(el.getAttribute(attribute)) || 0;
}

/** The rows and columns that a grid has drawn. It may draw them in any order, and a row in several pieces. */
class Grid {
  /** @type {Map<Element, number>} the number of each row, from 1 and with the header's */
  numbers = new Map();
  /** @type {Map<number, Element[]>} the cells of each row, in order */
  cells = new Map();
  /** @type {Map<number, string>} */
  columnNames = new Map();

  /**
   * @param {Element} el
   * @param {Camouflage} camouflage
   */
  constructor(el, camouflage) {
    this.el = el;
    const rows = Array.from(el.querySelectorAll(GRID_ROWS)).filter((row) => row.closest(GRIDS) === el && row.checkVisibility());
    for (const [i, row] of rows.entries()) {
      const number = numberIn(row, "aria-rowindex") || (el.hasAttribute("aria-rowcount") ? i + 1 - rows.length : i + 1);
      const cells = Array.from(row.querySelectorAll(CELLS)).filter((cell) => cell.closest(GRID_ROWS) === row);
      this.numbers.set(row, number);
      this.cells.set(number, [...(this.cells.get(number) ?? []), ...cells]);
    }
    for (const cells of this.cells.values()) {
      cells.sort((a, b) => numberIn(a, "aria-colindex") - numberIn(b, "aria-colindex"));
      for (const header of cells.filter((cell) => cell.matches(COLUMN_HEADERS))) {
        this.columnNames.set(this.columnOf(header), readableText(header, camouflage));
      }
    }
    /** Whether its cells take the focus, and so can be acted on. */
    this.isOperable = !el.matches("[role=table]") && el.querySelector(`:is(${CELLS})[tabindex]:not(${COLUMN_HEADERS}, button)`) !== null;
  }

  /** @param {Element} cell */
  rowOf(cell) {
    return this.numbers.get(cell.closest(GRID_ROWS) ?? cell);
  }

  /** @param {Element} cell */
  columnOf(cell) {
    return numberIn(cell, "aria-colindex") || (this.cells.get(this.rowOf(cell) ?? 0) ?? []).indexOf(cell) + 1;
  }

  /** @param {number} number */
  isHeader(number) {
    return (this.cells.get(number) ?? []).some((cell) => cell.matches(COLUMN_HEADERS));
  }

  /** Returns one piece of each row of data. */
  dataRows() {
    const isData = (/** @type {number} */ number) => !this.isHeader(number) && this.cells.get(number)?.length;
    const pieces = Array.from(this.numbers).filter(([row, number]) => isData(number) && isShown(row));
    return Array.from(new Map(pieces.map(([row, number]) => [number, row])).values());
  }

  /** Returns how many rows of its count are the header's. */
  headerRows() {
    return Array.from(this.cells.keys()).filter((number) => number > 0 && this.isHeader(number)).length;
  }

  /**
   * @param {number} number
   * @param {Camouflage} camouflage
   */
  rowText(number, camouflage) {
    const texts = (this.cells.get(number) ?? []).map((cell) => readableText(cell, camouflage));
    return texts.some(Boolean) ? texts.join(" | ") : "";
  }

  /** Says which columns are drawn, if that is not all of them. */
  columnsNote() {
    const total = numberIn(this.el, "aria-colcount");
    const drawn = Math.max(0, ...Array.from(this.cells.values(), (cells) => cells.length));
    const isWide = [this.el, ...this.el.querySelectorAll("div")].some((el) => el.scrollWidth > 1.2 * el.clientWidth + 100);
    return drawn > 0 && drawn < total && isWide ? `${drawn} of ${total} columns; scroll right or left for the others` : "";
  }
}

/**
 * Puts the lines of a grid's rows in the order in which they are seen, and gives each control the text of its row.
 * @param {Line[]} lines all lines so far
 * @param {number} first the first of the grid's
 */
function orderGridLines(lines, first) {
  const slots = Array.from(lines.keys()).filter((i) => i >= first && lines[i].cell);
  const inOrder = slots
    .map((i) => lines[i])
    .sort(({ cell: a }, { cell: b }) => (a && b ? a.row - b.row || a.column - b.column : 0));
  for (const [n, slot] of slots.entries()) lines[slot] = inOrder[n];
  for (const row of Map.groupBy(inOrder, (line) => line.cell?.row).values()) {
    const text = clip(collapse(row.map((line) => line.cell?.text).join(" ")), MAX_NAME);
    for (const { element } of row) if (element) element.row = text;
  }
}
