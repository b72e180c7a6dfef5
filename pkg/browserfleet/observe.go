package browserfleet

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-rod/rod"

	"github.com/trawlfleet/trawl/internal/stopwatch"
)

// MaxSnapshotChars bounds the text of a [Snapshot]. Scrolling reaches the rest.
const MaxSnapshotChars = 12_000

// ErrTooLarge means that a document is larger than the caller's limit.
var ErrTooLarge = errors.New("the document is too large")

// A Location says where the page is.
type Location struct {
	URL    string
	Title  string
	Status int // the HTTP status of the document
}

// A Snapshot is the page as a model sees it.
type Snapshot struct {
	Location
	// Text has the visible text, and a line like
	//
	//	button "Sign in" [ref=e12]
	//
	// for each element that can be acted on. It starts at the viewport.
	Text string
	// Above and Below count the lines that Text leaves out.
	Above, Below int
	// ScrollBy is how many pixels down the first of the lines below is.
	ScrollBy int
}

// Snapshot describes the page. An element keeps its ref while it lives, and no
// ref is used twice in a session.
func (s *Session) Snapshot(ctx context.Context) (*Snapshot, error) {
	var reply struct {
		Snapshot
		LastRef int
	}
	if err := s.query(ctx, &reply, "snapshot", s.lastRef, MaxSnapshotChars); err != nil {
		return nil, err
	}
	s.lastRef, reply.Status = reply.LastRef, s.Status()
	return &reply.Snapshot, nil
}

// A Document is the page's DOM as HTML.
type Document struct {
	Location
	Header http.Header // that it came with
	HTML   string
}

// Document serializes the page, unless that takes more than limit characters.
func (s *Session) Document(ctx context.Context, limit int) (*Document, error) {
	var doc Document
	if err := s.query(ctx, &doc, "serialize", limit); err != nil {
		return nil, err
	}
	if doc.HTML == "" {
		return nil, ErrTooLarge
	}
	s.activity.update(func() { doc.Status, doc.Header = s.activity.status, s.activity.header })
	return &doc, nil
}

// WaitForText waits until the page shows text, in any case, for at most limit.
func (s *Session) WaitForText(ctx context.Context, text string, limit time.Duration) error {
	for deadline := time.Now().Add(limit); ; {
		var shown bool
		if err := s.query(ctx, &shown, "showsText", text); err != nil || shown {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the text did not appear within %s", limit)
		}
		if err := stopwatch.Sleep(ctx, 4*pollInterval); err != nil {
			return err
		}
	}
}

// IsPassword reports whether ref is a password field.
func (s *Session) IsPassword(ctx context.Context, ref string) (is bool, err error) {
	err = s.query(ctx, &is, "isPassword", ref)
	return is, err
}

// query is call under the session's time limit.
func (s *Session) query(ctx context.Context, result any, function string, args ...any) error {
	return s.within(ctx, func(ctx context.Context, _ *rod.Page) error { return s.call(ctx, result, function, args...) })
}

// Status returns the HTTP status of the current document, or 0 before the first.
func (s *Session) Status() (status int) {
	s.activity.update(func() { status = s.activity.status })
	return status
}
