// Runs by itself in a page, to read or write what its origin has stored.

/**
 * @typedef {{origin: string, area: string, name: string, value: string}} StoredItem
 *
 * A database of IndexedDB. Its keys and values are as `pack` returns them.
 * @typedef {{version: number, stores: StoreDump[]}} DatabaseDump
 *
 * @typedef {object} StoreDump
 * @property {string} name
 * @property {string | string[] | null} keyPath
 * @property {boolean} autoIncrement
 * @property {{name: string, keyPath: string | string[], unique: boolean, multiEntry: boolean}[]} indexes
 * @property {[unknown, unknown][]} records
 */

/**
 * Returns the origin, and its items of up to limit characters in some areas.
 * @param {string[]} areas
 * @param {number} limit
 */
async function readStorage(areas, limit) {
  /** @type {StoredItem[]} */
  const items = [];
  for (const area of origin.startsWith("http") ? areas : []) {
    if (area === "indexeddb") {
      for (const { name = "" } of await indexedDB.databases())
        items.push({ origin, area, name, value: await dumpDatabase(name) });
      continue;
    }
    const storage = area === "local" ? localStorage : sessionStorage;
    for (let i = 0; i < storage.length; i++) {
      const name = storage.key(i) ?? "";
      items.push({ origin, area, name, value: storage.getItem(name) ?? "" });
    }
  }
  const fits = (/** @type {StoredItem} */ item) => item.value.length <= limit && (item.value || item.area !== "indexeddb");
  return { origin, items: items.filter(fits) };
}

/** @param {StoredItem[]} items */
async function writeStorage(items) {
  for (const { area, name, value } of items) {
    try {
      if (area === "indexeddb") await loadDatabase(name, JSON.parse(value));
      else (area === "local" ? localStorage : sessionStorage).setItem(name, value);
    } catch {
      // The rest may still hold the login.
    }
  }
}

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function outcomeOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * Returns a DatabaseDump as JSON, or "" for one with so many records that it is a cache.
 * @param {string} name
 */
async function dumpDatabase(name) {
  const maxRecords = 2000;
  const db = await outcomeOf(indexedDB.open(name));
  try {
    /** @type {DatabaseDump} */
    const dump = { version: db.version, stores: [] };
    for (const storeName of db.objectStoreNames) {
      const store = db.transaction(storeName).objectStore(storeName);
      const indexes = Array.from(store.indexNames, (indexName) => {
        const { name, keyPath, unique, multiEntry } = store.index(indexName);
        return { name, keyPath, unique, multiEntry };
      });
      if ((await outcomeOf(store.count())) > maxRecords) return "";
      const [keys, values] = await Promise.all([outcomeOf(store.getAllKeys()), outcomeOf(store.getAll())]);
      /** @type {[unknown, unknown][]} */
      const records = [];
      for (const [i, key] of keys.entries()) {
        try {
          records.push([pack(key), pack(values[i])]);
        } catch {
          // It holds a file, a cycle, or a key that the browser will not give out.
        }
      }
      dump.stores.push({ name: storeName, keyPath: store.keyPath, autoIncrement: store.autoIncrement, indexes, records });
    }
    return JSON.stringify(dump);
  } finally {
    db.close();
  }
}

/**
 * @param {string} name
 * @param {DatabaseDump} dump
 */
async function loadDatabase(name, dump) {
  const opening = indexedDB.open(name, dump.version);
  opening.onupgradeneeded = () => {
    for (const { name, keyPath, autoIncrement, indexes, records } of dump.stores) {
      const store = opening.result.createObjectStore(name, { keyPath, autoIncrement });
      for (const index of indexes ?? []) store.createIndex(index.name, index.keyPath, index);
      for (const [key, value] of records ?? []) store.put(unpack(value), keyPath === null ? unpack(key) : undefined);
    }
  };
  (await outcomeOf(opening)).close();
}

/**
 * Returns a stored value as JSON can hold it: a primitive as it is, and all else as [type, content].
 * @param {any} value
 * @returns {unknown}
 */
function pack(value) {
  const type = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value;
  if (type === "Undefined" || type === "Number" || type === "BigInt") return [type, String(value)];
  if (type === "Date") return [type, value.getTime()];
  if (type === "Array" || type === "Set" || type === "Map") return [type, Array.from(value, (member) => pack(member))];
  if (type === "Object") return [type, Object.fromEntries(Object.entries(value).map(([name, member]) => [name, pack(member)]))];
  if (type === "ArrayBuffer" || ArrayBuffer.isView(value)) {
    const bytes = new Uint8Array(value.buffer ?? value, value.byteOffset ?? 0, value.byteLength);
    return [type, btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))];
  }
  throw new TypeError(type);
}

/**
 * @param {any} packed
 * @returns {any}
 */
function unpack(packed) {
  if (!Array.isArray(packed)) return packed;
  const [type, content] = packed;
  switch (type) {
    case "Undefined":
      return undefined;
    case "Number":
      return Number(content);
    case "BigInt":
      return BigInt(content);
    case "Date":
      return new Date(content);
    case "Array":
      return content.map(unpack);
    case "Set":
      return new Set(content.map(unpack));
    case "Map":
      return new Map(content.map(unpack));
    case "Object":
      return Object.fromEntries(Object.entries(content).map(([name, member]) => [name, unpack(member)]));
  }
  const { buffer } = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
  const view = Reflect.get(globalThis, type);
  return /Array$|^DataView$/.test(type) ? new view(buffer) : buffer;
}
