import { make, show } from "./dom.js";

function showSignIn() {
  const problem = make("p", { role: "alert" });
  const form = make(
    "form",
    {},
    make("label", {}, "User name ", make("input", { name: "user", required: true })),
    make("label", {}, "Password ", make("input", { name: "password", type: "password", required: true })),
    make("button", {}, "Sign in"),
  );
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const response = await fetch("session", { method: "POST", body: new FormData(form) });
    if (response.ok) await showOrders();
    else problem.textContent = await response.json();
  });
  show(make("h1", {}, "Supplier portal"), form, problem);
}

/**
 * @param {"th" | "td"} tag
 * @param {string[]} cells
 */
function row(tag, ...cells) {
  return make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
}

async function showOrders() {
  const month = make("select", {}, ...["January", "February", "March"].map((name) => make("option", {}, name)));
  const table = make("table", {});
  const load = async () => {
    /** @type {{ number: string, item: string, total: number }[]} */
    const orders = await (await fetch(`orders?month=${month.value}`)).json();
    const rows = orders.map((order) => row("td", order.number, order.item, `$${order.total.toFixed(2)}`));
    table.replaceChildren(row("th", "Order", "Item", "Total"), ...rows);
  };
  month.addEventListener("change", load);
  await load();
  show(make("h1", {}, "Orders"), make("label", {}, "Month ", month), table);
}

showSignIn();
