package browserfleet

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/browser/takeover"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// ErrNoWindow means that this machine cannot show a window.
var ErrNoWindow = errors.New("no window can be opened")

const (
	windowPolicy = `<meta http-equiv="Content-Security-Policy" ` +
		`content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">`

	// appFlag has a browser start with one window, which has no tabs or toolbar.
	appFlag = "--app="
	// barHeight is the room that a window keeps above the page, as in viewer.css.
	barHeight = 44
)

// CheckWindow reports whether [Session.TakeOver] can open a window. Its error wraps [ErrNoWindow].
func (p *Pool) CheckWindow() error {
	_, err := windowBrowser(p.cfg)
	return err
}

// NewVisiblePool is [NewPool] for a pool with windows. It passes over a Bin that has none, and its error wraps [ErrNoWindow].
func NewVisiblePool(cfg Config) (_ *Pool, err error) {
	cfg.Bin, err = windowBrowser(cfg)
	if err != nil {
		return nil, err
	}
	cfg.Visible, cfg.CDPURL = true, ""
	return NewPool(cfg), nil
}

// showsWindows reports whether a pool's sessions are known to have windows of their own.
func (cfg Config) showsWindows() bool { return cfg.Visible && cfg.CDPURL == "" }

// windowBrowser returns the browser that shows windows for a pool: its own, unless that is the headless shell.
func windowBrowser(cfg Config) (string, error) {
	namesDisplay := func(arg string) bool { return strings.HasPrefix(arg, "--display=") }
	if runtime.GOOS != "darwin" && runtime.GOOS != "windows" &&
		os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" && !slices.ContainsFunc(cfg.Args, namesDisplay) {
		return "", fmt.Errorf("%w: there is no display; run this on a desktop, or over ssh -X, so that DISPLAY is set", ErrNoWindow)
	}
	if cfg.Bin != "" && !strings.Contains(filepath.Base(cfg.Bin), "headless") {
		return cfg.Bin, nil
	}
	bin, err := Find(true)
	if err != nil {
		return "", fmt.Errorf("%w: that takes a full browser, not the headless shell, and %w", ErrNoWindow, err)
	}
	return bin, nil
}

// TakeOver lets a person work the session in a window, under its proxy and its
// Admit. It returns nil when they close the window or press "Hand back", and the
// cause of ctx if that ends. Either way the session goes on from where they left it.
//
// For a headless pool, the window is a [Session.Mirror] in a browser of its own,
// which loads nothing from the network. For a visible one it is the session's own,
// with the button in a small one beside it; a page that is closed is loaded again.
func (s *Session) TakeOver(ctx context.Context) error { return s.TakeOverThrough(ctx, nil) }

// TakeOverThrough is [Session.TakeOver] with a guide, as in [Session.MirrorThrough].
// A visible pool's session takes its input from its own window, so there the guide is not called.
func (s *Session) TakeOverThrough(ctx context.Context, guide Guide) error {
	defer stopwatch.Pause(ctx)()
	w, err := openWindow(ctx, s.owner.cfg)
	if err != nil {
		return err
	}
	var listener sync.WaitGroup
	defer listener.Wait()
	defer w.close()

	inputs, handedBack := make(chan Input), make(chan struct{})
	listener.Go(func() {
		w.listen(inputs)
		close(inputs)
		close(handedBack)
		w.close() // at once, while the page may still be settling
	})
	if !s.owner.cfg.showsWindows() {
		return s.MirrorThrough(ctx, guide, inputs, w.show)
	}
	closedAt, err := s.attend(ctx, handedBack)
	if err != nil {
		return err
	}
	if closedAt != "" {
		_ = s.Navigate(ctx, closedAt) // a page that will not load is for the next call to report
	}
	return s.resume(ctx)
}

// A window is a visible browser that shows Screens, and gives Inputs.
type window struct {
	page   client // whose context ends with the window
	events <-chan *rod.Message
	close  func()
}

