package trawl_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/trawlfleet/trawl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func Example() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<html><title>Tides</title><h1>Tides</h1><p>High water is at <b>noon</b>.</p>")
	}))
	defer site.Close()
	dir, _ := os.MkdirTemp("", "trawl")
	defer os.RemoveAll(dir)

	ctx := context.Background()
	fleet, err := trawl.Open(ctx, trawl.Config{DataDir: dir, AllowPrivate: []string{"127.0.0.1"}})
	if err != nil {
		log.Panic(err)
	}
	defer fleet.Close()

	run, err := fleet.Start(ctx, trawl.Job{Kind: tasks.KindCrawl, URL: site.URL})
	if err != nil {
		log.Panic(err)
	}
	defer run.Close()
	for result, err := range run.Results() {
		if err != nil {
			log.Panic(err)
		}
		if result.Status == tasks.StatusDone {
			fmt.Println(*result.Markdown)
		}
	}
	// Output:
	// # Tides
	//
	// High water is at **noon**.
}

func ExampleError() {
	ctx := context.Background()
	fleet, err := trawl.Open(ctx, trawl.Config{})
	if err != nil {
		log.Panic(err)
	}
	defer fleet.Close()

	_, err = fleet.Start(ctx, trawl.Job{Kind: tasks.KindAgent, URL: "https://example.com"})
	if refusal, ok := errors.AsType[*trawl.Error](err); ok {
		fmt.Println(refusal.Code, refusal.Field)
	}
	// Output: invalid_job prompt
}

// This needs a model, which LLM_API_KEY or LLM_BASE_URL names.
func ExampleExtract() {
	type Book struct {
		Title string   `json:"title"`
		Price *float64 `json:"price" jsonschema:"without its currency"`
	}
	ctx := context.Background()
	fleet, err := trawl.Open(ctx, trawl.Config{})
	if err != nil {
		log.Panic(err)
	}
	defer fleet.Close()

	book, err := trawl.Extract[Book](ctx, fleet, trawl.Job{URL: "https://shop.example/p/dune"})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(book.Value.Title, "is at", book.Evidence["/title"].Selector)
}

// This needs a fleet, such as `trawl serve`, that has a model.
func ExampleRun_Events() {
	ctx := context.Background()
	fleet, err := trawl.Open(ctx, trawl.Config{
		NATSURL: "nats://127.0.0.1:4222",
		Ask: func(_ context.Context, ask *trawl.Ask) trawl.Answer {
			return trawl.Answer{Approve: new(strings.HasPrefix(ask.Action, `click button "Save draft"`))}
		},
	})
	if err != nil {
		log.Panic(err)
	}
	defer fleet.Close()

	run, err := fleet.Start(ctx, trawl.Job{URL: "https://portal.example", Prompt: "Draft a reply to the latest message"})
	if err != nil {
		log.Panic(err)
	}
	defer run.Close()
	for event := range run.Events() {
		fmt.Println(event.Type, event.Message)
	}
}
