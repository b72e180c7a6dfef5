// Choosing in a dropdown: a select element, or a widget whose options Go clicks.

/** @type {WeakSet<Element>} Dropdowns whose choice is a secret, and the options that were clicked for one. */
const secretChoices = new WeakSet();

/**
 * @param {string} ref a select element
 * @param {string} wanted the value or the text of one of its options
 */
function optionOf(ref, wanted) {
  const el = /** @type {HTMLSelectElement} */ (enabledElement(ref));
  const options = Array.from(el.options);
  const option =
    options.find((o) => collapse(o.label) === collapse(wanted)) ??
    options.find((o) => o.value === wanted) ??
    options.find((o) => collapse(o.label).toLowerCase() === collapse(wanted).toLowerCase());
  if (secretChoices.has(el) && (!option || option.matches(":disabled"))) throw new Error(`${ref} has no option for that secret`);
  if (!option) throw new Error(`${ref} has no option ${quote(wanted)}; it has ${optionsOf(el)}`);
  if (option.matches(":disabled")) throw new Error(`the option ${quote(wanted)} is disabled`);
  return option;
}

/** @type {{ select: HTMLSelectElement, options: HTMLOptionElement[], only: boolean } | null} */
let lastChoice = null;

/**
 * Chooses options of a select element, and returns their texts.
 * @param {string} ref
 * @param {string[]} wanted
 * @param {boolean} only whether a multiple one loses its other choices
 * @param {boolean} isSecret
 */
function selectOptions(ref, wanted, only, isSecret) {
  const select = /** @type {HTMLSelectElement} */ (enabledElement(ref));
  if (wanted.length > 1 && !select.multiple) throw new Error(`${ref} holds only one value`);
  const options = (wanted.length === 0 && !select.multiple ? [""] : wanted).map((value) => optionOf(ref, value));
  // A widget may stand in for it, and follow its changes.
  if (isShown(select)) aim(ref);
  select.focus();
  if (only && select.multiple) select.selectedIndex = -1;
  for (const option of options) option.selected = true;
  if (only || !select.multiple) markSecretChoice(ref, isSecret);
  lastChoice = { select, options, only };
  const labels = options.map((option) => collapse(option.label));
  announceChange(select);
  return labels;
}

/** Reports whether the page has left the last choice in a select element as it was made. */
function keepsChoice() {
  if (!lastChoice) return true;
  const { select, options, only } = lastChoice;
  const chosen = Array.from(select.selectedOptions, (option) => option.value);
  // A list may hand what is chosen on to another.
  const offered = options.filter((option) => Array.from(select.options).some((other) => other.value === option.value));
  return offered.every((option) => chosen.includes(option.value)) && (!only || chosen.length <= offered.length);
}

/**
 * Says whether the choice in a dropdown, or an option that is about to be clicked, is a secret.
 * @param {string} ref
 * @param {boolean} isSecret
 */
function markSecretChoice(ref, isSecret) {
  if (isSecret) secretChoices.add(elementOf(ref));
  else secretChoices.delete(elementOf(ref));
}

/**
 * Returns the lists that a control says are its own.
 * @param {Element} control
 */
function popupsOf(control) {
  const itself = control.matches("[role=listbox], [role=radiogroup]") ? [control] : [];
  const named = [control, control.parentElement?.closest("[role=combobox]") ?? control].flatMap((el) => [
    ...namedBy(el, "aria-controls"),
    ...namedBy(el, "aria-owns"),
  ]);
  return [...itself, ...named, ...control.querySelectorAll(POPUPS)];
}

/**
 * Says how some elements stand to a dropdown. It leaves out those that cannot be its options:
 * the parts of its own face, and a part of an option that repeats that option's text.
 * @param {string} ref
 * @param {string[]} refs
 */
function sortOptions(ref, refs) {
  const control = elementOf(ref);
  const [popups, face] = [popupsOf(control), faceOf(control)];
  const all = new Set(refs.flatMap((other) => elementsByRef.get(other)?.deref() ?? []));
  const active = [control, focusedElement() ?? control].flatMap((el) => namedBy(el, "aria-activedescendant"));
  return Array.from(all).flatMap((el) => {
    const isOwned = popups.some((popup) => holds(popup, el));
    const outer = nearest(parentOf(el), (at) => all.has(at), 4);
    const repeatsOuter = outer !== null && collapse(outer.textContent) === collapse(el.textContent);
    if (repeatsOuter || (!isOwned && face !== control && holds(face, el))) return [];
    // In some lists aria-selected only follows the keyboard.
    const isSelected = el.matches('[aria-multiselectable="true"] [aria-selected="true"]') && !active.some((one) => one === el);
    const hasTickedBox = el.matches(TICKED) || el.querySelector(TICKED) !== null;
    return { ref: refOf(el), isOwned, isTicked: isSelected || hasTickedBox || hasTick(el) };
  });
}

const TICKED = 'input:checked, [aria-checked="true"]';

/**
 * Returns a ref for the field that has the focus. With a ref, that must lie on that element.
 * @param {string} over
 * @param {number} usedRefs
 */
function focusedField(over, usedRefs) {
  lastRef = Math.max(lastRef, usedRefs);
  const el = focusedElement();
  const isEntry = el?.matches(`${ENTRIES}, [role=combobox]`) && !el.matches("[type=checkbox], [type=radio]");
  const fits = el && isEntry && (!over || overlap(el.getBoundingClientRect(), elementOf(over).getBoundingClientRect()));
  return { ref: fits ? refOf(el) : "", lastRef };
}

/**
 * @param {Box} a
 * @param {Box} b
 */
function overlap(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

/**
 * Returns a ref for the button or icon that takes one choice out of a dropdown, or "".
 * @param {string} ref
 * @param {string} choice
 * @param {number} usedRefs
 */
function removerOf(ref, choice, usedRefs) {
  lastRef = Math.max(lastRef, usedRefs);
  const face = faceOf(elementOf(ref));
  const says = (/** @type {Element} */ el) => collapse(el.textContent?.replace(/[×✕✖]/g, "")) === choice;
  const chip = Array.from(face.querySelectorAll("*")).findLast(
    (el) => says(el) && !el.closest("[role=listbox], [role=menu]") && drawsBox(el) && el.querySelector(REMOVERS),
  );
  const remover = Array.from(chip?.querySelectorAll(REMOVERS) ?? []).findLast(isShown);
  return { ref: remover ? refOf(remover) : "", lastRef };
}

const REMOVERS = "svg, i, button, [role=button], [role=presentation]:not(:has(*))";

/** Takes the focus away, which closes most lists. */
function dropFocus() {
  focusedElement()?.blur();
}

/**
 * @param {string} part
 * @param {string} control
 */
function isPartOf(part, control) {
  return holds(faceOf(elementOf(control)), elementOf(part));
}
