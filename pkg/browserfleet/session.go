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
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"
	"github.com/go-rod/stealth"
)

const viewportWidth, viewportHeight = 1280, 800

// Options describe a session.
type Options struct {
	// Proxy is the URL of an HTTP proxy on 127.0.0.1 that takes every request
	// of the session. It is required: the browser resolves no names itself.
	Proxy string

	// Admit is asked before each navigation of the page, whatever caused it,
	// and before each redirect. It may block. If it returns an error the page
	// stays where it is. Default: admit all.
	Admit func(context.Context, *url.URL) error

	// Timeout bounds each call that waits for the page, leaving out time for
	// which Admit pauses the context's stopwatch. Default: 15 seconds.
	Timeout time.Duration

	// Fetched, if set, answers the first navigation to its URL in the site's place.
	Fetched *Response

	// Cookies are in the session from its start.
	Cookies []Cookie

	// Headers, if set, returns more headers for a request of the page.
	Headers func(*url.URL) http.Header
}

// A Session is one page in a browser context of its own, with its own cookies,
// storage and cache. It is for one goroutine.
type Session struct {
	opts    Options
	browser *browser
	conn    *connection
	page    *rod.Page
	release func()

	cause   func() error
	end     context.CancelCauseFunc
	workers sync.WaitGroup

	activity activity
	lastRef  int
}

func openSession(ctx context.Context, b *browser, opts Options) (_ *Session, err error) {
	if opts.Proxy == "" {
		return nil, errors.New("a session needs a proxy")
	}
	opts.Timeout = cmp.Or(opts.Timeout, 15*time.Second)
	ctx, end := context.WithCancelCause(ctx)
	s := &Session{opts: opts, browser: b, cause: func() error { return context.Cause(ctx) }, end: end}
	impatience := time.AfterFunc(controlTimeout, func() { end(errors.New("the browser does not answer")) })
	defer func() {
		if impatience.Stop(); err != nil {
			end(err)
			s.workers.Wait()
			err = context.Cause(ctx)
		}
	}()

	if s.conn, err = connect(ctx, b.url); err != nil {
		return nil, err
	}
	isolated, err := proto.TargetCreateBrowserContext{
		DisposeOnDetach: true, // closing the connection ends the session, however stuck its page is
		ProxyServer:     opts.Proxy,
		ProxyBypassList: "<-loopback>", // or loopback would go round the proxy
	}.Call(s.conn)
	if err != nil {
		return nil, err
	}
	s.conn.BrowserContextID = isolated.BrowserContextID
	if s.page, err = stealth.Page(s.conn.Browser); err != nil {
		return nil, err
	}
	events := s.conn.Event()
	s.workers.Go(func() { s.watch(ctx, events) })
	return s, s.configure()
}

func (s *Session) configure() error {
	if err := (proto.BrowserSetDownloadBehavior{
		Behavior: proto.BrowserSetDownloadBehaviorBehaviorDeny, BrowserContextID: s.conn.BrowserContextID,
	}).Call(s.conn); err != nil {
		return err
	}
	for _, request := range []interface{ Call(proto.Client) error }{
		proto.InspectorEnable{},
		proto.NetworkEnable{MaxTotalBufferSize: new(0), MaxResourceBufferSize: new(0)},
		proto.NetworkSetBypassServiceWorker{Bypass: true}, // it would answer navigations unseen
		proto.FetchEnable{Patterns: s.patterns()},
		proto.EmulationSetDeviceMetricsOverride{Width: viewportWidth, Height: viewportHeight, DeviceScaleFactor: 1},
		proto.EmulationSetFocusEmulationEnabled{Enabled: true},
		s.browser.identity(),
	} {
		if err := request.Call(s.page); err != nil {
			return err
		}
	}
	s.setCookies()
	return nil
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
			Brands:          []*proto.EmulationUserAgentBrandVersion{{Brand: "Chromium", Version: major}, {Brand: "Not_A Brand", Version: "24"}},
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
	if heap, err := (proto.RuntimeGetHeapUsage{}).Call(s.page.Context(ctx)); err == nil {
		page = int64(heap.UsedSize)
	}
	return s.browser.memory(), page
}

// Close discards the page and all that it stored, and frees its place in the pool.
func (s *Session) Close() {
	s.end(errors.New("the session is closed"))
	s.workers.Wait()
	if s.release != nil {
		s.release()
		s.release = nil
	}
}
