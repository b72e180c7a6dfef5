// Making one list load more. Go decides what to try, and waits in between.

/**
 * Reports whether an element's parent draws content below it. Rows that are placed may come in any order.
 * @param {Element} el
 */
function isFollowedByContent(el) {
  const { bottom } = outlineOf(el);
  for (let next = el.nextElementSibling; next; next = next.nextElementSibling) {
    if (!next.matches("script, style") && contentOf(next) && outlineOf(next).top >= bottom - 1 && next.clientHeight > 0) {
      return getComputedStyle(next).position !== "sticky";
    }
  }
  return false;
}

class GrowingList {
  /** @type {WeakSet<Element>} Every item of the page that has been seen, in any container. */
  seen = new WeakSet();
  /** @type {Set<string>} The identities of the controls that have been pressed. */
  pressed = new Set();
  /** @type {HTMLElement | null} The control that was pressed last. */
  control = null;
  controlIdentity = "";
  /** Set once that control has loaded more. No other is pressed from then on. */
  isControlProven = false;
  /** Set if it has grown while another list was tried, whose control may then be its own. */
  hasGrownUnasked = false;
  /** How many characters of HTML its rows have come to. */
  size = 0;
  /** How far its area scrolled when last seen. */
  extent = 0;

  /**
   * @param {HTMLElement} container
   * @param {Set<string>} kinds
   */
  constructor(container, kinds) {
    this.kinds = kinds;
    this.part = new ListPart(container, kinds);
    this.parts = [this.part];
    this.area = areaAround(container) ?? document.documentElement;
    this.part.rows = this.sample();
    this.isDistinct = new Set(this.part.rows.map((row) => row.content)).size === this.part.rows.length;
  }

  isPage() {
    return this.area === document.scrollingElement || this.area === document.documentElement;
  }

  /** @returns {Row[]} */
  sample() {
    const origin = (this.isPage() ? 0 : this.area.getBoundingClientRect().top) - this.area.scrollTop;
    const rows = this.part.presentRows().map((el) => {
      const box = outlineOf(el);
      const parts = el.getElementsByTagName("*").length;
      return { el, content: contentOf(el), top: box.top - origin, bottom: box.bottom - origin, left: box.left, parts };
    });
    // A list that places its rows itself may keep them in any order.
    const isPlaced = rows.length > 0 && getComputedStyle(rows[0].el).position === "absolute";
    return isPlaced ? this.nearViewport(rows.sort((a, b) => Math.round(a.top - b.top) || a.left - b.left)) : rows;
  }

  /**
   * Returns the unbroken run of rows that is nearest to what the area shows. A list may keep a row far from that.
   * @param {Row[]} sorted
   */
  nearViewport(sorted) {
    const { scrollTop, clientHeight } = this.area;
    /** @type {Row[][]} */
    const runs = [];
    for (const [i, row] of sorted.entries()) {
      if (i === 0 || row.top - sorted[i - 1].bottom > clientHeight) runs.push([]);
      runs[runs.length - 1].push(row);
    }
    const distance = (/** @type {Row[]} */ run) =>
      Math.max(run[0].top - scrollTop - clientHeight, scrollTop - run[run.length - 1].bottom);
    return runs.sort((a, b) => distance(a) - distance(b))[0];
  }

  lastRow() {
    return /** @type {Row} */ (this.part.rows.at(-1));
  }

  height() {
    return this.lastRow().bottom - this.part.rows[0].top;
  }

  tail() {
    const last = this.part.presentRows().at(-1);
    return last ? tailAfter(last) : [];
  }

  /** Returns the controls that may be pressed next. */
  loaders() {
    const isUntried = (/** @type {HTMLElement} */ el) =>
      !this.pressed.has(identityOf(el)) && (this.hasGrownUnasked || !lists.some((list) => list !== this && list.control === el));
    if (!this.isControlProven) return loadersIn(this.tail()).filter(isUntried);
    const isSame = (/** @type {HTMLElement} */ el) =>
      el === this.control || (el.id !== "" && el.id === this.control?.id) || identityOf(el) === this.controlIdentity;
    const controls = this.tail().flatMap(controlsIn);
    return controls.filter((el) => isShown(el) && isSame(el));
  }

