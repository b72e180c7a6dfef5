package browserfleet

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/click"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// hoverTime is how long the mouse rests on an element. A menu opens only for one that stays.
const hoverTime = 400 * time.Millisecond

// MaxClickCount is the most clicks in a row: three select a paragraph.
const MaxClickCount = click.MaxCount

// ClickOptions say how to click. The zero value is one click of the left button.
type ClickOptions struct {
	// Count is 2 for a double click.
	Count int
	// Button is "left" or "right". The middle one would paste from a clipboard that is shared with other tasks.
	Button string
}

// Check returns why such a click cannot be made, or nil.
func (o ClickOptions) Check() error { return click.Check(o.Count, o.Button) }

// Verb names the click, like "double-click".
func (o ClickOptions) Verb() string {
	verb := map[int]string{2: "double-", 3: "triple-"}[o.Count]
	if o.Button == "right" {
		verb += "right-"
	}
	return verb + "click"
}

// Click clicks an element with the mouse, scrolling to it first. Like the other
// actions it waits for the page to settle, and its error says what a model could do instead.
func (s *Session) Click(ctx context.Context, ref string) error {
	return s.ClickWith(ctx, ref, ClickOptions{})
}

// ClickWith is Click with another button, or several times. If a box that was to be ticked
// stays as it was, and so does the page, the error wraps [ErrNotHeld].
func (s *Session) ClickWith(ctx context.Context, ref string, opts ClickOptions) error {
	if err := opts.Check(); err != nil {
		return err
	}
	began := time.Now()
	err := s.act(ctx, func(ctx context.Context, page client) error {
		at, err := s.moveTo(ctx, page, "aimClick", ref)
		if err == nil {
			err = s.awaitPicture(ctx, ref)
		}
		if err != nil {
			return err
		}
		return s.clickPoint(ctx, page, at, opts)
	})
	if err != nil || opts.Verb() != "click" {
		return err
	}
	var isStuck bool
	if s.queryElement(ctx, ref, &isStuck, "isToggleStuck") == nil && isStuck && !s.awaitsSite(began) {
		return fmt.Errorf("%s %w: the click has not changed it", ref, ErrNotHeld)
	}
	return nil
}

// awaitPicture lets the page settle under the mouse if that is on an icon.
// Hovering may swap its picture for one that has to be fetched.
func (s *Session) awaitPicture(ctx context.Context, ref string) error {
	var isPicture bool
	if err := s.call(ctx, s.frameOf(ref), &isPicture, "awaitPicture", ref); err != nil || !isPicture {
		return err
	}
	return s.Settle(ctx)
}

// ClickAt clicks a point of the viewport.
func (s *Session) ClickAt(ctx context.Context, x, y int) error {
	return s.ClickAtWith(ctx, x, y, ClickOptions{})
}

// ClickAtWith is ClickAt with another button, or several times.
func (s *Session) ClickAtWith(ctx context.Context, x, y int, opts ClickOptions) error {
	if v := cmp.Or(s.opts.Viewport, DefaultViewport()); x < 0 || x >= v.Width || y < 0 || y >= v.Height {
		return fmt.Errorf("%d,%d is outside the screenshot, which is %d by %d", x, y, v.Width, v.Height)
	}
	if err := opts.Check(); err != nil {
		return err
	}
	at := proto.Point{X: float64(x), Y: float64(y)}
	return s.act(ctx, func(ctx context.Context, page client) error {
		if err := page.send(mouseMove(at)); err != nil {
			return err
		}
		return s.clickPoint(ctx, page, at, opts)
	})
}

// clickPoint clicks where the mouse is. Each click is vetted, since the one before may have brought something up there.
func (s *Session) clickPoint(ctx context.Context, page client, at proto.Point, opts ClickOptions) error {
	for count := 1; count <= max(opts.Count, 1); count++ {
		if err := s.vetPoint(ctx, opts.Verb(), at); err != nil {
			return err
		}
		down, up := mouseDown(at), mouseUp(at)
		down.ClickCount, up.ClickCount = count, count
		if opts.Button == "right" {
			down.Button, up.Button, down.Buttons = proto.InputMouseButtonRight, proto.InputMouseButtonRight, new(2)
		}
		if err := page.send(down, up); err != nil {
			return err
		}
	}
	return nil
}

// Hover moves the mouse over an element.
func (s *Session) Hover(ctx context.Context, ref string) error {
	return s.act(ctx, func(ctx context.Context, page client) error {
		if _, err := s.moveTo(ctx, page, "aim", ref); err != nil {
			return err
		}
		return stopwatch.Sleep(ctx, hoverTime)
	})
}

