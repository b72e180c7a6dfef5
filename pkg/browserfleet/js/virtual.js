// Virtual areas, which draw only the rows that are in sight: finding them, and reading them by scrolling.

/**
 * @typedef {object} Part which rows of an area are drawn
 * @property {number} first
 * @property {number} last
 * @property {number} total or 0 if the page does not know
 * @property {boolean} isEstimate
 */

/** How many elements of an area are looked at to find its rows. A virtual area has few. */
const MAX_AREA_ELEMENTS = 5000;

/**
 * Returns the elements in an area. It does not look into another area or an editor, which have rows of their own.
 * @param {Element} area
 */
function elementsIn(area) {
  const all = Array.from(area.children);
  for (const el of all) {
    if (all.length > MAX_AREA_ELEMENTS) break;
    if (!isClosedOff(el)) all.push(...el.children);
  }
  return all;
}

/** @param {Element} el */
function isClosedOff(el) {
  if (el.matches(PICTURES) || /** @type {HTMLElement} */ (el).isContentEditable) return true;
  return el.scrollHeight > el.clientHeight + 1 && scrolls(el, getComputedStyle(el), "down");
}

/**
 * Returns the number in a length of a style, or 0 if that is not in pixels.
 * @param {string} length
 */
function pixelsIn(length) {
  return Number(/^(?:calc\()?([\d.e+]+)px\)?$/.exec(length)?.[1] ?? 0);
}

/** @param {Element} el */
function topOf(el) {
  return el.getBoundingClientRect().top;
}

/**
 * Returns the most pixels of height that a script has reserved in an area, as it must for rows that it does not draw.
 * @param {HTMLElement} area
 */
function reservedHeight(area) {
  const spacing = (/** @type {HTMLElement} */ { style }) =>
    Math.max(...[style.paddingTop, style.paddingBottom, style.marginTop, style.marginBottom].map(pixelsIn));
  let most = scrolls(area, getComputedStyle(area), "down") ? 0 : Math.max(spacing(area), pixelsIn(area.style.height));
  for (const el of /** @type {NodeListOf<HTMLElement>} */ (area.querySelectorAll("[style]"))) {
    if (el.style.top && hasOwnText(el)) continue; // it is placed among the rows, as an event is in a calendar
    most = Math.max(most, spacing(el), pixelsIn(el.style.height), pixelsIn(el.style.minHeight));
  }
  return most;
}

/** An area with the rows that it has drawn at one moment. */
class DrawnRows {
  /**
   * @param {HTMLElement} area a part of the page that scrolls, a grid, an editor, or a tall box in a page that scrolls
   * @param {Camouflage} camouflage
   */
  constructor(area, camouflage) {
    this.area = area;
    this.camouflage = camouflage;
    this.scroller = areaAround(area, "down") ?? document.documentElement;
    const inside = area.isContentEditable ? [] : elementsIn(area);
    const grid = inside.find((el) => el.matches("[aria-rowindex]"))?.closest(GRIDS);
    this.grid = grid ? new Grid(grid, camouflage) : null;
    this.rows = this.findRows(inside).sort((a, b) => topOf(a) - topOf(b));
    const isContent = (/** @type {Element} */ el) => hasOwnText(el) || isClosedOff(el) || el.matches(ENTRIES);
    const rows = new Set(this.rows);
    this.others = inside.filter((el) => isContent(el) && isShown(el) && !nearest(el, (at) => rows.has(at)));

    this.tops = Array.from(new Set(this.rows.map((row) => Math.round(topOf(row)))));
    const steps = this.tops.slice(1).map((top, i) => top - this.tops[i]);
    this.steps = steps.sort((a, b) => a - b);
    /** The usual distance from one row to the next. */
    this.pitch = steps[Math.floor(steps.length / 2)] ?? this.rows[0]?.getBoundingClientRect().height ?? 0;
  }

  /** @param {Element[]} inside */
  findRows(inside) {
    if (this.grid) return this.grid.dataRows();
    const children = (/** @type {Element} */ el) => /** @type {HTMLElement[]} */ (Array.from(el.children));
    if (this.area.isContentEditable) return children(this.area).filter((el) => isBlock(el) && !isEditorsOwn(el));
    /** @type {Element[]} */
    let best = [];
    let mostLevels = 0;
    for (const parent of [this.area, ...inside]) {
      if (parent.childElementCount <= mostLevels || (parent !== this.area && isClosedOff(parent))) continue;
      const rows = children(parent).filter((el) => el.textContent?.trim() && isShown(el));
      const levels = new Set(rows.map(topOf)).size;
      if (levels > mostLevels) [best, mostLevels] = [rows, levels];
    }
    return best;
  }

  /** Returns where the area's content begins in the viewport, however it is scrolled. */
  origin() {
    return topOf(this.area) + this.area.clientTop - this.area.scrollTop;
  }

  /** Returns the stretch of the viewport in which the area can be seen. */
  window() {
    const isPage = this.scroller === document.scrollingElement;
    const top = isPage ? 0 : topOf(this.scroller) + this.scroller.clientTop;
    return { top, bottom: top + (isPage ? innerHeight : this.scroller.clientHeight) };
  }

