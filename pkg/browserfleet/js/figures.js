// Things that have no words: pictures, swatches and shapes. They are known by how they are drawn, and by what they listen for.

/** The least width and height of an icon, an outline and a surface. Anything smaller is an ornament, or is aimed at as a whole. */
const MIN_ICON = 8;
const MIN_OUTLINE = 24;
const MIN_SURFACE = 48;
const MAX_FILE_NAME = 30;

/**
 * Reports whether el has no content, so that only its style draws anything there.
 * @param {Element} el
 */
function isBlank(el) {
  return el.childElementCount === 0 && !hasOwnText(el) && !shadowOf(el) && !el.matches("input, textarea, img");
}

/**
 * @param {Element} el
 * @param {number} pixels
 */
function measuresAtLeast(el, pixels) {
  const box = el.getBoundingClientRect();
  return Math.min(box.width, box.height) >= pixels;
}

/**
 * Returns the role of a wordless thing that the mouse can use, or "".
 * @param {HTMLElement} el
 * @param {CSSStyleDeclaration} style
 */
function figureRoleOf(el, style) {
  // One corner changes both the width and the height, so the other seven handles are left out.
  if (/^(se|nwse)-resize$/.test(style.cursor) && isBlank(el)) return "resizer";
  if (isSurface(el)) return "surface";
  return isOutline(el) ? "outline" : "";
}

/**
 * Reports whether it matters where on el the mouse is, as on a map or a pad to draw on.
 * @param {Element} el
 */
function isSurface(el) {
  const followsMouse = isTag(el, "canvas") || (listensFor(el, "move") && isBlank(el));
  return followsMouse && listensFor(el, "press") && measuresAtLeast(el, MIN_SURFACE);
}

/**
 * Reports whether el is an empty box in a drawing, among shapes that the mouse can take hold of.
 * @param {Element} el
 */
function isOutline(el) {
  if (el.localName !== "rect" || listensFor(el, "press") || !measuresAtLeast(el, MIN_OUTLINE)) return false;
  const { fill, stroke } = getComputedStyle(el);
  const shapes = el.parentElement?.children ?? [];
  return fill === "none" && stroke !== "none" && Array.from(shapes).some((shape) => listensFor(shape, "press"));
}

/**
 * Returns the name of the file that a style sheet draws in an empty element, or "".
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 */
function pictureOf(el, style) {
  // A sheet of sprites is shifted to the one that shows, and its name says nothing of that.
  if (!isBlank(el) || /-\d/.test(style.backgroundPosition)) return "";
  const file = /url\("https?:[^"?#]*\/([\w-]+)\.[^"/]*"\)/.exec(style.content + style.backgroundImage);
  return clip(file?.[1] ?? "", MAX_FILE_NAME);
}

/**
 * Waits for the picture that a style sheet puts in an element's place, and reports whether there is one.
 * The element has no size while that is on its way.
 * @param {string} ref
 */
async function awaitPicture(ref) {
  const longestWait = 5000;
  const el = elementsByRef.get(ref)?.deref();
  const url = el?.isConnected && /^url\("([^"]+)"\)/.exec(getComputedStyle(el).content)?.[1];
  if (!url) return false;
  await new Promise((resolve) => {
    Object.assign(new Image(), { onload: resolve, onerror: resolve, src: url });
    setTimeout(resolve, longestWait);
  });
  return true;
}

/**
 * Returns what a line says of how a control looks.
 * @param {HTMLElement} el
 * @param {CSSStyleDeclaration} style
 * @param {Control} control
 * @param {Box} box
 */
function looksOf(el, style, { role, name, nameless, colour }, { left, top, right, bottom }) {
  const looks = [];
  const picture = nameless ? pictureOf(el, style) : "";
  if (picture && !name.split(/[\s_-]/).includes(picture)) looks.push(`picture=${quote(picture)}`);
  if (colour) looks.push(`color=${colour}`);
  if (colour || role === "surface" || role === "outline")
    looks.push(`size=${Math.round(right - left)}x${Math.round(bottom - top)}`);
  if (role === "outline") looks.push(`at=${Math.round(left)},${Math.round(top)}`);
  return looks;
}

/**
 * Returns words for an icon or a swatch that stands in the middle of a sentence, as in "Press ⚙ to go on", or "".
 * @param {HTMLElement} el
 * @param {CSSStyleDeclaration} style
 * @param {string} before the text of its line so far
 */
function wordsInPlaceOf(el, style, before) {
  if (!(isBlank(el) || el.matches("svg")) || !style.display.startsWith("inline")) return "";
  const isMidSentence = /\p{L}\s+$/u.test(before) && /^\s+\p{Ll}/u.test(el.nextSibling?.textContent ?? "");
  if (!isMidSentence || !measuresAtLeast(el, MIN_ICON)) return "";
  const colour = colourOf(el, style);
  if (colour) return `(color ${colour})`;
  const name = collapse(el.ariaLabel) || pictureOf(el, style) || iconOf(el);
  return name ? `(icon ${quote(name)})` : "";
}

/**
 * Scrolls an element into view, and returns the point of the viewport that is so far from its middle.
 * @param {string} ref
 * @param {number} dx
 * @param {number} dy
 */
function aimAtOffset(ref, dx, dy) {
  const el = enabledElement(ref);
  el.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const { left, top, width, height } = el.getBoundingClientRect();
  if (Math.abs(dx) > width / 2 || Math.abs(dy) > height / 2) {
    throw new Error(`${dx},${dy} from the middle of ${ref} is outside it: it is ${Math.round(width)} by ${Math.round(height)}`);
  }
  const point = { x: left + width / 2 + dx, y: top + height / 2 + dy };
  const hit = elementAt(point.x, point.y);
  if (!hit) throw new Error(`that point of ${ref} is not visible now; scroll to it`);
  if (!reaches(hit, el)) throw coveredBy(hit, `that point of ${ref}`);
  return point;
}
