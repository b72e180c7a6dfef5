package firecrawldoc

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Change says how a page compares with the last time that it was read.
type Change struct {
	PreviousScrapeAt *time.Time   `json:"previousScrapeAt"`
	Status           tasks.Change `json:"changeStatus"`
	Visibility       string       `json:"visibility"`

	Diff *Diff `json:"diff,omitempty"`
	// JSON has the values that differ, by their paths in the data, like price or offers/0/price.
	JSON map[string]ChangedValue `json:"json,omitempty"`
}

// A Diff is a unified diff of the page's Markdown.
type Diff struct {
	Text string `json:"text"`
}

// A ChangedValue is one value of the data, then and now.
type ChangedValue struct {
	Previous json.RawMessage `json:"previous"`
	Current  json.RawMessage `json:"current"`
}

func changeOf(r *tasks.Result) *Change {
	if r.Change == "" {
		return nil
	}
	change := &Change{Status: r.Change, Visibility: "visible"}
	var text string
	var values map[string]struct{ From, To json.RawMessage }
	switch {
	case json.Unmarshal(r.Diff, &text) == nil:
		change.Diff = &Diff{text}
	case json.Unmarshal(r.Diff, &values) == nil:
		change.JSON = map[string]ChangedValue{}
		for pointer, value := range values {
			change.JSON[strings.TrimPrefix(pointer, "/")] = ChangedValue{value.From, value.To}
		}
	}
	return change
}

// Compare completes the change of r with what only the previous result can tell. Trawl
// compares a job with data by that data alone, and here the Markdown counts too.
func (c *Change) Compare(previous, r *tasks.Result) {
	c.PreviousScrapeAt = &previous.FetchedAt
	switch {
	case previous.Markdown == nil || r.Markdown == nil || c.Status == tasks.ChangeRemoved || c.Status == tasks.ChangeNew:
	case *previous.Markdown != *r.Markdown:
		c.Status = tasks.ChangeChanged
		c.Diff = &Diff{udiff.Unified("previous", "current", *previous.Markdown+"\n", *r.Markdown+"\n")}
	case c.JSON == nil:
		c.Status = tasks.ChangeSame
	}
}
