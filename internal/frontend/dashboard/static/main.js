// Shows the view that the address names.

import { ApiError, call, every, explain, post, showTrouble } from "./api.js";
import { approvals } from "./approvals.js";
import { byId, h, nodes } from "./dom.js";
import { inbox, live } from "./inbox.js";
import { job } from "./job.js";
import { jobs } from "./jobs.js";
import { flows, recipes } from "./learned.js";
import { newJob } from "./new.js";
import { empty, field, form } from "./parts.js";
import { result } from "./result.js";
import { schedule, schedules } from "./schedules.js";

/** @import { Ask, Child, View } from "./types.js" */

/** @type {[RegExp, View][]} */
const routes = [
  [/^(?:#\/?(?:jobs)?)?$/, jobs],
  [/^#\/new$/, newJob],
  [/^#\/jobs\/([\w-]+)$/, job],
  [/^#\/jobs\/([\w-]+)\/([\w-]+)$/, result],
  [/^#\/schedules$/, schedules],
  [/^#\/schedules\/(.+)$/, schedule],
  [/^#\/inbox$/, inbox],
  [/^#\/inbox\/([\w-]+)$/, live],
  [/^#\/recipes$/, recipes],
  [/^#\/flows$/, flows],
  [/^#\/approvals$/, approvals],
];

let visit = new AbortController();

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const address = location.hash.split("?")[0] ?? "";
  const [pattern, view] = routes.find(([candidate]) => candidate.test(address)) ?? [
    /^/,
    async () => failed("There is no such page."),
  ];
  let content;
  try {
    /** @type {{name?: string}} */
    const session = await call("session", { signal });
    byId("sign-out").hidden = !session.name;
    content = await view(signal, ...(pattern.exec(address) ?? []).slice(1).map(decodeURIComponent));
    watchInbox(signal);
  } catch (error) {
    content = error instanceof ApiError && error.status === 401 ? signIn() : failed(explain(error));
  }
  if (!signal.aborted) present(content, address);
}

/**
 * @param {Child} content
 * @param {string} address
 */
function present(content, address) {
  const main = byId("main");
  main.replaceChildren(...nodes(content));
  showTrouble("");
  document.title = `${main.querySelector("h1")?.textContent} · Trawl`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = (address.length > 2 ? address : "#/jobs").startsWith(link.getAttribute("href") ?? "") ? "page" : null;
  }
  scrollTo(0, 0);
  main.querySelector("[data-return]")?.scrollIntoView();
  /** @type {HTMLElement} */ (main.querySelector("[data-first]") ?? main).focus({ preventScroll: true });
}

/** @param {string} why */
const failed = (why) => [h("h1", {}, "Not shown"), empty(why, " ", h("button", { type: "button", click: show }, "Try again"))];

function signIn() {
  byId("sign-out").hidden = true;
  byId("waiting").hidden = true;
  const token = h("input", {
    name: "token",
    type: "password",
    required: true,
    autocomplete: "current-password",
    "data-first": true,
  });
  const submit = async () => {
    await post("session", { token: token.value });
    await show();
  };
  const controls = [
    field("Token", token, "The fleet's TRAWL_API_TOKEN, or a named token that may read."),
    h("div", {}, h("button", { class: "primary" }, "Sign in")),
  ];
  return h("section", { class: "card narrow" }, h("h1", {}, "Sign in"), form(submit, controls));
}

/** @param {AbortSignal} signal */
function watchInbox(signal) {
  const refresh = async () => {
    /** @type {Ask[]} */
    const asks = await call("asks", { signal });
    byId("waiting").textContent = String(asks.length);
    byId("waiting").hidden = asks.length === 0;
  };
  refresh().catch(() => {}); // the next try reports it
  every(signal, 2000, refresh);
}

const theme = /** @type {HTMLSelectElement} */ (byId("theme"));
theme.value = localStorage.getItem("theme") ?? "";
document.documentElement.dataset.theme = theme.value;
theme.addEventListener("change", () => {
  document.documentElement.dataset.theme = theme.value;
  localStorage.setItem("theme", theme.value);
});

byId("sign-out").addEventListener("click", async () => {
  try {
    await call("session", { method: "DELETE" });
    location.reload(); // which also drops what the forms have kept
  } catch (error) {
    showTrouble(`You are still signed in. ${explain(error)}`);
  }
});

addEventListener("hashchange", show);
addEventListener("signedout", () => {
  visit.abort();
  present(signIn(), location.hash);
});
show();
