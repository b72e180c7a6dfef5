package llm

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

//go:generate ../../scripts/prices prices.json

//go:embed prices.json
var pricesJSON []byte

// A seller is a provider in the built-in price list.
type seller struct {
	// Domains are where its API is.
	Domains []string `json:"domains"`
	// Models has the tariffs of each model, by its name in lower case. The last that applies holds.
	Models map[string][]tariff `json:"models"`
	// Default is set if its prices also hold at an unknown address, such as a gateway's.
	Default bool `json:"default"`
}

// A tariff is a price, and when it applies. Its times are in UTC.
type tariff struct {
	Price
	Since string `json:"since"` // a date; default: always
	From  string `json:"from"`  // a time of day, like 01:00:00; default: all day
	Until string `json:"until"`
}

var sellers = sync.OnceValue(func() []seller {
	var list struct{ Sellers []seller }
	_ = json.Unmarshal(pricesJSON, &list) // a test holds it well formed
	return list.Sellers
})

// listedPrice returns the built-in price of a model at a host.
func listedPrice(host, model string, now time.Time) (Price, bool) {
	name := strings.TrimPrefix(strings.ToLower(model), "models/") // Gemini takes either form
	for _, s := range sellersAt(host) {
		for _, t := range slices.Backward(s.Models[name]) {
			if t.appliesAt(now.UTC()) {
				return t.Price, true
			}
		}
	}
	return Price{}, false
}

// sellersAt returns the providers whose prices hold at a host.
func sellersAt(host string) []seller {
	isKnown := isSeller(host)
	var found []seller
	for _, s := range sellers() {
		if s.serves(host) || s.Default && !isKnown {
			found = append(found, s)
		}
	}
	return found
}

// isSeller reports whether a host belongs to a provider in the price list.
func isSeller(host string) bool {
	return slices.ContainsFunc(sellers(), func(s seller) bool { return s.serves(host) })
}

func (s seller) serves(host string) bool {
	return slices.ContainsFunc(s.Domains, func(domain string) bool { return weburl.Within(host, domain) })
}

func (t tariff) appliesAt(now time.Time) bool {
	clock := now.Format(time.TimeOnly)
	switch {
	case now.Format(time.DateOnly) < t.Since:
		return false
	case t.From == "":
		return true
	case t.From < t.Until:
		return t.From <= clock && clock < t.Until
	}
	return t.From <= clock || clock < t.Until // it spans midnight
}
