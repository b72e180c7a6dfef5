// The page as HTML, with all that a visitor sees in its place: the state of controls,
// shadow roots, frames, and the rows that a virtual list has dropped.

const COMPUTED = "data-trawl-computed";

/**
 * Returns the declarations by which a reader of the HTML can tell if el is kept
 * out of sight, whichever style sheet does that. For most elements it is "".
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @param {Copier} copier
 */
function hidingStyle(el, style, copier) {
  const { blended } = copier;
  if (blended.has(el)) return "font-size:0px"; // which likewise hides its own text, and leaves its children theirs
  const size = (/** @type {string} */ name) => Number.parseFloat(style.getPropertyValue(name));
  /** @type {string[]} */
  const names = copier.isTiny(el) || copier.isTiny(el.parentElement) || blended.has(el.parentElement) ? ["font-size"] : [];
  if (size("text-indent") < -900) names.push("text-indent");
  if (style.clip !== "auto" || style.clipPath !== "none") names.push("position", "clip", "clip-path");
  if (isCollapsed(el, style)) names.push("overflow", "width", "height", "padding-top", "padding-bottom");
  if (style.transform !== "none" && !isShown(el)) names.push("transform");
  const box = el.getBoundingClientRect();
  const { x, y } = copier.scrolled;
  const isBeyond = box.right + x < 0 || box.bottom + y < 0;
  if (isBeyond || box.left + x > FAR_RIGHT) names.push("position", "left", "top", "margin-left", "margin-top", "transform");
  // What an area has scrolled or slid away, it can bring back.
  const inArea = () => nearest(parentOf(el), (at) => !at.matches("body") && getComputedStyle(at).overflow !== "visible");
  const verdict = isBeyond && document.dir !== "rtl" && isShown(el) && !inArea() ? ["off-page:yes"] : [];
  if (names.length > 0 && size("transition-duration") > 0) names.push("transition");
  return [...names.map((name) => `${name}:${style.getPropertyValue(name)}`), ...verdict].join(";");
}

/** @type {WeakMap<Element, string>} What has been typed into each field, which is not the site's own word. */
const typedTexts = new WeakMap();

/**
 * Reports whether an option is chosen only because its dropdown must show one.
 * @param {HTMLOptionElement} option
 */
function isChosenByDefault(option) {
  const select = option.closest("select");
  if (select?.type !== "select-one" || select.querySelector("option[selected]")) return false;
  return option === select.querySelector("option:enabled");
}

/**
 * Returns what would bring the markup of a control up to its state, or null if it is there already.
 * @param {Element} el
 * @returns {((copy: Element) => unknown) | null}
 */
function stateUpdate(el) {
  if (isTag(el, "option")) {
    if (secretChoices.has(el.closest("select") ?? el)) return (copy) => copy.removeAttribute("selected");
    const isStale = el.selected !== el.defaultSelected && !isChosenByDefault(el);
    return isStale ? (copy) => copy.toggleAttribute("selected", el.selected) : null;
  }
  const field = /** @type {HTMLInputElement} */ (el);
  if (field.type === "checkbox" || field.type === "radio") {
    return field.checked === field.defaultChecked ? null : (copy) => copy.toggleAttribute("checked", field.checked);
  }
  if (isPassword(el) || holdsSecret(el)) return el.hasAttribute("value") ? (copy) => copy.removeAttribute("value") : null;
  // Some frameworks copy what is typed into the markup.
  const isTyped = field.value === typedTexts.get(el);
  const isInMarkup = field.value === field.defaultValue;
  if (isTyped && isInMarkup) return (copy) => Object.assign(copy, { defaultValue: "" });
  if (isTyped || isInMarkup || field.type === "file") return null;
  return (copy) => Object.assign(copy, { defaultValue: field.value });
}

/** Marks the place of a frame in the HTML. Go puts the frame's content there. */
const FRAME_MARK = "data-trawl-frame";

