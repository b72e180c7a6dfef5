"""Runs firecrawl-py and LangChain's loader against Trawl. `make test-clients` starts the servers that they need."""

import asyncio
import base64
import os
import threading
import unittest
from typing import Any

from firecrawl import AsyncFirecrawl, Firecrawl
from firecrawl.v2.types import PaginationConfig, ScrapeOptions, WebhookConfig
from langchain_community.document_loaders import FireCrawlLoader

API, KEY, SHOP, HOOK = (os.environ[name] for name in ("FIRECRAWL_API_URL", "FIRECRAWL_API_KEY", "SHOP", "HOOK"))
DESK, FLOOR = f"{SHOP}/lamps/desk", f"{SHOP}/lamps/floor"
LAMP = {"type": "object", "properties": {"name": {"type": "string"}, "price": {"type": "number"}}}
LAMP_PAGES = [f"{SHOP}/lamps/", DESK, FLOOR]

app = Firecrawl(api_key=KEY, api_url=API)


def urls_of(documents: list[Any]) -> list[str]:
    return sorted(document.metadata.source_url for document in documents)


class SDK(unittest.TestCase):
    def test_formats(self) -> None:
        page = app.scrape(
            DESK, formats=["markdown", "html", "rawHtml", "links", "images", "summary", {"type": "json", "schema": LAMP}]
        )
        self.assertIn("Price: $49.5", page.markdown)
        self.assertIn('<p class="price">', page.html)
        self.assertIn("<script>", page.raw_html)
        self.assertIn(f"{SHOP}/about", page.links)
        self.assertEqual(page.images, [f"{SHOP}/Desk.jpg"])
        self.assertEqual(page.summary, "A page about Desk lamp.")
        self.assertEqual(page.json, {"name": "Desk lamp", "price": 49.5})
        self.assertEqual(
            (page.metadata.title, page.metadata.status_code, page.metadata.og_site_name), ("Desk lamp", 200, "Lumen")
        )

    def test_options(self) -> None:
        self.assertEqual(app.scrape(DESK, include_tags=["p"], exclude_tags=[".pitch"]).markdown, "Price: $49.5")
        echo = app.scrape(f"{SHOP}/echo", headers={"X-Customer": "Ann"}, mobile=True, location={"country": "DE"})
        self.assertRegex(echo.markdown, "Ann, de-DE.*Mobile")
        self.assertIn("Here it is.", app.scrape(f"{SHOP}/late", wait_for=1600).markdown)

    def test_actions(self) -> None:
        actions = [
            {"type": "click", "selector": "#name"},
            {"type": "write", "text": "Ann"},
            {"type": "click", "selector": "#greet"},
        ]
        page = app.scrape(f"{SHOP}/form", formats=["markdown", {"type": "screenshot", "full_page": True}], actions=actions)
        self.assertIn("Hello, Ann", page.markdown)
        self.assertEqual(base64.b64decode(page.screenshot.split(",")[1])[:2], b"\xff\xd8")

    def test_cache_and_changes(self) -> None:
        url = f"{SHOP}/visits?python"
        self.assertEqual([app.scrape(url, formats=["markdown"]).metadata.cache_state for _ in range(2)], ["miss", "hit"])
        formats = ["markdown", {"type": "changeTracking", "modes": ["git-diff"]}]
        self.assertEqual(app.scrape(url, formats=formats).change_tracking["changeStatus"], "new")
        self.assertIn("+Price: $3", app.scrape(url, formats=formats).change_tracking["diff"]["text"])

    def test_refusals(self) -> None:
        with self.assertRaisesRegex(Exception, "proxy: Trawl cannot honour it"):
            app.scrape(DESK, proxy="stealth")
        with self.assertRaisesRegex(Exception, "TRAWL_API_TOKEN"):
            Firecrawl(api_key="fc-wrong", api_url=API).scrape(DESK)

    def test_crawl(self) -> None:
        hook = WebhookConfig(url=f"{HOOK}/python", events=["completed"], metadata={"from": "python"})
        job = app.crawl(
            SHOP, exclude_paths=["^/about"], scrape_options=ScrapeOptions(formats=["markdown"]), webhook=hook, poll_interval=1
        )
        self.assertEqual((job.status, urls_of(job.data)), ("completed", [f"{SHOP}/", *LAMP_PAGES]))
        errors = app.get_crawl_errors(job.id)
        self.assertEqual(([error.url for error in errors.errors], errors.robots_blocked), ([f"{SHOP}/gone"], [f"{SHOP}/staff"]))

    def test_cancel(self) -> None:
        started = app.start_crawl(f"{SHOP}/stall/")
        self.assertIn(started.id, [crawl.id for crawl in app.get_active_crawls().crawls])
        self.assertTrue(app.cancel_crawl(started.id))
        self.assertEqual(app.get_crawl_status(started.id).status, "cancelled")
        self.assertTrue(app.cancel_batch_scrape(app.start_batch_scrape([f"{SHOP}/stall/never"]).id))
        self.assertTrue(app.cancel_agent(app.start_agent([f"{SHOP}/stall/never"], prompt="Wait").id))

    def test_batch_with_pages(self) -> None:
        urls = [f"{SHOP}/echo?number={number}" for number in range(510)]
        started = app.start_batch_scrape([*urls, f"{SHOP}/gone", "http://"], formats=["markdown"], idempotency_key="python")
        self.assertEqual(started.invalid_urls, ["http://"])
        self.assertEqual(len(self.watch(started.id, "batch")), len(urls))
        self.assertEqual(urls_of(app.get_batch_scrape_status(started.id).data), sorted(urls))
        first = app.get_batch_scrape_status(started.id, pagination_config=PaginationConfig(auto_paginate=False))
        self.assertEqual([len(first.data), len(app.get_batch_scrape_status_page(first.next).data)], [500, 10])
        self.assertIn("404", app.get_batch_scrape_errors(started.id).errors[0].error)

    def watch(self, job: str, kind: str) -> list[Any]:
        """Returns the documents that come over the WebSocket. The watcher would poll only after a minute of silence."""
        documents: list[Any] = []
        done = threading.Event()
        watcher = app.watcher(job, kind=kind, poll_interval=60)
        watcher.add_event_listener("document", lambda event: documents.append(event["data"]))
        watcher.add_event_listener("done", lambda _: done.set())
        watcher.start()
        self.assertTrue(done.wait(120))
        watcher.stop()
        return documents

    def test_watcher(self) -> None:
        documents = self.watch(app.start_crawl(f"{SHOP}/lamps/").id, "crawl")
        self.assertEqual(sorted(document["metadata"]["title"] for document in documents), ["Desk lamp", "Floor lamp", "Lamps"])

    def test_map(self) -> None:
        self.assertEqual(sorted(link.url for link in app.map(f"{SHOP}/lamps/").links), LAMP_PAGES)
        self.assertEqual([link.title for link in app.map(SHOP, search="floor lamp", limit=1).links], ["Floor lamp"])

    def test_extract_and_agent(self) -> None:
        schema = {"type": "object", "properties": {"lamps": {"type": "array", "items": LAMP}}}
        extracted = app.extract([DESK, FLOOR], schema=schema, show_sources=True, poll_interval=1)
        self.assertEqual(
            ([lamp["price"] for lamp in extracted.data["lamps"]], extracted.sources), ([49.5, 120], {"lamps": [DESK, FLOOR]})
        )
        self.assertEqual(app.agent([FLOOR], prompt="What does it cost?", schema=LAMP, poll_interval=1).data["price"], 120)

    def test_parse(self) -> None:
        page = app.parse(b"name,price\nWall lamp,30\n", filename="lamps.csv", options=ScrapeOptions(formats=["markdown"]))
        self.assertIn("| Wall lamp | 30 |", page.markdown)

    def test_search(self) -> None:
        self.assertEqual([hit.description for hit in app.search("lamps", limit=2).web], ["A lamp for desks", "A lamp for floors"])
        self.assertIn(
            "Price: $49.5", app.search("lamps", limit=1, scrape_options=ScrapeOptions(formats=["markdown"])).web[0].markdown
        )
        self.assertGreater(app.get_credit_usage().remaining_credits, 0)

    def test_async(self) -> None:
        async def run() -> list[Any]:
            client = AsyncFirecrawl(api_key=KEY, api_url=API)
            batch = await client.batch_scrape([FLOOR], formats=["markdown"], poll_interval=1)
            crawl = await client.crawl(url=f"{SHOP}/lamps/", limit=1, poll_interval=1)
            return [await client.scrape(DESK), *batch.data, *crawl.data]

        self.assertEqual(urls_of(asyncio.run(run())), LAMP_PAGES)


