package action

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// Goto opens an absolute URL.
type Goto struct {
	URL string `tool:"url"`
}

// Do implements [Action].
func (a *Goto) Do(ctx context.Context, page Page) (Result, error) {
	return Result{Summary: fmt.Sprintf("Opened %.300s.", a.URL)}, page.Navigate(ctx, a.URL)
}

// Back goes to the previous page.
type Back struct{}

// Do implements [Action].
func (*Back) Do(ctx context.Context, page Page) (Result, error) {
	return Result{Summary: "Went back."}, page.Back(ctx)
}

// Reload loads the page again.
type Reload struct{}

// Do implements [Action].
func (*Reload) Do(ctx context.Context, page Page) (Result, error) {
	return Result{Summary: "Reloaded the page."}, page.Reload(ctx)
}

// SwitchTab makes another tab the current one.
type SwitchTab struct {
	Number int `tool:"n" json:"number" cli:"arg" jsonschema:"the tab's number, from 1, as tabs lists it"`
}

// Do implements [Action].
func (a *SwitchTab) Do(ctx context.Context, page Page) (Result, error) {
	return Result{Summary: fmt.Sprintf("Turned to tab %d.", a.Number)}, page.SwitchTab(ctx, a.Number)
}

// Wait waits for Text to appear, or else just pauses.
type Wait struct {
	Text string `tool:"text"`
	// Milliseconds is how long to wait. Default: Limit for a text, and a second for a pause.
	Milliseconds int `tool:"ms"`
	// Limit bounds the default.
	Limit time.Duration
}

// Do implements [Action].
func (a *Wait) Do(ctx context.Context, page Page) (Result, error) {
	length := time.Duration(a.Milliseconds) * time.Millisecond
	if a.Text != "" {
		return Result{Summary: "The text has appeared."}, page.WaitForText(ctx, a.Text, cmp.Or(length, a.Limit))
	}
	length = cmp.Or(length, min(time.Second, a.Limit))
	return Result{Summary: fmt.Sprintf("Waited %s.", length)}, stopwatch.Sleep(ctx, length)
}
