// Renders a list of URLs with Playwright, each in a context of its own.
import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";

const [executablePath, tabs, list] = process.argv.slice(2);
const urls = readFileSync(list, "utf8").split("\n").values();
const browser = await chromium.launch({ executablePath });

async function work() {
  for (const url of urls) {
    const context = await browser.newContext();
    const page = await context.newPage();
    // It is told what to wait for, which is the quickest way that there is.
    await page.goto(url, { waitUntil: "commit" });
    await page.locator("main").waitFor({ state: "attached" });
    console.log(JSON.stringify({ url, html: await page.content() }));
    await context.close();
  }
}

await Promise.all(Array.from({ length: Number(tabs) }, work));
await browser.close();
