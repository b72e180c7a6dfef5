// The charts of a job's pace and cost.

import { h } from "./dom.js";
import { card, count, duration, money } from "./parts.js";

/** @import { Timeline } from "./types.js" */

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {Element[]} children
 */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * @param {string} title
 * @param {string} caption
 * @param {string} tone
 * @param {number[]} values
 * @param {number} milliseconds that they span
 */
function chart(title, caption, tone, values, milliseconds) {
  const top = Math.max(...values) || 1;
  const points = values.map((value, i) => `${(100 * i) / Math.max(values.length - 1, 1)},${99 - (95 * value) / top}`).join(" ");
  const frame = {
    class: `chart ${tone}`,
    viewBox: "0 0 100 100",
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": caption,
  };
  const picture = svg("svg", frame, svg("path", { d: `M0,100 ${points} V100 Z` }), svg("polyline", { points }));
  const axis = h(
    "small",
    { class: "axis" },
    h("span", {}, "start"),
    h("span", {}, caption),
    h("span", {}, duration(milliseconds)),
  );
  return card(title, picture, axis);
}

/**
 * @param {Timeline} timeline
 * @param {boolean} isPriced
 */
export function charts({ points, step_ms: step }, isPriced) {
  // Over a shorter time than this, a steady two pages a second would look like a comb.
  const span = Math.min(Math.max(Math.ceil(2000 / step), 3), points.length);
  const pace = points.map((_, i) => {
    const from = Math.max(i + 1 - span, 0);
    return (1000 * points.slice(from, i + 1).reduce((sum, point) => sum + point.results, 0)) / (span * step);
  });
  const spent = [0];
  for (const point of points) spent.push((spent.at(-1) ?? 0) + (isPriced ? point.cost_usd : point.tokens));
  const total = spent.at(-1) ?? 0;
  const length = points.length * step;
  return [
    chart("Throughput", `peak: ${count(Math.max(0, ...pace))} results a second`, "busy", [0, ...pace], length),
    chart("Cost", isPriced ? `${money(total)} in all` : `${count(total)} tokens, at an unknown price`, "warn", spent, length),
  ];
}
