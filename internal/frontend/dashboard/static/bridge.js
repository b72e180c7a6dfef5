// Joins the viewer, which is a frame of the dashboard, to a paused task's browser.

import { byId, path } from "./dom.js";

const given = new URLSearchParams(location.search);
const [ask, job] = [given.get("ask") ?? "", given.get("job") ?? ""];
// The seat outlasts a reload, and lets this tab alone come back to the page.
const seat = sessionStorage.getItem("seat") ?? crypto.getRandomValues(new Uint32Array(4)).join("");
sessionStorage.setItem("seat", seat);

const address = new URL(job ? path`v1/asks/${ask}/live?job=${job}&seat=${seat}` : path`v1/asks/${ask}/live`, location.href);
address.protocol = address.protocol.replace("http", "ws");
let handedBack = false;

/** @param {string} input */
function tell(input) {
  const { kind } = JSON.parse(input);
  if (kind === "ready" || socket.readyState !== WebSocket.OPEN) return;
  if (kind === "handback" || kind === "finish") handedBack = true; // after a finish, the task ends the view itself
  if (kind === "handback") socket.close(1000);
  else socket.send(input);
}

// The page gets Tab, so the keyboard needs another way out.
addEventListener(
  "keydown",
  (event) => {
    if (event.key !== "Escape" || !event.shiftKey) return;
    event.stopPropagation();
    byId("handback").focus();
  },
  { capture: true },
);
byId("keys").setAttribute("aria-description", "Shift+Escape leaves the page.");

Reflect.set(window, "tell", tell);
await import(new URL("viewer.js", import.meta.url).href);

const socket = new WebSocket(address);
addEventListener("leave", () => tell(JSON.stringify({ kind: "handback" })));
socket.addEventListener("message", (event) => dispatchEvent(new CustomEvent("screen", { detail: JSON.parse(event.data) })));
socket.addEventListener("close", ({ reason }) => {
  const why = reason
    ? `The view has ended: ${reason}.`
    : "The task cannot be reached. It may have gone on, or been taken over by somebody else.";
  parent.dispatchEvent(new CustomEvent("viewerended", { detail: handedBack ? "" : why }));
});
