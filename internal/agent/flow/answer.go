package flow

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Source says where a replay gets its answer.
type Source string

// The sources.
const (
	FromModel        Source = "model"        // it takes reasoning
	FromRules        Source = "rules"        // it stands on the last page
	FromFiles        Source = "files"        // the downloads are the outcome
	FromConfirmation Source = "confirmation" // the outcome is an action, and the page says that it was done
)

// An Answer says how a flow ends.
type Answer struct {
	From  Source `json:"from"`
	Files int    `json:"files,omitempty"` // the fewest downloads
	Needs Needs  `json:"needs,omitzero"`

	// Rules reads each part of the data, by JSON pointer. Those of one part must agree.
	Rules map[string][]*rule.Rule `json:"rules,omitempty"`
	// Units has a digest of each word that followed a number which they read.
	Units string `json:"units,omitempty"`
	// Data is what a job with a schema is told of its files.
	Data any `json:"data,omitempty"`
	// Shows is the line that confirms the action, with # for a number.
	Shows string `json:"shows,omitempty"`
}

// An Ending is where a run stands when it has no more steps to take.
type Ending struct {
	Snapshot *browserfleet.Snapshot
	// Later is the same page after a while, or nil. A replay may see what either has.
	Later    *browserfleet.Snapshot
	Page     *page.Page // nil if it is too large
	Files    []tasks.File
	ReadFile bool
	Data     json.RawMessage // the accepted answer, once there is one
	Purpose  Purpose         // as the model has stated it with that answer
	// HasGuesses is set if the model has given a value that no page shows. Rules would learn to leave it out.
	HasGuesses bool
}

func shapeOf(schema json.RawMessage) *shape.Shape {
	if len(schema) == 0 {
		return &shape.Shape{Kind: shape.String}
	}
	return shape.Of(schema)
}

func (a *Answer) compile(schema json.RawMessage) error {
	if sources := []Source{FromModel, FromRules, FromFiles, FromConfirmation}; !slices.Contains(sources, a.From) {
		return fmt.Errorf("answer: from must be one of %q", sources)
	}
	slots := rule.Slots(shapeOf(schema))
	for pointer, rules := range a.Rules {
		slot, err := slots.Find(pointer)
		if err == nil && slices.Contains(rules, nil) {
			err = errors.New("a rule is null")
		}
		for i := 0; i < len(rules) && err == nil; i++ {
			err = rules[i].Compile(slot.Shape)
		}
		if err != nil {
			return fmt.Errorf("answer: the rules for %q: %w", pointer, err)
		}
	}
	return nil
}

// IsAboutFiles reports whether the downloads are all that the task asks for, so
// that the answer is only an account of them.
func (r *Run) IsAboutFiles(end Ending, replayed bool) bool {
	if len(end.Files) == 0 || r.filesData(end) == nil {
		return false
	}
	if replayed {
		return r.flow.Answer.From == FromFiles
	}
	// A model may open a file just to check it, but not if there is more to the task.
	purpose := r.purposeOf(end)
	studied := end.ReadFile && (len(r.request.inputs) > 0 || purpose.mayJudge())
	return purpose.Wants == WantsFile && !studied
}

// answerOf returns how the answer of this run could be had without the model.
func (r *Run) answerOf(end Ending) Answer {
	a := Answer{From: FromModel, Files: len(end.Files)}
	onlyActs := len(r.request.schema) == 0 && r.purpose.Wants == WantsAction && !digits.Match(end.Data)
	switch {
	case !r.purpose.isDeclared():
		return a
	case len(end.Files) == 0 && r.purpose.Wants == WantsFile: // that was no success to repeat
		return a
	case len(end.Files) > 1 && r.purpose.mayWantAll(): // there may be more of them next time
		return a
	case r.IsAboutFiles(end, false):
		a.From = FromFiles
		if len(r.request.schema) > 0 {
			a.Data = r.filesData(end)
		}
		return a
	}
	a.Rules = r.proposeRules(end)
	if a.Rules != nil {
		a.From, a.Needs = FromRules, r.outcomeNeeds(end.Snapshot, time.Now())
		a.Units = r.units.String()
	} else if shows := r.confirmation(end.Snapshot); onlyActs && !end.ReadFile && shows != "" && !trouble.MatchString(shows) {
		a.From, a.Shows, a.Needs = FromConfirmation, shows, Needs{MayLoad: IsLoading(end.Snapshot)}
	}
	return a
}

// answerScene returns the scene in which an answer was given.
func (r *Run) answerScene(a Answer, end Ending) *Scene {
	data, _ := shape.Decode(end.Data) // none is nil
	scene := r.sceneOf(end.Snapshot, r.answerCounts(a, end.Snapshot, data))
	scene.Controls = r.marksOf(end.Snapshot, end.Later).String()
	scene.UnusedControl = r.scopeOf(a) == forList && r.hasUnusedControl(end.Snapshot)
	return scene
}

// answerCounts returns the counts that bear on an answer.
func (r *Run) answerCounts(a Answer, page *browserfleet.Snapshot, data any) counts {
	if r.scopeOf(a) != forList {
		all := r.countsOf(page)
		if r.beforeLast != nil && a.From != FromFiles {
			all.addEarlier(r.countsOf(r.beforeLast))
		}
		return all
	}
	// The rows of the last page may be only a part of the list, so the answer's own are counted.
	all := r.statedCounts(page)
	for _, slot := range rule.Slots(shapeOf(r.request.schema)) {
		if records, ok := slot.Get(data).([]any); ok {
			all[r.mark("records", slot.Pointer)] = count{len(records), fmt.Sprintf("the %d records that were read", len(records)), -1}
		}
	}
	return all
}

