package llm_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/trawlfleet/trawl/pkg/llm"
)

func Example() {
	// This stands in for a provider, or for a local server.
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices":[{"message":{"role":"assistant","content":"Lisbon"},"finish_reason":"stop"}],
			"usage":{"prompt_tokens":1000,"completion_tokens":100,"total_tokens":1100}}`)
	}))
	defer endpoint.Close()

	client, err := llm.New(llm.Config{BaseURL: endpoint.URL, Model: "small", Prices: llm.Prices{"small": {Input: 1, Output: 4}}})
	if err != nil {
		log.Panic(err)
	}
	defer client.Close()

	reply, err := client.Complete(context.Background(), llm.Request{Messages: []llm.Message{
		{Role: llm.RoleSystem, Text: "Answer in one word."},
		{Role: llm.RoleUser, Text: "What is the capital of Portugal?"},
	}})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(reply.Text)
	fmt.Println(reply.Usage)
	// Output:
	// Lisbon
	// 1 model call, 1100 tokens, $0.0014
}
