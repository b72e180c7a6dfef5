package flow

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/signin"
	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Move is a call of one of the agent's tools.
type Move struct {
	Tool string
	Args map[string]any
}

// Taken is a step that an agent has taken.
type Taken struct {
	Move
	Replayed bool // the flow decided it
	Shown    bool // a person did
	Outside  bool // see [Step.Outside]
	Failed   bool
	TimedOut bool   // it has failed by running out of time
	Selected string // what a dropdown shows after select
	Scrolled int    // pixels, after scroll
	FoundRow bool   // read has brought the one row of a virtual list that matches into view
	Wrote    bool   // it has sent a request that may change something
	Approved bool   // it was put to the approval rules as sensitive
	Began    time.Time

	// Source is the page before it, if [Run.MayPassPage] has asked for that.
	Source        *page.Source
	Before, After *browserfleet.Snapshot
	Files         []tasks.File // all downloads so far
}

// element returns the element that one of the step's arguments names, or nil.
func (t Taken) element(argument string) *browserfleet.Element {
	return t.Before.Element(fmt.Sprint(t.Args[argument]))
}

// Record notes a step: in the flow that this run will leave, and as progress through the one that it follows.
func (r *Run) Record(t Taken) {
	t = r.withOrigin(t)
	r.follow(t)
	r.modelHelped = r.modelHelped || !t.Replayed
	if t.Tool == "read" && t.Args["file"] != nil {
		r.hasRead = true
	}
	maps.Copy(r.seen, r.marksOf(t.Before, r.latestPage, t.After))
	switch {
	case !slices.Contains(tools, t.Tool), t.Tool == "read" && !t.FoundRow:
	case t.Tool == "wait" && r.timedOut != nil: // it waits for that step's effect
	case t.Failed:
		r.settleTimedOut(t.Before, &t.Move)
		r.noteFailed(t)
	default:
		r.settleTimedOut(t.Before, &t.Move)
		r.settleMisfilled(t)
		r.addStep(t)
	}
	if r.timedOut != nil && (t.Wrote || len(t.Files) > r.files) {
		r.timedOut.Files = t.Files
		r.settleTimedOut(t.After, nil)
	}
	if last := r.lastAction; last != nil && (t.Wrote || t.Approved) { // perhaps late, in a step that only waits
		r.taken[last.step].Writes = true
		r.taken[last.step].Expect.Spent = r.isSpent(r.taken[last.step], r.beforeLast, t.After)
	}
	r.noteFiles(len(t.Files))
	r.latestPage = nil
}

func (r *Run) addStep(t Taken) {
	step := r.stepOf(t)
	if t.Shown {
		r.adoptShown(&step, t)
	}
	r.notePick(&step, t)
	if t.Tool != "wait" {
		r.weighLast(cmp.Or(r.latestPage, t.Before))
	}
	if t.Tool != "wait" && t.Tool != "read" {
		r.pending = &pendingStep{Taken: t, index: len(r.taken), continues: t.Replayed && r.rounds.count > 1}
	}
	if t.Tool != "wait" && t.Tool != "scroll" && t.Tool != "read" {
		r.noteAction(&step, t)
	}
	if e := t.element("ref"); e != nil && !t.Replayed {
		r.usedByModel[r.nameMark(e)] = true
	}
	r.taken = append(r.taken, step)
	r.markSignIn(t)
}

func (r *Run) noteAction(step *Step, t Taken) {
	step.Needs.Scene = r.sceneBefore(t)
	step.onTickedRows = (t.Tool == "click" || t.Tool == "press") && checkedRecords(t.Before) >= fewestRows
	needs := r.outcomeNeeds(cmp.Or(r.latestPage, t.Before), t.Began)
	needs.Page, needs.Rows, needs.Scene = step.Needs.Page, step.Needs.Rows, step.Needs.Scene
	needs.Peers = step.peersDigest(t.Before)
	needs.Said = r.saidOn(t.Before, r.latestPage)
	step.Needs.Said = needs.Said
	r.lastAction, r.beforeLast = &recordedAction{len(r.taken), needs}, t.Before
	if step.Expect.File == "" && (step.Replay == SameDay || hasPlaceholder(step.texts())) {
		r.beforeChoice = t.Before
	}
	r.actionTime = time.Now()
}

// isSpent reports whether a click has left its page with no usable control of the clicked one's name.
func (r *Run) isSpent(step Step, before, after *browserfleet.Snapshot) bool {
	l := step.Elements["ref"]
	if step.Tool != "click" || l == nil || r.pathOf(before.URL) != r.pathOf(after.URL) {
		return false
	}
	name := r.nameMark(&browserfleet.Element{Role: l.Role, Name: r.values.fill(l.Name)})
	return !slices.ContainsFunc(controlsOf(after), func(c control) bool {
		return r.nameMark(c.Element) == name && (!r.isNamed(l) || l.Row == nil || slices.Contains(l.find(after, r.values), c.Element))
	})
}

