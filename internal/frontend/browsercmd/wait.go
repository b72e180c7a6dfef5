package browsercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	defaultWait Seconds = 120
	maxWait     Seconds = 600
	waitPoll            = 200 * time.Millisecond
	leastLook           = 5 * time.Second // a busy machine may need this long for one snapshot
)

// Seconds is a length of time. As a flag it may also be written like 2m.
type Seconds float64

// Set implements pflag's Value.
func (s *Seconds) Set(text string) error {
	n, err := strconv.ParseFloat(text, 64)
	if d, notDuration := time.ParseDuration(text); notDuration == nil {
		n, err = d.Seconds(), nil
	}
	*s = Seconds(n)
	if err != nil || !(n > 0 && n <= float64(maxWait)) {
		return fmt.Errorf("write it like 30 or 2m, up to %v seconds", float64(maxWait))
	}
	return nil
}

func (s *Seconds) String() string { return strconv.FormatFloat(float64(*s), 'g', -1, 64) }

// Type implements pflag's Value.
func (*Seconds) Type() string { return "seconds" }

type waitArgs struct {
	URL      string  `json:"url,omitempty" jsonschema:"a part of the page's address, in which * stands for anything"`
	Text     string  `json:"text,omitempty" jsonschema:"text that the page shows, in any case"`
	Selector string  `json:"selector,omitempty" jsonschema:"CSS, of an element that the page shows"`
	Changed  bool    `json:"changed,omitempty" jsonschema:"the page's address or content differs from what the last command saw"`
	Timeout  Seconds `json:"timeout,omitempty" jsonschema:"how many seconds to wait, up to 600 (default 120)"`
}

func (a *waitArgs) run(ctx context.Context, d *Driver) (*Reply, error) {
	timeout := cmp.Or(a.Timeout, defaultWait)
	switch {
	case *a == waitArgs{Timeout: a.Timeout}:
		return nil, usagef("say what to wait for: url, text, selector or changed")
	case refPattern.MatchString(a.Selector):
		return nil, usagef("selector takes CSS, and not a ref")
	case timeout < 0 || timeout > maxWait:
		return nil, usagef("timeout must be up to %v seconds", float64(maxWait))
	}
	var before *browserfleet.Snapshot
	for deadline := time.Now().Add(time.Duration(float64(timeout) * float64(time.Second))); ; d.yield(ctx, waitPoll) {
		s, err := d.page() // another command may have closed or moved it
		err = cmp.Or(context.Cause(ctx), err)
		if err != nil {
			return nil, err
		}
		// A page answers nothing while the next is on its way. A look must end before pageTimeout would abandon that.
		soon, cancel := context.WithTimeout(ctx, min(max(time.Until(deadline), leastLook), pageTimeout/2))
		unmet := []string{"a page that answers"}
		if now, failure := s.look(soon); failure == nil {
			before = cmp.Or(before, s.shown, now)
			unmet, err = a.unmet(soon, s, before, now)
		}
		cancel()
		switch {
		case err != nil:
			return nil, err
		case len(unmet) == 0:
			return d.report(ctx, "The wait is over.", 0)
		case time.Now().After(deadline) && s.Err() == nil:
			return nil, fmt.Errorf("timed out after %v seconds, waiting for %s; the page is at %s",
				float64(timeout), strings.Join(unmet, " and "), cmp.Or(s.currentURL(), "about:blank"))
		}
	}
}

func (a *waitArgs) unmet(ctx context.Context, s *browserSession, before, now *browserfleet.Snapshot) (unmet []string, err error) {
	if !(&tasks.Verify{URL: a.URL}).MatchesURL(now.URL) {
		unmet = append(unmet, fmt.Sprintf("an address with %q", a.URL))
	}
	if !now.Shows(a.Text) {
		unmet = append(unmet, fmt.Sprintf("the text %q", a.Text))
	}
	if a.Selector != "" {
		_, shown, err := s.Locate(ctx, a.Selector)
		if err != nil && !errors.Is(err, browserfleet.ErrNoMatch) && ctx.Err() == nil {
			return nil, err
		}
		if !shown {
			unmet = append(unmet, fmt.Sprintf("the element %q", a.Selector))
		}
	}
	sameText := func(a, b browserfleet.Line) bool { return a.Text == b.Text }
	if a.Changed && before.URL == now.URL && slices.EqualFunc(before.Lines, now.Lines, sameText) {
		unmet = append(unmet, "a change")
	}
	return unmet, nil
}
