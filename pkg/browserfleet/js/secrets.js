// Putting a secret into a field, and keeping secrets out of pictures.

/** @type {WeakSet<Element>} Fields that have been given a secret, or a part of one. */
const secretFields = new WeakSet();

/** @param {Element} el */
function holdsSecret(el) {
  return secretChoices.has(el) || (secretFields.has(el) && /** @type {HTMLInputElement} */ (el).value !== "");
}

/**
 * Returns the origin of the document that a field is in. The page cannot change what this world sees of it.
 * @param {string} ref
 */
function originOf(ref) {
  elementOf(ref);
  return /^(https?|about):$/.test(location.protocol) ? self.origin : "null";
}

/**
 * Enters text as an editing command, which unlike a key can reach no other frame that takes the focus.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {string} text
 */
function insertSecret(field, text) {
  const key = { key: text.at(-1), bubbles: true, composed: true };
  secretFields.add(field);
  field.dispatchEvent(new KeyboardEvent("keydown", key));
  field.select();
  if (focusedElement() !== field) throw new Error("the field lost the focus, so the secret was not typed");
  document.execCommand("insertText", false, text);
  field.dispatchEvent(new KeyboardEvent("keyup", key));
}

/**
 * Returns the boxes among which a code is spread, a character in each, if el is the first.
 * @param {HTMLElement} el
 * @param {number} length
 */
function boxesFrom(el, length) {
  const inputs = (/** @type {Element} */ at) => Array.from(at.querySelectorAll("input")).filter(isShown);
  const group = nearest(el, (at) => inputs(at).length >= length, 4);
  const all = group ? inputs(group) : [];
  const boxes = all.slice(all.indexOf(/** @type {HTMLInputElement} */ (el))).slice(0, length);
  const isBox = (/** @type {HTMLInputElement} */ box) => box.maxLength === 1 || box.getBoundingClientRect().width < 80;
  return length > 1 && boxes.length === length && boxes.every(isBox) ? boxes : [];
}

/**
 * Enters the next part of a secret, and returns how many characters are in by then.
 * @param {string} ref
 * @param {string} text
 * @param {number} done how many were in before
 */
function fillSecret(ref, text, done) {
  const el = enabledElement(ref);
  const boxes = boxesFrom(el, text.length);
  if (boxes.length > 0) {
    boxes[done].focus();
    insertSecret(boxes[done], text[done]);
    return done + 1;
  }
  if (!(isTag(el, "input") || isTag(el, "textarea")) || el.matches("[type=range], [type=color]")) {
    throw new Error(`${ref} is not a plain text field or a date field; a dropdown takes a secret by select`);
  }
  if (PICKED_TYPES.includes(el.type)) {
    prepareTyping(ref, text);
    secretFields.add(el);
    return text.length;
  }
  prepareTyping(ref, "");
  insertSecret(el, text);
  // A part of a secret would not be known for one if the page showed it. A page may space out a number.
  const essence = (/** @type {string} */ value) => value.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();
  if (el.isConnected && el.value && essence(el.value) !== essence(text)) {
    el.select();
    document.execCommand("delete");
    throw new Error(`${ref} does not take the whole secret, and has been emptied`);
  }
  return text.length;
}

/** @type {(Text | HTMLElement)[]} What shownTexts has listed. */
let shownNodes = [];
/** @type {(() => void)[]} */
let unveilings = [];
/** @type {Set<Element>} */
const veiledFrames = new Set();

/**
 * Lists all text that a picture of this frame could show, and the frames in it.
 * @param {number} usedRefs the highest ref of the session
 */
function shownTexts(usedRefs) {
  lastRef = Math.max(lastRef, usedRefs);
  shownNodes = [];
  /** @type {string[]} */
  const texts = [];
  /** @type {string[]} */
  const frames = [];
  const note = (/** @type {Text | HTMLElement} */ node, /** @type {string} */ text) => {
    if (text.trim()) texts[shownNodes.push(node) - 1] = text;
  };
  const visit = (/** @type {HTMLElement} */ el) => {
    const style = getComputedStyle(el);
    if (UNREADABLE.has(el.localName) || style.display === "none") return;
    if (style.visibility === "visible") {
      if (el.matches("iframe, frame") && !veiledFrames.has(el)) frames.push(refOf(el));
      const field = /** @type {HTMLInputElement} */ (el);
      const isPlain = style.getPropertyValue("-webkit-text-security") === "none";
      const typed = isPlain && el.matches("input, textarea") ? field.value : "";
      if (secretChoices.has(el) || (holdsSecret(el) && PICKED_TYPES.includes(field.type))) blot(faceOf(el));
      else if (typed && (isPassword(el) || holdsSecret(el))) veil(el);
      else
        note(
          el,
          [typed, field.value ? "" : field.placeholder, el.getAttribute("alt"), generatedText(el)].filter(Boolean).join(" "),
        );
    }
    for (const child of [...(shadowOf(el)?.childNodes ?? []), ...el.childNodes]) {
      if (isElement(child)) visit(child);
      else if (isText(child) && !isTag(el, "textarea")) note(child, child.data);
    }
  };
  if (document.documentElement) visit(document.documentElement);
  return { texts, frames, lastRef, veiled: unveilings.length > 0 };
}

/** @param {Element} el */
function generatedText(el) {
  const contents = ["::before", "::after"].map((part) => getComputedStyle(el, part).content);
  return contents.filter((content) => content.startsWith('"')).join(" ");
}

/**
 * Hides an element, or a field's characters, until unveil is called.
 * @param {HTMLElement} el
 */
function veil(el) {
  const isFilled = el.matches("input, textarea") && /** @type {HTMLInputElement} */ (el).value !== "";
  if (isFilled) override(el, "-webkit-text-security", "disc");
  else override(el, "visibility", "hidden");
}

/**
 * Hides all of an element until unveil is called. It is clipped, since one that is made invisible loses the focus.
 * @param {HTMLElement} el
 */
function blot(el) {
  override(el, "clip-path", "inset(50%)");
}

/**
 * Sets a style until unveil is called.
 * @param {HTMLElement} el
 * @param {string} name
 * @param {string} value
 */
function override(el, name, value) {
  const [before, priority] = [el.style.getPropertyValue(name), el.style.getPropertyPriority(name)];
  el.style.setProperty(name, value, "important");
  unveilings.push(() => el.style.setProperty(name, before, priority));
}

/**
 * Hides parts of what shownTexts has listed.
 * @param {{ index: number, text: string }[]} changes what each is to read instead
 */
function veilTexts(changes) {
  for (const { index, text } of changes) {
    const node = shownNodes[index];
    if (isElement(node)) {
      veil(node);
      continue;
    }
    const before = node.data;
    node.data = text;
    unveilings.push(() => {
      if (node.data === text) node.data = before;
    });
  }
}

/**
 * Hides a whole frame until unveil is called.
 * @param {string} ref
 */
function veilFrame(ref) {
  const frame = elementOf(ref);
  veiledFrames.add(frame);
  blot(frame);
}

function unveil() {
  for (const undo of unveilings.reverse()) undo();
  [shownNodes, unveilings] = [[], []];
  veiledFrames.clear();
}
