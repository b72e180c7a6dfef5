// Finding the lists that may grow, by their structure alone: a run of like items, and what follows it.

/** Lists with fewer items are not tried, unless a control follows them. */
const MIN_ITEMS = 3;
const MAX_LISTS = 8;
/** How much text after a list, in characters, shows that the page has gone on to something else. */
const MAX_TAIL_TEXT = 200;

const NEVER_LISTS = "head, script, style, template, svg, pre, p, select, math, tr, [role=row], [role=tablist], [role=menu]";
const PRESSABLE = "button, input[type=button], [role=button], a, [onclick], [hx-get], [hx-post], [data-hx-get], [data-hx-post]";
const NEVER_LOADS = `[aria-haspopup], [aria-pressed], [aria-expanded=true], [role=tab], [role=switch], [data-toggle], [data-bs-toggle],
  [popovertarget], [download], [target=_blank], button[type=reset]`;
/** The names that programmers give to controls which do something other than load more. */
const OTHER_PURPOSE = new Set(
  `add archive basket buy cart checkout copy create delete login logout new newsletter print remove save send share signin signup
   subscribe wishlist`.split(/\s+/),
);
/** The names that they give to those which do. */
const LOADER_NAME = /(load|show|see|view|get|fetch).?(more|next)|(^|[\s_-])more($|\s)/i;

/** @param {Element} el */
function namesOf(el) {
  return `${el.id} ${el.getAttribute("class") ?? ""} ${el.getAttribute("name") ?? ""}`;
}

/** @param {Element} el */
function isNamedLoader(el) {
  return LOADER_NAME.test(namesOf(el));
}

/** @param {Element} el */
function hasOtherPurpose(el) {
  const words = namesOf(el).split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/);
  return !isNamedLoader(el) && words.some((word) => OTHER_PURPOSE.has(word.toLowerCase()));
}

/**
 * Returns the box of an element, also if that is only the box of its children.
 * @param {Element} el
 */
function outlineOf(el) {
  if (el.getClientRects().length > 0) return el.getBoundingClientRect();
  const range = document.createRange();
  range.selectNodeContents(el);
  return range.getBoundingClientRect();
}

/**
 * Returns what tells one row from another: its text, or else its picture.
 * @param {Element} el
 */
function contentOf(el) {
  const text = el.textContent.trim() + (shadowOf(el)?.textContent.trim() ?? "");
  return text || ((isTag(el, "img") ? el : el.querySelector("img"))?.getAttribute("src") ?? "");
}

/**
 * Returns what the items of one list have in common. The classes of a row change with its state.
 * @param {Element} el
 */
function likenessOf(el) {
  return el.matches(RECORDS) ? el.localName : kindOf(el);
}

/** @param {Element} el */
function buildOf(el) {
  return Array.from(el.children, (child) => child.localName).join();
}

/**
 * Returns the children that could be rows. Spacers and pinned headers are none.
 * @param {Element} container
 */
function drawnRows(container) {
  const isRow = (/** @type {Element} */ el) =>
    !el.matches(NEVER_RECORDS) &&
    contentOf(el) &&
    outlineOf(el).height > 0 &&
    !/sticky|fixed/.test(getComputedStyle(el).position);
  return /** @type {HTMLElement[]} */ (Array.from(container.children).filter(isRow));
}

/**
 * Returns the rows from the first item to the last. Those between may be of another kind, as a day's heading is.
 * @param {HTMLElement[]} rows
 * @param {Set<string>} kinds
 */
function spanOfItems(rows, kinds) {
  const isItem = (/** @type {Element} */ el) => kinds.has(likenessOf(el));
  const span = rows.slice(Math.max(rows.findIndex(isItem), 0), rows.findLastIndex(isItem) + 1);
  const [previous, last] = span.slice(-2);
  if (!last) return span;
  const control = last.querySelector(PRESSABLE);
  const isOnlyControl = control && contentOf(control) === contentOf(last) && buildOf(last) !== buildOf(previous);
  const isBanner = last.querySelector("[colspan]") && !previous.querySelector("[colspan]");
  return isOnlyControl || isBanner ? span.slice(0, -1) : span;
}

/**
 * Returns the kinds of item in a container: those that recur, with the tag that takes the most room.
 * @param {HTMLElement[]} rows
 */
