package shop

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const templates = "table,list,card"

// An item is a product, with how it is shown.
type item struct {
	Product
	Path     string
	Weight   int // in grams; 0 where the row is left out
	index    int
	template string
	draw     float64 // decides whether a redesign touches it
}

func (s *Shop) item(index int) item {
	random := rand.New(rand.NewPCG(s.cfg.Seed, uint64(index)))
	pick := func(words string) string {
		all := strings.Split(words, ",")
		return all[random.IntN(len(all))]
	}
	it := item{index: index, template: pick(templates), draw: random.Float64()}
	it.Name = fmt.Sprintf("%s %s %s", pick("Brass,Oak,Linen,Copper,Slate,Walnut,Cedar,Marble"),
		pick("Lantern,Compass,Kettle,Satchel,Stool,Telescope,Hammock"), pick("Mini,Classic,Voyager,Studio,No. 5,Édition"))
	it.Price = float64(500+random.IntN(250_000)) / 100
	it.SKU = fmt.Sprintf("TR-%05d", index+1)
	it.Brand = pick("Halden,Orrin & Sons,Nordvik,Pellucid,Casa Ribeiro")
	it.Path = fmt.Sprintf("/p/%s-%d", strings.ToLower(strings.Join(strings.Fields(it.Name)[:2], "-")), index+1)
	if random.IntN(10) < 6 {
		it.Color = new(pick("Moss green,Ochre,Midnight blue,Ivory,Rust"))
	}
	if random.IntN(2) == 0 {
		it.Weight = 100 + random.IntN(4000)
	}
	return it
}

// A view is what a template is given.
type view struct {
	Config
	item
	Items    []item // of a listing, or related to a product
	Listings []string
	Strike   Strike
	random   *rand.Rand
}

// Money writes an amount as the page's template does. One of them is Brazilian.
func (v view) Money(amount float64) string {
	if v.template == "card" {
		return message.NewPrinter(language.BrazilianPortuguese).Sprintf("R$\u00a0%.2f", amount)
	}
	return message.NewPrinter(language.English).Sprintf("$%.2f", amount)
}

// Was returns the old price.
func (v view) Was() string { return v.Money(v.Price*1.25 + 1) }

// Class returns a hashed class name, which is the same on every page.
func (v view) Class(role string) string {
	return fmt.Sprintf("x%dk%x", v.Seed%10, crc32.ChecksumIEEE(fmt.Append(nil, role, v.Seed))>>12)
}

// Noise returns a class name that no other page has.
func (v view) Noise() string { return fmt.Sprintf("css-%x", v.random.Uint32()) }

// Ads returns the prices in a slot for ads, which is often empty.
func (v view) Ads() (prices []string) {
	for range max(v.random.IntN(4)-1, 0) {
		prices = append(prices, v.Money(float64(100+v.random.IntN(9000))/100))
	}
	return prices
}

// PriceTag is the price, for a template that gives its element this class.
func (v view) PriceTag(class string) any {
	return struct {
		view
		Own string
	}{v, class}
}
