package flow

import (
	"maps"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/agent/signin"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// With a profile, one run of a flow may have to sign in and the next may not. So
// the steps that sign in are marked, and passed over on a page that needs none.

// markSignIn marks the last step taken if it is part of signing in, and those that led up to a password.
func (r *Run) markSignIn(t Taken) {
	last := len(r.taken) - 1
	if !signin.IsAskedFor(t.Before) {
		return
	}
	if e := t.element("ref"); t.Tool != "type" || e == nil || !e.Password {
		r.taken[last].SignIn = last > 0 && r.taken[last-1].SignIn
		return
	}
	for i := r.startOfSignIn(t.Before); i <= last; i++ {
		r.taken[i].SignIn = true
	}
}

// startOfSignIn returns the first of the steps that have led up to the last, which
// typed a password on this page. They filled in the same page, or gave the user's name on the one before.
func (r *Run) startOfSignIn(page *browserfleet.Snapshot) int {
	first := len(r.taken) - 1
	moves := 0
	for i := first - 1; i >= 0 && moves <= 1; i-- {
		step := r.taken[i]
		l := step.Elements["ref"]
		fillsIn := l != nil && (step.Tool == "type" || step.Tool == "click" && (l.Role == "textbox" || l.Role == "checkbox"))
		switch {
		case step.namesUser || fillsIn && len(l.find(page, r.values)) == 1:
			first = i
		case step.Tool == "wait" && first == i+1:
			first = i
		case step.Tool == "wait" || step.Tool == "press" || fillsIn && step.Tool == "click":
		case step.Tool == "click":
			moves++
		default:
			return first
		}
	}
	return first
}

// signInFrom returns where a run of steps that sign in begins and ends, if step
// i is among them or only closes a banner or opens their page. landing is the path that they lead to, if known.
func (f *Flow) signInFrom(i int) (first, end int, landing string) {
	closesBanner := func(s Step) bool {
		return !s.SignIn && s.Tool == "click" && s.Replay == Always && !s.isChoice() && s.Expect == Expect{}
	}
	for first = i; first < min(i+maxSkipped, len(f.Steps)) && closesBanner(f.Steps[first]); {
		first++
	}
	if f.opensSignIn(first) {
		first++
	}
	for end = first; end < len(f.Steps) && f.Steps[end].SignIn; end++ {
		if path := f.Steps[end].Expect.Path; path != "" {
			landing = path
		}
	}
	return first, end, landing
}

// opensSignIn reports whether step i is a plain click that has led to the page for signing in.
func (f *Flow) opensSignIn(i int) bool {
	if i+1 >= len(f.Steps) || !f.Steps[i+1].SignIn {
		return false
	}
	s := f.Steps[i]
	return !s.SignIn && s.Tool == "click" && s.Expect.Path != "" && !s.Writes && !s.isChoice()
}

// offers reports whether a step has elements, and the page has each of them.
func (r *Run) offers(page *browserfleet.Snapshot, step Step) bool {
	for _, locator := range step.Elements {
		if len(locator.find(page, r.values)) != 1 {
			return false
		}
	}
	return len(step.Elements) > 0
}

// skipSignIn passes over the next steps if they sign in and the page is already
// where they lead, or over a banner before them that a profile has closed for good.
func (r *Run) skipSignIn(page *browserfleet.Snapshot) {
	steps := r.flow.Steps
	first, end, landing := r.flow.signInFrom(r.next)
	if first == end || r.offers(page, steps[r.next]) {
		return
	}
	to := r.next
	isAtLanding := r.values.fill(landing) == r.pathOf(page.URL)
	switch {
	case r.offers(page, steps[first]):
		to = first
	case signin.IsAskedFor(page) || first > 0 && steps[first-1].SignIn: // signing in has begun, and must be seen through
	case first > r.next && r.flow.opensSignIn(first-1) && !isAtLanding && !r.flow.followsLink(end):
		// That click may have chosen the page on which the next step acts.
	case end < len(steps) && len(steps[end].Elements) > 0:
		if r.offers(page, steps[end]) {
			to = end
		}
	case landing == "" || isAtLanding:
		to = end
	}
	// They stay in a flow that this run mends, for the day when they are needed.
	r.taken, r.next = append(r.taken, steps[r.next:to]...), to
}

// followsLink reports whether step i uses a link with a known address, which leads to the same place from any page.
func (f *Flow) followsLink(i int) bool {
	return i < len(f.Steps) && f.Steps[i].Elements["ref"] != nil && f.Steps[i].Elements["ref"].Href != ""
}

// bypassesSignIn reports whether the step being replayed, which once led to signing in, has led to where that did.
func (r *Run) bypassesSignIn(page *browserfleet.Snapshot) bool {
	first, end, landing := r.flow.signInFrom(r.next + 1)
	return first < end && !r.flow.Steps[r.next].SignIn && r.values.fill(landing) == r.pathOf(page.URL)
}

// signsInAside reports whether the model's step signs in, for a flow that was recorded without having to.
func (r *Run) signsInAside(t Taken) bool {
	flowSignsIn := slices.ContainsFunc(r.flow.Steps, func(s Step) bool { return s.SignIn })
	return !flowSignsIn && signin.IsAskedFor(t.Before) && !r.offers(t.Before, r.flow.Steps[r.next])
}

// recallPasswords keeps those of a known flow out of one that is learned from a run that has not had to type them.
func (r *Run) recallPasswords() {
	for _, name := range slices.Sorted(maps.Keys(r.values)) {
		_, isVar := r.request.vars[name]
		if _, recorded := r.flow.Vars[name]; strings.HasPrefix(name, hiddenPrefix) || isVar && !recorded && r.flow.uses(name) {
			r.passwords = append(r.passwords, r.values[name])
		}
	}
}
