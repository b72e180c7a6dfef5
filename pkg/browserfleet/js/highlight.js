// Selecting a passage of text, for a toolbar or a key to act on.

/**
 * Selects the first match of a pattern, and reports whether there is one.
 * @param {string} ref a field, an editor or another element to look in, or "" for the page
 * @param {string} pattern a regular expression
 */
function highlight(ref, pattern) {
  const el = ref ? elementOf(ref) : document.body;
  // Whether a guess is found would give a secret away, letter by letter.
  if (isPassword(el) || holdsSecret(el)) throw new Error(`${ref} holds a secret, of which no part can be highlighted`);
  if (ref) aim(ref);
  const select = isTag(el, "input") || isTag(el, "textarea") ? selectInField.bind(null, el) : selectPassageIn.bind(null, el);
  const asWholeWords = `(?<!\\w)${pattern}(?!\\w)`;
  return select(asWholeWords) || select(pattern);
}

/**
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {string} pattern
 */
function selectInField(field, pattern) {
  if (field.selectionStart === null) throw new Error(`no part of a field of the type ${field.type} can be highlighted; use type`);
  const match = new RegExp(pattern).exec(field.value);
  if (!match) return false;
  field.focus();
  field.setSelectionRange(match.index, match.index + match[0].length);
  return true;
}
