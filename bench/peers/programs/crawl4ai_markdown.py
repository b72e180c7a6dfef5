"""Crawls a site to main-content Markdown with Crawl4AI, without a browser."""

import asyncio
import json
import os
import sys

from crawl4ai import (
    AsyncWebCrawler,
    BFSDeepCrawlStrategy,
    CacheMode,
    CrawlerRunConfig,
    DefaultMarkdownGenerator,
    LXMLWebScrapingStrategy,
    PruningContentFilter,
)
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy


async def crawl(start: str) -> None:
    """Print each page as a line of JSON."""
    config = CrawlerRunConfig(
        deep_crawl_strategy=BFSDeepCrawlStrategy(max_depth=100),
        scraping_strategy=LXMLWebScrapingStrategy(),
        markdown_generator=DefaultMarkdownGenerator(content_filter=PruningContentFilter()),
        cache_mode=CacheMode.DISABLED,
        semaphore_count=int(os.environ["CONCURRENCY"]),
        mean_delay=0,
        max_range=0,
        stream=True,
        verbose=False,
    )
    async with AsyncWebCrawler(crawler_strategy=AsyncHTTPCrawlerStrategy()) as crawler:
        async for page in await crawler.arun(start, config=config):
            print(json.dumps({"url": page.url, "markdown": page.markdown and page.markdown.fit_markdown}))


if __name__ == "__main__":
    asyncio.run(crawl(sys.argv[1]))
