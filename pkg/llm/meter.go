package llm

import (
	"cmp"
	"encoding/json"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A bill is what a reply says that its call used.
type bill struct {
	prompt, completion, total int64
	cacheReads, cacheWrites   int64 // both are parts of prompt

	dollars    float64
	hasDollars bool
}

// readBill reads the usage in a reply of either API. go-openai knows neither
// cache writes nor costs.
func readBill(body []byte) bill {
	usage := parseObject(parseObject(body)["usage"])
	details := parseObject(usage["prompt_tokens_details"])
	if details == nil {
		details = parseObject(usage["input_tokens_details"])
	}
	b := bill{
		prompt:     cmp.Or(usage.count("prompt_tokens"), usage.count("input_tokens")),
		completion: cmp.Or(usage.count("completion_tokens"), usage.count("output_tokens")),
		total:      usage.count("total_tokens"),
		cacheReads: cmp.Or(details.count("cached_tokens"), usage.count("prompt_cache_hit_tokens"), usage.count("cache_read_input_tokens")),
		cacheWrites: cmp.Or(details.count("cache_write_tokens"), details.count("cache_creation_tokens"),
			usage.count("cache_creation_input_tokens")),
	}
	b.dollars, b.hasDollars = usage.amount("cost")
	// With the user's own key for the provider, OpenRouter's cost is only its fee.
	if string(usage["is_byok"]) == "true" {
		upstream, reported := parseObject(usage["cost_details"]).amount("upstream_inference_cost")
		b.dollars += upstream
		b.hasDollars = reported
	}
	return b
}

// amount returns the number under key, unless it is missing or beyond belief.
func (o object) amount(key string) (value float64, ok bool) {
	const largest = 1e9
	var number *float64
	if json.Unmarshal(o[key], &number) != nil || number == nil || *number < 0 || *number > largest {
		return 0, false
	}
	return *number, true
}

// count returns the whole number under key, or 0.
func (o object) count(key string) int64 {
	value, _ := o.amount(key)
	return int64(value)
}

// meter returns the usage of one call. Where the endpoint reports none, it
// estimates from the sizes, so that budgets still hold.
func (c *Client) meter(sent Request, b bill, reply *Reply, replyBytes int) tasks.Usage {
	if b.prompt+b.completion+b.total == 0 {
		messages, tools := size(sent)
		b.prompt = int64((messages+tools)/usualCharsPerToken + 1)
		b.completion = int64(replyBytes / usualCharsPerToken)
		if reply.Truncated && hasLimit(sent) {
			b.completion = int64(*sent.Sampling.MaxTokens)
		}
	}
	// Some providers count reasoning in the total alone, and bill it as output.
	b.completion = max(b.completion, b.total-b.prompt)

	usage := tasks.Usage{Calls: 1, PromptTokens: b.prompt, CompletionTokens: b.completion, TotalTokens: b.prompt + b.completion}
	usage.CachedTokens = min(b.cacheReads, b.prompt)
	usage.CacheWriteTokens = min(b.cacheWrites, b.prompt-usage.CachedTokens)

	if b.hasDollars {
		c.reportsCost.Store(true)
		usage.CostUSD = tasks.Dollars(b.dollars)
		return usage
	}
	price, known := c.Price(sent.Model)
	usage.CostUSD = price.costOf(usage)
	usage.CostUSD.Unknown = !known
	return usage
}

// KnowsCost reports whether calls of a model will have a cost: its price is
// known, or the endpoint reports what it charges.
func (c *Client) KnowsCost(model string) bool {
	_, known := c.Price(model)
	return known || c.endpoint.reportsCost || c.reportsCost.Load()
}
