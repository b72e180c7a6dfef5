package agent

import (
	"context"
	"time"

	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// Browser is what the agent needs of a [browserfleet.Session]: its actions, and ways to observe the page.
type Browser interface {
	action.Browser

	Await(ctx context.Context, limit time.Duration, holds func(*browserfleet.Snapshot) bool) (*browserfleet.Snapshot, bool, error)
	Document(ctx context.Context, limit int) (*browserfleet.Document, error)
	ShowsElement(ctx context.Context, selector string) (bool, error)
	ValueOf(ctx context.Context, ref string) (string, error)
	EnterEffect(ctx context.Context, ref string) (*browserfleet.Action, error)
	ViewportScreenshot(ctx context.Context, quality int) ([]byte, error)
	MarkedScreenshot(ctx context.Context, of *browserfleet.Snapshot, quality int) ([]byte, error)

	// These tell what an action has set off.
	Settle(context.Context) error
	Downloads(ctx context.Context, take func(browserfleet.File) error) (pending int, err error)
	TakeNotices() []browserfleet.Notice
	FailedRequests() []browserfleet.FailedRequest
	AsksForFile() bool
	Err() error
}
