package agentworker

import (
	"bytes"
	"context"
	"encoding/json"
	"image/jpeg"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// screenInterval keeps a page that never stops moving to 15 pictures a second.
const screenInterval = time.Second / 15

// takeOver leaves the page to the person who has asked for it, until they hand it back or are gone.
func (t *task) takeOver(ctx context.Context, ask *tasks.Ask, answer *tasks.Answer, guide browserfleet.Guide) error {
	if !answer.Live {
		return t.session.TakeOverThrough(ctx, guide)
	}
	line, err := t.cfg.Store.Asks.TaskLine(ctx, ask, answer.Seat)
	if err != nil {
		return err
	}
	defer func() { line.End(ctx.Err()) }()
	inputs, latest := make(chan browserfleet.Input), make(chan browserfleet.Screen, 1)
	redraw := make(chan struct{}, 1)
	stopInputs := stopwatch.Go(ctx, func(ctx context.Context) { relayInputs(ctx, line, inputs, redraw) })
	defer stopInputs()
	stopScreens := stopwatch.Go(ctx, func(ctx context.Context) { t.relayScreens(ctx, line, latest, redraw) })
	defer stopScreens()
	return t.session.MirrorThrough(ctx, guide, inputs, func(screen browserfleet.Screen) {
		select {
		case <-latest: // drop a screen that has not been sent yet
		default:
		}
		latest <- screen
	})
}

func relayInputs(ctx context.Context, line *store.Line, inputs chan<- browserfleet.Input, redraw chan<- struct{}) {
	defer close(inputs)
	for {
		data, err := line.Receive(ctx)
		if err != nil {
			return
		}
		if string(data) == store.LineRedraw && len(redraw) == 0 {
			redraw <- struct{}{}
		}
		var in browserfleet.Input
		if json.Unmarshal(data, &in) != nil {
			continue
		}
		select {
		case inputs <- in:
		case <-ctx.Done():
		}
	}
}

// A liveScreen is a screen with how long the person may still keep the page.
type liveScreen struct {
	browserfleet.Screen
	LeftMS int64 `json:"left_ms,omitempty"`
}

func (t *task) relayScreens(ctx context.Context, line *store.Line, latest <-chan browserfleet.Screen, redraw <-chan struct{}) {
	var live liveScreen
	for stopwatch.Sleep(ctx, screenInterval) == nil {
		select {
		case screen := <-latest:
			live.Screen = t.mask(screen)
		case <-redraw:
		case <-ctx.Done():
			return
		}
		if deadline, ok := ctx.Deadline(); ok {
			live.LeftMS = time.Until(deadline).Milliseconds()
		}
		_ = line.Send(encodeScreen(live, min(store.MaxLineBytes, t.cfg.Store.Conn.MaxBody()))) // the next change brings another
	}
}

// mask does for a screen's texts what the session has done for its picture.
func (t *task) mask(screen browserfleet.Screen) browserfleet.Screen {
	screen.Tabs = slices.Clone(screen.Tabs)
	t.Keys.All.List(screen.Tabs)
	t.Keys.All.Each(&screen.Refusal)
	if screen.Dialog != nil {
		screen.Dialog = new(*screen.Dialog)
		t.Keys.All.Each(&screen.Dialog.Message)
	}
	return screen
}

// encodeScreen coarsens a picture that would not fit in a message of so many bytes.
func encodeScreen(screen liveScreen, room int) []byte {
	original := screen.JPEG
	for quality := 30; quality > 0 && len(screen.JPEG) > room*2/3; quality /= 3 {
		var smaller bytes.Buffer
		picture, err := jpeg.Decode(bytes.NewReader(original))
		if err == nil && jpeg.Encode(&smaller, picture, &jpeg.Options{Quality: quality}) == nil {
			screen.JPEG = smaller.Bytes()
		}
	}
	data, _ := json.Marshal(screen) // it has only strings and numbers
	return data
}
