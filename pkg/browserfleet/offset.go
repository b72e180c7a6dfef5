package browserfleet

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// An Offset is a distance in pixels, to the right and down.
type Offset struct{ X, Y int }

// ClickOffset clicks the point of an element that is so far from its middle.
func (s *Session) ClickOffset(ctx context.Context, ref string, offset Offset, opts ClickOptions) error {
	if err := opts.Check(); err != nil {
		return err
	}
	return s.act(ctx, func(ctx context.Context, page client) error {
		at, err := s.moveTo(ctx, page, "aimAtOffset", ref, offset.X, offset.Y)
		if err != nil {
			return err
		}
		return s.clickPoint(ctx, page, at, opts)
	})
}

// HoverOffset moves the mouse to the point of an element that is so far from its middle.
func (s *Session) HoverOffset(ctx context.Context, ref string, offset Offset) error {
	return s.act(ctx, func(ctx context.Context, page client) error {
		if _, err := s.moveTo(ctx, page, "aimAtOffset", ref, offset.X, offset.Y); err != nil {
			return err
		}
		return stopwatch.Sleep(ctx, hoverTime)
	})
}

// DragBy drags an element by an offset, which must keep the mouse in the viewport.
func (s *Session) DragBy(ctx context.Context, ref string, offset Offset) error {
	return s.act(ctx, func(ctx context.Context, page client) error {
		start, err := s.moveTo(ctx, page, "aim", ref)
		if err != nil {
			return err
		}
		end := start.Add(proto.Point{X: float64(offset.X), Y: float64(offset.Y)})
		viewport := cmp.Or(s.opts.Viewport, DefaultViewport())
		if end.X < 0 || end.X >= float64(viewport.Width) || end.Y < 0 || end.Y >= float64(viewport.Height) {
			return fmt.Errorf("%s is at %.0f,%.0f of a window of %d by %d, which the drag would leave; drag less far, or scroll",
				ref, start.X, start.Y, viewport.Width, viewport.Height)
		}
		for _, point := range []proto.Point{end, start} {
			if err := s.vetPoint(ctx, "drag", point); err != nil {
				return err
			}
		}
		if err := page.send(mouseDown(start)); err != nil {
			return err
		}
		return page.send(dragMoves(start, end)...)
	})
}
