// Library crawls a shop into a slice of structs, on the fleet at NATS_URL or else in this process.
//
//	go run ./examples/library https://shop.example
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"

	"github.com/trawlfleet/trawl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

type product struct {
	Name  string  `json:"name"`
	Price float64 `json:"price" jsonschema:"the price now, without its currency"`
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(urls []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt) // Ctrl-C cancels the job
	defer stop()
	fleet, err := trawl.Open(ctx, trawl.Config{NATSURL: os.Getenv("NATS_URL")})
	if err != nil {
		return err
	}
	defer fleet.Close()

	var failures []error
	for record, err := range trawl.ExtractAll[product](ctx, fleet, trawl.Job{Kind: tasks.KindCrawl, URLs: urls}) {
		switch {
		case err == nil:
			fmt.Printf("%q costs %.2f, and the page says %q\n", record.Value.Name, record.Value.Price, record.Evidence["/price"].Text)
		case record.URL != "":
			failures = append(failures, fmt.Errorf("%s: %w", record.URL, err))
		default:
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