func (r *Run) stepOf(t Taken) Step {
	step := Step{Tool: t.Tool, Args: map[string]any{}, Elements: map[string]*Locator{}, Expect: r.expectOf(t)}
	step.namesUser = t.Tool == "type" && signin.IsLoneUserField(t.element("ref"), t.Before)
	// No rule can say where on a picture to click, how far to drag, or what a file calls for.
	hasPixels := t.Args["x"] != nil || t.Args["dx"] != nil || t.Args["dy"] != nil
	workedOut, judged := false, hasPixels || r.hasRead

	for name, value := range t.Args {
		text, isText := value.(string)
		switch target := t.element("ref"); {
		case action.IsRef(name):
			e := t.Before.Element(text)
			if e == nil {
				judged = true
				continue
			}
			locator, chosen := r.locate(e, t.Before)
			step.Elements[name], workedOut, judged = locator, workedOut || chosen, judged || !locator.finds(e, t.Before, r.values)
		case name == "values":
			var given bool
			step.Args[name], given = r.listArgument(value)
			workedOut = workedOut || !given
		case !isText || name == "key" || name == "direction" || name == "button" || secret.MatchString(text):
			step.Args[name] = value
		case target != nil && target.Password:
			var given bool
			step.Args[name], given = r.notePassword(text)
			judged = judged || !given
		default:
			template, given := r.argument(t.Tool, text)
			step.Args[name], workedOut = template, workedOut || !given
		}
	}
	if judged {
		step.Replay = Never
	} else if workedOut {
		step.Replay = SameDay
	}
	if t.Tool == "wait" && step.Args["text"] == "" {
		clear(step.Args) // which leaves a pause
	}
	step.Needs.MayLoad = t.Tool == "wait" || IsLoading(cmp.Or(r.latestPage, t.Before))
	return step
}

// notePick notes what a step has picked from, if the task does not name its element or its value.
func (r *Run) notePick(step *Step, t Taken) {
	mayBePick := step.Replay == SameDay || t.Tool == "goto" && !hasWord(r.request.prompt, fmt.Sprint(step.Args["url"]))
	for name, locator := range step.Elements {
		e := t.element(name)
		if r.isNamed(locator) || isField(e) || t.Tool == "scroll" {
			continue
		}
		if name == "ref" && isData(e, t.Before) {
			step.Needs.Rows = rowsDigest(e, t.Before)
		}
		mayBePick = mayBePick || locator.Row != nil || r.isPick(e, t)
	}
	if mayBePick {
		step.pickedFrom = pageDigest(t.Before)
	}
}

var templateWord = regexp.MustCompile(`(\{\{.*?\}\}|\S)+`)

// lasting returns the longest part of a text to wait for that next month's page would show too.
func lasting(template string) (longest string) {
	var part []string
	for _, word := range templateWord.FindAllString(template, -1) {
		part = append(part, word)
		if isDated(literal(word)) {
			part = nil
		}
		if text := strings.Join(part, " "); len(text) > len(longest) {
			longest = text
		}
	}
	return longest
}

// argument returns the template of a text, and whether the task gives that text word for word.
func (r *Run) argument(tool, text string) (template string, given bool) {
	switch tool {
	case "goto":
		if rest, ok := strings.CutPrefix(text, r.request.origin+"/"); ok {
			text = "/" + rest
		}
		template = r.generalize(text, exactly)
		return template, !isDated(literal(template)) || hasWord(r.request.prompt, template)
	case "wait":
		template = r.generalize(text, strings.EqualFold)
		if !hasWord(r.request.prompt, template) {
			template = lasting(template)
		}
		return template, true
	case "select", "read":
		template = r.generalize(text, strings.EqualFold)
	case "upload":
		if text == r.values[onlyInput] {
			return "{{" + onlyInput + "}}", true
		}
		fallthrough
	default:
		template = r.generalize(text, exactly)
	}
	return template, r.isGiven(template)
}

// generalize puts in the vars. Beside one, as in "March 2026", the year is taken to be the current one.
func (r *Run) generalize(text string, same func(a, b string) bool) string {
	template := r.request.vars.generalize(text, same)
	if year := r.values[thisYear]; hasPlaceholder(template) && !hasWord(r.request.prompt, year) {
		template = replaceWord(template, year, "{{"+thisYear+"}}")
	}
	return template
}

// notePassword returns what stands for a password, and whether the task gives it.
// One from the prompt is hidden at the end, when every place that has it is known.
func (r *Run) notePassword(text string) (template string, given bool) {
	r.passwords = append(r.passwords, text)
	for _, name := range slices.Sorted(maps.Keys(r.request.vars)) {
		if r.request.vars[name] == text {
			return "{{" + name + "}}", true
		}
	}
	if replaceWord(r.request.prompt, text, "") == r.request.prompt {
		return "", text == ""
	}
	return text, true
}

func (r *Run) expectOf(t Taken) (e Expect) {
	// A search for another word leads to another page.
	dependsOnVars := r.request.vars.generalize(fmt.Sprint(t.Args), exactly) != fmt.Sprint(t.Args)
	if path := r.pathOf(t.After.URL); path != r.pathOf(t.Before.URL) && !dependsOnVars {
		e.Path = path
	}
	if len(t.Files) > r.files {
		e.File = "*"
		if vars := placeholder.FindString(r.request.vars.generalize(t.Files[len(t.Files)-1].Name, strings.EqualFold)); vars != "" {
			e.File = vars
		}
	}
	e.Alert, e.Selected = hasNewAlert(t.Before, t.After), r.selected(t)
	return e
}

// pathOf returns what stays the same of a URL from one run to the next.
func (r *Run) pathOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	route, _, _ := strings.Cut(u.Fragment, "?")
	segments := strings.Split(u.Path+route, "/")
	for i, segment := range segments {
		if digits.MatchString(segment) || r.request.vars.generalize(segment, strings.EqualFold) != segment {
			segments[i] = "#"
		}
	}
	return strings.Join(segments, "/")
}
