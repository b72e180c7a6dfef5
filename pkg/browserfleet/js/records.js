// Where an element stands in the page's structure, and which elements are the
// records of a list. None of this depends on the page's wording.

/**
 * @typedef {object} ListRecord one row, card or item
 * @property {number} list the place that it shares with the other records of its list
 * @property {number} id which tells it from them, within one snapshot
 */

const RECORDS = `${ROWS}, article, [role=article], [role=option], [role=treeitem]`;
const NEVER_RECORDS = "td, th, br, hr, option, script, style, template, svg *, [role$=cell], [role=columnheader]";
const MARGINS = "nav, aside, header, footer, [role=navigation], [role=complementary], [role=banner], [role=contentinfo]";
/** How many lists around an element are noted, from the innermost. */
const MAX_NESTED_RECORDS = 4;

/**
 * Returns an element's tag and first class. Later classes tend to be states, like "selected".
 * @param {Element} el
 */
function kindOf(el) {
  return `${el.localName}.${(el.classList[0] ?? "").replace(/\d+/g, "")}`;
}

/**
 * Returns the place of an element: a hash of the kinds of element that lead down to it.
 * @param {Element} el
 * @param {number} parentPlace
 */
function placeOf(el, parentPlace) {
  // The classes of a row or of the page itself change with its state.
  let step = el.matches(`html, body, ${RECORDS}`) ? el.localName : kindOf(el);
  if (el.hasAttribute("colspan")) step += " spanning"; // a banner among a table's rows
  let hash = parentPlace;
  for (const character of `/${step}`) hash = Math.imul(hash ^ character.charCodeAt(0), 16777619); // FNV-1a
  return hash >>> 0;
}

/**
 * Returns the children of parent that are built alike, and so make up a list.
 * @param {ParentNode} parent
 * @returns {Set<Element>}
 */
function repeatedChildren(parent) {
  const children = Array.from(parent.children).filter((child) => !child.matches(NEVER_RECORDS));
  const repeated = new Set();
  for (const group of Map.groupBy(children, kindOf).values()) {
    const builds = Map.groupBy(group, (el) => Array.from(el.children, kindOf).join());
    const mostAlike = Math.max(...Array.from(builds.values(), (alike) => alike.length));
    // Elements with no class are a list only where there is little else.
    const isList = group[0].classList.length > 0 ? mostAlike >= 2 : mostAlike >= 3 && group.length >= children.length * 0.8;
    if (isList) for (const el of group) repeated.add(el);
  }
  return repeated;
}

/** Finds the records of one snapshot. */
class RecordFinder {
  /** @type {Map<ParentNode, Set<Element>>} */
  repeatedByParent = new Map();
  lastID = 0;

  /** @param {Element} el */
  isRecord(el) {
    if (el.matches(RECORDS)) return true;
    const parent = el.parentNode;
    if (!parent || parent.childElementCount < 2) return false;
    const repeated = this.repeatedByParent.get(parent) ?? repeatedChildren(parent);
    this.repeatedByParent.set(parent, repeated);
    return repeated.has(el);
  }

  /**
   * Returns where el stands, given where its parent does.
   * @param {Element} el
   * @param {{ place: number, records: ListRecord[], margin: boolean }} outer
   */
  locate(el, outer) {
    const place = placeOf(el, outer.place);
    let records = outer.records;
    if (this.isRecord(el)) {
      this.lastID += 1;
      records = [{ list: place, id: this.lastID }, ...records].slice(0, MAX_NESTED_RECORDS);
    }
    // A card may have a header and a footer of its own.
    const margin = outer.margin || (el.matches(MARGINS) && !el.closest("article, li"));
    return { place, records, margin };
  }
}
