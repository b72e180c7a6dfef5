package browserfleet

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

const (
	// mirrorPollInterval is how often a mirror looks at what no picture tells: the address, the tabs and dialogs.
	mirrorPollInterval = 100 * time.Millisecond
	// quickCallTimeout bounds a mirror's calls, which a page that is busy or shows a dialog does not answer.
	quickCallTimeout = 5 * time.Second
	// stillInterval is the time between a mirror's pictures where each must have secrets hidden.
	stillInterval  = 150 * time.Millisecond
	pictureQuality = 80
)

// A Screen is what a person is shown of a session. Its texts come from the page.
type Screen struct {
	// JPEG is the current tab's viewport, of Width by Height. It is empty until the first is drawn.
	JPEG   []byte `json:"jpeg"`
	Width  int    `json:"width"`
	Height int    `json:"height"`

	// Tabs are the addresses of the open tabs, as the browser knows them. Tab is the current one, counting from 1.
	Tabs []string `json:"tabs"`
	Tab  int      `json:"tab"`

	// Dialog is open, and stops the page until an [InputAnswer].
	Dialog *PendingDialog `json:"dialog,omitempty"`
	// Refusal says why SessionOptions.Admit did not let the page go where the last input led.
	Refusal string `json:"refusal,omitempty"`

	// Recording is nil unless a [Guide] notes what the person does.
	Recording *Recording `json:"recording,omitempty"`
}

// A PendingDialog is an alert, a confirm, a prompt or a beforeunload that waits for a person.
type PendingDialog struct {
	Number  int    `json:"number"` // tells it from an earlier one that said the same
	Type    string `json:"type"`
	Message string `json:"message"`

	session proto.TargetSessionID
}

// A mirror is one call of [Session.Mirror].
type mirror struct {
	*Session
	screen        Screen
	stills        chan []byte           // nil unless they stand in for the screencast
	screencastTab proto.TargetSessionID // the tab that sends pictures
	adapted       []*frame              // the frames whose menus are drawn in the page
}

// Mirror lets a person work the session from elsewhere. It calls show whenever
// the screen changes, and no faster than show returns, and plays each input on
// the current tab. The person is bound by the session's proxy and Admit, and
// answers its dialogs. No picture shows what SessionOptions.Conceal finds. Once
// inputs is closed it waits for the page to settle, and returns nil.
func (s *Session) Mirror(ctx context.Context, inputs <-chan Input, show func(Screen)) error {
	defer stopwatch.Pause(ctx)()
	m := &mirror{Session: s, screen: Screen{Width: viewportWidth, Height: viewportHeight}}
	s.activity.update(func() { s.activity.attended, s.activity.refusal = true, nil })
	var stillTaker sync.WaitGroup
	over := make(chan struct{})
	if s.opts.Conceal != nil && !s.opts.Conceal.IsEmpty() {
		m.stills = make(chan []byte)
		stillTaker.Go(func() { m.takeStills(ctx, over) })
	}
	err := m.run(ctx, inputs, show)
	close(over)
	m.leave(context.WithoutCancel(ctx))
	stillTaker.Wait()
	if err != nil {
		return err
	}
	return s.resume(ctx)
}

// resume waits for what a person has set off. A page that will not settle is for the next call to report.
func (s *Session) resume(ctx context.Context) error {
	_ = s.act(ctx, func(context.Context, client) error { return nil })
	return cmp.Or(context.Cause(ctx), s.Err())
}

func (m *mirror) run(ctx context.Context, inputs <-chan Input, show func(Screen)) error {
	listening, stop := context.WithCancel(m.conn.GetContext())
	defer stop()
	events := m.conn.Context(listening).Event()
	polls := time.NewTicker(mirrorPollInterval)
	defer polls.Stop()

	for {
		changed := false
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case msg, ok := <-events:
			if !ok {
				m.end(ErrCrashed) // unless it has ended already
				return m.Err()
			}
			changed = m.takePicture(ctx, msg)
		case still := <-m.stills:
			changed, m.screen.JPEG = !bytes.Equal(still, m.screen.JPEG), still
		case <-polls.C:
			changed = m.refresh(ctx)
		case in, ok := <-inputs:
			if !ok {
				return nil
			}
			m.play(ctx, in)
		}
		if changed {
			show(m.screen)
		}
	}
}

// takeStills runs beside the mirror, since a page that shows a dialog gives no picture until that is answered.
func (m *mirror) takeStills(ctx context.Context, over <-chan struct{}) {
	for {
		stills := m.stills
		still, err := m.ViewportScreenshot(ctx, pictureQuality)
		if err != nil {
			stills = nil // the page was between documents, or the session is over
		}
		select {
		case stills <- still:
		case <-time.After(stillInterval):
		case <-over:
			return
		}
		if stopwatch.Sleep(ctx, stillInterval) != nil {
			return
		}
	}
}