// A windowEvent holds the fields that we read from the events of a window.
type windowEvent struct {
	method    string
	Payload   string
	SessionID proto.TargetSessionID
}

func (e *windowEvent) ProtoEvent() string { return e.method }

func openWindow(ctx context.Context, cfg Config) (_ *window, err error) {
	cfg.Bin, err = windowBrowser(cfg)
	if err != nil {
		return nil, err
	}
	html := strings.Replace(takeover.HTML, "<title>", windowPolicy+"<title>", 1) +
		"<style>" + takeover.CSS + "</style><script type=module>" + takeover.JS + "</script>"
	place := []string{fmt.Sprintf("--window-size=%d,%d", viewportWidth, viewportHeight+barHeight)}
	if cfg.showsWindows() {
		html, place = html+"<body class=button-only>", []string{"--window-size=260,110", "--window-position=1100,0"}
	}
	cfg.Visible, cfg.CDPURL, cfg.Args = true, "", slices.Concat(cfg.Args, place, []string{appFlag + "data:text/html,"})
	b, err := launch(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoWindow, err)
	}
	life, end := context.WithCancel(ctx)
	w := &window{page: client{Client: b.control, ctx: life}, events: b.control.Context(life).Event()}
	w.close = sync.OnceFunc(func() {
		end()
		b.stop()
	})
	if err := w.load(html); err != nil {
		w.close()
		return nil, fmt.Errorf("%w: %w", ErrNoWindow, err)
	}
	return w, nil
}

// load waits for the browser's first tab, and has it show our page.
func (w *window) load(html string) error {
	ctx, cancel := context.WithTimeoutCause(w.page.ctx, launchTimeout, errors.New("the browser did not show it in time"))
	defer cancel()
	c := client{Client: w.page.Client, ctx: ctx}
	for c.session == "" {
		var open struct {
			TargetInfos []struct{ TargetID, Type string }
		}
		if err := c.ask("Target.getTargets", nil, &open); err != nil {
			return err
		}
		if i := slices.IndexFunc(open.TargetInfos, func(t struct{ TargetID, Type string }) bool { return t.Type == "page" }); i >= 0 {
			attached, err := proto.TargetAttachToTarget{TargetID: proto.TargetTargetID(open.TargetInfos[i].TargetID), Flatten: true}.Call(c)
			if err != nil {
				return err
			}
			c.session = attached.SessionID
		} else if err := stopwatch.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
	w.page.session = c.session
	err := c.send(proto.RuntimeEnable{}, proto.InspectorEnable{}, proto.RuntimeAddBinding{Name: "tell"},
		proto.PageNavigate{URL: "data:text/html;charset=utf-8;base64," + base64.StdEncoding.EncodeToString([]byte(html))})
	if err != nil {
		return err
	}
	for {
		select {
		case msg, ok := <-w.events:
			if !ok || msg.Method == "Runtime.bindingCalled" { // the page's first word is that it is ready
				return nil
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// listen passes on what the person does, until they hand back or the window is gone.
func (w *window) listen(inputs chan<- Input) {
	for msg := range w.events {
		e := &windowEvent{method: msg.Method}
		switch msg.Method {
		case "Inspector.targetCrashed":
			return
		case "Target.detachedFromTarget":
			msg.Load(e)
			if e.SessionID == w.page.session {
				return
			}
		case "Runtime.bindingCalled":
			var in Input
			msg.Load(e)
			if json.Unmarshal([]byte(e.Payload), &in) != nil {
				continue
			}
			if in.Kind == "handback" {
				return
			}
			select {
			case inputs <- in:
			case <-w.page.ctx.Done():
			}
		}
	}
}

func (w *window) show(screen Screen) {
	data, _ := json.Marshal(screen) // it has only strings and numbers
	// A window that has gone is for listen to report.
	_ = w.page.send(proto.RuntimeEvaluate{Expression: fmt.Sprintf("void dispatchEvent(new CustomEvent('screen', {detail: %s}))", data)})
}
