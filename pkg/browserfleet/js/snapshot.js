// What one frame shows, as lines for a model. Go joins the frames, and chooses
// which lines to send.

/**
 * @typedef {{ left: number, top: number, right: number, bottom: number }} Box
 *
 * @typedef {object} Control what Go is told of an element that can be acted on
 * @property {string} ref
 * @property {string} role
 * @property {string} name
 * @property {string} [row]
 * @property {string} [key]
 * @property {string} [href]
 * @property {string} [option] the value that it stands for in a list
 * @property {string} [colour]
 * @property {string} [classes]
 * @property {boolean} [nameless] whether only the markup names it
 * @property {boolean} [twin]
 * @property {boolean} [covered]
 * @property {boolean} [password]
 * @property {boolean} [oneTimeCode]
 * @property {boolean} [userName]
 * @property {boolean} [captcha]
 * @property {boolean} [filled]
 * @property {boolean} [checked]
 * @property {boolean} [disabled]
 * @property {boolean} [relNext]
 *
 * @typedef {object} Line
 * @property {string} text
 * @property {string[]} [states]
 * @property {string[]} [values]
 * @property {string[]} [options]
 * @property {Box} box its place in the frame's viewport
 * @property {boolean} [clipped] whether it is scrolled out of an area inside the page
 * @property {boolean} [alert]
 * @property {boolean} [busy]
 * @property {number} [place]
 * @property {ListRecord[]} [records]
 * @property {boolean} [row]
 * @property {boolean} [margin]
 * @property {string} [area] the ref of the nearest area that scrolls up and down
 * @property {Control} [element]
 * @property {string} [content] all that a field holds, if the text has only its start
 * @property {Cell} [cell] its place in a grid
 * @property {Part & { area: string }} [part] set if it says which rows of a virtual area are drawn
 * @property {string} [partOf] the ref of the virtual area that it is drawn in
 * @property {string} [frame] the ref of the frame whose lines go here
 *
 * @typedef {{ grid: number, row: number, column: number, isHeader: boolean, text: string }} Cell
 *
 * @typedef {object} Context what an element hands down to its content
 * @property {Box | null} area the nearest that scrolls
 * @property {boolean} mute whether its text names a control already
 * @property {boolean} alert
 * @property {boolean} [busy]
 * @property {number} place
 * @property {ListRecord[]} records those that it lies in, from the innermost
 * @property {boolean} [row] whether the markup calls one of them a row or an item
 * @property {boolean} margin
 * @property {string} [areaRef]
 * @property {boolean} [inTable] which may be of any width
 * @property {boolean} [inCell] whether its boxes make one line
 * @property {boolean} [inShell] whether it lies in the box of a dropdown
 * @property {Grid} [grid]
 * @property {string} [partOf]
 * @property {Cut} cut
 *
 * @typedef {"" | "flow" | "absolute"} Cut how much of its content a box of no size hides
 */

/** Longer text is split, so that scrolling can reach any part of it. */
const MAX_LINE = 800;
const MAX_ROW = 80;
/** Nothing that is meant to be seen starts further to the right than this. */
const FAR_RIGHT = 5000;

const UNREADABLE = new Set(["head", "script", "style", "noscript", "template", "datalist", "title", "defs"]);
const LIVE = '[role=alert], [role=status], [aria-live="assertive"], [aria-live="polite"], output';

/** @param {DOMRect} rect */
function boxOf({ left, top, right, bottom }) {
  return { left, top, right, bottom };
}

/**
 * Returns where the content of a frame's element starts.
 * @param {Element} frame
 */
function contentCorner(frame) {
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  return {
    x: box.left + frame.clientLeft + Number.parseFloat(style.paddingLeft),
    y: box.top + frame.clientTop + Number.parseFloat(style.paddingTop),
  };
}

/**
 * Reports whether el is laid out, and yet nothing in it can be seen.
 * @param {HTMLElement} el
 * @param {CSSStyleDeclaration} style
 */
function isConcealed(el, style) {
  // A restyled field is often transparent, and still takes the click.
  if (style.opacity === "0") return !el.matches("input, select");
  if (style.clipPath === "inset(50%)" || style.clipPath === "inset(100%)") return true;
  return /absolute|fixed/.test(style.position) && /^rect\(([01]px,? ?){4}\)$/.test(style.clip);
}

/**
 * Returns what is hidden of el's content. Dialogs are often placed out of a box that hides the rest.
 * @param {HTMLElement} el
 * @param {CSSStyleDeclaration} style
 * @param {Cut} outer
 * @returns {Cut}
 */