  /** Reports whether an element without content follows the list, as one does that a script watches. */
  hasSentinel() {
    if (this.lastRow().el.matches("[hx-trigger], [data-hx-trigger]")) return true;
    const [next] = this.tail();
    if (!next || next.matches(`${PRESSABLE}, ul, ol, dl, table, pre`) || next.querySelector(PRESSABLE)) return false;
    const text = collapse(next.innerText);
    const isNamed = /scroll|observ|load|spinner|trigger|sentinel/i.test(namesOf(next));
    // Markup that was written by hand or by a generator leaves empty paragraphs behind.
    return text === "" ? isNamed || !next.matches("p:not([id])") : text.length < 40 && (isNamed || next.id !== "");
  }

  /** Reports whether the list keeps room below its rows for those that it has not drawn. */
  hasBlankRoom() {
    const last = this.lastRow();
    for (let inner = /** @type {Element} */ (last.el); inner !== this.area && !isFollowedByContent(inner); ) {
      const outer = parentOf(inner);
      if (!outer || outer === document.body) break;
      const room =
        outer === this.area ? this.area.scrollHeight - last.bottom : outlineOf(outer).bottom - outlineOf(last.el).bottom;
      if (room > Math.max(3 * (last.bottom - last.top), 100)) return this.scrolls();
      inner = outer;
    }
    return false;
  }

  scrolls() {
    return this.area.scrollHeight > this.area.clientHeight + 1;
  }

  /** Reports whether the list fills most of an area that scrolls, whose script may load more at its end. */
  fillsArea() {
    const { scrollHeight, clientHeight } = this.area;
    const endsNearBottom = scrollHeight - this.lastRow().bottom < (this.isPage() ? 1.5 * clientHeight : clientHeight / 2);
    const isText = this.lastRow().el.matches("dd, dt");
    return this.scrolls() && endsNearBottom && !isText && this.height() > scrollHeight / 3 && this.hasLikeRows();
  }

  /** Reports whether most rows are built alike and of like height, as records are and the sections of a text are not. */
  hasLikeRows() {
    const { rows } = this.part;
    const heights = rows.map((row) => row.bottom - row.top).sort((a, b) => a - b);
    const builds = Array.from(Map.groupBy(rows, (row) => buildOf(row.el)).values());
    return builds.some((alike) => alike.length * 2 > rows.length) && heights[heights.length >> 1] < this.area.clientHeight;
  }

  /** Reports whether the rows are the paragraphs or the sections of a text. */
  isProse() {
    const { rows, container } = this.part;
    if (rows[0].el.matches("p:not([class])"))
      return !container.matches("div[id]") || container.querySelector(":scope > :not(p)") !== null;
    return rows[0].el.matches("section:not([class]), pre, h1, h2, h3, h4");
  }

  /** Reports whether something follows the list that is a control only if a script listens to it. */
  hasUnclearTail() {
    const isUnclear = (/** @type {HTMLElement} */ el) =>
      contentOf(el) && collapse(el.innerText).length < 60 && loadersIn([el]).length === 0;
    return this.part.rows.length > 0 && !this.isProse() && this.tail().slice(0, 2).some(isUnclear);
  }

  /** @param {boolean} all */
  isWorthTrying(all) {
    const { rows, container } = this.part;
    const runsSideways = rows.length > 0 && outlineOf(this.lastRow().el).left > outlineOf(container).right;
    const isLoneBox = rows.length === 1 && !rows[0].el.matches(RECORDS);
    if (rows.length === 0 || isLoneBox || runsSideways || this.isProse() || isInRecord(container)) return false;
    if (this.loaders().length > 0) return true;
    return rows.length >= MIN_ITEMS && (this.hasSentinel() || this.hasBlankRoom() || this.fillsArea() || (all && !this.isPage()));
  }