const URL_ATTRIBUTES = ["href", "src", "poster", "action", "data-src"];

/**
 * Returns the nodes that are drawn inside a node: those of its shadow root, with each slot replaced by what it shows.
 * @param {Element} el
 * @returns {Node[]}
 */
function drawnChildren(el) {
  const shadow = shadowOf(el);
  const children = [];
  const nodes = Reflect.get(Node.prototype, "childNodes", shadow ?? el); // a form's field may have that name
  for (let i = 0, count = nodes.length; i < count; i++) {
    const child = nodes[i];
    if (!isSlot(child)) children.push(child);
    else for (const node of filledSlot(child)) children.push(node);
  }
  if (!shadow) return children;
  // Scripts are not drawn, but may hold the page's linked data.
  const scripts = Array.from(el.children).filter((child) => isTag(child, "script") && !child.assignedSlot);
  return [...children, ...scripts];
}

/**
 * @param {Node} node
 * @returns {node is HTMLSlotElement}
 */
function isSlot(node) {
  return isElement(node) && isTag(node, "slot");
}

/**
 * @param {Node} node
 * @returns {Node[]}
 */
function filledSlot(node) {
  if (!isSlot(node)) return [node];
  const assigned = node.assignedNodes();
  return (assigned.length > 0 ? assigned : Array.from(node.childNodes)).flatMap(filledSlot);
}

/** Copies parts of the page into a document in which nothing loads or runs. */
class Copier {
  inert = document.implementation.createHTMLDocument();
  camouflage = new Camouflage();
  /** @type {Set<Element | null>} The elements whose own text has the colour of its background. */
  blended = new Set();
  /** @type {Map<Element, number>} */
  fontSizes = new Map();
  scrolled = { x: scrollX, y: scrollY };
  /** @type {{ ref: string, url: string, html: string }[]} */
  frames = [];
  hasShadowText = false;

  /**
   * @param {Node} node
   * @returns {Node}
   */
  copy(node) {
    if (!isElement(node)) return this.inert.importNode(node);
    const tag = node.localName;
    if ((tag === "iframe" || tag === "frame") && isShown(node)) return this.markFrame(/** @type {HTMLIFrameElement} */ (node));
    // A sheet in a shadow root would pass for one of the whole page.
    if ((tag === "style" || tag === "link") && node.getRootNode() !== document) return this.inert.createTextNode("");
    if (tag === "template") return this.inert.importNode(node, true);

    const copy = this.emptyCopy(node);
    this.noteHiding(node, copy);
    if (tag === "noscript")
      copy.innerHTML = node.textContent; // as text, its markup would be escaped
    else this.copyChildren(node, copy);
    if (tag === "input" || tag === "option" || tag === "textarea") stateUpdate(node)?.(copy);
    if (!shadowOf(node)) return copy;

    this.hasShadowText ||= collapse(copy.textContent) !== collapse(node.textContent);
    if (getComputedStyle(node).display.startsWith("inline")) return copy;
    const block = this.inert.createElement("div"); // to a reader of HTML, a custom element is inline
    block.append(copy);
    return node.localName.includes("-") ? block : copy;
  }

  /** @param {Element} el */
  emptyCopy(el) {
    // A parser drops all that a frameset holds but frames.
    if (el.localName === "frameset") return this.inert.createElement(el === document.body ? "body" : "div");
    return this.inert.importNode(el);
  }

  /**
   * @param {Element} el
   * @param {Element} copy
   */
  copyChildren(el, copy) {
    const list = listWithLostRows(el);
    if (!list) {
      for (const child of drawnChildren(el)) copy.appendChild(this.copy(child));
      return;
    }
    const present = new Set(list.presentRows());
    const gathered = list.copies();
    for (const child of drawnChildren(el)) {
      if (!present.has(/** @type {HTMLElement} */ (child))) copy.append(this.copy(child));
      else for (const row of gathered.splice(0)) copy.append(row);
    }
    for (const row of gathered) copy.append(row);
  }

