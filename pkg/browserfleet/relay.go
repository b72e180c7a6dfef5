package browserfleet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

const (
	// maxQueuedInputs is how many inputs may wait for a guide. Past that, the person's viewer has to wait.
	maxQueuedInputs = 1000
	// shortMove is how many pixels the mouse may skip. A longer leap could pass over the menu that it was to open.
	shortMove = 16
	// guideGrace is how long a guide may go on once the person has left.
	guideGrace = 30 * time.Second
)

// ErrNoInput means that the person has done nothing in the time that [Relay.Next] was given.
var ErrNoInput = errors.New("no input has come")

// A Guide stands between a person and the page: an input reaches the page only if the guide plays it.
// It can therefore look at the page before and after each, and no script of the page can make one up.
type Guide func(context.Context, *Relay) error

// A Recording is what a person is told while their steps are noted.
type Recording struct {
	// Last describes their latest step. Busy is set while the page has yet to settle after a later input.
	Last string `json:"last,omitempty"`
	Busy bool   `json:"busy,omitempty"`
	// Notice says why their latest input was not taken, and Fault why no flow will be saved.
	Notice string `json:"notice,omitempty"`
	Fault  string `json:"fault,omitempty"`
	// Answer has the parts that an [InputPoint] may name. If there are any, the recording ends with an [InputFinish].
	Answer []AnswerPart `json:"answer,omitempty"`
}

// An AnswerPart is one value of an answer, or one column of a list.
type AnswerPart struct {
	Name string `json:"name"`
	// Shown is "" until the person has pointed at it.
	Shown string `json:"shown,omitempty"`
}

// A Relay is a [Guide]'s end of a mirror.
type Relay struct {
	*Session
	player *mirror // which shows nothing
	queue  chan queuedInput
	// latest is the input that Next has returned last, and ahead one that it has had to take from the queue early.
	latest queuedInput
	ahead  *queuedInput

	mu       sync.Mutex // guards the rest, and is held while show runs
	show     func(Screen)
	screen   Screen
	dialogs  []AnsweredDialog
	progress *Recording
}

// An AnsweredDialog is a dialog that the person has closed.
type AnsweredDialog struct {
	Dialog
	Accepted bool
}

// A queuedInput is an input, and the document that was shown when it came.
type queuedInput struct {
	Input
	document documentID
}

type documentID struct {
	tab    *tab
	number int
}

func (s *Session) currentDocument() (id documentID) {
	s.activity.update(func() { id = documentID{s.activity.current, s.activity.current.documents} })
	return id
}

// MirrorThrough is [Session.Mirror] with a guide, which may be nil. It ends when the guide returns.
// Only the answers to dialogs pass the guide by, since an open dialog keeps it from reading the page.
func (s *Session) MirrorThrough(ctx context.Context, guide Guide, inputs <-chan Input, show func(Screen)) error {
	if guide == nil {
		return s.Mirror(ctx, inputs, show)
	}
	defer stopwatch.Pause(ctx)()
	r := &Relay{Session: s, player: &mirror{Session: s}, queue: make(chan queuedInput, maxQueuedInputs), show: show}
	s.activity.update(func() { s.activity.attended = true })
	guiding, stopGuide := context.WithCancelCause(ctx)
	defer stopGuide(nil)

	var helpers sync.WaitGroup
	var mirrorErr error
	none := make(chan Input)
	helpers.Go(func() {
		mirrorErr = s.Mirror(ctx, none, func(screen Screen) { r.redraw(func() { r.screen = screen }) })
		stopGuide(mirrorErr)
	})
	helpers.Go(func() {
		r.route(guiding, inputs)
		if stopwatch.Sleep(guiding, guideGrace) == nil {
			stopGuide(ErrTimeout)
		}
	})
	err := guide(guiding, r)
	r.player.leave(context.WithoutCancel(ctx))
	close(none)
	helpers.Wait()
	return cmp.Or(mirrorErr, err)
}

// route queues the person's inputs until they leave.
func (r *Relay) route(ctx context.Context, inputs <-chan Input) {
	defer close(r.queue)
	for {
		select {
		case <-ctx.Done():
			return
		case in, ok := <-inputs:
			if !ok || in.Kind == InputAnswer {
				r.closeDialog(ctx, in)
			}
			if !ok {
				return
			}
			select {
			case r.queue <- queuedInput{in, r.currentDocument()}:
			case <-ctx.Done():
			}
		}
	}
}

func (r *Relay) closeDialog(ctx context.Context, in Input) {
	var open *PendingDialog
	r.activity.update(func() { open = r.activity.dialog })
	if open == nil {
		return
	}
	r.mu.Lock()
	if len(r.dialogs) < maxQueuedInputs {
		r.dialogs = append(r.dialogs, AnsweredDialog{Dialog{open.Type, open.Message}, in.Accept})
	}
	r.mu.Unlock()
	r.answer(ctx, in.Accept, in.Text)
}

