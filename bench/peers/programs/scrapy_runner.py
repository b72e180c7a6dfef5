"""Runs a spider with the settings that Scrapy's documentation advises for speed."""

import os
import sys

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess


def run(spider: type[Spider]) -> None:
    """Crawl from the URL on the command line, and print each item as a line of JSON."""
    concurrency = int(os.environ["CONCURRENCY"])
    process = AsyncCrawlerProcess(
        {
            "CONCURRENT_REQUESTS": concurrency,
            "CONCURRENT_REQUESTS_PER_DOMAIN": concurrency,
            "COOKIES_ENABLED": False,
            "DOWNLOAD_DELAY": 0,
            "FEEDS": {"stdout:": {"format": "jsonlines"}},
            "LOG_LEVEL": "WARNING",
            "REMOTE_CONTROL_ENABLED": False,
            "RETRY_ENABLED": False,
            "ROBOTSTXT_OBEY": True,
            "TELNETCONSOLE_ENABLED": False,
        }
    )
    process.crawl(spider, start_urls=[sys.argv[1]], allowed_domains=["127.0.0.1"])
    process.start()