function cutOf(el, style, outer) {
  const escapes = style.position === "fixed" || (style.position === "absolute" && outer === "flow");
  const inherited = escapes ? "" : outer;
  if (!inherited && !isCollapsed(el, style)) return "";
  return inherited === "absolute" || style.position !== "static" ? "absolute" : "flow";
}

/**
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 */
function isCollapsed(el, style) {
  if (style.overflow === "visible" || /^(inline|contents)$/.test(style.display) || el.matches("html, body")) return false;
  const box = el.getBoundingClientRect();
  return (box.width <= 1 && style.overflowX !== "visible") || (box.height <= 1 && style.overflowY !== "visible");
}

/** @param {Line} line */
function isPlainLink({ element }) {
  return element?.role === "link" && !element.href;
}

/**
 * Reports whether el is the column of line numbers beside an editor.
 * @param {Element} el
 */
function isGutter(el) {
  return el.ariaHidden === "true" && el.nextElementSibling?.matches('[contenteditable="true"]') === true;
}

/**
 * Reports whether a script has made el taller than two screens, as for a virtual list that scrolls with the page.
 * @param {HTMLElement} el
 */
function isVeryTall({ style }) {
  const lengths = style?.length ? [style.height, style.paddingTop, style.paddingBottom] : [];
  return lengths.some((length) => pixelsIn(length) > 2 * innerHeight);
}

/** Turns the rendered tree into lines. */
class Outline {
  /** @type {Line[]} */
  lines = [];
  /** @type {Line | null} the text that has been met since the last break */
  open = null;
  /** @type {Map<Line, HTMLElement>} */
  controls = new Map();
  recordFinder = new RecordFinder();
  camouflage = new Camouflage();
  /** @type {Map<Element, HTMLElement>} the field of each dropdown, by its shell */
  shells = new Map();
  grids = 0;

  /** @param {number} limit the most lines */
  constructor(limit) {
    this.limit = limit;
    this.findShells(document);
  }

