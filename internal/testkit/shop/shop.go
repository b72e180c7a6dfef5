// Package shop is a generated site whose every value is known: products in
// three templates among listing pages, with ads, optional rows and hashed class
// names, and a redesign that can be switched on while it is being crawled.
package shop

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
)

// Schema is the JSON Schema of a [Product], and ListSchema that of a listing's [Offer] values.
const (
	Schema = `{"type":"object","properties":{"name":{"type":"string"},"price":{"type":"number"},"sku":{"type":"string"},` +
		`"brand":{"type":"string"},"color":{"type":["string","null"]}},"required":["name","price","sku"]}`
	ListSchema = `{"type":"array","items":{"type":"object","properties":{"name":{"type":"string"},"price":{"type":"number"},` +
		`"sku":{"type":"string"}}}}`
)

// perListing is the number of products on a listing page.
const perListing = 20

//go:embed shop.html
var source string

// A Product is what a product's page says.
type Product struct {
	Offer
	Brand string  `json:"brand"`
	Color *string `json:"color"` // nil where the row is left out
}

// An Offer is what a listing page says of a product.
type Offer struct {
	Name  string  `json:"name"`
	Price float64 `json:"price"`
	SKU   string  `json:"sku"`
}

// Config describes a shop.
type Config struct {
	// Pages is the number of pages in all, at least 3. One in 21 is a listing.
	Pages int
	// Seed decides every name, price, ad and class.
	Seed uint64
	// JSONLD adds structured data to product pages.
	JSONLD bool
}

// A Strike is a way to cross out a price.
type Strike string

// The ways. With StrikeUnseen only a style sheet outside the page says so.
const (
	StrikeDel    Strike = "del"
	StrikeS      Strike = "s"
	StrikeClass  Strike = "class"
	StrikeStyle  Strike = "style"
	StrikeSheet  Strike = "sheet"
	StrikeUnseen Strike = "unseen"
)

// Strikes returns all the ways.
func Strikes() []Strike {
	return []Strike{StrikeDel, StrikeS, StrikeClass, StrikeStyle, StrikeSheet, StrikeUnseen}
}

// A Redesign puts a crossed-out old price where the price was, and the price
// after it. What is true of each product stays the same.
type Redesign struct {
	Strike Strike
	Share  float64 // of products, from 0 to 1
}

// A Shop is an [http.Handler]. It is safe for concurrent use.
type Shop struct {
	cfg                Config
	products, listings int
	pages              *template.Template
	redesign           atomic.Pointer[Redesign]
}

// New returns a shop in its first design.
func New(cfg Config) *Shop {
	listings := (cfg.Pages - 1 + perListing) / (perListing + 1)
	s := &Shop{cfg: cfg, listings: listings, products: cfg.Pages - 1 - listings, pages: template.Must(template.New("").Parse(source))}
	s.Redesign(Redesign{})
	return s
}

// Redesign changes the pages that are served from now on. The zero value undoes it.
func (s *Shop) Redesign(r Redesign) { s.redesign.Store(&r) }

// Paths returns every page, in the order in which a crawl from "/" meets them.
func (s *Shop) Paths() []string {
	paths := []string{"/"}
	for i := range s.listings {
		paths = append(paths, listingPath(i))
	}
	for i := range s.products {
		paths = append(paths, s.item(i).Path)
	}
	return paths
}

// PathsOf returns the products in the nth of the three templates, counting round.
func (s *Shop) PathsOf(nth int) (paths []string) {
	names := strings.Split(templates, ",")
	for i := range s.products {
		if it := s.item(i); it.template == names[nth%len(names)] {
			paths = append(paths, it.Path)
		}
	}
	return paths
}

func listingPath(i int) string { return "/c/" + strconv.Itoa(i+1) }

// Truth returns the product at a path, or false for any other page.
func (s *Shop) Truth(path string) (Product, bool) {
	item, ok := s.itemAt(path)
	return item.Product, ok
}

// Answer returns what a faultless model says of the page at a path: a [Product], or nil.
func (s *Shop) Answer(path string) any {
	if product, ok := s.Truth(path); ok {
		return product
	}
	return nil
}

// Offers returns what the listing at a path holds, or nil for any other page.
func (s *Shop) Offers(path string) (offers []Offer) {
	for _, item := range s.listingAt(path) {
		offers = append(offers, item.Offer)
	}
	return offers
}

func (s *Shop) itemAt(path string) (item, bool) {
	n, err := strconv.Atoi(path[strings.LastIndexByte(path, '-')+1:])
	if err != nil || n < 1 || n > s.products || s.item(n-1).Path != path {
		return item{}, false
	}
	return s.item(n - 1), true
}

func (s *Shop) listingAt(path string) (items []item) {
	n, err := strconv.Atoi(strings.TrimPrefix(path, "/c/"))
	if err != nil || n < 1 || n > s.listings {
		return nil
	}
	for i := n - 1; i < s.products; i += s.listings {
		items = append(items, s.item(i))
	}
	return items
}

// Page returns the HTML at a path, or nil.
func (s *Shop) Page(path string) []byte {
	var name string
	v := view{Config: s.cfg}
	if it, ok := s.itemAt(path); ok {
		name, v.item = it.template, it
		v.Items = []item{s.item((it.index + 7) % s.products), s.item((it.index + 31) % s.products)}
		if r := s.redesign.Load(); it.draw < r.Share {
			v.Strike = r.Strike
		}
	} else if v.Items = s.listingAt(path); v.Items != nil {
		name, v.Name, v.index = "listing", "Catalogue", v.Items[0].index
	} else if path == "/" {
		name, v.Name = "home", "Welcome"
		for i := range s.listings {
			v.Listings = append(v.Listings, listingPath(i))
		}
	} else {
		return nil
	}
	v.random = rand.New(rand.NewPCG(s.cfg.Seed+1, uint64(v.index)))
	var out bytes.Buffer
	if err := s.pages.ExecuteTemplate(&out, name, v); err != nil {
		panic(fmt.Sprint("shop: ", err)) // the templates are fixed, so this is a bug in them
	}
	return out.Bytes()
}

// ServeHTTP serves the shop's pages.
func (s *Shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	page := s.Page(r.URL.Path)
	if page == nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write(page) // the client has gone
}
