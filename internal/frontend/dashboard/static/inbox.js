// What agents wait for: approvals, answers, and a person to take over.

import { call, every, post } from "./api.js";
import { describeKind } from "./approvals.js";
import { h, path, viewArguments } from "./dom.js";
import { badge, empty, facts, form, moment, outLink, screenshot } from "./parts.js";

/** @import { Ask, View } from "./types.js" */

const titles = {
  approval: "Approve this action?",
  question: "A question",
  code: "A code is needed",
  challenge: "A person is needed",
  record: "Show how it is done",
};

/** @type {View} */
export async function inbox(signal) {
  const list = askList(signal);
  const none = h("section", { class: "card" }, empty("No agent is waiting for you."));
  const refresh = async () => {
    await list.refresh();
    none.hidden = list.element.childElementCount > 0;
  };
  await refresh();
  every(signal, 1000, refresh);
  return [h("h1", {}, "Inbox"), none, list.element];
}

/**
 * A card stays where it is once it is settled, so that no other's button moves under the pointer.
 * When none is waiting any more, the next question takes their place.
 * @param {AbortSignal} signal
 * @param {string} [job]
 */
export function askList(signal, job) {
  const element = h("div", { class: "stack" });
  /** @type {Map<string, (verdict: string) => void>} */
  const settlers = new Map();
  return {
    element,
    async refresh() {
      /** @type {Ask[]} */
      const asks = await call("asks", { signal });
      for (const [id, settle] of settlers) {
        if (!asks.some((ask) => ask.id === id)) settle("");
      }
      for (const ask of asks.filter(({ id, job: owner }) => !settlers.has(id) && (!job || owner === job))) {
        const { section, settle } = askCard(ask);
        settlers.set(ask.id, settle);
        if (element.querySelector("fieldset:enabled")) {
          element.append(section);
          continue;
        }
        const followsAnother = element.childElementCount > 0;
        element.replaceChildren(section);
        if (followsAnother) bringForward(section);
      }
    },
  };
}

/**
 * Shows a card in the place of one that was answered. A second click on that one must not answer this.
 * @param {HTMLElement} section
 */
function bringForward(section) {
  section.scrollIntoView({ block: "nearest" });
  section.inert = true;
  setTimeout(() => {
    section.inert = false;
    if (document.activeElement === document.body) section.querySelector("input")?.focus();
  }, 500);
}

/** @param {Ask} ask */
function askCard(ask) {
  const state = h("span", { role: "status" });
  const controls = h("fieldset", { class: "row" }, controlsFor(ask));
  const settle = (/** @type {string} */ verdict) => {
    if (verdict || !controls.disabled) state.replaceChildren(badge(verdict || "no longer waiting"));
    controls.disabled = true;
  };
  const reply = form(async (data) => {
    const text = String(data.get("text") ?? "").trim();
    const isAnswer = ask.kind !== "approval" && text !== "" && data.get("verdict") === "approved";
    const verdict = isAnswer ? "answered" : String(data.get("verdict"));
    const approve = verdict === "answered" ? undefined : verdict !== "denied";
    const always = verdict === "always" || undefined;
    const for_job = verdict === "for_job" || undefined;
    await post(path`asks/${ask.id}`, { approve, always, for_job, text: approve ? undefined : text });
    settle(ask.kind !== "approval" && approve ? "told to go on" : verdict);
  }, controls);
  const about = facts([
    ["Action", ask.action],
    ["Rows ticked", ask.ticked?.toString()],
    ["Why", ask.message],
    ["The agent's reason", ask.reason],
    ["Heading", ask.heading],
    ["The page says", ask.text],
    ["Page", [ask.title && h("div", {}, ask.title), outLink(ask.url, ask.url)]],
    ["Job", h("a", { href: path`#/jobs/${ask.job}` }, ask.job)],
    ["Name", ask.name],
    ["Row", ask.row?.toString()],
    ["Prompt", ask.prompt],
    ["Always would allow", ask.always?.map((kind) => h("div", {}, describeKind(kind)))],
    ["Expires", moment(ask.expires)],
  ]);
  const values = ask.values && [
    h("h2", {}, "It would send"),
    facts(ask.values.map(({ name, value, label }) => [name, [value || "(empty)", label && h("small", {}, label)]])),
  ];
  const words = h(
    "div",
    { class: "stack" },
    h("div", { class: "row" }, h("h2", {}, titles[ask.kind]), state),
    ask.refused &&
      h("p", { class: "notice", role: "alert" }, `The ${ask.kind === "code" ? "code" : "answer"} was refused. Try another.`),
    about,
    values,
    reply,
  );
  return { section: h("section", { class: "card" }, h("div", { class: "pair" }, words, screenshot(ask, "The page"))), settle };
}

/** @param {Ask} ask */
function controlsFor(ask) {
  /** @type {(verdict: string, label: string, style?: string) => HTMLElement} */
  const button = (verdict, label, style) => h("button", { name: "verdict", value: verdict, class: style }, label);
  const text = (/** @type {string} */ label) =>
    h("input", { name: "text", class: "grow", placeholder: label, "aria-label": label, autocomplete: "off" });
  if (ask.kind === "approval") {
    // Enter in the field presses the first button, which must not approve.
    return [
      text("Reason, if you deny it"),
      button("denied", "Deny", "danger"),
      button("approved", "Approve", "primary"),
      ask.for_job && button("for_job", "Approve for all rows"),
      ask.always && button("always", "Always allow, as a read"),
    ];
  }
  const takeOver = () => {
    location.hash = path`#/inbox/${ask.id}?job=${ask.job}`;
  };
  if (ask.kind === "record") {
    return [h("button", { type: "button", class: "primary", click: takeOver }, "Record"), button("denied", "Stop", "danger")];
  }
  const hasField = ask.kind !== "challenge" || ask.takes_text;
  return [
    hasField && [text(ask.kind === "code" ? "Code" : "Answer"), button("answered", "Send", "primary")],
    h("button", { type: "button", class: !hasField && "primary", click: takeOver }, "Take over"),
    button("approved", "Go on"),
    button("denied", "Stop", "danger"),
  ];
}

/** @type {View} */
export async function live(signal, ask) {
  const job = viewArguments().get("job") ?? "";
  const back = job ? path`#/jobs/${job}` : "#/inbox";
  const src = path`viewer.html?ask=${ask}&job=${job}`;
  const frame = h("iframe", { class: "live", title: "The agent's page", src, "data-first": true });
  signal.addEventListener("abort", () => frame.contentWindow?.dispatchEvent(new Event("leave")));
  const help =
    "Clicks and keys go to the agent's browser. Passwords are not stored. Shift+Escape leaves the page. Leaving this view hands it back.";
  const heading = h("div", { class: "row" }, h("h1", {}, "You have taken over"), h("span", { class: "quiet" }, help));
  const onEnd = (/** @type {Event} */ event) => {
    const why = /** @type {CustomEvent<string>} */ (event).detail;
    if (!why) return location.replace(back);
    const link = h("a", { href: back }, "Go back");
    heading.replaceChildren(h("h1", {}, "You do not have the page"));
    frame.replaceWith(h("section", { class: "card" }, empty(why, " ", link, ".")));
    link.focus();
  };
  addEventListener("viewerended", onEnd, { signal });
  return [heading, frame];
}
