package tasks_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestWireFormat(t *testing.T) {
	t.Parallel()
	done := message.NewResult(&message.Ticket{Task: message.Task{Job: "books", ID: "9f2c", URL: "https://shop.example/p/1", Depth: 1}})
	done.FinalURL, done.HTTPStatus, done.Title, done.DurationMS = done.URL, 200, "Dune", 12
	done.Data, done.Via, done.Markdown, done.Links = []byte(`{"price":1299.9}`), tasks.ViaModel, new(""), []string{}
	done.Usage = tasks.Usage{Calls: 1, PromptTokens: 9, CompletionTokens: 1, TotalTokens: 10, CostUSD: tasks.Dollars(0.01)}

	blocked := message.NewResult(&message.Ticket{Task: message.Task{Job: "books", ID: "1b7e", URL: "https://shop.example/out"}})
	blocked.Fail(fmt.Errorf("wrapped: %w", tasks.Errorf(tasks.CodeNotAllowed, "no")))

	var got strings.Builder
	for _, v := range []any{done, blocked, message.Refusal(tasks.ReceiptID(7), "books", tasks.Errorf(tasks.CodeIDUsed, "no"))} {
		testkit.Check(t, json.NewEncoder(&got).Encode(v))
	}
	testkit.Equal(t, "JSON", got.String(), string(testkit.Must(os.ReadFile("testdata/feed.jsonl"))))
}

func TestCostsAddUpExactlyOrAreUnknown(t *testing.T) {
	t.Parallel()
	var total, unpriced tasks.Usage
	for range 10 {
		total.Add(tasks.Usage{CostUSD: tasks.Dollars(0.1)})
	}
	testkit.Equal(t, "ten dimes", string(testkit.Must(json.Marshal(total.CostUSD))), "1")

	testkit.Check(t, json.Unmarshal([]byte(`{"cost_usd":null}`), &unpriced))
	total.Add(unpriced)
	testkit.Equal(t, "with an unknown part", string(testkit.Must(json.Marshal(total.CostUSD))), "null")
}