  /** Returns the stretches of the area that have room for a row, and hold nothing. */
  gaps() {
    const boxes = [...this.rows, ...this.others].map((el) => el.getBoundingClientRect()).sort((a, b) => a.top - b.top);
    const end = this.origin() + this.area.scrollHeight;
    const gaps = [];
    let filledTo = this.origin();
    for (const { top, bottom } of [...boxes, { top: end, bottom: end }]) {
      if (top - filledTo >= 0.9 * this.pitch) gaps.push({ top: filledTo, bottom: top });
      filledTo = Math.max(filledTo, bottom);
    }
    return gaps;
  }

  /** Reports whether the rows fill all that can be seen of the area. */
  fillsWindow() {
    const { top, bottom } = this.window();
    return this.gaps().every((gap) => Math.min(gap.bottom, bottom) - Math.max(gap.top, top) < this.pitch);
  }

  /**
   * Returns the number that the markup gives a row, from 1, or 0.
   * @param {Element} row
   */
  numberOf(row) {
    if (this.grid) return Math.max((this.grid.rowOf(row) ?? 0) - this.grid.headerRows(), 0);
    return row.matches("[role=treeitem]") ? 0 : numberIn(row, "aria-posinset");
  }

  /** @param {Element} row */
  textOf(row) {
    if (this.grid) return this.grid.rowText(this.grid.rowOf(row) ?? 0, this.camouflage);
    if (this.area.isContentEditable) return editorText(row);
    const cells = Array.from(row.children).filter((el) => el.matches(CELLS));
    return (cells.length > 0 ? cells : [row]).map((el) => readableText(el, this.camouflage)).join(" | ");
  }

  /**
   * Returns which rows are drawn, or null if all are.
   * @returns {Part | null}
   */
  part() {
    if (this.rows.length === 0) return null;
    const count = this.grid ? numberIn(this.grid.el, "aria-rowcount") : numberIn(this.rows[0], "aria-setsize");
    const numbers = this.runInSight().map((row) => this.numberOf(row));
    const total = Math.max(count - (this.grid?.headerRows() ?? 0), 0);
    if (numbers[0] > 0 && (count < 0 || total > this.rows.length)) {
      return { first: Math.min(...numbers), last: Math.max(...numbers), total, isEstimate: false };
    }
    return this.measuredPart();
  }

  /** @returns {Part | null} */
  measuredPart() {
    const sizes = this.gaps().map((gap) => gap.bottom - gap.top);
    const reserved = sizes.length > 0 ? reservedHeight(this.area) : 0;
    const isVirtual = reserved > 0 && Math.max(...sizes) <= reserved + this.pitch && this.fillsWindow();
    if (!isVirtual || this.tops.length < 3) return null;
    const run = this.runInSight();
    const abreast = Math.round(this.rows.length / this.tops.length);
    const rowsIn = (/** @type {{ top: number, bottom: number }[]} */ gaps) =>
      gaps.reduce((sum, gap) => sum + Math.round((gap.bottom - gap.top) / this.pitch) * abreast, 0);
    const start = topOf(run[0]);
    const first = rowsIn(this.gaps().filter((gap) => gap.top < start)) + this.rows.indexOf(run[0]) + 1;
    const isEven = Math.abs(this.steps[0] - this.pitch) < 1 && sizes.every((size) => isMultiple(size, this.pitch));
    const isEstimate = !isEven || this.area.isContentEditable; // an editor guesses the height of the lines that it has not drawn
    return { first, last: first + run.length - 1, total: this.rows.length + rowsIn(this.gaps()), isEstimate };
  }

  /** Returns the rows around what can be seen. A row far from them may be drawn too, because it has the focus. */
  runInSight() {
    /** @type {Element[][]} */
    const runs = [[]];
    let bottom = Number.POSITIVE_INFINITY;
    for (const row of this.rows) {
      const box = row.getBoundingClientRect();
      if (box.top - bottom > 3 * this.pitch) runs.push([]);
      runs[runs.length - 1].push(row);
      bottom = box.bottom;
    }
    return runs.reduce((longest, run) => (run.length > longest.length ? run : longest));
  }
}

/**
 * @param {number} size
 * @param {number} pitch
 */
function isMultiple(size, pitch) {
  return Math.abs(size - Math.round(size / pitch) * pitch) < 1;
}

/**
 * Returns which rows of an area are drawn, or null if all are.
 * @param {HTMLElement} area
 * @param {Camouflage} camouflage
 */
function partOf(area, camouflage) {
  const MIN_RESERVED = 20;
  const isCounted = area.querySelector("[aria-rowindex], [aria-setsize]") !== null;
  return isCounted || reservedHeight(area) >= MIN_RESERVED ? new DrawnRows(area, camouflage).part() : null;
}

/**
 * @param {Part} part
 * @param {string} unit
 */