class Loader(unittest.TestCase):
    def load(self, mode: str, url: str, **params: Any) -> list[Any]:
        return list(FireCrawlLoader(url, api_key=KEY, api_url=API, mode=mode, params=params).load())

    def test_scrape(self) -> None:
        [page] = self.load("scrape", DESK)
        self.assertIn("Price: $49.5", page.page_content)
        self.assertEqual((page.metadata["title"], page.metadata["source_url"]), ("Desk lamp", DESK))

    def test_crawl(self) -> None:
        pages = self.load("crawl", f"{SHOP}/lamps/", limit=5, poll_interval=1)
        self.assertEqual(sorted(page.page_content.splitlines()[0] for page in pages), ["# Desk lamp", "# Floor lamp", "# Lamps"])

    def test_map(self) -> None:
        self.assertEqual(sorted(page.page_content for page in self.load("map", f"{SHOP}/lamps/")), LAMP_PAGES)

    def test_extract(self) -> None:
        self.assertIn("'price': 120", self.load("extract", FLOOR, schema=LAMP, poll_interval=1)[0].page_content)

    def test_search(self) -> None:
        self.assertEqual([page.page_content for page in self.load("search", "", query="lamps", limit=1)], ["A lamp for desks"])


if __name__ == "__main__":
    unittest.main()
