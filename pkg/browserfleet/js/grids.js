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
    const takesFocus = (/** @type {Element} */ cell) => cell.matches("[tabindex]") && !el.matches("[role=table]");
    const cells = Array.from(this.cells.values())
      .flat()
      .filter((cell) => !cell.matches(`${COLUMN_HEADERS}, button`));
    /** Whether its cells take the focus or a click, and so can be acted on. */
    this.isOperable = cells.some((cell) => takesFocus(cell) || listensFor(cell, "press"));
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

/**
 * Adds a grid, and a note if it shows only some of its rows or columns.
 * @param {Outline} outline
 * @param {HTMLElement} el
 * @param {CSSStyleDeclaration} style
 * @param {Context} context
 */
function outlineGrid(outline, el, style, context) {
  outline.break();
  outline.grids += 1;
  const grid = new Grid(el, outline.camouflage);
  const first = outline.lines.length;
  outline.content(el, style, { ...context, grid });
  outline.break();
  orderGridLines(outline.lines, first);

  const hasPart = context.partOf || outline.lines.slice(first).some((line) => line.part);
  const part = hasPart ? null : partOf(el, outline.camouflage);
  const notes = [part && describePart(part, "rows"), grid.columnsNote()].filter(Boolean);
  const line = notes.length > 0 ? outline.lineAt(el.getBoundingClientRect(), context) : null;
  if (!line) return;
  if (part) line.part = { ...part, area: refOf(el) };
  for (const inner of part ? outline.lines.slice(first) : []) inner.partOf = refOf(el);
  outline.lines.splice(first, 0, Object.assign(line, { text: `(${notes.join("; ")})` }));
}

/**
 * Adds a cell that can be acted on, which is named by its column, and the controls in it.
 * @param {Outline} outline
 * @param {HTMLElement} el
 * @param {CSSStyleDeclaration} style
 * @param {Context} context
 * @param {Grid} grid
 */
function outlineCell(outline, el, style, context, grid) {
  const line = outline.add("", el, context);
  if (!line) return;
  const first = outline.lines.length;
  const text = defuse(clip(readableText(el, outline.camouflage), MAX_LINE));
  const ownRole = roleOf(el) || (el.matches("[aria-label]") && style.cursor === "pointer" ? "clickable" : "");
  if (ownRole && !el.matches(COLUMN_HEADERS)) outline.control(el, ownRole, style, context);
  else outline.content(el, style, { ...context, mute: true });
  outline.break();

  const repeatsText = (/** @type {Control} */ { role, name }) => role === "clickable" && (name === text || text === "");
  const inner = outline.lines.splice(first).filter(({ element }) => element && !repeatsText(element));
  const isCoveredByInner = inner.length > 0 && (ownRole !== "" || !text || inner.some(({ element }) => element?.name === text));
  const place = {
    grid: outline.grids,
    row: grid.rowOf(el) ?? 0,
    column: grid.columnOf(el),
    isHeader: el.matches(COLUMN_HEADERS),
  };
  if (isCoveredByInner) outline.lines.pop();
  else describeCell(outline, line, el, text, grid.columnNames.get(place.column) || `column ${place.column}`);
  outline.lines.push(...inner);
  for (const [i, part] of outline.lines.slice(first - 1).entries()) part.cell = { ...place, text: i === 0 ? text : "" };
}

/**
 * @param {Outline} outline
 * @param {Line} line
 * @param {HTMLElement} el
 * @param {string} text
 * @param {string} column
 */
function describeCell(outline, line, el, text, column) {
  const isHeader = el.matches(COLUMN_HEADERS);
  const order = el.getAttribute("aria-sort") ?? "";
  const states = [...flagsOf(el), ...(/^(a|de)scending$/.test(order) ? [order] : [])];
  line.element = describe(el, isHeader ? "columnheader" : "gridcell", isHeader ? text : column);
  line.element.twin = !isHeader;
  if (states.length > 0) line.states = states;
  if (text && !isHeader) line.values = [text];
  const value = line.values ? [`value=${JSON.stringify(text)}`] : [];
  line.text = [line.element.role, quote(line.element.name), `[ref=${line.element.ref}]`, ...states, ...value].join(" ");
  outline.controls.set(line, el);
}
