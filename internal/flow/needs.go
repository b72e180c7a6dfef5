package flow

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// maxFailures bounds how many kinds of failed request a flow takes for normal.
const maxFailures = 100

// Needs is what must hold before a step or the answer. A page may take up a
// choice on a timer, or fail to, and then its buttons still work: for the old choice.
type Needs struct {
	// Rest is set if the page's text must have stopped changing.
	Rest bool `json:"rest,omitempty"`
	// Change is set if that text must differ from what it was before the last choice.
	Change bool `json:"change,omitempty"`
	// Mentions names the vars whose values that text must have.
	Mentions []string `json:"mentions,omitempty"`
	// MayLoad is set if the page may say that it is loading.
	MayLoad bool `json:"may_load,omitempty"`

	// Page is a digest of the page from which the model chose, and Peers one of
	// the elements of the same role. What it chose holds only while they are the same.
	Page  string `json:"page,omitempty"`
	Peers string `json:"peers,omitempty"`
}

// HasChosen reports whether a step has told the page what this run in particular wants.
func (r *Run) HasChosen() bool { return r.beforeChoice != nil }

// Glance tells a run how the page stands when the model has decided, which may
// be long after it was shown the page.
func (r *Run) Glance(page *browserfleet.Snapshot) { r.glanced = page }

// Concludes reports whether the flow's next move takes a file or an answer from the page.
func (r *Run) Concludes() bool {
	if r.AwaitsAnswer() {
		return r.flow.Answer.From != FromFiles
	}
	return r.ExpectsFile() || r.flow.Steps[r.next].Needs.Rest
}

// outcomeNeeds returns the signs by which a page shows that it has taken up the run's choices.
func (r *Run) outcomeNeeds(page *browserfleet.Snapshot) Needs {
	text := Text(page)
	needs := Needs{Rest: true, MayLoad: IsLoading(page), Change: r.HasChosen() && text != Text(r.beforeChoice)}
	for _, name := range slices.Sorted(maps.Keys(r.request.vars)) {
		if value := r.request.vars[name]; len(value) > maxCommonValue && hasWord(text, value) {
			needs.Mentions = append(needs.Mentions, name)
		}
	}
	return needs
}

// An action is a step that may turn out to have started a download, with what it would then need.
type action struct {
	step  int
	needs Needs
}

// noteFiles puts any new download down to the last action, however late it has come.
func (r *Run) noteFiles(files int) {
	if last := r.lastAction; last != nil && files > r.files {
		r.taken[last.step].Needs = last.needs
	}
	r.files = files
}

// lacks says how a page falls short of some needs, or returns "".
func (r *Run) lacks(needs Needs, page *browserfleet.Snapshot) string {
	text := Text(page)
	switch {
	case !needs.MayLoad && IsLoading(page):
		return "the page says that it is still loading"
	case needs.Change && r.HasChosen() && text == Text(r.beforeChoice):
		return "the page shows what it did before the last choice"
	}
	for _, name := range needs.Mentions {
		if !hasWord(text, r.request.vars[name]) {
			return fmt.Sprintf("the page does not mention {{%.40s}}, as it once did", name)
		}
	}
	return ""
}

// isOutdated reports whether the page offers other things than those from which a step was chosen.
func (s Step) isOutdated(page *browserfleet.Snapshot) bool {
	return s.Needs.Page != "" && s.Needs.Page != pageDigest(page) || s.Needs.Peers != "" && s.Needs.Peers != s.peersDigest(page)
}

func pageDigest(page *browserfleet.Snapshot) string {
	var lines []string
	for _, line := range page.Lines {
		lines = append(lines, Timeless(line.Text))
	}
	return digest(lines...)
}

func (s Step) peersDigest(page *browserfleet.Snapshot) string {
	var peers []string
	for _, e := range page.Elements() {
		if l := s.Elements["ref"]; l != nil && e.Role == l.Role {
			peers = append(peers, Timeless(e.Name+" "+e.Row))
		}
	}
	return digest(peers...)
}

// NoteFailures tells a run of requests that have failed. One that did not fail
// in the recording may have carried this run's data, so the model takes over.
func (r *Run) NoteFailures(failures []browserfleet.FailedRequest) {
	for _, f := range failures {
		var host string
		if u, err := url.Parse(f.URL); err == nil {
			host = digits.ReplaceAllString(u.Hostname(), "#")
		}
		kind := digest(f.Method, host, r.pathOf(f.URL), f.Cause)
		if len(r.failures) < maxFailures && !slices.Contains(r.failures, kind) {
			r.failures = append(r.failures, kind)
		}
		if r.following && !slices.Contains(r.flow.Failures, kind) {
			r.leave("a request failed with %s, which it did not when the flow was recorded", f.Cause)
		}
	}
}

// selected returns a template of what a dropdown shows, if that is just the value that it was given.
func (r *Run) selected(t Taken) string {
	template := r.generalize(t.Selected, strings.EqualFold)
	if strings.TrimSpace(literal(template)) == "" || strings.EqualFold(t.Selected, fmt.Sprint(t.Args["value"])) {
		return template
	}
	return ""
}

// selectedAnother reports whether a replayed select has settled for an option
// that only resembles its value: "Annabel" for "Ann".
func (r *Run) selectedAnother(t Taken) bool {
	if want := r.expectation().Selected; want != "" {
		return !strings.EqualFold(r.values.fill(want), t.Selected)
	}
	value := strings.ToLower(fmt.Sprint(t.Args["value"]))
	return r.stale && strings.Contains(strings.ToLower(t.Selected), value) && !hasWord(t.Selected, value)
}

// leavesADate reports whether a field holds a date that neither a step of the
// flow nor this one sets. It may have been right for the recording by chance.
func (r *Run) leavesADate(t Taken) bool {
	before := slices.Collect(maps.Values(dateFields(t.Before)))
	for field, value := range dateFields(t.After) {
		sets := func(s Step) bool {
			return s.Elements["ref"] != nil && s.Elements["ref"].finds(field, t.After, r.values)
		}
		if slices.Contains(before, value) && !slices.ContainsFunc(r.flow.Steps, sets) {
			return true
		}
	}
	return false
}
