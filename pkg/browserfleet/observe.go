package browserfleet

import (
	"context"
	"errors"
)

// ErrTooLarge means that a document is larger than the caller's limit.
var ErrTooLarge = errors.New("the document is too large")

// A Location says where the page is.
type Location struct {
	URL    string
	Title  string
	Status int // the HTTP status of the document
}

// ShowsElement reports whether the top frame shows an element that a CSS selector matches.
func (s *Session) ShowsElement(ctx context.Context, selector string) (shown bool, err error) {
	err = s.query(ctx, &shown, "showsElement", selector)
	return shown, err
}

// query calls our script in the top frame, under the session's time limit.
func (s *Session) query(ctx context.Context, result any, function string, args ...any) error {
	return s.onCurrentTab(ctx, func(ctx context.Context, top *frame) error { return s.call(ctx, top, result, function, args...) })
}

// queryElement is query for the frame that holds the element ref.
func (s *Session) queryElement(ctx context.Context, ref string, result any, function string, args ...any) error {
	return s.within(ctx, func(ctx context.Context, _ client) error {
		return s.call(ctx, s.frameOf(ref), result, function, args...)
	})
}

// onCurrentTab runs read under the session's time limit, and again if its tab closes meanwhile.
func (s *Session) onCurrentTab(ctx context.Context, read func(context.Context, *frame) error) error {
	return s.within(ctx, func(ctx context.Context, _ client) error {
		for {
			top := s.top()
			if err := s.whileOpen(ctx, top, func(ctx context.Context) error { return read(ctx, top) }); !errors.Is(err, errTabClosed) {
				return err
			}
		}
	})
}

var errTabClosed = errors.New("the tab has closed")

// whileOpen ends f if the tab closes, since calls to it would never be answered.
func (s *Session) whileOpen(ctx context.Context, top *frame, f func(context.Context) error) error {
	t := s.activity.tabOf(top.session)
	if t == nil {
		if err := s.Err(); err != nil {
			return err
		}
		return errTabClosed
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.life, cancel)()
	err := f(ctx)
	if err != nil && t.life.Err() != nil {
		return errTabClosed
	}
	return err
}

// HTTPStatus returns the HTTP status of the current document, or 0 before the first.
func (s *Session) HTTPStatus() (status int) {
	s.activity.update(func() { status = s.activity.current.status })
	return status
}
