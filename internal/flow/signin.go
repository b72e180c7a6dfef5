package flow

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// With a profile, one run of a flow may have to sign in and the next may not. So
// the steps that sign in are marked, and passed over on a page that needs none.

var (
	leadsToSignIn = regexp.MustCompile(`(?i)^\W*((log|sign)[ -]?(in|on)|next|continue|continuar|entrar|acessar|próximo|avançar|iniciar sesión|acceder|siguiente|remember|lembrar|recordar)`)
	namesAUser    = regexp.MustCompile(`(?i)user|e-?mail|login|account|usu[aá]rio|correo|cpf`)
)

// asksToSignIn reports whether a page wants a password or a one-time code. With more passwords than one, it changes or makes one.
func asksToSignIn(page *browserfleet.Snapshot) bool {
	passwords, codes := 0, 0
	for _, e := range page.Elements() {
		if e.OneTimeCode {
			codes++
		} else if e.Password {
			passwords++
		}
	}
	return passwords == 1 || passwords == 0 && codes > 0
}

// markSignIn marks the last step taken if it is part of signing in, and those that led up to a password.
func (r *Run) markSignIn(t Taken) {
	last := len(r.taken) - 1
	if !asksToSignIn(t.Before) {
		return
	}
	if e := t.Before.Element(fmt.Sprint(t.Args["ref"])); t.Tool != "type" || e == nil || !e.Password {
		r.taken[last].SignIn = last > 0 && r.taken[last-1].SignIn
		return
	}
	r.taken[last].SignIn = true
	for i := last - 1; i >= 0; i-- {
		step := &r.taken[i]
		switch l := step.Elements["ref"]; {
		case step.Tool == "wait" || step.Tool == "press":
		case step.Tool == "type" && l != nil && (len(l.find(t.Before, r.values)) == 1 || namesAUser.MatchString(l.Name+l.Key)):
		case step.Tool == "click" && l != nil && leadsToSignIn.MatchString(l.Name):
		default:
			return
		}
		step.SignIn = true
	}
}

// signInFrom returns where a run of steps that sign in begins and ends, if step
// i is among them or only closes a banner before them. landing is the path that they lead to, if known.
func (f *Flow) signInFrom(i int) (first, end int, landing string) {
	closesBanner := func(s Step) bool {
		return !s.SignIn && s.Tool == "click" && s.Replay == Always && !s.isChoice() && s.Expect == Expect{}
	}
	for first = i; first < min(i+maxSkipped, len(f.Steps)) && closesBanner(f.Steps[first]); {
		first++
	}
	for end = first; end < len(f.Steps) && f.Steps[end].SignIn; end++ {
		if path := f.Steps[end].Expect.Path; path != "" {
			landing = path
		}
	}
	return first, end, landing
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
	switch {
	case r.offers(page, steps[first]):
		to = first
	case asksToSignIn(page) || first > 0 && steps[first-1].SignIn: // signing in has begun, and must be seen through
	case end < len(steps) && len(steps[end].Elements) > 0:
		if r.offers(page, steps[end]) {
			to = end
		}
	case landing == "" || r.values.fill(landing) == r.pathOf(page.URL):
		to = end
	}
	// They stay in a flow that this run mends, for the day when they are needed.
	r.taken, r.next = append(r.taken, steps[r.next:to]...), to
}

// bypassesSignIn reports whether the step being replayed, which once led to signing in, has led to where that did.
func (r *Run) bypassesSignIn(page *browserfleet.Snapshot) bool {
	first, end, landing := r.flow.signInFrom(r.next + 1)
	return first < end && !r.flow.Steps[r.next].SignIn && r.values.fill(landing) == r.pathOf(page.URL)
}

// signsInAside reports whether the model's step signs in, for a flow that was recorded without having to.
func (r *Run) signsInAside(step Step, t Taken) bool {
	return !step.SignIn && asksToSignIn(t.Before) && !r.offers(t.Before, step) && !slices.ContainsFunc(r.flow.Steps, func(s Step) bool { return s.SignIn })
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
