package browserfleet

import (
	"context"
	"encoding/json"
	"fmt"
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

// identity returns what the session's tabs say of themselves, if they have the viewport v.
func (s *Session) identity(v Viewport) proto.Request {
	identity := s.browser.identity()
	if s.opts.Locale != "" {
		identity.AcceptLanguage = strings.Join(Languages(s.opts.Locale), ",")
	}
	if v.Mobile {
		identity.UserAgent = PhoneUserAgent(identity.UserAgent)
		identity.UserAgentMetadata.Platform, identity.UserAgentMetadata.Mobile = "Android", true
	}
	return identity
}

// DefaultViewport returns the viewport that a session without a window starts with.
func DefaultViewport() Viewport { return Viewport{Width: viewportWidth, Height: viewportHeight} }

// PhoneViewport returns the viewport of a common phone.
func PhoneViewport() Viewport { return Viewport{Width: 412, Height: 915, Mobile: true} }

// PhoneUserAgent returns the user agent of the same version of Chrome on a phone.
func PhoneUserAgent(desktop string) string {
	agent := platformPart.ReplaceAllString(desktop, "Mozilla/5.0 (Linux; Android 10; K)")
	return strings.Replace(agent, " Safari/", " Mobile Safari/", 1)
}

// Languages returns the languages that a browser with a locale asks for, best first.
func Languages(locale string) []string {
	if base, _, isRegional := strings.Cut(locale, "-"); isRegional {
		return []string{locale, base}
	}
	return []string{locale}
}

// localeSetup has scripts see a locale. stealth's script gives English as the browser's languages, whatever they are.
func localeSetup(locale string) []proto.Request {
	languages, _ := json.Marshal(Languages(locale)) // strings always encode
	source := fmt.Sprintf(`Object.defineProperty(Navigator.prototype, "languages", { get: () => Object.freeze(%s) })`, languages)
	return []proto.Request{proto.EmulationSetLocaleOverride{Locale: locale}, proto.PageAddScriptToEvaluateOnNewDocument{Source: source}}
}

// Resize gives every tab a viewport, and those that open later.
func (s *Session) Resize(ctx context.Context, v Viewport) error {
	return s.act(ctx, func(ctx context.Context, _ client) error {
		s.activity.update(func() { s.activity.viewport = v })
		s.activity.doubt()
		touch := proto.EmulationSetTouchEmulationEnabled{Enabled: v.Mobile}
		for _, t := range s.activity.openTabs() {
			if err := s.client(ctx, t.session).send(v.metrics(), touch, s.identity(v)); err != nil {
				return err
			}
		}
		return nil
	})
}

var platformPart = regexp.MustCompile(`^Mozilla/5\.0 \([^)]*\)`)
