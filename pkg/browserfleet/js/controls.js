// What Go is told of each control: its description, its row among twins, and whether it is covered.

/**
 * @param {HTMLElement} el
 * @param {string} role
 * @param {string} name
 * @returns {Control}
 */
function describe(el, role, name) {
  const leads = isTag(el, "a") && /^(https?|mailto|tel|sms):/.test(el.href) && !el.getAttribute("href")?.startsWith("#");
  return {
    ref: refOf(el),
    role,
    name,
    key: keyOf(el),
    href: leads ? defuse(el.origin === location.origin ? el.href.slice(el.origin.length) : el.href).slice(0, 2000) : undefined,
    option: (el.getAttribute("data-value") ?? (role === "option" ? el.getAttribute("value") : null))?.slice(0, MAX_NAME),
    classes: el.getAttribute("class")?.slice(0, MAX_NAME),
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
  // A control in a grid has its row already.
  const loose = Array.from(controls).filter(([line]) => !line.cell || line.element?.role !== "gridcell");
  for (const group of Map.groupBy(loose, ([line]) => `${line.element?.role} ${line.element?.name}`).values()) {
    const places = new Set(group.map(([line]) => line.element?.href ?? line));
    /** @type {Map<Element, number>} how many of the group each ancestor holds */
    const counts = new Map();
    for (const [, el] of places.size > 1 ? group : []) {
      for (let at = parentOf(el); at; at = parentOf(at)) counts.set(at, (counts.get(at) ?? 0) + 1);
    }
    for (const [line, el] of group) {
      const control = /** @type {Control} */ (line.element);
      control.twin = places.size > 1;
      if (line.cell) continue;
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
  if (root === except || root.matches("select, textarea, button") || isGutter(root)) return "";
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
    const rect = faceOf(el).getClientRects()[0];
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
