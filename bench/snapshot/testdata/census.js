// Marks each link and control that a person could see and hit with the mouse.
addEventListener("load", () => {
  const usable = Array.from(document.querySelectorAll("a[href], button, input, select, textarea, summary")).filter((el) => {
    if (!el.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return false;
    const isHit = (/** @type {DOMRect} */ box) =>
      box.width > 1 && box.height > 1 && el.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
    if (Array.from(el.getClientRects()).some(isHit)) return true;
    el.scrollIntoView({ block: "start", behavior: "instant" });
    return Array.from(el.getClientRects()).some(isHit);
  });
  usable.forEach((el, i) => {
    el.setAttribute("data-testid", `usable-${String(i).replace(/\d/g, (digit) => "abcdefghij"[Number(digit)])}`);
  });
  for (const el of document.querySelectorAll("*")) el.scrollTo({ top: 0, left: 0, behavior: "instant" });
  document.title = `census ${usable.length}`;
});