function itemKinds(rows) {
  const isBlock = (/** @type {Element} */ el) => getComputedStyle(el).display !== "inline" || el.childElementCount > 0;
  // Several lists side by side are no list of lists.
  const mayBeItems = (/** @type {HTMLElement[]} */ group) =>
    !group[0].matches("ul, ol, table, button") && (group.length > 1 || (rows.length === 1 && group[0].matches(RECORDS)));
  const groups = Array.from(Map.groupBy(rows.filter(isBlock), likenessOf).values()).filter(mayBeItems);
  const room = (/** @type {HTMLElement[]} */ group) => group.length * group.reduce((sum, el) => sum + outlineOf(el).height, 0);
  const largest = groups.sort((a, b) => room(b) - room(a))[0];
  return new Set(groups.filter((group) => group[0].localName === largest[0].localName).map((group) => likenessOf(group[0])));
}

/**
 * Returns the elements that follow a list's last item, up to where something else begins.
 * @param {Element} last
 */
function tailAfter(last) {
  const maxLevels = 5;
  const maxElements = 6;
  /** @type {HTMLElement[]} */
  const tail = [];
  /** @type {Element | null} */
  let at = last;
  for (let level = 0; at && level < maxLevels && at !== document.body; level++, at = parentOf(at)) {
    for (let next = at.nextElementSibling; next; next = next.nextElementSibling) {
      if (next.matches("script, style, template, noscript, br, hr")) continue;
      const el = /** @type {HTMLElement} */ (next);
      const startsOther = el.matches("h1, h2, h3, aside, body > footer") || el.querySelector("h1, h2, h3");
      if (startsOther || (el.innerText ?? "").length > MAX_TAIL_TEXT || tail.length === maxElements) return tail;
      tail.push(el);
    }
  }
  return tail;
}

/**
 * Returns the outermost controls in an element.
 * @param {HTMLElement} el
 * @returns {HTMLElement[]}
 */
function controlsIn(el) {
  if (el.matches(PRESSABLE)) return [el];
  const children = /** @type {HTMLElement[]} */ (Array.from((shadowOf(el) ?? el).children));
  const inner = children.flatMap(controlsIn);
  const behavesAsOne = listensFor(el, "press") || getComputedStyle(el).cursor === "pointer";
  return behavesAsOne && !inner.some((control) => control.matches(PRESSABLE)) ? [el] : inner;
}