  /** Reports whether nothing but its size speaks for trying the list. */
  isGuess() {
    return this.loaders().length === 0 && !this.hasSentinel() && !this.hasBlankRoom();
  }

  describe() {
    const { container, rows } = this.part;
    const after = this.loaders().map(identityOf).join() || (this.hasSentinel() ? this.tail().slice(0, 1).map(kindOf).join() : "");
    return {
      template: [kindOf(container), ...this.kinds, after].join(" "),
      items: rows.length,
      hasControl: this.loaders().length > 0,
      expectsMore: this.hasSentinel() || this.hasBlankRoom(),
    };
  }

  /** Copies the rows that show before anything is tried, and reports whether there are more than when it was found. */
  begin() {
    this.extent = this.area.scrollHeight;
    this.newItems();
    const sample = this.sample();
    this.hasGrownUnasked = sample.length > this.part.rows.length;
    if (sample.length > 0) this.part.rows = [];
    this.part.merge(sample.length > 0 ? sample : this.part.rows, 0);
    return this.hasGrownUnasked;
  }

  /** Returns the items that have appeared outside the list's container. */
  newItems() {
    const model = this.lastRow().el;
    const root = this.part.container.isConnected ? this.part.container.getRootNode() : document;
    const fresh = Array.from(/** @type {Document} */ (root).querySelectorAll(CSS.escape(model.localName))).filter(
      (el) => !this.seen.has(el),
    );
    for (const el of fresh) this.seen.add(el);
    const isAlike = (/** @type {Element} */ el) => this.kinds.has(likenessOf(el)) && buildOf(el) === buildOf(model);
    const isKin = (/** @type {Element} */ el) =>
      el.classList.length > 0 || kindOf(/** @type {Element} */ (el.parentElement ?? el)) === kindOf(this.part.container);
    return fresh.filter((el) => el.parentElement !== this.part.container && isAlike(el) && isKin(el));
  }

  /** Turns to the container in which the list goes on, if there is a new one. */
  follow() {
    const isInNewRow = (/** @type {Element} */ el) =>
      nearest(parentOf(el), (at) => at.parentElement === this.part.container && this.kinds.has(likenessOf(at)));
    const item = this.newItems().findLast((el) => contentOf(el) && !isInNewRow(el) && !el.closest(`dialog, [role$=dialog]`));
    const container = item?.parentElement;
    if (!container) return;
    if (!this.part.container.isConnected) {
      this.part.container = container;
      return;
    }
    const next = new ListPart(container, this.kinds);
    if (next.presentRows().length === 0) return;
    this.part = next;
    this.parts.push(next);
  }

  /**
   * Takes in the rows that show now, and says what has become of the list.
   * @param {boolean} afterPress
   */
  gather(afterPress) {
    const extent = this.extent;
    this.extent = this.area.scrollHeight;
    this.follow();
    const { part } = this;
    const sample = this.sample();
    const before = part.rows.length;
    const isBusy = afterPress && this.control?.matches(':disabled, [aria-busy="true"], [aria-disabled="true"]');
    const within = part.grownWithin(sample);
    if (before === 0 && sample.length === 0) return {};
    const start = before === 0 || within > 0 ? 0 : (part.align(sample) ?? (afterPress ? null : part.alignByPlace(sample)));
    const hasShrunk = afterPress && start === 0 && sample.length < before - 1;
    if (start === null || hasShrunk) {
      part.hasLostRows ||= afterPress;
      return { isBusy, replaced: afterPress, skipped: sample[0]?.top > this.lastRow().bottom };
    }

    const added = within + Math.max(start + sample.length - before, 0);
    this.size += part.merge(sample, start);
    this.isControlProven ||= afterPress && added > 0;
    const distinct = new Set(sample.map((row) => row.content)).size;
    return {
      added,
      isBusy,
      size: this.size,
      isWindow: start > 0 && this.lastRow().bottom <= extent,
      hasPlaceholders: this.isDistinct && start > 0 && distinct < sample.length,
    };
  }

