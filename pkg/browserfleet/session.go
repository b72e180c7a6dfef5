package browserfleet

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

const viewportWidth, viewportHeight = 1280, 800

// SessionOptions describe a session.
type SessionOptions struct {
	// Proxy is the URL of an HTTP proxy on 127.0.0.1 that takes every request
	// of the session. It is required, but in a personal browser: ours resolves no names itself.
	Proxy string

	// Interactive is for a session that will act on pages. It keeps the tabs that
	// they open, reaches into frames of other sites, and takes downloads.
	Interactive bool

	// HandsOn is for an interactive session that a person drives by commands. It
	// keeps Console and Network, and leaves a window's size and file chooser to them.
	HandsOn bool

	// Admit is asked before each navigation of any tab, whatever caused it,
	// and before each redirect. It may block. If it returns an error the page
	// stays where it is. Default: admit all.
	Admit func(context.Context, *url.URL) error

	// Timeout bounds each call that waits for the page. Default: 15 seconds.
	Timeout time.Duration

	// Fetched, if set, answers the first navigation to its URL in the site's place.
	Fetched *FetchedPage

	// Cookies are in the session from its start.
	Cookies []InitialCookie

	// Headers, if set, returns more headers for a request of the page.
	Headers func(*url.URL) http.Header
	// DocumentHeaders, if set, returns more for one that loads a page or a frame. It may block.
	DocumentHeaders func(context.Context, *url.URL) http.Header

	// Vet is asked before each click, key, drag, choice and typed text, whichever
	// method makes it. It may block. If it returns an error, nothing is done.
	Vet func(context.Context, DescribeFunc) error

	// Hold is asked before each request is sent, by any tab, frame or worker, and
	// unless HandsOn is set, before each message on a WebSocket. It may block. If
	// it returns an error, the request fails unsent.
	Hold func(context.Context, *Request) error
	// CutOff closes the proxy. It is called before the session ends, for
	// whatever reason, since the browser then lets go of what Hold is keeping.
	CutOff func()

	// Viewport is the size of the session's tabs, and says whether they are a phone's. Default: [DefaultViewport].
	Viewport Viewport
	// Locale is a language tag, like pt-BR, by which pages are asked for and scripts format. Default: en-US.
	Locale string
	// Timezone is a name like Europe/Berlin. Default: the machine's.
	Timezone string

	// KeepResponses has the browser keep what the page fetches, for [Session.Responses].
	KeepResponses bool

	// Conceal finds what screenshots and PDFs must not show.
	Conceal Concealer
}

// A Session is a browser context of its own, with its own tabs, cookies,
// storage and cache. It is for one goroutine, though any may call
// [Session.ViewportScreenshot], [Session.Cookies] and [Session.PeekStorage].
type Session struct {
	opts     SessionOptions
	owner    *Pool
	browser  *browser
	conn     *connection
	dir      string // holds its downloads and uploads
	release  func()
	freeSlot func() // frees its place in the pool

	cause   func() error
	end     context.CancelCauseFunc
	workers sync.WaitGroup

	sockets   socketHook
	idle      idleProbe
	activity  activity
	reading   sync.Mutex // held for a snapshot or a picture, which hand out refs
	afterRead func(context.Context)
	lastRef   int
	parkings  int
	owners    map[string]*frame // the frame of each ref in the last snapshot
}

func openSession(ctx context.Context, b *browser, opts SessionOptions) (_ *Session, err error) {
	if opts.Proxy == "" && !b.personal {
		return nil, errors.New("a session needs a proxy")
	}
	opts.Timeout = cmp.Or(opts.Timeout, 15*time.Second)
	if opts.Vet == nil {
		opts.Vet = func(context.Context, DescribeFunc) error { return nil }
	}
	ctx, end := context.WithCancelCause(ctx)
	s := &Session{opts: opts, browser: b, cause: func() error { return context.Cause(ctx) }, end: end}
	s.sockets, s.idle = newSocketHook(), newIdleProbe()
	s.activity.targets, s.activity.frames = map[proto.TargetSessionID]*tab{}, map[proto.PageFrameID]proto.TargetSessionID{}
	s.activity.viewport = opts.Viewport
	timeout := time.AfterFunc(controlTimeout, func() { end(errors.New("the browser does not answer")) })
	defer func() {
		timeout.Stop()
		if err != nil {
			end(err)
			s.workers.Wait()
			err = context.Cause(ctx)
		}
	}()

	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	var opened atomic.Bool // until then the proxy must stay, for the pool's try with another browser
	s.workers.Go(func() {
		<-ctx.Done()
		if opened.Load() && opts.CutOff != nil {
			opts.CutOff()
		}
		if b.personal {
			s.closeOwnTabs(connected)
		}
		disconnect()
	})
	s.conn, err = b.connect(connected)
	if err != nil {
		return nil, err
	}
	if !b.personal {
		if err := s.conn.isolate(opts.Proxy); err != nil {
			return nil, err
		}
	}
	if err := s.allowDownloads(ctx); err != nil {
		return nil, err
	}
	if err := s.openFirstTab(ctx); err != nil {
		return nil, err
	}
	s.setCookies(s.client(ctx, s.top().session))
	opened.Store(true)
	return s, nil
}

// identity names the browser's real version, without the word "headless", which
// stealth leaves in the user agent and the client hints.
func (b *browser) identity() proto.EmulationSetUserAgentOverride {
	major, _, _ := strings.Cut(b.version, ".")
	platform := cmp.Or(map[string]string{"darwin": "macOS", "windows": "Windows"}[runtime.GOOS], "Linux")
	return proto.EmulationSetUserAgentOverride{
		UserAgent:      b.userAgent,
		AcceptLanguage: "en-US,en",
		UserAgentMetadata: &proto.EmulationUserAgentMetadata{
			Brands: []*proto.EmulationUserAgentBrandVersion{
				{Brand: "Chromium", Version: major}, {Brand: "Not_A Brand", Version: "24"},
			},
			FullVersionList: []*proto.EmulationUserAgentBrandVersion{{Brand: "Chromium", Version: b.version}},
			Platform:        platform,
		},
	}
}

// Err returns why the session can no longer be used, or nil if it can.
func (s *Session) Err() error { return s.cause() }

// Memory returns the resident size of the whole browser, and the size of this
// page's JavaScript heap, in bytes. What cannot be read is 0.
func (s *Session) Memory(ctx context.Context) (browser, page int64) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if heap, err := (proto.RuntimeGetHeapUsage{}).Call(s.client(ctx, s.top().session)); err == nil {
		page = int64(heap.UsedSize)
	}
	return s.browser.memory(), page
}

// YieldSlot frees the session's place in the pool and keeps it open, as for a
// long wait. The caller must bound how many sessions do.
func (s *Session) YieldSlot() { s.freeSlot() }

// Close discards the page and all that it stored, and frees its place in the pool.
func (s *Session) Close() {
	s.end(errors.New("the session is closed"))
	s.workers.Wait()
	if s.dir != "" {
		_ = s.browser.profile.RemoveAll(s.dir) // or it goes with the browser's profile
	}
	if s.release != nil {
		s.release()
		s.release = nil
	}
}
