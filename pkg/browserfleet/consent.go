package browserfleet

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

// declineTimeout is how long autoconsent may take. Some dialogs have several screens.
const declineTimeout = 6 * time.Second

var (
	//go:embed autoconsent/autoconsent.playwright.js
	autoconsentJS string
	//go:embed autoconsent/compact-rules.json
	autoconsentRules string
	//go:embed js/decline.js
	declineJS string
)

// A Consent says what has become of a page's consent dialog.
type Consent int

// The outcomes of [Session.DeclineConsent].
const (
	ConsentNotAsked Consent = iota // no such dialog blocks the page
	ConsentDeclined
	ConsentSetAside // no way to decline is known, so it was removed unanswered
	ConsentWithheld // no way is known, and it stays, since there is next to nothing behind it
)

// A consentDialog is what the script says of one.
type consentDialog struct {
	Blocks     bool
	Frames     []string
	TextBehind int // how many characters the rest of the page shows
}

// AsksForConsent reports whether a consent dialog blocks the page, other than one with an element that one of some selectors matches.
func (s *Session) AsksForConsent(ctx context.Context, except []string) (asks bool, err error) {
	err = s.query(ctx, &asks, "asksForConsent", append([]string{}, except...))
	return asks, err
}

// DeclineConsent declines a consent dialog that blocks the page. It never accepts one.
func (s *Session) DeclineConsent(ctx context.Context) (Consent, error) {
	dialog, err := s.findConsent(ctx)
	if err != nil || !dialog.Blocks {
		return ConsentNotAsked, err
	}
	byRules := func(ctx context.Context, _ client) error { return s.runAutoconsent(ctx, dialog.Frames) }
	byMarkup := func(ctx context.Context, _ client) error { return s.call(ctx, s.top(), nil, "declineByMarkup") }
	for _, decline := range []func(context.Context, client) error{byRules, byMarkup} {
		if err := s.act(ctx, decline); err != nil {
			return ConsentNotAsked, fmt.Errorf("decline the consent dialog: %w", err)
		}
		dialog, err = s.findConsent(ctx)
		if err != nil || !dialog.Blocks {
			return ConsentDeclined, err
		}
	}

	const littleText = 200
	if dialog.TextBehind < littleText {
		return ConsentWithheld, nil
	}
	return ConsentSetAside, s.query(ctx, nil, "setConsentAside")
}

func (s *Session) findConsent(ctx context.Context) (dialog consentDialog, err error) {
	err = s.onCurrentTab(ctx, func(ctx context.Context, top *frame) error { return s.callWithRefs(ctx, top, &dialog, "findConsent") })
	return dialog, err
}

// runAutoconsent runs it in the page and in the dialog's frames at once, since a rule may have a part in each.
func (s *Session) runAutoconsent(ctx context.Context, frameRefs []string) error {
	sessions := []proto.TargetSessionID{s.top().session}
	for _, ref := range frameRefs {
		if f, err := s.reachFrame(ctx, s.top(), ref); err == nil && f.session != s.top().session {
			sessions = append(sessions, f.session)
		}
	}
	source := fmt.Sprintf("(() => {\n%s\nreturn decline(() => {\n%s\n}, %s, %d); })()",
		declineJS, autoconsentJS, autoconsentRules, declineTimeout.Milliseconds())

	// A frame that the page removes never answers.
	ctx, cancel := context.WithTimeout(ctx, declineTimeout+time.Second)
	defer cancel()
	failures := make([]error, len(sessions))
	var running sync.WaitGroup
	for i, session := range sessions {
		running.Go(func() {
			_, err := proto.RuntimeEvaluate{Expression: source, AwaitPromise: true}.Call(s.client(ctx, session))
			if !fromBrowser(err) && ctx.Err() == nil { // the answer may have loaded the page again
				failures[i] = err
			}
		})
	}
	running.Wait()
	return errors.Join(failures...)
}