function describePart({ first, last, total, isEstimate }, unit) {
  const count = (/** @type {number} */ n) => n.toLocaleString("en-US");
  const all = total ? `${isEstimate ? "about " : ""}${count(total)}` : "more";
  return `${unit} ${count(first)} to ${count(last)} of ${all}; read searches all`;
}

/** Waits until the page has drawn itself. A tab that is not in front draws nothing. */
function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, 100);
  });
}

/** How long an area may show a gap, with nothing changing, before that counts as its real state. */
const GAP_TIMEOUT_MS = 400;
const DRAW_TIMEOUT_MS = 3000;

/** One pass through an area from its top. */
class Scan {
  /** @type {{ row: Element, text: string, number: number, position: number } | null} the last row that has been passed */
  passed = null;
  /** @type {{ row: Element, text: string, number: number, position: number }[]} */
  fresh = [];

  /** @param {HTMLElement} area */
  constructor(area) {
    /** @type {HTMLElement} */
    this.area = area;
    const drawn = new DrawnRows(area, new Camouflage());
    this.startedAt = drawn.scroller.scrollTop;
    this.scrollTo(0);
  }

  /**
   * Scrolls until a position in the area's content is at the top, and reports whether anything has moved.
   * @param {number} position
   */
  scrollTo(position) {
    const drawn = new DrawnRows(this.area, new Camouflage());
    const before = drawn.scroller.scrollTop;
    drawn.scroller.scrollBy({ top: drawn.origin() + position - drawn.window().top, behavior: "instant" });
    return Math.abs(drawn.scroller.scrollTop - before) >= 1;
  }

  /** Waits until the area has drawn its rows, and returns those that have not been passed. */
  async look() {
    const began = performance.now();
    for (let last = null, changedAt = began; ; ) {
      await nextFrame();
      const drawn = new DrawnRows(this.area, new Camouflage());
      this.fresh = this.freshRows(drawn);
      const state = JSON.stringify(this.fresh.map(({ text }) => text));
      const now = performance.now();
      if (state !== last) changedAt = now;
      const isDrawn = state === last && (drawn.fillsWindow() || now - changedAt > GAP_TIMEOUT_MS);
      if (isDrawn || now - began > DRAW_TIMEOUT_MS) return this.fresh;
      last = state;
    }
  }

  /** @param {DrawnRows} drawn */
  freshRows(drawn) {
    const { passed } = this;
    // Where rows differ in height, an area moves them as it learns their sizes.
    const isKept = passed && drawn.rows.includes(passed.row) && drawn.textOf(passed.row) === passed.text;
    const shift = isKept ? topOf(passed.row) - drawn.origin() - passed.position : 0;
    const passedTo = passed ? passed.position + (passed.text && Math.abs(shift) < innerHeight ? shift : 0) : -Infinity;

    const fresh = [];
    let reach = drawn.window().bottom;
    for (const row of drawn.rows) {
      const box = row.getBoundingClientRect();
      if (box.top > reach) break;
      reach = Math.max(reach, box.bottom + 3 * drawn.pitch);
      const [number, position] = [drawn.numberOf(row), box.top - drawn.origin()];
      const isNew =
        number && passed?.number ? number > passed.number : position > passedTo + Math.min(box.height, drawn.pitch) / 2;
      if (isNew) fresh.push({ row, text: drawn.textOf(row), number, position });
    }
    return fresh;
  }

  /** Passes the rows of the last look, and reports whether there may be more. */
  advance() {
    const last = this.fresh.at(-1);
    this.passed = last ?? this.passed;
    if (last) {
      this.scrollTo(last.position);
      return true;
    }
    const drawn = new DrawnRows(this.area, new Camouflage());
    const { top, bottom } = drawn.window();
    const hasMore = drawn.origin() + this.area.scrollHeight > bottom + 1;
    return hasMore && this.scrollTo(top - drawn.origin() + 0.9 * (bottom - top));
  }
}

/** @type {Scan | null} */
let currentScan = null;

function scanUnderWay() {
  if (!currentScan?.area.isConnected) throw new Error("the list has gone while it was being read");
  return currentScan;
}

/** @param {string} ref */
function beginScan(ref) {
  currentScan = new Scan(elementOf(ref));
}

async function scannedRows() {
  const rows = await scanUnderWay().look();
  return rows.map(({ text, number, position }) => ({ text: defuse(text), number, position }));
}

function advanceScan() {
  return scanUnderWay().advance();
}

/** Scrolls back to where the scan began. */
async function rewindScan() {
  const { area, startedAt } = scanUnderWay();
  areaAround(area, "down")?.scrollTo({ top: startedAt, behavior: "instant" });
  await nextFrame();
}

/**
 * Scrolls a row that a scan has found into view.
 * @param {string} ref the area
 * @param {number} position
 */
async function showRow(ref, position) {
  const drawn = new DrawnRows(elementOf(ref), new Camouflage());
  drawn.area.scrollIntoView({ block: "nearest", behavior: "instant" });
  const { top, bottom } = drawn.window();
  drawn.scroller.scrollBy({ top: drawn.origin() + position - top - (bottom - top) / 3, behavior: "instant" });
  await nextFrame();
}
