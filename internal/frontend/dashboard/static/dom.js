// The only way in which the dashboard makes elements. A string is always text.

/** @import { Child } from "./types.js" */

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
export function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === false || child === null || child === undefined || child === "") return [];
  return [typeof child === "number" ? String(child) : child];
}

/**
 * Makes an element. An attribute that is a function is a listener for that event.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} [attributes]
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

/**
 * Replaces only what differs inside an element, so that what is scrolled, selected or being clicked stays so.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function update(parent, ...children) {
  const stops = () => [...parent.querySelectorAll("a, button, summary, [tabindex]")];
  const focused = document.activeElement;
  const place = focused ? stops().indexOf(focused) : -1;
  patch(parent, h("div", {}, children));
  if (place >= 0 && !focused?.isConnected) {
    const heir = stops().find((stop) => stop.isEqualNode(focused)) ?? stops()[place];
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  }
}

/**
 * @param {Node} parent
 * @param {Node} model whose children it is to have
 */
function patch(parent, model) {
  const next = [...model.childNodes];
  next.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.appendChild(node);
    else if (old.isEqualNode(node)) return;
    else if (old.cloneNode().isEqualNode(node.cloneNode())) patch(old, node);
    else old.replaceWith(node);
  });
  while (parent.childNodes.length > next.length) parent.lastChild?.remove();
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Escapes each value, as a part of a path or of a query.
 * @param {TemplateStringsArray} parts
 * @param {(string | number)[]} values
 */
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/** Returns the arguments of the view's address. */
export const viewArguments = () => new URLSearchParams(location.hash.split("?")[1]);