// Drag drags one element onto another.
func (s *Session) Drag(ctx context.Context, from, to string) error {
	return s.act(ctx, func(ctx context.Context, page client) error {
		end, err := s.locate(ctx, "aim", to) // so that both are in view, if they can be
		if err == nil {
			err = s.vetPoint(ctx, "drag", end)
		}
		if err != nil {
			return err
		}
		start, err := s.moveTo(ctx, page, "aim", from)
		if err == nil && from != to {
			err = s.vetPoint(ctx, "drag", start)
		}
		if err != nil {
			return err
		}
		if err := page.send(mouseDown(start)); err != nil {
			return err
		}
		end, err = s.locate(ctx, "aim", to)
		if err != nil {
			page.post(mouseUp(start))
			return err
		}
		// A sorted list makes room only once the mouse is past an item's middle.
		const overshoot = 3
		way := end.Minus(start)
		end = end.Add(way.Scale(overshoot / max(math.Hypot(way.X, way.Y), overshoot)))
		return page.send(dragMoves(start, end)...)
	})
}

// dragMoves takes a pressed mouse from start to end, and lets go. Pages tell a drag from a click by the moves on its way.
func dragMoves(start, end proto.Point) (requests []proto.Request) {
	const moves = 12
	for i := 1; i <= moves+1; i++ {
		move := mouseMove(start.Add(end.Minus(start).Scale(min(float64(i)/moves, 1))))
		move.Button, move.Buttons = proto.InputMouseButtonLeft, new(1)
		requests = append(requests, move)
	}
	return append(requests, mouseUp(end))
}

// moveTo moves the mouse to the point of an element that the script's function aim picks, given ref and more.
func (s *Session) moveTo(ctx context.Context, page client, aim, ref string, more ...any) (at proto.Point, err error) {
	// The browser routes the mouse to a frame by what it last drew, which lags behind a scroll.
	const tries = 40
	f := s.frameOf(ref)
	for range tries {
		at, err = s.locate(ctx, aim, ref, more...)
		if err != nil {
			return at, err
		}
		if err := page.send(mouseMove(at)); err != nil || f.session == page.session {
			return at, err
		}
		var arrived bool
		if err := s.call(ctx, f, &arrived, "isUnderMouse", ref); err != nil || arrived {
			return at, err
		}
		if err := stopwatch.Sleep(ctx, pollInterval); err != nil {
			return at, err
		}
	}
	return at, fmt.Errorf("the mouse does not reach %s in its frame; try again", ref)
}

// locate scrolls an element into view, through any frames, and returns a point on it.
func (s *Session) locate(ctx context.Context, aim, ref string, more ...any) (at proto.Point, err error) {
	f := s.frameOf(ref)
	err = s.call(ctx, f, &at, aim, append([]any{ref}, more...)...)
	for ; err == nil && f.parent != nil; f = f.parent {
		err = s.call(ctx, f.parent, &at, "aimThrough", f.ref, at)
	}
	return at, err
}

func mouseMove(at proto.Point) proto.InputDispatchMouseEvent {
	return proto.InputDispatchMouseEvent{Type: proto.InputDispatchMouseEventTypeMouseMoved, X: at.X, Y: at.Y}
}

func mouseDown(at proto.Point) proto.InputDispatchMouseEvent {
	return proto.InputDispatchMouseEvent{
		Type: proto.InputDispatchMouseEventTypeMousePressed, X: at.X, Y: at.Y,
		Button: proto.InputMouseButtonLeft, Buttons: new(1), ClickCount: 1,
	}
}

func mouseUp(at proto.Point) proto.InputDispatchMouseEvent {
	e := mouseDown(at)
	e.Type, e.Buttons = proto.InputDispatchMouseEventTypeMouseReleased, new(0)
	return e
}

// Scroll scrolls up, down, left or right by some pixels, where 0 is nearly a
// screen, or to the top or the bottom. It scrolls the area that holds ref, or
// the page if ref is empty, and returns how many pixels it moved.
func (s *Session) Scroll(ctx context.Context, ref, direction string, pixels int) (moved int, err error) {
	err = s.act(ctx, func(ctx context.Context, _ client) error {
		return s.call(ctx, s.frameOf(ref), &moved, "scrollArea", ref, direction, pixels)
	})
	return moved, err
}
