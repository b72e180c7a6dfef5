// Package demosite is the site that the demo and the end-to-end tests run on: a
// shop with one page that only JavaScript can fill, and a supplier portal.
//
// The portal frames the same server under the name localhost, so a job that
// exports from it needs --allow-private localhost.
package demosite

import (
	"embed"
	"encoding/json"
	"html/template"
	"net/http"
	"slices"
)

//go:embed templates static
var files embed.FS

// A Product is something that the shop sells.
type Product struct {
	Slug    string  `json:"slug"`
	Name    string  `json:"name"`
	Price   float64 `json:"price"`
	Stock   int     `json:"stock"`
	Details string  `json:"details"`
}

// Products returns the shop's range. Each has a page at /shop/p/<slug>.
func Products() []Product {
	return []Product{
		{"storm-lantern", "Storm Lantern", 34.5, 12, "Burns for twenty hours on one filling, in any wind."},
		{"brass-compass", "Brass Compass", 58, 4, "Gimballed, with a card that can be read by starlight."},
		{"net-needle", "Net Needle", 3.25, 240, "For mending nets of up to 40 mm mesh."},
		{"oilskin-coat", "Oilskin Coat", 129.9, 0, "Knee length, with storm cuffs and a double front."},
		{"cork-float", "Cork Float", 1.8, 900, "Drilled for an 8 mm headline."},
		{"tide-clock", "Tide Clock", 44, 7, "Set it once at high water on a full moon."},
	}
}

// New returns the site.
func New() http.Handler {
	templates := template.Must(template.ParseFS(files, "templates/*.html"))
	page := func(name string, data any) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_ = templates.ExecuteTemplate(w, name, data) // only the connection can fail
		}
	}

	mux := http.NewServeMux()
	mux.Handle("GET /static/", http.FileServerFS(files))
	mux.Handle("GET /{$}", page("home.html", nil))
	mux.Handle("GET /shop/{$}", page("shop.html", Products()))
	watch := new(priceWatch)
	for _, p := range Products() {
		mux.HandleFunc("GET /shop/p/"+p.Slug, func(w http.ResponseWriter, r *http.Request) { page("product.html", watch.priced(p))(w, r) })
	}
	mux.HandleFunc("POST /shop/sale", watch.startSale)
	mux.HandleFunc("POST /alerts", watch.keepAlert)
	mux.HandleFunc("GET /alerts", watch.listAlerts)
	mux.Handle("GET /shop/deals", page("app.html", app{"Deals", "deals.js"}))
	mux.HandleFunc("GET /shop/deals.json", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, slices.DeleteFunc(Products(), func(p Product) bool { return p.Stock < 100 }))
	})
	mux.Handle("GET /portal/", page("app.html", app{"Supplier portal", "portal.js"}))
	mux.HandleFunc("POST /portal/session", signIn)
	mux.HandleFunc("GET /portal/orders.json", listOrders)
	mux.HandleFunc("GET /documents/{$}", func(w http.ResponseWriter, r *http.Request) { page("export.html", r.URL.Query())(w, r) })
	mux.HandleFunc("GET /documents/orders.csv", exportOrders)
	return mux
}

// An app is a page that is empty until its script runs.
type app struct{ Title, Script string }

func reply(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v) // only the connection can fail
}
