package tasks

import (
	"encoding/json"
	"fmt"
	"math"
)

// Usage counts model calls, their tokens and their cost.
type Usage struct {
	Calls            int64 `json:"calls"`
	PromptTokens     int64 `json:"prompt_tokens"`
	CompletionTokens int64 `json:"completion_tokens"`
	TotalTokens      int64 `json:"total_tokens"`
	CachedTokens     int64 `json:"cached_tokens"` // the part of PromptTokens that the provider had cached
	CostUSD          Cost  `json:"cost_usd"`

	// CacheWriteTokens is the part of PromptTokens that the provider put in its cache, for which some charge more.
	CacheWriteTokens int64 `json:"cache_write_tokens,omitempty"`
}

// Add counts other into u.
func (u *Usage) Add(other Usage) {
	u.Calls += other.Calls
	u.PromptTokens += other.PromptTokens
	u.CompletionTokens += other.CompletionTokens
	u.TotalTokens += other.TotalTokens
	u.CachedTokens += other.CachedTokens
	u.CacheWriteTokens += other.CacheWriteTokens
	u.CostUSD.Nano += other.CostUSD.Nano
	u.CostUSD.Unknown = u.CostUSD.Unknown || other.CostUSD.Unknown
}

// String describes the usage for people.
func (u Usage) String() string {
	calls := "calls"
	if u.Calls == 1 {
		calls = "call"
	}
	cost := fmt.Sprintf("$%.4f", u.CostUSD.Dollars())
	if u.CostUSD.Unknown {
		cost = "cost unknown"
	}
	return fmt.Sprintf("%d model %s, %d tokens, %s", u.Calls, calls, u.TotalTokens, cost)
}

// A Cost is an amount in US dollars. In JSON it is a number, or null when some
// of it had no known price. The zero Cost is $0.
type Cost struct {
	Nano    int64 // billionths of a dollar, so that sums are exact
	Unknown bool
}

// Dollars returns the Cost of the given number of dollars.
func Dollars(amount float64) Cost { return Cost{Nano: int64(math.Round(amount * 1e9))} }

// Dollars returns the known part of the cost.
func (c Cost) Dollars() float64 { return float64(c.Nano) / 1e9 }

// MarshalJSON implements [json.Marshaler].
func (c Cost) MarshalJSON() ([]byte, error) {
	if c.Unknown {
		return []byte("null"), nil
	}
	return json.Marshal(c.Dollars())
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Cost) UnmarshalJSON(data []byte) error {
	var amount *float64
	if err := json.Unmarshal(data, &amount); err != nil {
		return err
	}
	*c = (Cost{Unknown: true})
	if amount != nil {
		*c = Dollars(*amount)
	}
	return nil
}
