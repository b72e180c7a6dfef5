// Renders a list of URLs with Playwright, each in a context of its own,
// or with "reuse" in a few tabs that keep all that earlier pages have stored.
import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";

const [executablePath, tabs, list, reuse] = process.argv.slice(2);
const urls = readFileSync(list, "utf8").split("\n").values();
const browser = await chromium.launch({ executablePath });

async function work() {
  const kept = reuse ? await browser.newPage() : null;
  for (const url of urls) {
    const page = kept ?? (await browser.newPage()); // which makes a context too
    // It is told what to wait for, which is the quickest way that there is.
    await page.goto(url, { waitUntil: "commit" });
    await page.locator("main").waitFor({ state: "attached" });
    console.log(JSON.stringify({ url, html: await page.content() }));
    if (!kept) await page.close();
  }
}

await Promise.all(Array.from({ length: Number(tabs) }, work));
await browser.close();
