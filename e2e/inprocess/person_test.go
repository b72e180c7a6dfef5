package inprocess

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A person works a page through the live view. They find its elements by the rows of testdata/record/rows.css.
type person struct {
	t      *testing.T
	socket *websocket.Conn
	screen atomic.Pointer[browserfleet.Screen]
}

// joinLiveView takes over the page of a question, at the API on some host.
func joinLiveView(t *testing.T, host, ask, token string) *person {
	t.Helper()
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + token}}}
	socket, _, err := websocket.Dial(t.Context(), "ws://"+host+"/v1/asks/"+ask+"/live", options) //nolint:bodyclose // the socket owns it
	testkit.Check(t, err)
	socket.SetReadLimit(-1)
	p := &person{t: t, socket: socket}
	t.Cleanup(stopwatch.Go(t.Context(), func(ctx context.Context) {
		for {
			var screen browserfleet.Screen
			if _, data, err := socket.Read(ctx); err != nil || json.Unmarshal(data, &screen) != nil {
				return
			}
			p.screen.Store(&screen)
		}
	}))
	p.sees("the page", func(s *browserfleet.Screen) bool { return s.JPEG != nil })
	return p
}

var liveViewPattern = regexp.MustCompile(`Address  http://(\S+)/#/inbox/(\w+)\S*\s+Token +(\w+)\n`)

// record starts `trawl record`, and opens the live view that it offers.
func (u *user) record(args ...string) (*command, *person) {
	u.t.Helper()
	c := u.start(append([]string{"record", "--live"}, args...)...)
	var view []string
	testkit.Eventually(u.t, "the command offers the live view", func() bool {
		view = liveViewPattern.FindStringSubmatch(c.stderr.String())
		return view != nil
	})
	return c, joinLiveView(u.t, view[1], view[2], view[3])
}

func (p *person) send(inputs ...browserfleet.Input) {
	p.t.Helper()
	for _, in := range inputs {
		testkit.Check(p.t, p.socket.Write(p.t.Context(), websocket.MessageText, testkit.Must(json.Marshal(in))))
	}
}

func (p *person) sees(what string, holds func(*browserfleet.Screen) bool) {
	p.t.Helper()
	defer func() {
		if s := p.screen.Load(); p.t.Failed() && s != nil {
			p.t.Logf("the view is at %q, and says %+v", s.Tabs, s.Recording)
		}
	}()
	testkit.Eventually(p.t, "the view shows "+what, func() bool {
		screen := p.screen.Load()
		return screen != nil && holds(screen)
	})
}

// isTold waits until the view says something of the recording. Of a step it does so once the page has settled.
func (p *person) isTold(text string) {
	p.t.Helper()
	p.sees(text, func(s *browserfleet.Screen) bool {
		r := s.Recording
		return r != nil && (strings.Contains(r.Last, text) && !r.Busy || strings.Contains(r.Notice, text))
	})
}

func atRow(kind browserfleet.InputKind, row int) browserfleet.Input {
	return browserfleet.Input{Kind: kind, X: 150, Y: float64(40*row + 20)}
}

func (p *person) hover(row int) { p.send(atRow(browserfleet.InputMouseMove, row)) }

func (p *person) click(row int) { p.clickLike(atRow(browserfleet.InputMouseDown, row)) }

// clickLike moves the mouse to the place of a press, makes that, and releases the button.
func (p *person) clickLike(press browserfleet.Input) {
	release := press
	release.Kind = browserfleet.InputMouseUp
	p.send(browserfleet.Input{Kind: browserfleet.InputMouseMove, X: press.X, Y: press.Y}, press, release)
}

func (p *person) types(text string) {
	for _, character := range text {
		key := string(character)
		p.send(browserfleet.Input{Kind: browserfleet.InputKeyDown, Key: key, Text: key})
		p.send(browserfleet.Input{Kind: browserfleet.InputKeyUp, Key: key})
	}
}

func (p *person) press(keys ...string) {
	known := map[string]browserfleet.Input{
		"Enter": {KeyCode: 13, Text: "\r"}, "Tab": {KeyCode: 9}, "Backspace": {KeyCode: 8}, "End": {KeyCode: 35}, "Home": {KeyCode: 36},
		"ArrowDown": {KeyCode: 40}, "ArrowRight": {KeyCode: 39}, "Control+a": {KeyCode: 65, Modifiers: 2},
	}
	for _, name := range keys {
		down := known[name]
		down.Kind, down.Key = browserfleet.InputKeyDown, strings.TrimPrefix(name, "Control+")
		up := down
		up.Kind = browserfleet.InputKeyUp
		p.send(down, up)
	}
}

func (p *person) answersDialog(accept bool) {
	p.t.Helper()
	p.sees("a dialog", func(s *browserfleet.Screen) bool { return s.Dialog != nil })
	p.send(browserfleet.Input{Kind: browserfleet.InputAnswer, Accept: accept})
}

func (p *person) pointsAt(part string, row int) {
	in := atRow(browserfleet.InputPoint, row)
	in.Text = part
	p.send(in)
}

func (p *person) finish() { p.send(browserfleet.Input{Kind: browserfleet.InputFinish}) }

func (p *person) leave() { _ = p.socket.Close(websocket.StatusNormalClosure, "") } // the other end may have closed it first
