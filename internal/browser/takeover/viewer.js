// The page of the window in which a person takes over. It draws each Screen that
// Go sends it, and tells Go of each Input. What comes from the site is only ever
// a picture or text.

/**
 * @typedef {object} MirroredScreen
 * @property {string | null} jpeg
 * @property {number} width
 * @property {number} height
 * @property {string[] | null} tabs
 * @property {number} tab
 * @property {{number: number, type: string, message: string}} [dialog]
 * @property {string} [refusal]
 * @property {Recording} [recording]
 * @property {number} [left_ms] how long the person may still keep the page
 *
 * @typedef {object} Recording
 * @property {string} [last]
 * @property {boolean} [busy]
 * @property {string} [notice]
 * @property {string} [fault]
 * @property {{name: string, shown?: string}[]} [answer]
 */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} _type
 */
const element = (id, _type) => /** @type {T} */ (document.getElementById(id));

const picture = element("picture", HTMLImageElement);
const keys = element("keys", HTMLTextAreaElement);
const address = element("address", HTMLInputElement);
const tabs = element("tabs", HTMLSelectElement);
const refusal = element("refusal", HTMLElement);
const dialog = element("dialog", HTMLDialogElement);
const reply = element("reply", HTMLInputElement);
const progress = element("progress", HTMLElement);
const parts = element("parts", HTMLSelectElement);
const point = element("point", HTMLButtonElement);
const finish = element("finish", HTMLButtonElement);
const limit = element("limit", HTMLElement);
const handback = element("handback", HTMLButtonElement);

/** @type {{x: number, y: number} | null} Where the button went down, while the person points at the answer. */
let pointedFrom = null;

/** @type {{x: number, y: number} | null} Where a finger is, while it is down. */
let finger = null;
let deadline = 0;

/** @type {MirroredScreen} */
let shown = { jpeg: null, width: 0, height: 0, tabs: null, tab: 0 };

/** @param {{kind: string} & Record<string, unknown>} input */
function send(input) {
  const wanted = input.kind === "handback" || input.kind === "ready" || !document.body.classList.contains("button-only");
  if (wanted) Reflect.get(window, "tell")(JSON.stringify(input));
}

/** @param {MirroredScreen} next */
function draw(next) {
  const last = shown;
  shown = next;
  if (next.left_ms) deadline = Date.now() + next.left_ms;
  drawLimit();
  if (next.jpeg && next.jpeg !== last.jpeg) picture.src = `data:image/jpeg;base64,${next.jpeg}`;
  if (document.activeElement !== address) drawAddress();
  if (String(next.tabs) !== String(last.tabs) || next.tab !== last.tab) {
    const label = (/** @type {string} */ url, /** @type {number} */ i) => `Tab ${i + 1}: ${URL.parse(url)?.host || url}`;
    tabs.replaceChildren(...(next.tabs ?? []).map((url, i) => new Option(label(url, i), "", false, i + 1 === next.tab)));
    tabs.hidden = tabs.length < 2;
  }
  if (JSON.stringify(next.recording) !== JSON.stringify(last.recording)) drawRecording(next.recording);
  const fault = next.recording?.fault && `No flow will be saved, since ${next.recording.fault}.`;
  refusal.textContent = fault || next.recording?.notice || next.refusal || "";
  refusal.hidden = !refusal.textContent;
  if (next.dialog && next.dialog.number !== last.dialog?.number) {
    element("message", HTMLElement).textContent = next.dialog.message || (next.dialog.type === "beforeunload" ? "Leave it?" : "");
    element("cancel", HTMLElement).hidden = next.dialog.type === "alert";
    reply.hidden = next.dialog.type !== "prompt";
    reply.value = dialog.returnValue = "";
    dialog.showModal();
  }
}

/** @param {Recording | undefined} recording */
function drawRecording(recording) {
  const answer = recording?.answer ?? [];
  const pointed = answer.filter((part) => part.shown).map((part) => `${part.name}: ${part.shown}`);
  progress.hidden = !recording;
  progress.textContent = `Recording${recording?.busy ? "…" : "."} ${pointed.join(" · ") || (recording?.last ?? "")}`;
  point.hidden = finish.hidden = answer.length === 0;
  handback.textContent = finish.hidden ? "Hand back" : "Discard";
  parts.hidden = answer.length < 2;
  const next = answer.find((part) => !part.shown)?.name ?? parts.value;
  parts.replaceChildren(...answer.map(({ name, shown }) => new Option(shown ? `✓ ${name}` : name, name, false, name === next)));
}

