import { make } from "./dom.js";

const MONTHS = ["January", "February", "March", "April", "May", "June"];

/** @typedef {{ number: string, date: string, item: string, quantity: number, unitPrice: number }} Order */

/**
 * @param {"th" | "td"} tag
 * @param {string[]} cells
 */
function row(tag, ...cells) {
  return make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
}

/**
 * Makes a dropdown of plain elements, as component libraries do.
 * @param {(month: number) => void} onPick
 */
function monthPicker(onPick) {
  const box = make("div", { role: "combobox", ariaLabel: "Month", ariaExpanded: "false" }, "Any");
  const list = make("ul", { role: "listbox", hidden: true });
  const toggle = () => {
    list.hidden = !list.hidden;
    box.ariaExpanded = String(!list.hidden);
  };
  box.addEventListener("click", toggle);
  MONTHS.forEach((name, month) => {
    list.appendChild(make("li", { role: "option" }, name)).addEventListener("click", () => {
      box.textContent = name;
      toggle();
      onPick(month);
    });
  });
  return [box, list];
}

export async function ordersView() {
  const from = make("input", { value: "01/01/2026", placeholder: "dd/mm/yyyy" });
  const to = make("input", { value: "30/06/2026", placeholder: "dd/mm/yyyy" });
  const problem = make("p", { role: "alert" });
  const results = make("div", {});

  /** @param {number} page */
  async function load(page) {
    const period = new URLSearchParams({ from: from.value, to: to.value });
    const response = await fetch(`/portal/orders.json?${period}&page=${page}`);
    const reply = await response.json();
    problem.textContent = response.ok ? "" : reply;
    if (!response.ok) return;

    const rows = reply.orders.map((/** @type {Order} */ o) =>
      row("td", o.number, o.date.slice(0, 10), o.item, `$${(o.quantity * o.unitPrice).toFixed(2)}`),
    );
    const next = make("button", { disabled: page >= reply.pages }, "Next");
    next.addEventListener("click", () => load(page + 1));
    // The same server, under a name that makes it another site.
    const documents = `//${location.hostname === "localhost" ? "127.0.0.1" : "localhost"}:${location.port}/documents/`;
    results.replaceChildren(
      make("table", {}, row("th", "Order", "Date", "Item", "Total"), ...rows),
      make("p", {}, `Page ${page} of ${reply.pages}, ${reply.count} orders `, next),
      make("iframe", { title: "Documents", width: "600", src: `${documents}?${period}&token=${reply.token}` }),
    );
  }

  const picker = monthPicker((month) => {
    from.value = new Date(2026, month, 1).toLocaleDateString("en-GB");
    to.value = new Date(2026, month + 1, 0).toLocaleDateString("en-GB");
  });
  const fields = [make("label", {}, "From ", from), make("label", {}, "To ", to)];
  const filter = make("form", {}, ...picker, ...fields, make("button", {}, "Apply"));
  filter.addEventListener("submit", (event) => {
    event.preventDefault();
    void load(1);
  });
  await load(1);
  return [make("h1", {}, "Orders"), filter, problem, results];
}
