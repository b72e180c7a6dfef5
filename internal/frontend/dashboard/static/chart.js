// The charts of a job's pace and cost, and of a value's history.

import { asText } from "./data.js";
import { h } from "./dom.js";
import { card, clip, count, duration, moment, money, table } from "./parts.js";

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
 * @param {string} tone
 * @param {string} caption
 * @param {Element[]} shapes in a square of 100
 */
const plot = (tone, caption, ...shapes) =>
  svg(
    "svg",
    { class: `chart ${tone}`, viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": caption },
    ...shapes,
  );

/**
 * Shows a value as each run has read it, and draws it if it is a number.
 * @param {{time: string, value: unknown}[]} readings oldest first
 */
export function historyChart(readings) {
  const rows = readings.toReversed().map(({ time, value }) => [moment(time), clip(asText(value), 200)]);
  const numbers = readings.flatMap(({ time, value }) =>
    typeof value === "number" ? [{ time, at: Date.parse(time), value }] : [],
  );
  const [first, last] = [numbers[0], numbers.at(-1)];
  if (!first || !last || first === last) return table(["Read", "Value"], rows);
  const [low, high] = [Math.min(...numbers.map((n) => n.value)), Math.max(...numbers.map((n) => n.value))];
  const x = (/** @type {number} */ at, /** @type {number} */ i) =>
    100 * (last.at > first.at ? (at - first.at) / (last.at - first.at) : i / (numbers.length - 1));
  const y = (/** @type {number} */ value) => (high > low ? 90 - (80 * (value - low)) / (high - low) : 50);
  const points = numbers.map(({ at, value }, i) => `${x(at, i)},${y(value)}`).join(" ");
  const caption = `lowest ${low}, highest ${high}`;
  const labels = [moment(first.time), caption, moment(last.time)].map((label) => h("span", {}, label));
  return h(
    "div",
    { class: "stack" },
    plot("busy", caption, svg("polyline", { points })),
    h("small", { class: "axis" }, labels),
    table(["Read", "Value"], rows),
  );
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
  const picture = plot(tone, caption, svg("path", { d: `M0,100 ${points} V100 Z` }), svg("polyline", { points }));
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
