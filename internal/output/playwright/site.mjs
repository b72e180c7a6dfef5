// What the tests below use to find elements and to act on them.

/**
 * @typedef {import("playwright-core").Page} Page
 * @typedef {import("playwright-core").Frame} Frame
 * @typedef {import("playwright-core").Locator} Locator
 * @typedef {{ role: string, name: string, row?: string[], key?: string, href?: string }} Wanted
 */

/** How long an element may take to appear, and the page's requests to end, in milliseconds. */
const FIND_TIMEOUT = 15_000;
const SETTLE_TIMEOUT = 8000;
/** A page has settled once no request has been open for this long. */
const QUIET_TIME = 300;
/** Longer text is entered at once, and not key by key. */
const MAX_KEYSTROKES = 200;

/**
 * Returns the values of some environment variables, all of which must be set.
 * @param {string[]} names
 */
function environment(names) {
  const missing = names.filter((name) => process.env[name] === undefined);
  if (missing.length > 0) throw new Error(`set the environment variables ${missing.join(", ")}`);
  return Object.fromEntries(names.map((name) => [name, String(process.env[name])]));
}

/**
 * Returns the choices that one value lists.
 * @param {string} text
 */
function items(text) {
  return text.split(/[,;\n]/).flatMap((item) => item.trim() || []);
}

