"""Lists a site's pages and their titles with Scrapy."""

from collections.abc import Iterator
from typing import Any

from scrapy import Request, Spider
from scrapy.http import HtmlResponse, Response

from scrapy_runner import run


class Links(Spider):
    """Follows each distinct link of a page, which is cheaper than a LinkExtractor."""

    name = "links"

    def parse(self, response: Response, **_: Any) -> Iterator[dict[str, Any] | Request]:
        if not isinstance(response, HtmlResponse):
            return
        yield {"url": response.url, "title": response.xpath("//title/text()").get()}
        for href in {href.partition("#")[0] for href in response.xpath("//a/@href").getall()}:
            if href and ":" not in href:
                yield response.follow(href)


if __name__ == "__main__":
    run(Links)
