"""Reads the generated shop with Scrapy, by selectors written for its three templates."""

import re
from collections.abc import Iterator
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Response

from scrapy_runner import run

# Each template's root, and below that its name, price, SKU, brand and colour.
TEMPLATES = {
    "//main[@class='product']": (
        "h1/text()",
        "p[@class='buy']/span/text()",
        ".//tr[th='SKU']/td/text()",
        ".//tr[th='Brand']/td/text()",
        ".//tr[th='Colour']/td/text()",
    ),
    "//article[@id='item']": (
        "h2/text()",
        "dl/dt[.='Our price']/following-sibling::dd[1]/span/text()",
        "dl/dt[.='Item number']/following-sibling::dd[1]/text()",
        "dl/dd/em/text()",
        "dl/dt[.='Finish']/following-sibling::dd[1]/text()",
    ),
    "//section": (
        "div/h1/text()",
        "div[@data-testid='offer']/span/text()",
        "substring-after(ul/li[starts-with(., 'Código')], ': ')",
        "substring-after(div/small, 'por ')",
        "substring-after(ul/li[starts-with(., 'Cor')], ': ')",
    ),
}


class Shop(Spider):
    """Goes from the home page to the listings, and from those to the products."""

    name = "shop"

    def parse(self, response: Response, **_: Any) -> Iterator[Request]:
        for href in response.xpath("//main//a/@href").getall():
            yield response.follow(href, self.product if href.startswith("/p/") else self.parse)

    def product(self, response: Response) -> Iterator[dict[str, Any]]:
        for root, fields in TEMPLATES.items():
            if found := response.xpath(root):
                name, price, sku, brand, color = (found.xpath(field).get("") for field in fields)
                cents = int(re.sub(r"\D", "", price))
                data = {"name": name, "price": cents / 100, "sku": sku, "brand": brand, "color": color or None}
                yield {"url": response.url, "data": data}
                return


if __name__ == "__main__":
    run(Shop)
