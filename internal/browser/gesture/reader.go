package gesture

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// pollInterval is how often a page is asked whether it has settled.
const pollInterval = 50 * time.Millisecond

// A reader is one call of [Read].
type reader struct {
	relay    *browserfleet.Relay
	listener Listener

	// draft is the latest gesture, or nil once the listener has taken it.
	draft *draft
	// settled is the page when the last whole gesture had settled.
	settled *browserfleet.Snapshot
	// path has the latest points that the mouse has come by since then.
	path []browserfleet.Input
	// isHeldBack is set between the press and the release of a button that the page must not get.
	isHeldBack bool
	polled     time.Time
}

// A draft is a gesture that may go on.
type draft struct {
	Gesture
	// played is the time of its latest input.
	played time.Time
	// press is the input that began a click or a drag, and isHeld is set until its release.
	press  *browserfleet.Input
	isHeld bool
	// entry is nil unless it fills in a field.
	entry *entry
	// selectedIn is the ref of an editor in which text was selected as it began.
	selectedIn string
}

// Read plays a person's inputs and tells a listener of their gestures, until they leave or have finished.
func Read(ctx context.Context, relay *browserfleet.Relay, listener Listener) (err error) {
	r := &reader{relay: relay, listener: listener}
	r.settled, err = listener.Look(ctx)
	for over := false; err == nil && !over; {
		var in browserfleet.Input
		in, err = relay.Next(ctx, pollInterval)
		switch {
		case errors.Is(err, io.EOF):
			return r.conclude(ctx)
		case errors.Is(err, browserfleet.ErrNoInput):
			err = nil
		case err == nil:
			over, err = r.handle(ctx, in)
		}
		if err == nil && !over {
			err = r.poll(ctx)
		}
	}
	return err
}

func (r *reader) handle(ctx context.Context, in browserfleet.Input) (over bool, err error) {
	switch in.Kind {
	case browserfleet.InputMouseMove:
		r.move(ctx, in)
	case browserfleet.InputMouseDown:
		err = r.press(ctx, in)
	case browserfleet.InputMouseUp:
		r.release(ctx, in)
	case browserfleet.InputWheel:
		err = r.scroll(ctx, in)
	case browserfleet.InputKeyDown, browserfleet.InputText:
		err = r.key(ctx, in)
	case browserfleet.InputKeyUp:
		r.relay.Play(ctx, in)
	case browserfleet.InputGoto:
		err = r.perform(ctx, in, Gesture{Tool: "goto", Args: map[string]any{"url": in.Text}})
	case browserfleet.InputBack:
		err = r.perform(ctx, in, Gesture{Tool: "back", Optional: true})
	case browserfleet.InputTab:
		err = r.perform(ctx, in, Gesture{Tool: "tab", Args: map[string]any{"n": in.Tab}, Optional: true})
	case browserfleet.InputPoint:
		if err := r.conclude(ctx); err != nil {
			return false, err
		}
		err = r.listener.Point(ctx, in)
	case browserfleet.InputFinish:
		if err := r.conclude(ctx); err != nil {
			return false, err
		}
		return r.listener.Finish(ctx)
	default: // the relay has seen to the answer to a dialog
	}
	return false, err
}

// perform plays an input that is a whole gesture, on no element.
func (r *reader) perform(ctx context.Context, in browserfleet.Input, g Gesture) error {
	page, err := r.turn(ctx)
	if err == nil {
		err = r.begin(ctx, page, g)
	}
	if err == nil {
		r.play(ctx, in)
	}
	return err
}

// turn ends the draft, if there is one, and returns the page on which the next gesture begins.
func (r *reader) turn(ctx context.Context) (*browserfleet.Snapshot, error) {
	d := r.draft
	if d != nil && d.entry != nil {
		r.seal(d)
	}
	page, err := r.listener.Look(ctx)
	if err != nil || d == nil {
		return page, err
	}
	r.draft = nil
	if d.After == nil || d.After.URL != page.URL {
		d.After = page
	}
	d.Later, r.settled = page, d.After
	r.review(ctx, d)
	if d.Tool == "" {
		return page, nil
	}
	return page, r.listener.Take(ctx, &d.Gesture)
}

// conclude waits for what the draft has set off, and ends it.
func (r *reader) conclude(ctx context.Context) error {
	if r.draft != nil && r.draft.After == nil {
		if err := r.relay.Settle(ctx); err != nil {
			return err
		}
	}
	last := r.draft
	_, err := r.turn(ctx)
	if err == nil && last != nil {
		r.listener.Settled(&last.Gesture)
	}
	return err
}

// begin makes a gesture on a page the draft.
func (r *reader) begin(ctx context.Context, page *browserfleet.Snapshot, g Gesture) error {
	g.Began, g.Earlier, g.Before = time.Now(), r.settled, page
	r.draft, r.path = &draft{Gesture: g}, nil
	r.relay.BeginAction()
	return r.listener.Begin(ctx, &r.draft.Gesture)
}

// play plays an input of the draft.
func (r *reader) play(ctx context.Context, in browserfleet.Input) {
	r.listener.Playing()
	r.relay.Play(ctx, in)
	r.draft.played, r.draft.After = time.Now(), nil
}

// noteVerdict takes in what SessionOptions.Vet has said of the draft. It cannot refuse a person anything.
func (r *reader) noteVerdict(err error) {
	r.draft.Captcha = r.draft.Captcha || r.listener.IsCaptcha(err)
}

// poll looks at the page once it has settled after the draft's latest input.
func (r *reader) poll(ctx context.Context) (err error) {
	d := r.draft
	if d == nil || d.After != nil || d.isHeld || time.Since(r.polled) < pollInterval {
		return nil
	}
	r.polled = time.Now()
	if !r.relay.HasSettled(ctx, d.played) {
		return nil
	}
	if e := d.Element(); d.Tool == "click" && e != nil && r.relay.AsksForFile() {
		if name := r.listener.Upload(ctx, e.Ref); name != "" {
			d.Tool, d.Args = "upload", map[string]any{"ref": e.Ref, "file": name}
		}
	}
	d.After, err = r.listener.Look(ctx)
	if err == nil {
		r.listener.Settled(&d.Gesture)
	}
	return err
}

// review settles what could not be known of a gesture until it had taken effect.
func (r *reader) review(ctx context.Context, d *draft) {
	if d.press != nil {
		r.reviewPress(ctx, d)
	}
	if r.relay.WasRefused() || d.Tool == "click" && r.relay.AsksForFile() {
		d.Optional = true
	}
	for _, dialog := range r.relay.TakeDialogs() {
		if fault := faultOf(dialog); fault != "" {
			d.Tool, d.Fault, d.Optional = cmp.Or(d.Tool, "press"), fault, false
		}
	}
}

// faultOf returns "" if a replay would close a dialog as the person has.
func faultOf(dialog browserfleet.AnsweredDialog) string {
	switch {
	case dialog.Type == "prompt" && dialog.Accepted:
		return "an answer to the page's prompt"
	case (dialog.Type == "confirm" || dialog.Type == "beforeunload") && !dialog.Accepted:
		return "a confirmation that was canceled"
	}
	return ""
}