type picture struct {
	Data      []byte
	SessionID int
}

func (*picture) ProtoEvent() string { return "Page.screencastFrame" }

// takePicture keeps the picture in an event that has one, and asks for the next.
func (m *mirror) takePicture(ctx context.Context, msg *rod.Message) (taken bool) {
	var p picture
	if msg.SessionID != m.screencastTab || !msg.Load(&p) {
		return false
	}
	m.screen.JPEG = p.Data
	m.client(ctx, m.screencastTab).post(proto.PageScreencastFrameAck{SessionID: p.SessionID})
	return true
}

// refresh brings all of the screen but its picture up to date, and starts the screencast of the current tab.
func (m *mirror) refresh(ctx context.Context) (changed bool) {
	ctx, cancel := context.WithTimeout(ctx, quickCallTimeout)
	defer cancel()
	a, next := &m.activity, Screen{JPEG: m.screen.JPEG, Width: viewportWidth, Height: viewportHeight}
	var tabs []*tab
	a.update(func() {
		tabs, next.Tab = slices.Clone(a.tabs), slices.Index(a.tabs, a.current)+1
		if a.dialog != nil && a.targets[a.dialog.session] != nil {
			next.Dialog = a.dialog
		}
		if a.refusal != nil {
			next.Refusal = a.refusal.Error()
		}
	})
	for _, t := range tabs {
		var reply struct{ TargetInfo struct{ URL string } }
		request := proto.TargetGetTargetInfo{TargetID: proto.TargetTargetID(t.id)}
		if m.client(ctx, "").ask(request.ProtoReq(), request, &reply) != nil {
			return false // it has just closed
		}
		const longest = 2048
		next.Tabs = append(next.Tabs, reply.TargetInfo.URL[:min(len(reply.TargetInfo.URL), longest)])
	}
	if current := tabs[next.Tab-1].session; current != m.screencastTab {
		m.stopScreencast(ctx)
		m.screencastTab, next.JPEG = current, nil
		m.client(ctx, current).post(proto.PageBringToFront{})
		if m.stills == nil {
			m.client(ctx, current).post(proto.PageStartScreencast{
				Format: proto.PageStartScreencastFormatJpeg, Quality: new(pictureQuality),
			})
		}
	}
	changed, m.screen = !reflect.DeepEqual(next, m.screen), next
	return changed
}

func (m *mirror) stopScreencast(ctx context.Context) {
	if m.screencastTab != "" {
		m.client(ctx, m.screencastTab).post(proto.PageStopScreencast{})
	}
}

// leave puts back what the mirror has changed.
func (m *mirror) leave(ctx context.Context) {
	m.activity.update(func() { m.activity.attended = false })
	m.answer(ctx, false, "")
	m.stopScreencast(ctx)
	ctx, cancel := context.WithTimeout(ctx, quickCallTimeout)
	defer cancel()
	for _, f := range m.adapted {
		_ = runScript(m.client(ctx, f.session), f.id, menusJS, "drawMenusInPage", nil, false) // the frame may have gone
	}
}

//go:embed js/menus.js
var menusJS string

// adaptMenus has the frame at a point draw its select menus itself. The
// browser would draw them in a window of their own, which no picture shows.
func (m *mirror) adaptMenus(ctx context.Context, x, y float64) {
	ctx, cancel := context.WithTimeout(ctx, quickCallTimeout)
	defer cancel()
	page := m.client(ctx, m.top().session)
	metrics, err := proto.PageGetLayoutMetrics{}.Call(page)
	if err != nil {
		return
	}
	scrolled := metrics.CSSLayoutViewport
	at, err := proto.DOMGetNodeForLocation{X: int(x) + scrolled.PageX, Y: int(y) + scrolled.PageY}.Call(page)
	if err != nil {
		return
	}
	f := &frame{id: at.FrameID, session: page.session}
	// The search stops at a frame of another site.
	if described, err := (proto.DOMDescribeNode{BackendNodeID: at.BackendNodeID}).Call(page); err == nil {
		m.activity.update(func() {
			if session, ok := m.activity.frames[described.Node.FrameID]; ok {
				f = &frame{id: described.Node.FrameID, session: session}
			}
		})
	}
	isKnown := slices.ContainsFunc(m.adapted, func(other *frame) bool { return other.id == f.id && other.session == f.session })
	if runScript(m.client(ctx, f.session), f.id, menusJS, "drawMenusInPage", nil, true) == nil && !isKnown {
		m.adapted = append(m.adapted, f)
	}
}
