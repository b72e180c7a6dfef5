package llm

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"sync"

	openai "github.com/sashabaranov/go-openai"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Price is what a model costs, in US dollars per million tokens.
type Price struct {
	Input  float64 `json:"input"`
	Cached float64 `json:"cached,omitempty"` // default: Input
	Output float64 `json:"output"`
}

// Prices maps the names of models to their prices.
type Prices map[string]Price

// ParsePrices reads a table like {"my-model":{"input":0.4,"output":1.6}}.
func ParsePrices(data []byte) (Prices, error) {
	var prices Prices
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	if err := dec.Decode(&prices); err != nil {
		return nil, fmt.Errorf(`%w; write dollars per million tokens like {"my-model":{"input":0.4,"output":1.6}}`, err)
	}
	for model, price := range prices {
		if min(price.Input, price.Cached, price.Output) < 0 {
			return nil, fmt.Errorf("the price of %q is negative", model)
		}
	}
	return prices, nil
}

//go:embed prices.json
var pricesJSON []byte

var (
	builtinPrices = sync.OnceValue(func() Prices {
		prices, _ := ParsePrices(pricesJSON) // a test holds it well formed
		return prices
	})
	snapshotDate = regexp.MustCompile(`-\d{4}-\d{2}-\d{2}$`)
)

// Price returns the price of a model, and whether it is known.
func (c *Client) Price(model string) (Price, bool) {
	for _, table := range []Prices{c.cfg.Prices, builtinPrices()} {
		for _, name := range []string{model, snapshotDate.ReplaceAllString(model, "")} {
			if price, ok := table[name]; ok {
				return price, true
			}
		}
	}
	return Price{}, false
}

// meter returns the usage of one call. Where the endpoint reports none, it
// estimates from the sizes, so that budgets still hold.
func (c *Client) meter(sent Request, reported openai.Usage, replyBytes int) tasks.Usage {
	prompt, completion := int64(max(reported.PromptTokens, 0)), int64(max(reported.CompletionTokens, 0))
	if prompt+completion == 0 && reported.TotalTokens <= 0 {
		messages, tools := size(sent)
		prompt, completion = int64((messages+tools)/usualCharsPerToken+1), int64(replyBytes/usualCharsPerToken)
	}
	// Some providers count reasoning in the total alone, and bill it as output.
	completion = max(completion, int64(reported.TotalTokens)-prompt)

	u := tasks.Usage{Calls: 1, PromptTokens: prompt, CompletionTokens: completion, TotalTokens: prompt + completion}
	if details := reported.PromptTokensDetails; details != nil {
		u.CachedTokens = min(int64(max(details.CachedTokens, 0)), prompt)
	}
	price, known := c.Price(sent.Model)
	u.CostUSD = tasks.Dollars((float64(prompt-u.CachedTokens)*price.Input +
		float64(u.CachedTokens)*cmp.Or(price.Cached, price.Input) +
		float64(completion)*price.Output) / 1e6)
	u.CostUSD.Unknown = !known
	return u
}