// TakeDialogs returns the dialogs that the person has closed since the last call.
func (r *Relay) TakeDialogs() (closed []AnsweredDialog) {
	r.mu.Lock()
	defer r.mu.Unlock()
	closed, r.dialogs = r.dialogs, nil
	return closed
}

// Tell shows the person how the recording stands.
func (r *Relay) Tell(progress Recording) { r.redraw(func() { r.progress = &progress }) }

func (r *Relay) redraw(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	screen := r.screen
	screen.Recording = r.progress
	r.show(screen)
}

// Next waits for the person's next input, for at most limit. Its error is [io.EOF] once they have left.
// Of several short moves of the mouse that have queued up, it returns only the last.
func (r *Relay) Next(ctx context.Context, limit time.Duration) (Input, error) {
	if r.ahead != nil {
		r.latest, r.ahead = *r.ahead, nil
		return r.latest.Input, nil
	}
	select {
	case <-ctx.Done():
		return Input{}, context.Cause(ctx)
	case <-time.After(limit):
		return Input{}, ErrNoInput
	case queued, ok := <-r.queue:
		if !ok {
			return Input{}, cmp.Or(context.Cause(ctx), io.EOF)
		}
		r.latest = queued
	}
	for first := r.latest; first.isHover() && r.ahead == nil && len(r.queue) > 0; {
		if queued := <-r.queue; queued.isHover() && math.Hypot(queued.X-first.X, queued.Y-first.Y) <= shortMove {
			r.latest = queued
		} else {
			r.ahead = &queued
		}
	}
	return r.latest.Input, nil
}

// isHover reports whether the mouse moves with no button held. Each move of a drag may count.
func (in Input) isHover() bool { return in.Kind == InputMouseMove && in.Buttons == 0 }

// IsLate reports whether the latest input was meant for a document that another has since replaced.
func (r *Relay) IsLate() bool { return r.latest.document != r.currentDocument() }

// Play lets an input reach the page, and waits until the page has handled a key or the mouse.
func (r *Relay) Play(ctx context.Context, in Input) {
	event := in.event()
	if event == nil || in.Kind == InputWheel {
		r.player.play(ctx, in)
		return
	}
	if in.Kind == InputMouseDown {
		r.player.adaptMenus(ctx, in.X, in.Y)
	}
	ctx, cancel := context.WithTimeout(ctx, quickCallTimeout)
	defer cancel()
	top := r.top()
	// The input has been sent even if no answer comes, as when it has opened a dialog or closed the tab.
	_ = r.whileOpen(ctx, top, func(ctx context.Context) error { return r.client(ctx, top.session).send(event) })
}

// BeginAction forgets what the person's last action has set off, such as a refusal or a file chooser.
func (r *Relay) BeginAction() { r.activity.beginAction() }

// WasRefused reports whether SessionOptions.Admit has refused where the current action led.
func (r *Relay) WasRefused() (refused bool) {
	r.activity.update(func() { refused = r.activity.refusal != nil })
	return refused
}

// HasSettled is [Session.Settle] without the wait, for an input that was played at some time.
func (r *Relay) HasSettled(ctx context.Context, played time.Time) bool {
	loading, quiet := r.activity.network()
	waited := time.Since(played)
	quiet = min(quiet, waited)
	switch {
	case loading:
		return false
	case quiet >= maxAnimation || waited >= maxSettle:
		return true
	case quiet < quietTime:
		return false
	}
	var stillMS int64
	err := r.query(ctx, &stillMS, "stillFor", true)
	return err == nil && time.Duration(stillMS)*time.Millisecond >= quietTime
}

// VetClick tells SessionOptions.Vet of a click that is about to be played.
func (r *Relay) VetClick(ctx context.Context, in Input) error {
	return r.vetPoint(ctx, "click", proto.Point{X: in.X, Y: in.Y})
}

// VetTyping does the same for typing into a field, whose text is not known yet.
func (r *Relay) VetTyping(ctx context.Context, ref string) error { return r.vetTyping(ctx, ref, "") }

// VetKey does the same for a key that [IsKeyName] accepts.
func (r *Relay) VetKey(ctx context.Context, name string) error {
	k, err := parseKey(name)
	if err != nil {
		return err
	}
	return r.vet(ctx, "press", r.top(), "keyEffect", k.kind(), string(rune(k.Key)))
}

// IsKeyName reports whether [Session.Press] can press a key of this name.
func IsKeyName(name string) bool {
	k, err := parseKey(name)
	return err == nil && !k.usesClipboard()
}
