import { make, show } from "./dom.js";
import { ordersView } from "./orders.js";

function askAboutCookies() {
  const choice = (/** @type {string} */ label) => make("button", {}, label);
  const form = make("form", { method: "dialog" }, make("p", {}, "We use cookies."), choice("Accept cookies"), choice("Settings"));
  const banner = make("dialog", { ariaLabel: "Cookies" }, form);
  document.body.append(banner);
  banner.showModal();
}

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
    const response = await fetch("/portal/session", { method: "POST", body: new FormData(form) });
    if (response.ok) await go("/portal/home");
    else problem.textContent = await response.json();
  });
  show(make("h1", {}, "Supplier portal"), form, problem);
}

/** @param {string} path */
function go(path) {
  history.pushState(null, "", path);
  return route();
}

/**
 * @param {string} label
 * @param {string} href
 */
function link(label, href) {
  const a = make("a", { href }, label);
  a.addEventListener("click", (event) => {
    event.preventDefault();
    void go(href);
  });
  return a;
}

async function route() {
  const nav = make("nav", {}, link("Home", "/portal/home"), " ", link("Orders", "/portal/orders"));
  if (location.pathname === "/portal/orders") show(nav, ...(await ordersView()));
  else if (location.pathname === "/portal/home") show(nav, make("h1", {}, "Welcome"), make("p", {}, "Balance: $1,240.50"));
  else showSignIn();
}

addEventListener("popstate", route);
await route();
askAboutCookies();
