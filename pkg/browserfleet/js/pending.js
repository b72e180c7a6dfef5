// Runs by itself in the page's own world of each frame. It keeps track of what the
// page's scripts have set off, which neither DevTools nor another world can see.

/**
 * Has the window cancel an event of one name whenever its scripts have nothing under way.
 * @param {string} question the name of that event
 */
function trackPendingWork(question) {
  /** How far ahead a timer counts, and for how long a piece of work whose end cannot be seen. */
  const HORIZON_MS = 1000;

  const scope = /** @type {Record<string, any>} */ (globalThis);
  const { apply, construct } = Reflect;
  const now = performance.now.bind(performance);
  let busyUntil = 0;

  /** @type {WeakMap<object, object>} */
  const originals = new WeakMap();

  /**
   * Puts a proxy in the place of a method, a class or an accessor, if this browser has it. The name of a setter ends in "=".
   * @param {object | undefined} owner
   * @param {string} name
   * @param {ProxyHandler<any>} handler
   */
  function replace(owner, name, handler) {
    const key = name.replace("=", "");
    const property = owner && Object.getOwnPropertyDescriptor(owner, key);
    if (!property) return;
    const accessor = key === name ? "get" : "set";
    const part = property.get ? accessor : "value";
    const original = property[part];
    const proxy = new Proxy(original, handler);
    originals.set(proxy, original);
    Object.defineProperty(owner, key, { [part]: proxy });
    if (original.prototype) original.prototype.constructor = proxy;
  }

  /**
   * Follows the callbacks of one kind of timer until they have run, or are canceled.
   * @param {string} name
   * @param {Map<number, number>} due when each is to run, by its id
   */
  function followTimer(name, due) {
    replace(scope, name, {
      apply(start, self, [callback, ...rest]) {
        if (typeof callback !== "function") {
          busyUntil = Infinity;
          return apply(start, self, [callback, ...rest]);
        }
        const delay = typeof rest[0] === "number" ? rest[0] | 0 : 0;
        const run = (/** @type {unknown[]} */ ...args) => {
          if (name === "setInterval") due.set(id, now() + delay);
          else due.delete(id);
          return apply(callback, scope, args);
        };
        /** @type {number} */
        const id = apply(start, self, [run, ...rest]);
        due.set(id, now() + delay);
        return id;
      },
    });
  }

  /**
   * Follows timers that draw their ids from one series.
   * @param {string[]} starts
   * @param {string[]} cancels
   */
  function followTimers(starts, cancels) {
    /** @type {Map<number, number>} */
    const due = new Map();
    for (const name of starts) followTimer(name, due);
    for (const name of cancels) {
      replace(scope, name, {
        apply(cancel, self, args) {
          due.delete(args[0]);
          return apply(cancel, self, args);
        },
      });
    }
    return due;
  }

  /** @param {number} ms */
  function keepBusy(ms) {
    busyUntil = Math.max(busyUntil, now() + ms);
  }

  /**
   * Has the page count as busy for a time after each use of some functions or properties.
   * @param {number} ms
   * @param {[object | undefined, string][]} members each owner with their names
   */
  function noteUses(ms, members) {
    /** @type {ProxyHandler<any>} */
    const handler = {
      apply(target, self, args) {
        keepBusy(ms);
        return apply(target, self, args);
      },
      construct(target, args, subclass) {
        keepBusy(ms);
        return construct(target, args, subclass);
      },
    };
    for (const [owner, names] of members) {
      for (const name of names.split(" ")) replace(owner, name, handler);
    }
  }

  const timers = [
    followTimers(["setTimeout", "setInterval"], ["clearTimeout", "clearInterval"]),
    followTimers(["requestAnimationFrame"], ["cancelAnimationFrame"]),
    followTimers(["requestIdleCallback"], ["cancelIdleCallback"]),
  ];

  // These start one piece of work.
  noteUses(HORIZON_MS, [
    [scope, "createImageBitmap scroll scrollBy scrollTo"],
    [Element.prototype, "animate requestFullscreen scroll scrollBy scrollIntoView scrollTo scrollLeft= scrollTop="],
    [Document.prototype, "startViewTransition"],
    [History.prototype, "back forward go"],
    [MessagePort.prototype, "postMessage"],
    [Blob.prototype, "arrayBuffer bytes stream text"],
    [HTMLImageElement.prototype, "decode"],
    [HTMLCanvasElement.prototype, "toBlob"],
    [Navigator.prototype, "getBattery"],
    [AbortSignal, "timeout"],
    [Atomics, "waitAsync"],
    [scope.WebAssembly, "compile compileStreaming instantiate instantiateStreaming"],
  ]);
  // These give the page something that may call it back at any time. What moves in a shadow root cannot be seen from outside.
  noteUses(Infinity, [
    [scope, "Worker SharedWorker BroadcastChannel RTCPeerConnection FileReader FontFace OffscreenCanvas"],
    [scope, "Audio AudioContext OfflineAudioContext CompressionStream DecompressionStream"],
    [scope, "caches cookieStore indexedDB scheduler speechSynthesis"],
    [Navigator.prototype, "clipboard credentials geolocation gpu locks mediaCapabilities mediaDevices"],
    [Navigator.prototype, "permissions serviceWorker storage userAgentData"],
    [Crypto.prototype, "subtle"],
    [HTMLMediaElement.prototype, "load play"],
    [Element.prototype, "attachShadow"],
    [CustomElementRegistry.prototype, "define"],
  ]);
  // A proxy would give its source without a name.
  Function.prototype.toString = new Proxy(Function.prototype.toString, {
    apply: (show, self, args) => apply(show, originals.get(self) ?? self, args),
  });

  addEventListener("message", () => keepBusy(HORIZON_MS), true);
  scope.navigation?.addEventListener("navigate", (/** @type {any} */ event) => {
    const onlySetsAddress = event.destination.sameDocument && !event.hashChange && event.downloadRequest === null;
    if (!onlySetsAddress) keepBusy(HORIZON_MS);
  });

  addEventListener(question, (event) => {
    const isDueSoon = (/** @type {number} */ time) => time < now() + HORIZON_MS;
    const isBusy = now() < busyUntil || timers.some((due) => Array.from(due.values()).some(isDueSoon));
    if (!isBusy) event.preventDefault();
  });
}
