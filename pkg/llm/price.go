package llm

import (
	"cmp"
	"fmt"
	"regexp"
	"time"

	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Price is what a model costs, in US dollars per million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Cached     float64 `json:"cached,omitempty"`      // input that is read from the cache; default: Input
	CacheWrite float64 `json:"cache_write,omitempty"` // input that is written to the cache; default: Input
	Output     float64 `json:"output"`

	// Long is the price of a whole call whose prompt has more than LongAbove tokens. Default: the same.
	Long      *Price `json:"long,omitempty"`
	LongAbove int64  `json:"long_above,omitempty"`
}

func (p Price) costOf(u tasks.Usage) tasks.Cost {
	if p.Long != nil && u.PromptTokens > p.LongAbove {
		return p.Long.costOf(u)
	}
	plainTokens := u.PromptTokens - u.CachedTokens - u.CacheWriteTokens
	millionths := float64(plainTokens)*p.Input +
		float64(u.CachedTokens)*cmp.Or(p.Cached, p.Input) +
		float64(u.CacheWriteTokens)*cmp.Or(p.CacheWrite, p.Input) +
		float64(u.CompletionTokens)*p.Output
	return tasks.Dollars(millionths / 1e6)
}

func (p Price) isNegative() bool {
	return min(p.Input, p.Cached, p.CacheWrite, p.Output) < 0 || p.Long != nil && p.Long.isNegative()
}

// Prices maps the names of models to their prices.
type Prices map[string]Price

// ParsePrices reads a table like {"my-model":{"input":0.4,"output":1.6}}.
func ParsePrices(data []byte) (Prices, error) {
	var prices Prices
	if err := textfile.DecodeStrict(data, &prices); err != nil {
		return nil, fmt.Errorf(`%w; write dollars per million tokens like {"my-model":{"input":0.4,"output":1.6}}`, err)
	}
	for model, price := range prices {
		if price.isNegative() {
			return nil, fmt.Errorf("the price of %q is negative", model)
		}
	}
	return prices, nil
}

var snapshotSuffix = regexp.MustCompile(`-(\d{4}-\d{2}-\d{2}|\d{8}|latest)$`)

// Price returns the price of a model at this moment, and whether it is known.
// A dated snapshot without a price of its own has that of its model.
func (c *Client) Price(model string) (Price, bool) {
	names := []string{model, snapshotSuffix.ReplaceAllString(model, "")}
	for _, name := range names {
		if price, ok := c.cfg.Prices[name]; ok {
			return price, true
		}
	}
	if c.endpoint.isOllama {
		return Price{}, false // it serves its makers' models under their names, and not at their prices
	}
	for _, name := range names {
		if price, ok := listedPrice(c.endpoint.host, name, time.Now()); ok {
			return price, true
		}
	}
	return Price{}, false
}
