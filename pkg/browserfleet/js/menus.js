// Runs by itself in a frame that a person works through a mirror.

/**
 * Has select elements open their menus inside the page, or as before.
 * @param {boolean} inPage
 */
function drawMenusInPage(inPage) {
  const world = /** @type {{menuStyle?: CSSStyleSheet}} */ (globalThis);
  if (!world.menuStyle) {
    world.menuStyle = new CSSStyleSheet();
    world.menuStyle.replaceSync("select:not([multiple], [size]), ::picker(select) { appearance: base-select !important }");
  }
  const others = document.adoptedStyleSheets.filter((sheet) => sheet !== world.menuStyle);
  document.adoptedStyleSheets = inPage ? [...others, world.menuStyle] : others;
}
