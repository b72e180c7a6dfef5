// Runs @mendable/firecrawl-js against Trawl. `make test-clients` starts the servers that it needs.
import assert from "node:assert/strict";
import { test } from "node:test";
import Firecrawl from "@mendable/firecrawl-js";

const { FIRECRAWL_API_URL: apiUrl, FIRECRAWL_API_KEY: apiKey, SHOP: shop = "", HOOK: hook } = process.env;
const app = new Firecrawl({ apiKey, apiUrl });
const desk = `${shop}/lamps/desk`;
const floor = `${shop}/lamps/floor`;
const lampPages = [`${shop}/lamps/`, desk, floor];
const lamp = { type: "object", properties: { name: { type: "string" }, price: { type: "number" } } };

/** @param {import("@mendable/firecrawl-js").Document[]} documents */
const urlsOf = (documents) => documents.map((document) => document.metadata?.sourceURL).sort();

/**
 * Returns the documents that a watcher hears.
 * @param {string} id
 * @param {"crawl" | "batch"} kind
 */
async function watch(id, kind) {
  assert.equal(typeof WebSocket, "function", "without one the watcher would poll");
  /** @type {import("@mendable/firecrawl-js").Document[]} */
  const documents = [];
  /** @type {string[]} */
  const ends = [];
  const watcher = app.watcher(id, { kind });
  watcher.on("document", (document) => documents.push(document));
  watcher.on("done", (end) => ends.push(end.status));
  await watcher.start();
  assert.deepEqual(ends, ["completed"]);
  return documents;
}

test("scrape gives each format", async () => {
  const page = await app.scrape(desk, {
    formats: ["markdown", "html", "rawHtml", "links", "images", "summary", { type: "json", schema: lamp }],
  });
  assert.match(page.markdown ?? "", /Price: \$49.5/);
  assert.match(page.html ?? "", /<p class="price">/);
  assert.match(page.rawHtml ?? "", /<script>/);
  assert.deepEqual([page.links, page.images], [[`${shop}/`, `${shop}/about`], [`${shop}/Desk.jpg`]]);
  assert.deepEqual([page.summary, page.json], ["A page about Desk lamp.", { name: "Desk lamp", price: 49.5 }]);
});

test("scrape takes actions and a screenshot", async () => {
  const page = await app.scrape(`${shop}/form`, {
    formats: ["markdown", "screenshot"],
    mobile: true,
    actions: [
      { type: "click", selector: "#name" },
      { type: "write", text: "Bob" },
      { type: "click", selector: "#greet" },
      { type: "wait", milliseconds: 10 },
    ],
  });
  assert.match(page.markdown ?? "", /Hello, Bob/);
  assert.match(page.screenshot ?? "", /^data:image\/jpeg;base64,\/9j\//);
});

test("scrape uses the cache, tracks changes and names what it refuses", async () => {
  const url = `${shop}/visits?js`;
  await app.scrape(url);
  assert.equal((await app.scrape(url, { maxAge: 60_000 })).metadata?.cacheState, "hit");
  for (const status of ["new", "changed"]) {
    const page = await app.scrape(url, { formats: ["markdown", { type: "changeTracking", modes: ["git-diff"] }] });
    assert.equal(page.changeTracking?.changeStatus, status);
  }
  await assert.rejects(app.scrape(desk, { formats: ["branding"] }), /no format "branding"/);
});

test("crawl gives pages and errors, and calls a webhook", async () => {
  const webhook = { url: `${hook}/js`, metadata: { from: "js" } };
  const job = await app.crawl(shop, { excludePaths: ["^/about"], webhook, pollInterval: 1 });
  assert.deepEqual([job.status, urlsOf(job.data)], ["completed", [`${shop}/`, ...lampPages]]);
  const { errors, robotsBlocked } = await app.getCrawlErrors(job.id);
  assert.deepEqual([errors.map((error) => error.url), robotsBlocked], [[`${shop}/gone`], [`${shop}/staff`]]);
  assert.deepEqual(urlsOf(await watch(job.id, "crawl")), urlsOf(job.data));
});

test("jobs are canceled", async () => {
  const { id } = await app.startCrawl(`${shop}/stall/`);
  assert.ok((await app.getActiveCrawls()).crawls.some((crawl) => crawl.id === id));
  assert.equal(await app.cancelCrawl(id), true);
  assert.equal((await app.getCrawlStatus(id)).status, "cancelled");
  assert.equal(await app.cancelBatchScrape((await app.startBatchScrape([`${shop}/stall/never`])).id), true);
  assert.equal(await app.cancelAgent((await app.startAgent({ urls: [`${shop}/stall/never`], prompt: "Wait" })).id), true);
});

test("a batch is watched and paged", async () => {
  const urls = Array.from({ length: 510 }, (_, number) => `${shop}/echo?number=${number}`);
  const { id } = await app.startBatchScrape([...urls, `${shop}/gone`], { options: { formats: ["markdown"] } });
  assert.deepEqual(urlsOf(await watch(id, "batch")), urls.sort());
  assert.deepEqual(urlsOf((await app.getBatchScrapeStatus(id)).data), urls);
  assert.match((await app.getBatchScrapeErrors(id)).errors[0].error, /404/);
});

test("map lists a site", async () => {
  const { links } = await app.map(`${shop}/lamps/`);
  assert.deepEqual(links.map((link) => link.url).sort(), lampPages);
});

test("extract and agent give one object", async () => {
  const extracted = await app.extract({ urls: [floor], schema: lamp, pollInterval: 1 });
  assert.deepEqual(extracted.data, { name: "Floor lamp", price: 120 });
  const found = await app.agent({ prompt: "What does a desk lamp cost?", schema: lamp, pollInterval: 1 });
  assert.deepEqual(found.data, { name: "Desk lamp", price: 49.5 });
});

test("parse reads a file", async () => {
  const page = await app.parse({ data: "name,price\nWall lamp,30\n", filename: "lamps.csv" }, { formats: ["markdown"] });
  assert.match(page.markdown ?? "", /\| Wall lamp \| 30 \|/);
});

test("search finds pages, and the key has credit", async () => {
  const { web } = await app.search("lamps", { limit: 1, scrapeOptions: { formats: ["markdown"] } });
  assert.match(JSON.stringify(web), /A lamp for desks.*Price: \$49.5/);
  assert.ok((await app.getCreditUsage()).remainingCredits > 0);
});
