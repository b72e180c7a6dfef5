// Editors of rich text and of code.

/**
 * Reports whether el edits a text of many lines. The parts of a date field are editable too, and are not that.
 * @param {HTMLElement} el
 */
function isEditor(el) {
  return el.isContentEditable && !el.parentElement?.isContentEditable && !el.matches("[role=spinbutton], [role=combobox]");
}

/** @param {Element} el */
function isBlock(el) {
  return !/^(inline|contents|ruby)/.test(getComputedStyle(el).display);
}

/**
 * Reports whether a part of an editor is not its text: a placeholder, a spacer or a cursor.
 * @param {HTMLElement} el
 */
function isEditorsOwn(el) {
  if (el.localName === "br") return false;
  if (UNREADABLE.has(el.localName) || !el.checkVisibility()) return true;
  if (el.matches("div:empty") && el.style.height) return true;
  const isInert = el.matches('[aria-hidden="true"]') || getComputedStyle(el).pointerEvents === "none" || !el.textContent;
  return isInert && el.matches('[contenteditable="false"]');
}

/**
 * Returns the text in an editor or in one of its blocks, with a line for each block.
 * @param {Element} el
 * @returns {string}
 */
function editorText(el) {
  const keepsSpaces = /^(pre|break-spaces)/.test(getComputedStyle(el).whiteSpace);
  /** @type {string[]} */
  const lines = [];
  let run = "";
  const endRun = () => {
    // A break at the end of a block only gives it a height.
    if (run.trim() || run.includes("\n")) lines.push(isBlock(el) ? run.replace(/\n$/, "") : run);
    run = "";
  };
  for (const child of el.childNodes) {
    if (isText(child)) run += keepsSpaces ? child.data : child.data.replace(/[ \t\r\n]+/g, " ");
    else if (!isElement(child) || isEditorsOwn(child)) continue;
    else if (child.localName === "br") run += "\n";
    else if (!isBlock(child)) run += editorText(child);
    else {
      endRun();
      lines.push(editorText(child));
    }
  }
  if (lines.length === 0 && !isBlock(el)) lines.push(run);
  else endRun();
  return lines
    .join("\n")
    .replace(/\u00a0/g, " ")
    .replace(/[\u200b\ufeff\u{e0000}-\u{e007f}]/gu, "");
}

/**
 * Selects a passage among the lines that an editor has drawn, and reports whether it is there.
 * @param {string} ref
 * @param {string} pattern a regular expression
 */
function selectPassage(ref, pattern) {
  return selectPassageIn(elementOf(ref), pattern);
}

/**
 * @param {Element} root
 * @param {string} pattern
 */
function selectPassageIn(root, pattern) {
  /** @type {{ node: Text, start: number }[]} */
  const pieces = [];
  let text = "";
  const visit = (/** @type {Element} */ el) => {
    for (const child of el.childNodes) {
      if (isText(child)) {
        pieces.push({ node: child, start: text.length });
        text += child.data;
      } else if (isElement(child) && !isEditorsOwn(child) && !holdsSecret(child)) {
        const gap = isBlock(child) || child.localName === "br" ? "\n" : "";
        text += gap;
        visit(child);
        text += gap;
      }
    }
  };
  visit(root);
  const match = new RegExp(pattern).exec(text);
  if (!match) return false;
  const [start, end] = [match.index, match.index + match[0].length];
  const first = pieces.findLast((piece) => piece.start <= start);
  const last = pieces.findLast((piece) => piece.start < end);
  if (!first || !last) return false;
  document.getSelection()?.setBaseAndExtent(first.node, start - first.start, last.node, end - last.start);
  return true;
}

/**
 * Puts lines into an editor at its selection. Enter could send what is there, so they come as if pasted.
 * The system's clipboard has no part in it.
 * @param {string} ref
 * @param {string} text
 */
function insertLines(ref, text) {
  const editor = elementOf(ref);
  if (!holds(editor, focusedElement())) throw new Error(`${ref} lost the focus, so nothing was typed`);
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const anchor = document.getSelection()?.anchorNode;
  const target = anchor && isElement(anchor) ? anchor : (anchor?.parentElement ?? editor);
  const paste = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  if (!target.dispatchEvent(paste)) return; // the editor has taken it
  text.split("\n").forEach((line, i) => {
    if (i > 0) document.execCommand("insertParagraph");
    if (line) document.execCommand("insertText", false, line);
  });
}
