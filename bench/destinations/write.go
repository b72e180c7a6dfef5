//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/output/destination"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const schema = `{"type":"object","properties":{"sku":{"type":"string"},"name":{"type":"string"},"price":{"type":"number"},
	"stock":{"type":"integer"},"on_sale":{"type":"boolean"},"sizes":{"type":"array","items":{"type":"string"}}}}`

const product = `{"sku":"L-%07d","name":"Brass reading lamp no. %[1]d","price":%d.95,"stock":%d,"on_sale":%t,"sizes":["S","M"]}`

func openOutput(ctx context.Context, output string, job *tasks.Job) (sink.Sink, error) {
	if destination.IsTyped(output) {
		typed := destination.Typed{Variable: os.Getenv}
		return typed.Open(ctx, destination.Delivery{Job: job, Submitted: time.Now(), To: tasks.Destination{To: output}})
	}
	file, err := export.Create(output, export.OptionsFor(job))
	return &export.FileSink{Writer: file}, err
}

// writeResults writes so many products, and then prints the peak of this process's memory in kilobytes.
func writeResults(ctx context.Context, output string, count int) error {
	job := &tasks.Job{ID: tasks.NewID(tasks.KindCrawl), Schema: json.RawMessage(schema)}
	to, err := openOutput(ctx, output, job)
	if err != nil {
		return err
	}
	defer to.Close()
	for i := range count {
		err := to.Write(ctx, &tasks.Result{
			Job: job.ID, Task: fmt.Sprintf("%016x", i), URL: fmt.Sprintf("https://shop.example/products/lamp-%d", i),
			Status: tasks.StatusDone, FetchedAt: time.Now().Truncate(time.Second),
			Data: fmt.Appendf(nil, product, i, i%500, i%40, i%3 == 0),
		})
		if err != nil {
			return err
		}
	}
	if err := to.Finish(ctx, &tasks.Summary{Complete: true, Counts: map[tasks.Status]int{tasks.StatusDone: count}}); err != nil {
		return err
	}
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return err
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Print(strings.Fields(peak)[0])
	return err
}
