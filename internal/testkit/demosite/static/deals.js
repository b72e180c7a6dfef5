import { make, show } from "./dom.js";

/** @type {{ slug: string, name: string, price: number }[]} */
const deals = await (await fetch("/shop/deals.json")).json();

const items = deals.map((deal) =>
  make("li", {}, make("a", { href: `p/${deal.slug}` }, deal.name), `: a box of ten for $${(deal.price * 8).toFixed(2)}`),
);
show(make("h1", {}, "This week's deals"), make("ul", {}, ...items));
