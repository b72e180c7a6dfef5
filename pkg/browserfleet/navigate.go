package browserfleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/stopwatch"
	"github.com/trawlfleet/trawl/internal/weburl"
)

// A page has settled once neither its requests nor its content have moved for
// quietTime. One that never rests is given up on, sooner if only content moves.
const (
	quietTime    = 150 * time.Millisecond
	maxAnimation = time.Second
	maxSettle    = longPoll
	pollInterval = 25 * time.Millisecond
)

// Errors of a navigation.
var (
	ErrTimeout     = errors.New("the page did not respond in time")
	ErrUnreachable = errors.New("the page could not be loaded")
)

// Navigate opens an http or https URL, and waits for the page to settle.
func (s *Session) Navigate(ctx context.Context, url string) error {
	// Other schemes never reach the proxy, and file: would read the disk.
	u, err := weburl.Parse(url)
	if err != nil {
		return err
	}
	return s.act(ctx, func(_ context.Context, page *rod.Page) error {
		result, err := proto.PageNavigate{URL: u.String()}.Call(page)
		if err == nil && result.ErrorText != "" && result.ErrorText != "net::ERR_HTTP_RESPONSE_CODE_FAILURE" {
			return fmt.Errorf("%w: %s", ErrUnreachable, result.ErrorText)
		}
		return err
	})
}

// act runs an action and waits for what it sets off. If that is a navigation
// which Admit refuses, the error is Admit's.
func (s *Session) act(ctx context.Context, action func(context.Context, *rod.Page) error) error {
	s.activity.update(func() { s.activity.refusal = nil })
	err := s.within(ctx, func(ctx context.Context, page *rod.Page) error {
		if err := action(ctx, page); err != nil {
			return err
		}
		return s.awaitDocument(ctx)
	})
	if err == nil {
		err = s.settle(ctx)
	}
	s.activity.update(func() {
		if s.activity.refusal != nil && s.Err() == nil {
			err = s.activity.refusal
		}
	})
	return err
}

// within runs f under the session's time limit, and names the real cause if it fails.
func (s *Session) within(ctx context.Context, f func(context.Context, *rod.Page) error) error {
	limited, cancel := stopwatch.WithTimeout(ctx, s.opts.Timeout, fmt.Errorf("%w: the limit is %s", ErrTimeout, s.opts.Timeout))
	defer cancel()
	defer context.AfterFunc(s.conn.GetContext(), cancel)()

	err := f(limited, s.page.Context(limited))
	if _, lost := errors.AsType[*net.OpError](err); lost || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		s.end(ErrCrashed)
	}
	switch {
	case err == nil:
		return nil
	case s.Err() != nil:
		return s.Err()
	case limited.Err() != nil:
		s.stopLoading(ctx)
		return context.Cause(limited)
	}
	return err
}

// stopLoading abandons a navigation, during which the page would answer no call.
func (s *Session) stopLoading(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = proto.PageStopLoading{}.Call(s.page.Context(ctx)) // if it is stuck, the next call will say so
}

func (s *Session) awaitDocument(ctx context.Context) error {
	for {
		if loading, _ := s.activity.network(); !loading {
			return nil
		}
		if err := stopwatch.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// settle waits until the page has settled, or has had long enough to.
func (s *Session) settle(ctx context.Context) error {
	for began := time.Now(); ; {
		if err := stopwatch.Sleep(ctx, pollInterval); err != nil {
			return err
		}
		var stillMS int64
		err := s.within(ctx, func(ctx context.Context, _ *rod.Page) error {
			if err := s.awaitDocument(ctx); err != nil {
				return err
			}
			return s.call(ctx, &stillMS, "stillFor")
		})
		if err != nil {
			return err
		}
		loading, quiet := s.activity.network()
		waited := time.Since(began)
		quiet = min(quiet, waited)
		still := time.Duration(stillMS)*time.Millisecond >= quietTime
		if !loading && (quiet >= quietTime && still || quiet >= maxAnimation) || waited >= maxSettle {
			return nil
		}
	}
}