/** @param {HTMLElement} el */
function leadsElsewhere(el) {
  return isTag(el, "a") && !/^(#!?$|javascript:|$)/.test(el.getAttribute("href") ?? "");
}

/**
 * Reports whether a link leads to a further part of this page's list, which a script may load in its place.
 * @param {HTMLElement} el
 */
function leadsOn(el) {
  const href = el.getAttribute("href") ?? "";
  if (href.startsWith("#")) return isNamedLoader(el) || listensFor(el, "press");
  const to = URL.parse(href, document.baseURI);
  const directory = location.pathname.replace(/(\/page\/\d+)?\/?$/, "");
  const isScripted = listensFor(el, "press") || el.getAttributeNames().some((name) => /^(hx-|data-|onclick)/.test(name));
  return (
    to?.origin === location.origin &&
    /\d/.test(to.href.slice(to.origin.length)) &&
    (isScripted || to.pathname.startsWith(directory))
  );
}

/**
 * Returns the controls after a list that could load more. One among many is part of a toolbar or a pager.
 * @param {HTMLElement[]} tail
 */
function loadersIn(tail) {
  const mostButtons = 3;
  const isScripted = (/** @type {HTMLElement} */ el) => listensFor(el, "press") || el.matches("[onclick], [hx-get], [hx-post]");
  const isCandidate = (/** @type {HTMLElement} */ el) =>
    !el.matches(NEVER_LOADS) &&
    !isCaptcha(el) &&
    !hasOtherPurpose(el) &&
    (!isSubmitter(el) || isNamedLoader(el) || isScripted(el));
  const groups = tail.map((el) => controlsIn(el).filter(isShown));
  const buttons = groups.map((group) => group.filter((el) => !leadsElsewhere(el))).filter((group) => group.length > 0);
  const few = buttons.flat().length <= mostButtons ? buttons.flat() : buttons[0].length === 1 ? buttons[0] : [];
  const loneLinks = groups.filter((group) => group.length === 1 && leadsElsewhere(group[0]) && leadsOn(group[0]));
  const named = groups.flat().filter((el) => isNamedLoader(el) && (!leadsElsewhere(el) || leadsOn(el)));
  return Array.from(new Set([...named.slice(0, 1), ...few, ...loneLinks.flat().slice(0, 1)])).filter(isCandidate);
}

/**
 * Reports whether a container lies in one of several records, as the features in a product's card do.
 * The rows of a page's layout are alike too, but only one of them has such a list.
 * @param {Element} container
 */
function isInRecord(container) {
  const isOneOfMany = (/** @type {Element} */ el) => {
    const alike = Array.from(el.parentElement?.children ?? []).filter(
      (other) => likenessOf(other) === likenessOf(el) && buildOf(other) === buildOf(el),
    );
    const hasSuchList = (/** @type {Element} */ other) =>
      [other, ...other.querySelectorAll(CSS.escape(container.localName))].some(
        (inner) => kindOf(inner) === kindOf(container) && inner.childElementCount > 1,
      );
    return alike.length >= MIN_ITEMS && !el.matches("section") && alike.filter(hasSuchList).length >= MIN_ITEMS;
  };
  return nearest(container, isOneOfMany, 4) !== null;
}

/**
 * Yields each element that has several children or a record, outside the page's margins.
 * @param {Element} el
 * @returns {Generator<HTMLElement>}
 */
function* containersIn(el) {
  if ((el.childElementCount === 0 && !shadowOf(el)) || el.matches(NEVER_LISTS) || el.matches(MARGINS)) return;
  if (el.childElementCount > 1 || el.firstElementChild?.matches(RECORDS)) yield/** @type {HTMLElement} */ (el);
  for (const child of [...el.children, ...(shadowOf(el)?.children ?? [])]) yield* containersIn(child);
}

/** @type {GrowingList[]} Every list that has been found. Go names one by its index. */
const lists = [];

/**
 * Finds the lists that show a sign of having more, or with all set every list, and describes those that are new.
 * Without hints it first asks for them, if they could matter.
 * @param {boolean} all
 * @param {boolean} hasHints
 */
function findLists(all, hasHints) {
  const known = new Set(lists.flatMap((list) => list.parts.map((part) => part.container)));
  /** @type {GrowingList[]} */
  const candidates = [];
  for (const container of document.body ? containersIn(document.body) : []) {
    const kinds = known.has(container) || !hasLikeChildren(container) ? new Set() : itemKinds(drawnRows(container));
    if (kinds.size > 0) candidates.push(new GrowingList(container, kinds));
  }
  if (!hasHints && candidates.some((list) => list.hasUnclearTail())) return { needsHints: true };

  const found = candidates.filter((list) => list.isWorthTrying(all));
  // Of two lists before one control, it more likely belongs to the later.
  const hasControl = (/** @type {GrowingList} */ list) => Number(list.loaders().length > 0);
  const rank = (/** @type {GrowingList} */ list) => (hasControl(list) ? list.lastRow().bottom : list.height());
  found.sort((a, b) => hasControl(b) - hasControl(a) || rank(b) - rank(a));
  // One scroll to the end of an area tries every guess in it.
  const isSpare = (/** @type {GrowingList} */ list, /** @type {number} */ i) =>
    list.isGuess() && found.slice(0, i).some((other) => other.area === list.area);
  const chosen = found.filter((list, i) => !isSpare(list, i)).slice(0, Math.max(MAX_LISTS - lists.length, 0));
  return {
    lists: chosen.map((list) => ({ index: lists.push(list) - 1, ...list.describe() })),
    hasFrames: document.querySelector("iframe, frame") !== null,
  };
}

/**
 * Reports whether a container could hold a list, going by its markup alone. That is far cheaper than by its layout.
 * @param {Element} container
 */
function hasLikeChildren(container) {
  const kinds = Array.from(container.children, likenessOf);
  return (
    kinds.length === 1 || new Set(kinds).size < kinds.length || container.querySelector(":scope > :is(li, article)") !== null
  );
}

/**
 * Returns the frames that show.
 * @param {number} usedRefs the highest ref of the session
 */
function framesInView(usedRefs) {
  lastRef = Math.max(lastRef, usedRefs);
  const frames = /** @type {HTMLIFrameElement[]} */ (Array.from(document.querySelectorAll("iframe, frame")).filter(isShown));
  return { frames: frames.map((frame) => ({ ref: refOf(frame), url: frame.src })), lastRef };
}