  /**
   * @param {Element} el
   * @param {Element} copy
   */
  noteHiding(el, copy) {
    if (el.matches("html, body, head *, svg *") || !el.checkVisibility()) return;
    const style = getComputedStyle(el);
    if (this.camouflage.hides(el, style)) this.blended.add(el);
    const hiding = hidingStyle(el, style, this);
    if (hiding) copy.setAttribute(COMPUTED, hiding);
  }

  /** @param {Element | null} el */
  isTiny(el) {
    if (!el) return false;
    const size = this.fontSizes.get(el) ?? Number.parseFloat(getComputedStyle(el).fontSize);
    this.fontSizes.set(el, size);
    return size <= 1;
  }

  /** @param {HTMLIFrameElement} frame */
  markFrame(frame) {
    const link = this.inert.createElement("iframe");
    for (const { name, value } of frame.attributes) {
      if (["src", "title", "name", "id", "class"].includes(name)) link.setAttribute(name, value);
    }
    const place = this.inert.createElement("div");
    this.noteHiding(frame, place);
    const mark = this.inert.createElement("div");
    mark.setAttribute(FRAME_MARK, refOf(frame));
    place.append(mark);
    this.frames.push({ ref: refOf(frame), url: frame.hasAttribute("srcdoc") ? "" : frame.src, html: link.outerHTML });
    return place;
  }
}

/**
 * Makes the references in a frame's content absolute, since it will stand in another page.
 * @param {Element} root
 */
function resolveReferences(root) {
  const absolute = (/** @type {string} */ ref) => URL.parse(ref, document.baseURI)?.href ?? ref;
  for (const el of root.querySelectorAll("*")) {
    for (const name of URL_ATTRIBUTES) {
      const ref = el.getAttribute(name);
      if (ref && !ref.startsWith("#")) el.setAttribute(name, absolute(ref));
    }
    for (const name of ["srcset", "data-srcset"]) {
      const candidates = el.getAttribute(name)?.replace(/(?<=^\s*|,\s+|\d[wx],)[^\s,]\S*[^\s,]/g, absolute);
      if (candidates) el.setAttribute(name, candidates);
    }
  }
}

/**
 * Returns the HTML of the page, or of a frame's body. That is "" if it is longer than limit.
 * @param {number} limit
 * @param {number} usedRefs the highest ref of the session
 */
function serialize(limit, usedRefs) {
  lastRef = Math.max(lastRef, usedRefs);
  const copier = new Copier();
  const isFrame = window !== top;
  const root = isFrame ? document.body : document.documentElement;
  const copy = /** @type {Element} */ (root ? copier.copy(root) : copier.inert.body);
  if (isFrame) {
    for (const el of copy.querySelectorAll("style, base, title, meta")) el.remove();
    resolveReferences(copy);
  }
  const html = isFrame ? `<div>${copy.innerHTML}</div>` : `<!DOCTYPE html>${copy.outerHTML}`;
  return {
    ...whereabouts(),
    html: html.length > limit ? "" : html,
    status: /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"))[0]?.responseStatus ?? 0,
    frames: copier.frames,
    hasInnerText: isFrame ? collapse(document.body?.innerText) !== "" || copier.hasShadowText : copier.hasShadowText,
    lastRef,
  };
}

/**
 * Has the frames of a site load that would wait to be scrolled to, and reports whether there are any.
 * @param {string} domain
 */
function loadLazyFrames(domain) {
  const isOwn = (/** @type {HTMLIFrameElement} */ frame) => `.${URL.parse(frame.src)?.hostname}`.endsWith(`.${domain}`);
  const lazy = Array.from(document.querySelectorAll("iframe")).filter((frame) => frame.loading === "lazy" && isOwn(frame));
  for (const frame of lazy) frame.loading = "eager";
  return lazy.length > 0;
}
