// Runs by itself in the page's own world of each frame and worker. DevTools cannot
// pause a WebSocket's message, so this keeps each one until Go has decided on it.

/**
 * @typedef {object} Message
 * @property {string | ArrayBuffer | Blob} data
 * @property {boolean} [allowed] unset until Go has decided
 * @property {boolean} [overdue] it no longer waits for the messages before it
 *
 * @typedef {{ messages: Message[], close?: () => void }} Outbox
 */

/**
 * @param {string} askName the function by which Go is asked, which appears once a socket has been opened
 * @param {string} answerName the function by which Go answers
 */
function holdSocketMessages(askName, answerName) {
  const MAX_WAITING = 1000;
  const MAX_DESCRIBED = 1 << 20;
  // A heartbeat that stayed behind a message which waits for a person would cost the connection.
  const OVERTAKE_MS = 1000;
  const RETRY_MS = 5;

  const scope = /** @type {Record<string, any>} */ (globalThis);
  if (!scope.WebSocket || scope[answerName]) return;
  // These could send unseen. A page that finds them missing falls back on WebSocket.
  delete scope.WebSocketStream;
  delete scope.WebTransport;

  const { send, close } = WebSocket.prototype;
  const later = setTimeout.bind(globalThis);
  const { stringify } = JSON;
  /** @type {WeakMap<WebSocket, Outbox>} */
  const outboxes = new WeakMap();
  /** @type {Map<number, (allowed: boolean) => void>} */
  const undecided = new Map();
  let lastID = 0;

  /**
   * Copies a buffer, which the page may use again at once.
   * @param {unknown} data
   */
  function copyOf(data) {
    if (data instanceof Blob) return data;
    if (data instanceof ArrayBuffer) return data.slice(0);
    if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice().buffer;
    return String(data);
  }

  /** @param {Message["data"]} data */
  function describe(data) {
    if (data instanceof Blob) return { body: "", partial: true };
    const text = typeof data === "string" ? data : new TextDecoder().decode(data);
    return { body: text.slice(0, MAX_DESCRIBED), partial: text.length > MAX_DESCRIBED };
  }

  /** @param {string} question */
  function ask(question) {
    if (scope[askName]) scope[askName](question);
    else later(() => ask(question), RETRY_MS);
  }

  /**
   * Sends, in order, the messages that have been allowed.
   * @param {WebSocket} socket
   * @param {Outbox} outbox
   */
  function flush(socket, outbox) {
    const kept = [];
    for (const message of outbox.messages) {
      if (message.allowed === undefined || (kept.length > 0 && !message.overdue)) kept.push(message);
      else if (message.allowed) send.call(socket, message.data);
    }
    outbox.messages = kept;
    if (kept.length === 0) outbox.close?.();
  }

  /**
   * @param {WebSocket} socket
   * @param {unknown} data
   */
  function hold(socket, data) {
    if (undecided.size >= MAX_WAITING) throw new DOMException("Too many messages are waiting.", "InvalidStateError");
    const outbox = outboxes.get(socket) ?? { messages: [] };
    if (outbox.close) return;
    outboxes.set(socket, outbox);
    /** @type {Message} */
    const message = { data: copyOf(data) };
    outbox.messages.push(message);
    lastID++;
    undecided.set(lastID, (allowed) => {
      message.allowed = allowed;
      flush(socket, outbox);
      later(() => {
        message.overdue = true;
        flush(socket, outbox);
      }, OVERTAKE_MS);
    });
    ask(stringify({ id: lastID, url: socket.url, ...describe(message.data) }));
  }

  Object.defineProperty(scope, answerName, {
    value(/** @type {number} */ id, /** @type {boolean} */ allowed) {
      undecided.get(id)?.(allowed);
      undecided.delete(id);
    },
  });
  WebSocket.prototype.send = new Proxy(send, {
    apply(target, socket, args) {
      // A socket that is not open sends nothing, and fails in its usual way.
      if (socket.readyState !== socket.OPEN) return Reflect.apply(target, socket, args);
      return hold(socket, args[0]);
    },
  });
  WebSocket.prototype.close = new Proxy(close, {
    apply(target, socket, args) {
      const outbox = outboxes.get(socket);
      if (!outbox?.messages.length) return Reflect.apply(target, socket, args);
      outbox.close = () => Reflect.apply(target, socket, args);
    },
  });
}