  /** @param {Document | ShadowRoot} root */
  findShells(root) {
    for (const field of /** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll(TYPE_AHEADS))) {
      const shell = field.checkVisibility() ? shellOf(field) : null;
      if (shell) this.shells.set(shell, field);
    }
  }

  break() {
    const text = collapse(this.open?.text).replace(/^(\| ?)+|( ?\|)+$/g, "");
    if (this.open && text) this.lines.push({ ...this.open, text: defuse(text) });
    this.open = null;
  }

  /**
   * Returns an empty line at rect, or null if no scrolling leads there.
   * @param {DOMRect} rect
   * @param {Context} context
   * @returns {Line | null}
   */
  lineAt(rect, context) {
    const { area, alert, inTable } = context;
    const leftEdge = document.dir === "rtl" ? innerWidth - document.documentElement.scrollWidth : 0;
    const offPage = area ? rect.right < area.left - 5000 : rect.right + scrollX <= leftEdge || rect.bottom + scrollY <= 0;
    if (offPage || (!area && rect.left + scrollX > FAR_RIGHT && !inTable) || rect.width <= 1 || rect.height <= 1) return null;
    return {
      text: "",
      box: boxOf(rect),
      alert,
      clipped: area !== null && (rect.bottom <= area.top || rect.top >= area.bottom),
      busy: context.busy || undefined,
      place: context.place,
      records: context.records.length > 0 ? context.records : undefined,
      row: context.row || undefined,
      margin: context.margin || undefined,
      area: context.areaRef,
      partOf: context.partOf,
    };
  }

  /**
   * @param {string} text
   * @param {Element} el
   * @param {Context} context
   */
  add(text, el, context) {
    this.break();
    const line = this.lineAt(el.getBoundingClientRect(), context);
    if (line) this.lines.push(Object.assign(line, { text }));
    return line;
  }

  /**
   * @param {Text} node
   * @param {Context} context
   */
  text(node, context) {
    for (let start = 0, end = 0; start < node.length; start = end) {
      const space = node.data.lastIndexOf(" ", start + MAX_LINE);
      end = node.length - start > MAX_LINE && space > start ? space : Math.min(start + MAX_LINE, node.length);
      const part = node.data.slice(start, end);
      if (!part.trim()) {
        if (this.open) this.open.text += " ";
        continue;
      }
      const range = new Range();
      range.setStart(node, start);
      range.setEnd(node, end);
      const line = this.lineAt(range.getBoundingClientRect(), context);
      if (!line) continue;
      this.open ??= line;
      this.open.text += part;
      this.open.alert ||= line.alert;
      this.open.box.bottom = line.box.bottom;
      if (this.open.text.length >= MAX_LINE || end < node.length) this.break();
    }
  }

  /**
   * @param {HTMLElement} el
   * @param {Context} outer
   */
  element(el, outer) {
    if (UNREADABLE.has(el.localName) || this.lines.length >= this.limit) return;
    const style = getComputedStyle(el);
    if ((style.display !== "contents" && !el.checkVisibility()) || isDecoy(el) || isGutter(el)) return;
    const isOutOfSight = isConcealed(el, style);
    if (isOutOfSight && !thumbOf(el) && !holdsDateParts(el) && !el.querySelector(":scope > input[type=range]:only-child")) return;
    const context = {
      ...outer,
      ...this.recordFinder.locate(el, outer),
      row: outer.row || (el.matches(ROWS) && !el.matches("thead > *, tfoot > *")),
      alert: outer.alert || el.matches(LIVE),
      busy: outer.busy || el.matches('[aria-busy="true"]'),
      mute: outer.mute || isOutOfSight,
      cut: cutOf(el, style, outer.cut),
    };
    const visible = style.visibility === "visible" && !context.cut;

    if (el.matches("iframe, frame")) {
      const line = visible ? this.add(`frame ${quote(collapse(el.title))}`, el, context) : null;
      if (line) {
        const { x, y } = contentCorner(el);
        Object.assign(line, { frame: refOf(el), box: { ...line.box, left: x, top: y } });
      }
      return;
    }
    if (visible && this.widget(el, style, context)) return;
    const role = visible ? roleOf(el) || (context.inShell ? "" : behaviourOf(el, style)) : "";
    if (role && this.control(el, role, style, context)) return;
    if (visible && this.open && !context.mute) this.open.text += wordsInPlaceOf(el, style, this.open.text);
    if (visible && isTag(el, "img") && collapse(el.alt) && !context.mute) this.add(`img ${quote(collapse(el.alt))}`, el, context);
    if (visible && el.matches("dialog, [role$=dialog]")) this.add(`dialog ${quote(nameOf(el, ""))}`, el, context);
    this.content(el, style, context);
  }

  /**
   * Adds el if it is a part of a dropdown or a grid that has its own way into lines, and reports whether it is.
   * @param {HTMLElement} el
   * @param {CSSStyleDeclaration} style
   * @param {Context} context
   */
  widget(el, style, context) {
    const field = this.shells.get(el);
    if (field) {
      this.control(field, roleOf(field), getComputedStyle(field), context);
      if (!holdsSecret(field)) this.content(el, style, { ...context, mute: true, inShell: true });
      return true;
    }
    if (context.inShell && el.matches(TYPE_AHEADS)) return true; // its shell has added it
    if (context.inShell && el.matches(POPUPS)) Object.assign(context, { mute: false, inShell: false });
    if (el.matches(GRIDS)) {
      outlineGrid(this, el, style, context);
      return true;
    }
    if (!context.grid?.isOperable || !el.matches(CELLS) || context.grid.rowOf(el) === undefined) return false;
    outlineCell(this, el, style, context, context.grid);
    return true;
  }

  /**
   * Adds a control and what is in it, unless it takes no room.
   * @param {HTMLElement} el
   * @param {string} role
   * @param {CSSStyleDeclaration} style
   * @param {Context} context
   */
  control(el, role, style, context) {
    // A link around a floating picture has no size of its own.
    const sized = [faceOf(el), ...el.children].find(isShown);
    const line = sized && this.add("", sized, context);
    if (!line) return false;
    const first = this.lines.length;
    if (!isField(el) && !holdsSecret(el)) this.content(el, style, { ...context, mute: false, inCell: false });
    this.break();

    const inside = this.lines.slice(first);
    const words = inside.filter((l) => !l.element && !l.frame && !l.part && !l.text.startsWith('img "'));
    const content = words.map((l) => l.text.replace(/^#+ /, "")).join(" ");
    const inner = inside.filter((l) => l.element || l.frame || l.part);
    if (role === "clickable" && inner.length > 0 && (!content || (style.cursor !== "pointer" && !el.matches(ROWS)))) {
      this.lines.splice(first - 1, 1); // it only listens for the controls in it
      return true;
    }
    // A tab or a menu item often holds just a link that leads nowhere, and a link just a badge with a tooltip. Each is one control.
    const isBadge =
      inner[0]?.element?.role === "clickable" && /^(link|button|option|menuitem)/.test(role) && !inner[0].element.nameless;
    const twofold = !content && inner.length === 1 && (isBadge || isPlainLink(inner[0])) ? inner[0].element?.name : undefined;
    const whole = content.length <= MAX_NAME;
    if (whole) this.lines.splice(first, inside.length, ...(twofold ? [] : inner));
    if (twofold) this.controls.delete(inner[0]);

    const label = wordsFor(el, twofold || (whole ? content : clip(content, 40)));
    const name = label || markupNameOf(el);
    const states = statesOf(el, line, this.camouflage);
    const part = isEditor(el) ? partOf(el, this.camouflage) : null;
    if (part) {
      line.part = { ...part, area: refOf(el) };
      states.splice(line.content ? -1 : states.length, 1, `(only from ${describePart(part, "lines")})`);
    }
    if (whole && content && !name.toLowerCase().includes(content.toLowerCase())) {
      line.values = [...(line.values ?? []), defuse(content)];
      states.push(`value=${quote(content)}`);
    }

    line.element = describe(el, role, name);
    line.element.nameless = !label || undefined;
    line.element.colour = colourOf(el, style) || undefined;
    states.push(...looksOf(el, style, line.element, line.box));
    line.alert ||= inside.some((l) => l.alert);
    line.text = [role, quote(name), `[ref=${line.element.ref}]`, ...states].join(" ");
    this.controls.set(line, el);
    return true;
  }

  /**
   * Adds a line for el if it scrolls or draws only some of its rows, and notes that in the context of its content.
   * @param {HTMLElement} el
   * @param {CSSStyleDeclaration} style
   * @param {Context} context
   */
  area(el, style, context) {
    const isScroller = scrolls(el, style);
    const mayBeVirtual = isScroller ? scrolls(el, style, "down") : !context.area && !context.partOf && isVeryTall(el);
    const part = mayBeVirtual ? partOf(el, this.camouflage) : null;
    const name = isScroller ? collapse(el.getAttribute("aria-label") ?? el.id) : "";
    const heading = isScroller ? `scrollable ${quote(name)} [ref=${refOf(el)}]` : "";
    const text = [heading, part ? `(${describePart(part, "rows")})` : ""].filter(Boolean).join(" ");
    const line = text ? this.add(text, el, context) : null;
    if (line && part) {
      line.part = { ...part, area: refOf(el) };
      context.partOf = refOf(el);
    }
    if (isScroller) {
      if (line) line.element = describe(el, "scrollable", name);
      context.area = boxOf(el.getBoundingClientRect());
      if (line && el.scrollHeight > el.clientHeight + 1) context.areaRef = refOf(el);
    } else if (style.position === "fixed") {
      context.area = null;
      context.areaRef = undefined;
    }
  }

  /**
   * @param {HTMLElement} el
   * @param {CSSStyleDeclaration} style
   * @param {Context} outer
   */
  content(el, style, outer) {
    const context = { ...outer };
    if (!context.cut && !el.matches("html, body")) this.area(el, style, context);
    context.mute ||= isTag(el, "label") && el.control !== null && isShown(el.control) && !el.control.hasAttribute("aria-label");

    const isAriaCell = el.matches("[role$=cell], [role=columnheader], [role=rowheader]");
    const isCell = style.display === "table-cell" || isAriaCell;
    const flows = isCell || context.inCell || /^(inline|contents|ruby)/.test(style.display);
    const isBlock = (el.localName === "br" && !context.inCell) || !flows;
    if (context.inCell && style.display !== "inline" && this.open) this.open.text += " ";
    context.inTable ||= isCell;
    context.inCell ||= isAriaCell;
    if (isBlock) this.break();
    const first = this.lines.length;

    const readable = !context.mute && !context.cut && showsOwnText(el, style, this.camouflage);
    const shadow = shadowOf(el);
    if (shadow) this.findShells(shadow);
    const slotted = isTag(el, "slot") ? el.assignedNodes({ flatten: true }) : [];
    for (const child of slotted.length > 0 ? slotted : (shadow ?? el).childNodes) {
      if (isElement(child)) this.element(child, context);
      else if (isText(child) && readable) this.text(child, context);
    }
    if (isCell && this.open) this.open.text += " | ";
    if (isBlock) this.break();

    const heading = /^h([1-6])$/.exec(el.localName);
    const line = this.lines[first];
    if (heading && line && !line.element) line.text = `${"#".repeat(Number(heading[1]))} ${line.text}`;
  }
}

/**
 * @param {number} usedRefs the highest ref of the session, in any frame
 * @param {number} limit the most lines
 */
function snapshot(usedRefs, limit) {
  lastRef = Math.max(lastRef, usedRefs);
  const outline = new Outline(limit);
  /** @type {Context} */
  const root = { area: null, mute: false, alert: false, cut: "", place: 1, records: [], margin: false };
  if (document.documentElement) outline.element(document.documentElement, root);
  outline.break();
  tellTwinsApart(outline.controls);
  markCovered(outline.controls);
  return { ...whereabouts(), lines: outline.lines, lastRef, width: innerWidth, height: innerHeight };
}
