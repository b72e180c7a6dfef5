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
 * @property {string} [frame] the ref of the frame whose lines go here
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

  /** @param {number} limit the most lines */
  constructor(limit) {
    this.limit = limit;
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
    if ((style.display !== "contents" && !el.checkVisibility()) || isConcealed(el, style)) return;
    const context = {
      ...outer,
      ...this.recordFinder.locate(el, outer),
      row: outer.row || (el.matches(ROWS) && !el.matches("thead > *, tfoot > *")),
      alert: outer.alert || el.matches(LIVE),
      busy: outer.busy || el.matches('[aria-busy="true"]'),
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
    const role = visible ? roleOf(el) || behaviourOf(el, style) : "";
    if (role && this.control(el, role, style, context)) return;
    if (visible && isTag(el, "img") && collapse(el.alt) && !context.mute) this.add(`img ${quote(collapse(el.alt))}`, el, context);
    if (visible && el.matches("dialog, [role$=dialog]")) this.add(`dialog ${quote(nameOf(el, ""))}`, el, context);
    this.content(el, style, context);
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
    const sized = isShown(el) ? el : Array.from(el.children).find(isShown);
    const line = sized && this.add("", sized, context);
    if (!line) return false;
    const first = this.lines.length;
    if (!isField(el)) this.content(el, style, { ...context, mute: false });
    this.break();

    const inside = this.lines.slice(first);
    const words = inside.filter((l) => !l.element && !l.frame && !l.text.startsWith('img "'));
    const content = words.map((l) => l.text.replace(/^#+ /, "")).join(" ");
    const inner = inside.filter((l) => l.element || l.frame);
    if (role === "clickable" && inner.length > 0 && (!content || (style.cursor !== "pointer" && !el.matches(ROWS)))) {
      this.lines.splice(first - 1, 1); // it only listens for the controls in it
      return true;
    }
    // A tab or a menu item often holds just a link that leads nowhere, which is the same control.
    const twofold = !content && inner.length === 1 && isPlainLink(inner[0]) ? inner[0].element?.name : undefined;
    const whole = content.length <= MAX_NAME;
    if (whole) this.lines.splice(first, inside.length, ...(twofold ? [] : inner));
    if (twofold) this.controls.delete(inner[0]);

    const name = nameOf(el, twofold || (whole ? content : clip(content, 40)));
    const states = statesOf(el, line);
    if (whole && content && !name.toLowerCase().includes(content.toLowerCase())) {
      line.values = [...(line.values ?? []), defuse(content)];
      states.push(`value=${quote(content)}`);
    }
    const colour = colourOf(el, style);
    const { left, top, right, bottom } = line.box;
    if (colour) states.push(`color=${colour}`, `size=${Math.round(right - left)}x${Math.round(bottom - top)}`);

    line.element = describe(el, role, name);
    line.alert ||= inside.some((l) => l.alert);
    line.text = [role, quote(name), `[ref=${line.element.ref}]`, ...states].join(" ");
    this.controls.set(line, el);
    return true;
  }

  /**
   * @param {HTMLElement} el
   * @param {CSSStyleDeclaration} style
   * @param {Context} outer
   */
  content(el, style, outer) {
    const context = { ...outer };
    if (!context.cut && !el.matches("html, body") && scrolls(el, style)) {
      const name = collapse(el.getAttribute("aria-label") ?? el.id);
      const line = this.add(`scrollable ${quote(name)} [ref=${refOf(el)}]`, el, outer);
      if (line) line.element = describe(el, "scrollable", name);
      context.area = boxOf(el.getBoundingClientRect());
      if (line && el.scrollHeight > el.clientHeight + 1) context.areaRef = refOf(el);
    } else if (style.position === "fixed") {
      context.area = null;
      context.areaRef = undefined;
    }
    context.mute ||= isTag(el, "label") && el.control !== null && isShown(el.control) && !el.control.hasAttribute("aria-label");

    const isCell = style.display === "table-cell" || el.matches("[role$=cell], [role=columnheader]");
    context.inTable ||= isCell;
    const isBlock = el.localName === "br" || !(isCell || /^(inline|contents|ruby)/.test(style.display));
    if (isBlock) this.break();
    const first = this.lines.length;

    const transparent = /^rgba\(.*, 0\)$/.test(style.color) && style.backgroundClip !== "text";
    const tiny = Number.parseFloat(style.fontSize) <= 1;
    const readable =
      style.visibility === "visible" &&
      !(transparent || tiny || context.mute || context.cut) &&
      !el.matches("details:not([open])") &&
      !this.camouflage.hides(el, style);
    const slotted = isTag(el, "slot") ? el.assignedNodes({ flatten: true }) : [];
    for (const child of slotted.length > 0 ? slotted : (shadowOf(el) ?? el).childNodes) {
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
 * @param {HTMLElement} el
 * @param {string} role
 * @param {string} name
 * @returns {Control}
 */
function describe(el, role, name) {
  const leads = isTag(el, "a") && /^https?:/.test(el.href) && !el.getAttribute("href")?.startsWith("#");
  return {
    ref: refOf(el),
    role,
    name,
    key: keyOf(el),
    href: leads ? defuse(el.origin === location.origin ? el.href.slice(el.origin.length) : el.href).slice(0, 2000) : undefined,
    option: (el.getAttribute("data-value") ?? (role === "option" ? el.getAttribute("value") : null))?.slice(0, MAX_NAME),
    password: isPassword(el) || undefined,
    filled: (isTag(el, "input") && el.value !== "") || undefined,
    oneTimeCode: el.matches('input[autocomplete="one-time-code" i]') || undefined,
    userName: el.matches('input[autocomplete~="username" i], input[type="email" i]') || undefined,
    captcha: ((role === "checkbox" || role === "textbox") && isCaptcha(el)) || undefined,
    checked: (isTag(el, "label") ? (el.control ?? el) : el).matches('input:checked, [aria-checked="true"]') || undefined,
    // Pagers often disable a link by a class alone.
    disabled: el.matches(':disabled, [aria-disabled="true"], .disabled, li.disabled > *') || undefined,
    relNext: el.matches('a[rel~="next" i]') || undefined,
  };
}

/**
 * Gives each control the text of its row, and shows that where the name is not enough.
 * @param {Map<Line, HTMLElement>} controls
 */
function tellTwinsApart(controls) {
  for (const group of Map.groupBy(controls, ([line]) => `${line.element?.role} ${line.element?.name}`).values()) {
    const places = new Set(group.map(([line]) => line.element?.href ?? line));
    /** @type {Map<Element, number>} how many of the group each ancestor holds */
    const counts = new Map();
    for (const [, el] of places.size > 1 ? group : []) {
      for (let at = parentOf(el); at; at = parentOf(at)) counts.set(at, (counts.get(at) ?? 0) + 1);
    }
    for (const [line, el] of group) {
      const control = /** @type {Control} */ (line.element);
      control.twin = places.size > 1;
      const row = control.twin ? ownSurroundings(el, counts) : parentOf(el)?.closest(ROWS);
      control.row = row ? clip(collapse(visibleText(row, el)), MAX_ROW) : "";
      if (control.twin && control.row) line.text += ` in ${quote(control.row)}`;
    }
  }
}

/**
 * Returns the row that el has to itself, or else the largest element that holds none of its twins.
 * @param {Element} el
 * @param {Map<Element, number>} counts
 */
function ownSurroundings(el, counts) {
  /** @type {Element | null} */
  let own = null;
  for (let at = parentOf(el); at && counts.get(at) === 1; at = parentOf(at)) {
    own = at;
    if (at.matches(ROWS) && collapse(visibleText(at, el))) break;
  }
  return own;
}

/**
 * Returns the start of the text that shows in root, without that of one element.
 * @param {Element} root
 * @param {Element} except
 * @returns {string}
 */
function visibleText(root, except) {
  if (root === except || root.matches("select, textarea, button")) return "";
  const style = getComputedStyle(root);
  if (style.display === "none" || style.visibility !== "visible" || isConcealed(/** @type {HTMLElement} */ (root), style))
    return "";
  if (isCollapsed(root, style) || style.fontSize === "0px" || root.getBoundingClientRect().right < -5000) return "";
  let text = "";
  for (const child of (shadowOf(root) ?? root).childNodes) {
    if (text.length > 2 * MAX_ROW) break;
    if (isElement(child)) text += ` ${visibleText(child, except)} `;
    else if (isText(child)) text += collapse(child.data);
    text = text.replace(/ +/g, " ");
  }
  return text;
}

/**
 * Marks the controls that a click would not reach. Out of the viewport, that is
 * known only of those behind something that covers all of it.
 * @param {Map<Line, HTMLElement>} controls
 */
function markCovered(controls) {
  const curtain = findCurtain();
  for (const [line, el] of controls) {
    const rect = el.getClientRects()[0];
    const hit = rect && !line.clipped ? elementAt(rect.left + rect.width / 2, rect.top + rect.height / 2) : null;
    const behind = curtain !== null && !holds(curtain, el) && !el.closest("dialog, [role$=dialog]");
    if (line.element && (hit ? !reaches(hit, el) && (behind || !holds(hit, el)) : behind)) {
      line.element.covered = true;
      line.text += " covered";
    }
  }
}

/** Returns the modal dialog or the backdrop that lies over the page, if one does. */
function findCurtain() {
  const modal = Array.from(document.querySelectorAll(':modal, [aria-modal="true"]')).findLast(isShown);
  if (modal) return modal;
  for (let el = elementAt(2, innerHeight / 2); el; el = parentOf(el)) {
    const box = el.getBoundingClientRect();
    if (getComputedStyle(el).position === "fixed" && box.width > innerWidth * 0.95 && box.height > innerHeight * 0.95) return el;
  }
  return null;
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
