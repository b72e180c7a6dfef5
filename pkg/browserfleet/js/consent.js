// Finding a consent dialog that blocks the page, and the control that declines it.

/** The names that programmers and vendors give to such dialogs. */
const CONSENT_NAME =
  /cookie|consent|gdpr|\bcmp|privacy|onetrust|didomi|usercentrics|sp_message|cybot|truste|iubenda|osano|klaro/i;
const DECLINE_NAME = /reject|declin|deny|refus|disagree|necessary|essential|opt-?out/i;

/**
 * Returns what the markup calls an element, leaving out what a visitor reads.
 * @param {Element} el
 */
function markupNames(el) {
  const naming = Array.from(el.attributes).filter(({ name }) => /^(id|class|name|src|onclick|data-.*)$/.test(name));
  return naming.map(({ name, value }) => `${name} ${value.slice(0, MAX_NAME)}`).join(" ");
}

/** Returns the elements that lie over the page and keep a visitor from it. */
function overlays() {
  const modals = Array.from(document.querySelectorAll("dialog:modal, [aria-modal=true]")).filter(isShown);
  const isFixed = (/** @type {Element} */ el) => getComputedStyle(el).position === "fixed";
  const fixedAt = (/** @type {number} */ share) => nearest(elementAt(innerWidth / 2, innerHeight * share), isFixed);
  const middle = fixedAt(0.5);
  // The middle may show only a backdrop, with the dialog at an edge.
  const covers = middle ? [middle, fixedAt(0.95), fixedAt(0.05)] : [];
  return [...modals, ...covers.filter((el) => el !== null)];
}

/** Returns the consent dialog that blocks the page, or null. */
function consentDialog() {
  const isNamed = (/** @type {Element} */ el) => CONSENT_NAME.test(markupNames(el));
  // A page may be about cookies, so that word counts only in what has a dialog's shape.
  const asksAboutCookies = (/** @type {HTMLElement} */ el) =>
    /cookie/i.test(el.innerText) &&
    el.querySelector(BUTTONS) &&
    (el.matches("dialog, [role$=dialog]") || !el.querySelector("h1"));
  const isAboutConsent = (/** @type {Element} */ el) => {
    const hasNamedPart = Array.from(el.querySelectorAll("iframe, div, button")).slice(0, 20).some(isNamed);
    const isNamedAround = nearest(el, (at) => at !== document.body && isNamed(at), 3);
    const isWholeApp = el.querySelector("main, nav") !== null;
    return !isWholeApp && (isNamedAround || hasNamedPart || asksAboutCookies(/** @type {HTMLElement} */ (el)));
  };
  const dialogs = overlays().filter(isAboutConsent);
  return dialogs.find((el) => el.querySelector(`${BUTTONS}, a, iframe`)) ?? dialogs[0] ?? null;
}

/** @param {string[]} except */
function asksForConsent(except) {
  const dialog = consentDialog();
  const isAnswered = (/** @type {string} */ selector) =>
    CSS.supports(`selector(:is(${selector}))`) && dialog?.querySelector(selector);
  return dialog !== null && !except.some(isAnswered);
}

/**
 * Describes the consent dialog that blocks the page, if one does.
 * @param {number} usedRefs the highest ref of the session
 */
function findConsent(usedRefs) {
  lastRef = Math.max(lastRef, usedRefs);
  const dialog = consentDialog();
  const frames = dialog ? [dialog, ...dialog.querySelectorAll("iframe")].filter((el) => isTag(el, "iframe") && isShown(el)) : [];
  const textBehind = collapse(document.body?.innerText).length - collapse(/** @type {HTMLElement} */ (dialog)?.innerText).length;
  return { blocks: dialog !== null, frames: frames.map(refOf), textBehind, lastRef };
}

/** Presses the one control of the dialog whose markup says that it declines, and reports whether there is one. */
function declineByMarkup() {
  const controls = Array.from(consentDialog()?.querySelectorAll(`${BUTTONS}, a`) ?? []);
  const declining = controls.filter((el) => isShown(el) && DECLINE_NAME.test(`${markupNames(el)} ${el.getAttribute("value")}`));
  if (declining.length === 1) /** @type {HTMLElement} */ (declining[0]).click();
  return declining.length === 1;
}

/** Takes a dialog that could not be declined out of the way, without answering it. */
function setConsentAside() {
  const dialog = consentDialog();
  if (!dialog) return;
  for (const el of overlays()) {
    if (el === dialog || collapse(/** @type {HTMLElement} */ (el).innerText) === "") el.remove();
  }
  for (const el of [document.documentElement, document.body]) {
    if (getComputedStyle(el).overflowY === "hidden") el.style.setProperty("overflow-y", "visible", "important");
    if (getComputedStyle(el).position === "fixed") el.style.setProperty("position", "static", "important");
  }
}
