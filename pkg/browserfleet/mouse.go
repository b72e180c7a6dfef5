package browserfleet

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// hoverTime is how long the mouse rests on an element. A menu opens only for one that stays.
const hoverTime = 400 * time.Millisecond

// Click clicks an element with the mouse, scrolling to it first. Like the other
// actions it waits for the page to settle, and its error says what a model could do instead.
func (s *Session) Click(ctx context.Context, ref string) error {
	return s.act(ctx, func(ctx context.Context, page client) error {
		at, err := s.moveTo(ctx, page, "aimClick", ref)
		if err == nil {
			err = s.vetPoint(ctx, "click", at)
		}
		if err != nil {
			return err
		}
		return page.send(mouseDown(at), mouseUp(at))
	})
}

// ClickAt clicks a point of the viewport.
func (s *Session) ClickAt(ctx context.Context, x, y int) error {
	if v := cmp.Or(s.opts.Viewport, DefaultViewport()); x < 0 || x >= v.Width || y < 0 || y >= v.Height {
		return fmt.Errorf("%d,%d is outside the screenshot, which is %d by %d", x, y, v.Width, v.Height)
	}
	at := proto.Point{X: float64(x), Y: float64(y)}
	return s.act(ctx, func(ctx context.Context, page client) error {
		if err := page.send(mouseMove(at)); err != nil {
			return err
		}
		if err := s.vetPoint(ctx, "click", at); err != nil {
			return err
		}
		return page.send(mouseDown(at), mouseUp(at))
	})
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
		// Pages tell a drag from a click by the moves on its way, and a sorted
		// list makes room only once the mouse is past an item's middle.
		const moves, overshoot = 12, 3
		way := end.Minus(start)
		end = end.Add(way.Scale(overshoot / max(math.Hypot(way.X, way.Y), overshoot)))
		var requests []proto.Request
		for i := 1; i <= moves+1; i++ {
			move := mouseMove(start.Add(end.Minus(start).Scale(min(float64(i)/moves, 1))))
			move.Button, move.Buttons = proto.InputMouseButtonLeft, new(1)
			requests = append(requests, move)
		}
		return page.send(append(requests, mouseUp(end))...)
	})
}

// moveTo moves the mouse to the point of an element that the script's function aim picks.
func (s *Session) moveTo(ctx context.Context, page client, aim, ref string) (at proto.Point, err error) {
	// The browser routes the mouse to a frame by what it last drew, which lags behind a scroll.
	const tries = 40
	f := s.frameOf(ref)
	for range tries {
		at, err = s.locate(ctx, aim, ref)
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
func (s *Session) locate(ctx context.Context, aim, ref string) (at proto.Point, err error) {
	f := s.frameOf(ref)
	err = s.call(ctx, f, &at, aim, ref)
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