func (r *Run) scopeOf(a Answer) scope {
	hasWritten := slices.ContainsFunc(r.taken, func(s Step) bool { return s.Writes && s.onTickedRows })
	switch {
	case a.From == FromRules && r.wantsList():
		return forList
	case a.From == FromRules && !hasWritten:
		return forValue
	}
	return forAction
}

// filesData returns a template of the answer, or nil if that tells more than the file's name and the vars.
func (r *Run) filesData(end Ending) any {
	if len(r.request.schema) == 0 {
		return ""
	}
	data, _ := shape.Decode(end.Data) // it has passed the schema
	known, tellsMore := r.request.vars.with(values{lastFile: end.Files[len(end.Files)-1].Name}), false
	data = mapLeaves(data, func(leaf any) any {
		if text, ok := leaf.(string); ok {
			text = known.generalize(text, exactly)
			tellsMore = tellsMore || strings.TrimSpace(literal(text)) != ""
			return text
		}
		tellsMore = tellsMore || leaf != true
		return leaf
	})
	if tellsMore {
		return nil
	}
	return data
}

// mapLeaves returns a copy of decoded JSON with each leaf changed.
func mapLeaves(value any, change func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		object := map[string]any{}
		for name, field := range value {
			object[name] = mapLeaves(field, change)
		}
		return object
	case []any:
		list := []any{}
		for _, item := range value {
			list = append(list, mapLeaves(item, change))
		}
		return list
	}
	return change(value)
}

// linesAfterLastAction returns the lines that the last action has brought up, alerts first.
func (r *Run) linesAfterLastAction(now *browserfleet.Snapshot) (texts []string) {
	if r.beforeLast == nil {
		return nil
	}
	lines := newLines(r.beforeLast, now)
	for _, alerts := range []bool{true, false} {
		for _, line := range lines {
			if line.Alert == alerts {
				texts = append(texts, strings.TrimLeft(line.Text, "# "))
			}
		}
	}
	return texts
}

func (r *Run) pattern(line string) string {
	return digits.ReplaceAllString(r.request.vars.generalize(line, strings.EqualFold), "#")
}

// confirmation returns the patterns of the first few such lines. A page of
// failure may well have the same heading as one of success.
func (r *Run) confirmation(now *browserfleet.Snapshot) string {
	const lines = 3
	added := r.linesAfterLastAction(now)
	return r.pattern(strings.Join(added[:min(len(added), lines)], "\n"))
}

// AwaitsAnswer reports whether every step of the flow has been taken.
func (r *Run) AwaitsAnswer() bool { return r.following && r.next == len(r.flow.Steps) }

// Answer is [Run.Next] for the flow's last move, which gives today's answer.
func (r *Run) Answer(end Ending) (move *Move, settled bool) {
	a := &r.flow.Answer
	if !r.mayGoOn() {
		return nil, true
	}
	r.doubted = false
	r.weighSoFar(end.Snapshot)
	if why := r.unrecordedAnswer(); why != "" {
		r.leave("%s", why)
		return nil, true
	}
	if r.modelHelped && !r.flow.isDeclared() { // the mended flow could take no shortcut
		r.leave("the flow does not say what kind of task it is for")
		return nil, true
	}
	needs := a.Needs
	// If the recording's choice was the page's default, it has not seen what a choice does.
	needs.Change = needs.Change || a.From == FromRules && r.hasNewVars
	lack := r.lacks(needs, end.Snapshot)
	var data any
	r.obstacle = "the page does not show the answer as it once did"
	switch {
	case a.From == FromModel:
		r.obstacle = "the flow's answer is one that a model must work out"
		return nil, true
	case len(end.Files) < a.Files:
		r.obstacle = fmt.Sprintf("the flow ends with %d downloads, and there are %d", a.Files, len(end.Files))
	case a.From == FromFiles && len(end.Files) > 0:
		data = r.tellFiles(end.Files)
	case lack != "":
		r.obstacle = "at the end of the flow, " + lack
	case a.From == FromConfirmation && a.Shows != "" && r.confirmation(end.Snapshot) == r.pattern(r.values.fill(a.Shows)):
		data = r.linesAfterLastAction(end.Snapshot)[0]
	case a.From == FromRules:
		data = r.readRules(end)
	}
	if data == nil {
		return nil, false
	}
	all := r.answerCounts(*a, end.Snapshot, data)
	if why := r.surprise(a.Needs.Scene, end.Snapshot, all, r.scopeOf(*a)); why != "" {
		r.doubt("at the end of the flow, %s", why)
		return nil, false
	}
	var read any
	if a.From == FromRules {
		read = data
	}
	if line := r.unknownMessage(a.Needs, end.Snapshot, read); line != "" {
		r.doubt("at the end of the flow, the page says %.100q, and the recording saw no such line", line)
		return nil, false
	}
	if a.From == FromRules {
		data = shapeOf(r.request.schema).Encode(data)
	}
	return &Move{"done", map[string]any{"data": data}}, true
}

func (r *Run) tellFiles(files []tasks.File) any {
	if template := r.flow.Answer.Data; template != nil {
		known := r.values.with(values{lastFile: files[len(files)-1].Name})
		return mapLeaves(template, func(leaf any) any {
			if text, ok := leaf.(string); ok {
				return known.fill(text)
			}
			return leaf
		})
	}
	var names []string
	for _, f := range files {
		names = append(names, f.Name)
	}
	return "Downloaded " + strings.Join(names, ", ")
}