function drawLimit() {
  const seconds = Math.max(Math.round((deadline - Date.now()) / 1000), 0);
  limit.hidden = deadline === 0;
  limit.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} left`;
}

// A user name before the host could pass for the host.
function drawAddress() {
  const url = URL.parse(shown.tabs?.[shown.tab - 1] ?? "");
  if (url) url.username = url.password = "";
  address.value = url?.href ?? "";
}

/** @param {MouseEvent | KeyboardEvent} e */
const modifiers = (e) => (e.altKey ? 1 : 0) + (e.ctrlKey ? 2 : 0) + (e.metaKey ? 4 : 0) + (e.shiftKey ? 8 : 0);

/** @param {MouseEvent} e */
function pointer(e) {
  const box = picture.getBoundingClientRect();
  const x = ((e.clientX - box.left) * shown.width) / box.width;
  const y = ((e.clientY - box.top) * shown.height) / box.height;
  return { kind: e.type, x, y, buttons: e.buttons, modifiers: modifiers(e) };
}

/** @param {MouseEvent} e */
function onButton(e) {
  e.preventDefault();
  keys.focus();
  if (point.ariaPressed === "true") onPoint(e);
  else send({ ...pointer(e), button: e.button, clicks: e.detail });
}

/**
 * Takes a click or a drag for the place of a part of the answer. The page gets neither.
 * @param {MouseEvent} e
 */
function onPoint(e) {
  const { x, y } = pointer(e);
  if (e.type === "mousedown") pointedFrom = { x, y };
  if (e.type === "mousedown" || !pointedFrom) return;
  send({ kind: "point", ...pointedFrom, delta_x: x - pointedFrom.x, delta_y: y - pointedFrom.y, text: parts.value });
  pointedFrom = null;
  point.ariaPressed = "false";
}

/**
 * Scrolls the page as far as a finger moves. A tap comes as the mouse's events.
 * @param {PointerEvent} e
 */
function onFinger(e) {
  if (e.pointerType !== "touch" || !e.isPrimary) return;
  const { x, y } = pointer(e);
  if (e.type === "pointermove" && finger) {
    send({ kind: "wheel", x, y, buttons: 0, modifiers: 0, delta_x: finger.x - x, delta_y: finger.y - y });
  }
  finger = { x, y };
}

/** @param {KeyboardEvent} e */
function onKey(e) {
  const altGraph = e.getModifierState("AltGraph");
  const shortcut = (e.ctrlKey || e.metaKey) && !altGraph;
  const pastes = (shortcut && e.key.toLowerCase() === "v") || (e.shiftKey && e.key === "Insert");
  // These come as text in the end, once this window has seen to them.
  if (pastes || e.isComposing || e.key === "Dead" || e.key === "Process") return;
  e.preventDefault();
  const character = [...e.key].length === 1 ? e.key : "";
  const text = shortcut ? "" : e.key === "Enter" ? "\r" : character;
  send({ kind: e.type, key: e.key, code: e.code, key_code: e.keyCode, modifiers: altGraph ? 0 : modifiers(e), text });
}

function sendText() {
  if (keys.value) send({ kind: "text", text: keys.value });
  keys.value = "";
}

addEventListener("screen", (e) => draw(/** @type {CustomEvent<MirroredScreen>} */ (e).detail));

picture.addEventListener("pointerdown", (e) => picture.setPointerCapture(e.pointerId)); // a drag may end outside it
picture.addEventListener("pointerdown", onFinger);
picture.addEventListener("pointermove", onFinger);
picture.addEventListener("mousedown", onButton);
picture.addEventListener("mouseup", onButton);
picture.addEventListener("mousemove", (e) => pointedFrom || send(pointer(e)));
picture.addEventListener("contextmenu", (e) => e.preventDefault());
picture.addEventListener("wheel", (e) => {
  e.preventDefault();
  send({ ...pointer(e), delta_x: e.deltaX, delta_y: e.deltaY });
});

keys.addEventListener("keydown", onKey);
keys.addEventListener("keyup", onKey);
keys.addEventListener("input", (e) => /** @type {InputEvent} */ (e).isComposing || sendText());
keys.addEventListener("compositionend", sendText);

address.addEventListener("focus", () => address.select());
address.addEventListener("blur", drawAddress);
element("go", HTMLElement).addEventListener("submit", (e) => {
  e.preventDefault();
  const url = address.value.trim();
  send({ kind: "goto", text: url.includes("://") ? url : `https://${url}` });
  keys.focus();
});
tabs.addEventListener("change", () => {
  send({ kind: "tab", tab: tabs.selectedIndex + 1 });
  keys.focus();
});
dialog.addEventListener("close", () => {
  send({ kind: "answer", accept: dialog.returnValue === "ok", text: reply.value });
  keys.focus();
});
element("back", HTMLElement).addEventListener("click", () => send({ kind: "back" }));
handback.addEventListener("click", () => send({ kind: "handback" }));
finish.addEventListener("click", () => {
  send({ kind: "finish" });
  keys.focus();
});
point.addEventListener("click", () => {
  point.ariaPressed = String(point.ariaPressed !== "true");
});

setInterval(drawLimit, 1000);
keys.focus();
send({ kind: "ready" });

export {};
