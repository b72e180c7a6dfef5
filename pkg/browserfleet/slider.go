package browserfleet

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

const (
	// farSteps is the distance, in a slider's steps, beyond which its thumb is first dragged.
	farSteps = 20
	// maxSliderKeys bounds the arrow keys of one move.
	maxSliderKeys = 1000
)

// A slide is one move of a slider that is not the browser's own.
type slide struct {
	*Session
	page      client
	ref       string
	now, want float64
}

// slide is Edit for a slider. As a person would, it drags the thumb near to the value, and goes the rest by arrow keys.
func (s *Session) slide(ctx context.Context, ref string, c control, edit Edit) (held string, err error) {
	if err := c.checkBounds(ref, edit.Text); err != nil {
		return "", err
	}
	if c.Now == nil {
		return "", fmt.Errorf("%s does not say what its value is; use press or drag", ref)
	}
	move := &slide{Session: s, ref: ref, now: *c.Now}
	move.want, _ = strconv.ParseFloat(strings.TrimSpace(edit.Text), 64) // checkBounds has read it
	err = s.act(ctx, func(ctx context.Context, page client) error {
		move.page = page
		if err := s.vetTyping(ctx, ref, edit.Text); err != nil {
			return err
		}
		return move.run(ctx)
	})
	if err == nil {
		err = move.look(ctx)
	}
	held = strconv.FormatFloat(move.now, 'f', -1, 64)
	switch {
	case err != nil:
		return "", err
	case !move.hasArrived():
		return held, notHeld(ref, held)
	case edit.Submit:
		return held, s.Press(ctx, "Enter")
	}
	return held, nil
}

func (m *slide) hasArrived() bool { return math.Abs(m.want-m.now) < 1e-9 }

func (m *slide) run(ctx context.Context) error {
	step, err := m.stepOnce(ctx)
	if err != nil {
		return err
	}
	if math.Abs(m.want-m.now) > farSteps*step {
		if err := m.dragThumb(ctx); err != nil {
			return err
		}
	}
	for range maxSliderKeys {
		if math.Abs(m.want-m.now) <= step/2 {
			return nil
		}
		if step, err = m.stepOnce(ctx); err != nil || step == 0 {
			return err
		}
	}
	return nil
}

// stepOnce presses the arrow key that leads towards the value, and returns how far the slider has moved.
func (m *slide) stepOnce(ctx context.Context) (step float64, err error) {
	takesKeys := !m.hasArrived() && m.call(ctx, m.frameOf(m.ref), nil, "takeFocus", m.ref) == nil
	if !takesKeys { // the mouse may still move it
		return 0, nil
	}
	arrow, from := key{Key: input.ArrowUp}, m.now
	if m.want < m.now {
		arrow.Key = input.ArrowDown
	}
	if err := arrow.press(m.page); err != nil {
		return 0, err
	}
	if err := m.look(ctx); err != nil || m.now != from {
		return math.Abs(m.now - from), err
	}
	if err := stopwatch.Sleep(ctx, 4*pollInterval); err != nil { // it may draw itself later
		return 0, err
	}
	err = m.look(ctx)
	return math.Abs(m.now - from), err
}

func (m *slide) dragThumb(ctx context.Context) error {
	start, err := m.moveTo(ctx, m.page, "aim", m.ref)
	if err != nil {
		return err
	}
	var way *proto.Point
	if err := m.call(ctx, m.frameOf(m.ref), &way, "wayAlongTrack", m.ref, m.want); err != nil || way == nil {
		return err
	}
	if err := m.page.send(mouseDown(start)); err != nil {
		return err
	}
	if err := m.page.send(dragMoves(start, start.Add(*way))...); err != nil {
		return err
	}
	if err := stopwatch.Sleep(ctx, 2*pollInterval); err != nil {
		return err
	}
	return m.look(ctx)
}

func (m *slide) look(ctx context.Context) error {
	c, err := m.inspect(ctx, m.ref)
	if c.Now != nil {
		m.now = *c.Now
	}
	return err
}
