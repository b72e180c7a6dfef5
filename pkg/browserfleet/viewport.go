package browserfleet

import (
	"context"
	"regexp"
	"strings"

	"github.com/go-rod/rod/lib/proto"
)

// A Viewport is the size of a session's tabs, in CSS pixels.
type Viewport struct {
	Width  int `json:"width"`
	Height int `json:"height"`
	// Mobile has them take touches, honour <meta name=viewport>, and name themselves as a phone does.
	Mobile bool `json:"mobile"`
}

func (v Viewport) metrics() proto.Request {
	return proto.EmulationSetDeviceMetricsOverride{Width: v.Width, Height: v.Height, DeviceScaleFactor: 1, Mobile: v.Mobile}
}

func (v Viewport) identity(b *browser) proto.Request {
	identity := b.identity()
	if v.Mobile {
		agent := platformPart.ReplaceAllString(identity.UserAgent, "Mozilla/5.0 (Linux; Android 10; K)")
		identity.UserAgent = strings.Replace(agent, " Safari/", " Mobile Safari/", 1)
		identity.UserAgentMetadata.Platform, identity.UserAgentMetadata.Mobile = "Android", true
	}
	return identity
}

// DefaultViewport returns the viewport that a session without a window starts with.
func DefaultViewport() Viewport { return Viewport{Width: viewportWidth, Height: viewportHeight} }

// Resize gives every tab a viewport, and those that open later.
func (s *Session) Resize(ctx context.Context, v Viewport) error {
	return s.act(ctx, func(ctx context.Context, _ client) error {
		s.activity.update(func() { s.activity.viewport = v })
		touch := proto.EmulationSetTouchEmulationEnabled{Enabled: v.Mobile}
		for _, t := range s.activity.openTabs() {
			if err := s.client(ctx, t.session).send(v.metrics(), touch, v.identity(s.browser)); err != nil {
				return err
			}
		}
		return nil
	})
}

var platformPart = regexp.MustCompile(`^Mozilla/5\.0 \([^)]*\)`)