  /**
   * Scrolls so that the last row is at the top, to the end of the area, or away from both.
   * @param {"rows" | "end" | "away"} to
   */
  scroll(to) {
    const { area } = this;
    const margin = Math.min(area.clientHeight / 10, (this.lastRow().bottom - this.lastRow().top) / 2);
    const top = { rows: this.lastRow().bottom - margin, end: area.scrollHeight, away: 0 }[to];
    // On a page too short to scroll, a sentinel leaves the viewport only if it is pushed out.
    if (to === "away" && this.isPage()) override(document.documentElement, "padding-top", "200vh");
    else unveil();
    if (!this.isPage()) area.scrollIntoView({ block: "nearest", behavior: "instant" });
    area.scrollTo({ top, behavior: "instant" });
  }
}

/**
 * Returns what a control keeps from one load to the next. Its label may count what is left.
 * @param {HTMLElement} el
 */
function identityOf(el) {
  return `${kindOf(el)} ${nameOf(el, collapse(el.innerText)).replace(/[\d.,\s]+/g, " ")}`;
}

/**
 * Returns the part of a list that is in a container, if it has had rows that the container no longer shows.
 * @param {Element} container
 */
function listWithLostRows(container) {
  for (const list of lists) {
    const part = list.parts.find((candidate) => candidate.container === container);
    if (part?.hasLostRows) return part;
  }
  return null;
}

/** @param {number} index */
function listAt(index) {
  if (!lists[index]) throw new Error("the page was replaced while its list was loading");
  return lists[index];
}

/**
 * Winds a list's own area back to its start, and reports whether that moved it.
 * @param {number} index
 */
function rewindList(index) {
  const { area } = listAt(index);
  const moved = area.scrollTop > 0;
  area.scrollTo({ top: 0, behavior: "instant" });
  return moved;
}

/** @param {number} index */
function beginList(index) {
  return listAt(index).begin();
}

/**
 * @param {number} index
 * @param {boolean} afterPress
 */
function gatherList(index, afterPress) {
  return listAt(index).gather(afterPress);
}

/**
 * @param {number} index
 * @param {"rows" | "end" | "away"} to
 */
function scrollList(index, to) {
  listAt(index).scroll(to);
}

/**
 * Returns the ref of the control to press next, or "" if there is none that can be pressed now.
 * @param {number} index
 * @param {number} usedRefs the highest ref of the session
 */
function nextLoader(index, usedRefs) {
  lastRef = Math.max(lastRef, usedRefs);
  const list = listAt(index);
  const control = list.loaders().find((el) => !el.matches(':disabled, [aria-disabled="true"]'));
  return { ref: control ? refOf(control) : "", lastRef };
}

/** @param {number} index */
function forgetPresses(index) {
  listAt(index).pressed.clear();
}

/** @param {string} ref */
function loaderEffect(ref) {
  const el = elementOf(ref);
  return effectOf(el, roleOf(el) || "clickable");
}

/**
 * Presses a control without the mouse, which a banner could be in the way of. If that would submit a form, the
 * form's own handlers do not hear of it either. Reports whether a control that is named a loader was stopped so.
 * @param {number} index
 * @param {string} ref
 */
function pressLoader(index, ref) {
  const list = listAt(index);
  const el = elementOf(ref);
  list.control = el;
  list.controlIdentity = identityOf(el);
  list.pressed.add(list.controlIdentity);
  el.scrollIntoView({ block: "nearest", behavior: "instant" });

  let wouldSubmit = false;
  const stop = (/** @type {Event} */ event) => {
    wouldSubmit = true;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  const root = el.getRootNode() === document ? window : el.getRootNode();
  root.addEventListener("submit", stop, true);
  el.click();
  root.removeEventListener("submit", stop, true);
  return wouldSubmit && isNamedLoader(el);
}