/** @param {string} text */
function literally(text) {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

/**
 * Matches a whole name in any case, whatever marks stand around it.
 * @param {string} name
 */
function named(name) {
  return new RegExp(`^[\\s*:]*${literally(name.trim()).replace(/\s+/g, "\\s*")}[\\s*:]*$`, "i");
}

/**
 * Matches the words of a line, in which # stands for a number.
 * @param {string} line
 */
function wording(line) {
  const words = line.split(/[\s|]+/).map((word) => literally(word).replaceAll("#", "(?:#|\\d+)"));
  return new RegExp(words.join("\\s*"), "i");
}

/**
 * Matches a URL by its path, in which # stands for any segment.
 * @param {string} path
 */
function atPath(path) {
  const pattern = new RegExp(`^${literally(path).replaceAll("#", "[^/]+")}$`);
  return (/** @type {URL} */ url) => pattern.test(decodeURI(url.pathname + url.hash.slice(1).split("?")[0]));
}

/**
 * Returns the ways to look for an element, from the surest.
 * @param {Frame} frame
 * @param {Wanted} wanted
 */
function waysTo(frame, { role, name, key, href }) {
  const text = named(name);
  const withRole = frame.getByRole(/** @type {"button"} */ (role));
  const isField = ["textbox", "searchbox", "spinbutton", "combobox", "checkbox", "radio", "slider", "file"].includes(role);
  const isPlain = ["clickable", "draggable", "droptarget", "scrollable", "checkbox", "radio", "file"].includes(role);
  const ways = [frame.getByRole(/** @type {"button"} */ (role), { name: text }), withRole.filter({ hasText: text })];
  if (isField || isPlain) ways.push(frame.getByLabel(text), frame.getByPlaceholder(text), frame.getByTitle(text));
  if (isPlain) ways.push(frame.getByText(text), frame.getByAltText(text));
  if (href) ways.push(frame.locator(`a[href=${JSON.stringify(href)}], a[href=${JSON.stringify(URL.parse(href, frame.url()))}]`));
  const [, attribute, value] = /^(data-testid|id|name)=(.*)$/.exec(key ?? "") ?? [];
  if (attribute) ways.push(frame.locator(`[${attribute}=${JSON.stringify(value)}]`));
  if (role === "combobox") ways.push(withRole.filter({ has: frame.getByText(text) }));
  return ways.map((way) => way.filter({ visible: true }));
}

/**
 * Runs in the page. It returns the indexes of the elements whose row has all of some words. Links to one place count once.
 * @param {Element[]} elements
 * @param {string[]} words
 */
function inRow(elements, words) {
  const rowOf = (/** @type {Element} */ el) => {
    const isOwn = (/** @type {Element} */ at) => elements.every((other) => other === el || !at.contains(other));
    let row = el;
    while (row.parentElement && isOwn(row.parentElement) && !row.matches("tr, li, [role=row], [role=listitem]")) {
      row = row.parentElement;
    }
    return ` ${/** @type {HTMLElement} */ (row).innerText} `.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ");
  };
  const hasWords = (/** @type {Element} */ el) =>
    words.every((word) => rowOf(el).includes(` ${word} `.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ")));
  const found = elements.filter(hasWords);
  const href = found[0]?.getAttribute("href") ?? "#";
  const isOneLink = !href.startsWith("#") && found.every((el) => el.getAttribute("href") === href);
  return (isOneLink ? found.slice(0, 1) : found).map((el) => elements.indexOf(el));
}

/** A Site follows the current tab, as Trawl does: a popup becomes it, and a confirmation is accepted. */
class Site {
  /** @type {Set<import("playwright-core").Request>} */
  requests = new Set();
  lastTraffic = Date.now();
  /** @type {string[]} The names of the downloads so far. */
  downloads = [];

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.context = page.context();
    this.adopt(page);
    this.context.on("page", (popup) => this.adopt(popup));
    this.context.on("dialog", (dialog) => (dialog.type() === "prompt" ? dialog.dismiss() : dialog.accept()));
    this.context.on("request", (request) => {
      if (["document", "xhr", "fetch"].includes(request.resourceType())) this.requests.add(request);
    });
    const finish = (/** @type {import("playwright-core").Request} */ request) => {
      this.requests.delete(request);
      this.lastTraffic = Date.now();
    };
    this.context.on("requestfinished", finish);
    this.context.on("requestfailed", finish);
  }

  /** @param {Page} page */
  adopt(page) {
    this.page = page;
    page.on("download", (download) => this.downloads.push(download.suggestedFilename()));
    page.on("close", () => {
      this.page = this.context.pages().at(-1) ?? page;
    });
  }

  /** Waits for what an action has set off. */
  async settle() {
    this.lastTraffic = Date.now();
    const deadline = Date.now() + SETTLE_TIMEOUT;
    while ((this.requests.size > 0 || Date.now() - this.lastTraffic < QUIET_TIME) && Date.now() < deadline) {
      await new Promise((resolve) => setTimeout(resolve, 25));
    }
    this.requests.clear(); // what is still open is a long poll
    await this.page.waitForLoadState("load");
  }

  /**
   * Waits for an element in any frame. Only a unique match is returned.
   * @param {Wanted} wanted
   * @returns {Promise<Locator>}
   */
  async find(wanted) {
    let found = [];
    for (const deadline = Date.now() + FIND_TIMEOUT; Date.now() < deadline; await this.page.waitForTimeout(100)) {
      found = [];
      for (const frame of this.page.frames()) {
        for (const way of waysTo(frame, wanted)) {
          const indexes = await way.evaluateAll(inRow, wanted.row ?? []).catch(() => []); // the document may have gone
          found.push(...indexes.map((index) => way.nth(index)));
          if (indexes.length > 0) break;
        }
      }
      if (found.length === 1) return found[0];
    }
    throw new Error(`the step needs one ${wanted.role} ${JSON.stringify(wanted.name)}, and the page has ${found.length}`);
  }

  /**
   * Reports whether any frame shows a line, in which # stands for a number.
   * @param {string} line
   */
  async shows(line) {
    for (const frame of this.page.frames()) {
      const text = await frame.evaluate(() => document.body?.innerText ?? "").catch(() => ""); // the document may have gone
      // That text lacks what is in shadow roots.
      if (wording(line).test(text) || (await frame.getByText(wording(line)).filter({ visible: true }).count()) > 0) return true;
    }
    return false;
  }

  /**
   * @param {Wanted} wanted
   * @param {string} text
   * @param {{ submit?: boolean, append?: boolean, replace?: string }} how
   */
  async type(wanted, text, { submit, append, replace } = {}) {
    const field = await this.find(wanted);
    const isPicked = /^(date.*|month|week|time|color|range)$/.test((await field.getAttribute("type")) ?? "");
    if (replace) {
      const parts = (await field.inputValue()).split(replace);
      if (parts.length !== 2) throw new Error(`the field has ${JSON.stringify(replace)} ${parts.length - 1} times, and not once`);
      await field.fill(parts.join(text));
    } else if (append) {
      await field.press("ControlOrMeta+End");
      await this.page.keyboard.insertText(text);
    } else if (isPicked || text.length > MAX_KEYSTROKES || text.includes("\n")) {
      await field.fill(text);
    } else {
      await field.clear();
      await field.pressSequentially(text);
    }
    if (submit) await this.page.keyboard.press("Enter");
  }

  /**
   * @param {Wanted} wanted
   * @param {string | string[]} choice the text of an option, or of all the chosen ones of a select element
   */
  async select(wanted, choice) {
    const list = await this.find(wanted);
    const tag = await list.evaluate((el) => el.localName);
    if (tag === "select" || Array.isArray(choice)) {
      await list.selectOption(choice);
      return;
    }
    if (tag === "input" && (await list.isEditable())) await this.type(wanted, choice);
    else await list.click();
    const options = this.page.getByRole("option", { name: named(choice) });
    await this.settle();
    await (await this.find({ role: (await options.count()) > 0 ? "option" : "clickable", name: choice })).click();
  }

  /**
   * @param {Wanted} wanted
   * @param {string} path
   */
  async upload(wanted, path) {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), (await this.find(wanted)).click()]);
    await chooser.setFiles(path);
  }

  /**
   * Closes something by a click beside it.
   * @param {number} x
   * @param {number} y
   */
  async clickOutside(x, y) {
    const isOnControl = (/** @type {number[]} */ [left, top]) =>
      Boolean(document.elementFromPoint(left, top)?.closest("a, button, input, select, textarea, label"));
    if (await this.page.evaluate(isOnControl, [x, y])) throw new Error(`there is a control at ${x},${y}, where there was none`);
    await this.page.mouse.click(x, y);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {Wanted} [area]
   */
  async scroll(x, y, area) {
    if (area) await (await this.find(area)).hover();
    await this.page.mouse.wheel(x, y);
  }

  /** Goes to the previous page. A popup that has none is closed. */
  async back() {
    const hasEarlier = await this.page.evaluate(() => history.length > 1);
    await (hasEarlier ? this.page.goBack() : this.page.close());
  }

  /** @param {number} number from 1 */
  async turnToTab(number) {
    this.page = this.context.pages()[number - 1];
    await this.page.bringToFront();
  }
}
