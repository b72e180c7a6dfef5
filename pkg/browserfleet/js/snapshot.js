// What the page shows: as lines for a model, and as HTML.

/**
 * A line of a snapshot, with its place in the top frame's viewport.
 * @typedef {{ text: string, top: number, bottom: number }} Line
 */

/** Longer text is split, so that scrolling can reach any part of it. */
const MAX_LINE = 800;

const UNREADABLE = new Set(["head", "script", "style", "noscript", "template", "datalist"]);

/** Turns the rendered tree into lines. */
class Outline {
  /** @type {Line[]} */
  lines = [];
  /** @type {Line | null} the text that has been met since the last break */
  open = null;
  /** How far down the frame being read is. */
  offset = 0;

  break() {
    const text = collapse(this.open?.text).replace(/ \|$/, "");
    if (this.open && text) this.lines.push({ ...this.open, text: defuse(text) });
    this.open = null;
  }

  /**
   * @param {string} text
   * @param {Element} el
   */
  add(text, el) {
    this.break();
    const box = el.getBoundingClientRect();
    this.lines.push({ text, top: box.top + this.offset, bottom: box.bottom + this.offset });
  }

  /** @param {Text} node */
  text(node) {
    for (let start = 0; start < node.length; start += MAX_LINE) {
      const part = node.data.slice(start, start + MAX_LINE);
      if (!part.trim()) {
        if (this.open) this.open.text += " ";
        continue;
      }
      const range = node.ownerDocument.createRange();
      range.setStart(node, start);
      range.setEnd(node, start + part.length);
      const box = range.getBoundingClientRect();
      if (box.width === 0 || box.height === 0) continue;
      this.open ??= { text: "", top: box.top + this.offset, bottom: 0 };
      this.open.text += part;
      this.open.bottom = box.bottom + this.offset;
      if (this.open.text.length >= MAX_LINE) this.break();
    }
  }

  /**
   * @param {HTMLElement} el
   * @param {boolean} mute whether its text is the name of a control already
   */
  element(el, mute) {
    if (UNREADABLE.has(el.localName)) return;
    const style = getComputedStyle(el);
    if (style.display !== "contents" && !el.checkVisibility()) return;
    const visible = style.visibility === "visible";

    const role = visible ? roleOf(el, style) : "";
    if (role && isShown(el) && !this.control(el, role)) return;
    if (isTag(el, "iframe") || el.localName === "frame") {
      this.frame(/** @type {HTMLIFrameElement} */ (el));
      return;
    }
    if (!role && !el.matches("html, body") && scrolls(el, style)) {
      this.add(`scrollable ${quote(collapse(el.getAttribute("aria-label") ?? el.id))} [ref=${refOf(el)}]`, el);
    }

    const isCell = style.display === "table-cell";
    const isBlock = el.localName === "br" || !(isCell || /^(inline|contents|ruby)/.test(style.display));
    if (isBlock) this.break();
    const first = this.lines.length;
    const names = isTag(el, "label") && el.control !== null && isShown(el.control);
    this.children(el, mute || names, visible);
    if (isCell && this.open) this.open.text += " | ";
    if (isBlock) this.break();

    const heading = /^h([1-6])$/.exec(el.localName);
    const line = this.lines[first];
    if (heading && line && !line.text.includes("[ref=")) line.text = `${"#".repeat(Number(heading[1]))} ${line.text}`;
  }

  /**
   * Adds a control, and reports whether it has content that its name leaves out.
   * @param {HTMLElement} el
   * @param {string} role
   */
  control(el, role) {
    const isContainer = !el.matches("select, textarea, label") && (hasControls(el) || nameOf(el).length > MAX_NAME);
    this.add(isContainer && role === "clickable" ? `clickable "" [ref=${refOf(el)}]` : describe(el, role), el);
    return isContainer;
  }

  /**
   * @param {HTMLElement} el
   * @param {boolean} mute
   * @param {boolean} visible
   */
  children(el, mute, visible) {
    const slotted = isTag(el, "slot") ? el.assignedNodes({ flatten: true }) : [];
    const closed = el.matches("details:not([open])");
    for (const child of slotted.length > 0 ? slotted : (el.shadowRoot ?? el).childNodes) {
      if (child.nodeType === Node.ELEMENT_NODE) {
        this.element(/** @type {HTMLElement} */ (child), mute);
      } else if (child.nodeType === Node.TEXT_NODE && visible && !mute && !closed) {
        this.text(/** @type {Text} */ (child));
      }
    }
  }

  /** @param {HTMLIFrameElement} frame */
  frame(frame) {
    if (!isShown(frame)) return;
    const root = frame.contentDocument?.documentElement;
    if (!root) {
      this.add(`(a frame from another origin, which cannot be read here: ${quote(frame.src)})`, frame);
      return;
    }
    this.break();
    const outer = this.offset;
    this.offset = frameOffset(root).y;
    this.element(root, false);
    this.break();
    this.offset = outer;
  }
}

function pageLines() {
  const outline = new Outline();
  if (document.documentElement) outline.element(document.documentElement, false);
  outline.break();
  return outline.lines;
}

function whereabouts() {
  return { url: location.href.slice(0, 8192), title: collapse(document.title).slice(0, 1000) };
}

/**
 * Describes what is in the viewport, and as much below it as fits in limit
 * characters. A page that fits is shown whole.
 * @param {number} usedRefs the highest ref of the session's earlier documents
 * @param {number} limit
 */
function snapshot(usedRefs, limit) {
  lastRef = Math.max(lastRef, usedRefs);
  const all = pageLines();
  const fits = all.reduce((size, line) => size + line.text.length + 1, 0) <= limit;
  const ahead = all.filter((line) => fits || line.bottom > 0);
  const nearestFirst = [...ahead.filter((line) => line.top < innerHeight), ...ahead.filter((line) => line.top >= innerHeight)];
  let room = limit;
  const cut = nearestFirst.findIndex((line) => {
    room -= line.text.length + 1;
    return room < 0;
  });
  const left = new Set(cut < 0 ? [] : nearestFirst.slice(cut));
  return {
    ...whereabouts(),
    text: ahead
      .filter((line) => !left.has(line))
      .map((line) => line.text)
      .join("\n"),
    above: all.length - ahead.length,
    below: left.size,
    scrollBy: Math.max(Math.floor(nearestFirst[cut]?.top ?? 0) - 1, 0),
    lastRef,
  };
}

/** @param {number} limit */
function serialize(limit) {
  const html = `<!DOCTYPE html>${document.documentElement?.outerHTML ?? ""}`;
  return { ...whereabouts(), html: html.length > limit ? "" : html };
}

/** @param {string} text */
function showsText(text) {
  const lines = pageLines().map((line) => line.text);
  return lines.join(" ").toLowerCase().includes(collapse(text).toLowerCase());
}

let lastChange = performance.now();
new MutationObserver(() => {
  lastChange = performance.now();
}).observe(document, { subtree: true, childList: true, characterData: true });

/** Returns the milliseconds since the page's content last changed. */
function stillFor() {
  return Math.floor(performance.now() - lastChange);
}
