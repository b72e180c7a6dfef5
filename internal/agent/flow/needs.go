package flow

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// maxFailures bounds how many kinds of failed request a flow takes for normal.
const maxFailures = 100

// The bounds on how long a flow waits after a choice of which the page gives no sign.
const (
	shortestPause = 3 * time.Second
	longestPause  = 30 * time.Second
)

// Needs is what must hold before a step or the answer. A page may take up a
// choice on a timer, or fail to, and then its buttons still work: for the old choice.
type Needs struct {
	// Rest is set if the page's text must have stopped changing.
	Rest bool `json:"rest,omitempty"`
	// Change is set if that text must differ from what it was before the last choice.
	Change bool `json:"change,omitempty"`
	// Changed has a digest of each kind of line in which it differed.
	Changed string `json:"changed,omitempty"`
	// Mentions names the vars whose values that text must have.
	Mentions []string `json:"mentions,omitempty"`
	// MayLoad is set if the page may say that it is loading.
	MayLoad bool `json:"may_load,omitempty"`
	// Lines has a digest of each kind of line that the page showed.
	Lines string `json:"lines,omitempty"`
	// Said has digests of the places and the words of the page's lines. A step or an
	// answer that has it is not taken past a message which the recording did not see.
	Said string `json:"said,omitempty"`
	// Overdue is how many of the page's requests may be without a response, as a long poll is.
	Overdue int `json:"overdue,omitempty"`
	// PauseMS is how long after the last action the recording came to this point.
	// It is kept only if the page gave no sign of having taken up the run's choice.
	PauseMS int64 `json:"pause_ms,omitempty"`
	// Scene is what the recording saw here, if it matters.
	Scene *Scene `json:"scene,omitempty"`

	// Page is a digest of the page from which the model chose, and Peers one of
	// the elements of the same role. What it chose holds only while they are the same.
	Page  string `json:"page,omitempty"`
	Peers string `json:"peers,omitempty"`
	// Rows is a digest of the records among which it picked one that the task does not name.
	Rows string `json:"rows,omitempty"`
}

// HasChosen reports whether a step has told the page what this run in particular wants.
func (r *Run) HasChosen() bool { return r.beforeChoice != nil }

// UpdatePage tells a run how the page stands when the model has decided, which may
// be long after it was shown the page.
func (r *Run) UpdatePage(page *browserfleet.Snapshot) { r.latestPage = page }

// Concludes reports whether the flow's next move takes a file or an answer from the page.
func (r *Run) Concludes() bool {
	if r.AwaitsAnswer() {
		return r.flow.Answer.From != FromFiles
	}
	step := r.flow.Steps[r.next]
	return r.ExpectsFile() || step.Needs.Rest || step.Needs.Scene != nil || step.Repeat != nil && step.Repeat.Turns
}

// NotBefore returns the earliest time for the flow's next move. A page that takes
// up a choice silently gets as long as it had in the recording.
func (r *Run) NotBefore() time.Time {
	needs := r.nextNeeds()
	if !needs.Rest || needs.Change || len(needs.Mentions) > 0 || !r.HasChosen() {
		return time.Time{}
	}
	pause := time.Duration(needs.PauseMS) * time.Millisecond
	return r.actionTime.Add(min(max(pause, shortestPause), longestPause))
}

// nextNeeds returns the needs of the flow's next move.
func (r *Run) nextNeeds() Needs {
	if r.AwaitsAnswer() {
		return r.flow.Answer.Needs
	}
	return r.flow.Steps[r.next].Needs
}

// outcomeNeeds returns the signs by which a page shows that it has taken up the run's choices.
func (r *Run) outcomeNeeds(page *browserfleet.Snapshot, at time.Time) Needs {
	text := Text(page)
	needs := Needs{Rest: true, MayLoad: IsLoading(page), Change: r.HasChosen() && text != Text(r.beforeChoice)}
	needs.Lines = r.lineKinds(page).String()
	needs.Overdue = page.Overdue
	if needs.Change {
		needs.Changed = r.changedPlaces(r.beforeChoice, page).String()
	}
	for _, name := range slices.Sorted(maps.Keys(r.request.vars)) {
		if value := r.request.vars[name]; len(value) > maxCommonValue && hasWord(text, value) {
			needs.Mentions = append(needs.Mentions, name)
		}
	}
	if r.HasChosen() && !needs.Change && len(needs.Mentions) == 0 && at.After(r.actionTime) {
		needs.PauseMS = at.Sub(r.actionTime).Milliseconds()
	}
	return needs
}

// A recordedAction is a step that may turn out to have started a download, with what it would then need.
type recordedAction struct {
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
	case needs.awaitsResponse(page):
		return "one of the page's requests has had no response yet"
	case needs.Change && r.HasChosen() && (text == Text(r.beforeChoice) || r.onlyTicked(needs, page)):
		return "the page shows what it did before the last choice"
	}
	if line := r.strayLine(needs, page); line != "" {
		return fmt.Sprintf("the page says %.100q, and the recording saw no such line", line)
	}
	for _, name := range needs.Mentions {
		if !hasWord(text, r.request.vars[name]) {
			return fmt.Sprintf("the page does not mention {{%.40s}}, as it once did", name)
		}
	}
	return ""
}

// awaitsResponse reports whether a page has more overdue requests than in the recording,
// which noted them together with its lines.
func (n Needs) awaitsResponse(page *browserfleet.Snapshot) bool {
	return n.Lines != "" && page.Overdue > n.Overdue
}

// lineKind is the same for lines at one place that both have a number, or both lack one.
func (r *Run) lineKind(line browserfleet.Line) string {
	return r.mark("line at", fmt.Sprint(line.Place, digits.MatchString(line.Text)))
}

func (r *Run) lineKinds(page *browserfleet.Snapshot) marks {
	kinds := marks{"-": true} // which tells a page without text from a flow without this record
	for _, line := range page.Lines {
		if line.Element == nil { // those of records too, since a list of one is not seen as a list
			kinds[r.lineKind(line)] = true
		}
	}
	return kinds
}

// strayLine returns a line that the last choice or action has added to its page, of
// a kind that the recording did not see, or "". In any language, that is how a page
// says that it is still at work, or has failed.
func (r *Run) strayLine(needs Needs, page *browserfleet.Snapshot) string {
	before := cmp.Or(r.beforeChoice, r.beforeLast)
	if needs.Lines == "" || before == nil || !r.isSamePage(before, page) {
		return ""
	}
	known := parseMarks(needs.Lines)
	for _, line := range newLines(before, page) {
		if len(line.Records) == 0 && !known[r.lineKind(line)] {
			return line.Text
		}
	}
	return ""
}

// isOutdated reports whether the page offers other things than those from which a step was chosen.
func (r *Run) isOutdated(s Step, page *browserfleet.Snapshot) bool {
	if s.Needs.Page != "" && s.Needs.Page != pageDigest(page) || s.Needs.Peers != "" && s.Needs.Peers != s.peersDigest(page) {
		return true
	}
	if s.Needs.Rows == "" || s.Elements["ref"] == nil {
		return false
	}
	found := s.Elements["ref"].find(page, r.values)
	return len(found) == 1 && s.Needs.Rows != rowsDigest(found[0], page)
}

// rowsDigest covers the elements that stand where e does in the other records of its list.
func rowsDigest(e *browserfleet.Element, page *browserfleet.Snapshot) string {
	var rows []string
	for _, peer := range peersOf(e, page) {
		rows = append(rows, Timeless(peer.Name+" "+peer.Row))
	}
	return digest(rows...)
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
