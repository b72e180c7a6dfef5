package flow

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A person's steps are recorded as a model's are, with one difference. What a model enters that the task
// does not give, it has worked out. What a person enters is how they want the job done, and is kept as it
// is, unless it may depend on the day, on a var or on a page.

// maxReadPages is how many of the latest pages are searched for a text that a person has typed.
const maxReadPages = 20

// withOrigin marks a replayed step as the recorded one was, so that a mended flow keeps what a person has shown.
func (r *Run) withOrigin(t Taken) Taken {
	if t.Replayed && r.following && r.next < len(r.flow.Steps) {
		t.Shown, t.Outside = r.flow.Steps[r.next].Shown, r.flow.Steps[r.next].Outside
	}
	return t
}

// adoptShown settles when a step of a person's may be replayed.
func (r *Run) adoptShown(step *Step, t Taken) {
	step.Shown, step.Outside = true, t.Outside
	r.readPages = append(r.readPages[max(len(r.readPages)+1-maxReadPages, 0):], Text(t.Before))
	if t.Outside && !r.hasRead {
		step.Replay = Always
	}
	if l, e := step.Elements["ref"], t.element("ref"); l != nil && e != nil {
		r.keepAddress(l, e)
		r.completeTypeAhead(l)
	}
	if step.Replay == SameDay && r.isLasting(*step) {
		step.Replay = Always
	}
}

// keepAddress has a link whose name holds a count, like "Issues 4", found by its address once the count has changed.
func (r *Run) keepAddress(l *Locator, e *browserfleet.Element) {
	href := r.generalize(e.Href, exactly)
	if l.Href == "" && !hasPlaceholder(l.Name) && !isDated(literal(href)) {
		l.Href = href
	}
}

// completeTypeAhead puts the whole var in the place of "Ber", if that was typed to bring up the suggestion {{city}}.
func (r *Run) completeTypeAhead(suggestion *Locator) {
	if len(r.taken) == 0 {
		return
	}
	last := &r.taken[len(r.taken)-1]
	typed, _ := last.Args["text"].(string)
	if !last.Shown || last.Tool != "type" || last.Replay == Never || len(last.Args) != 1 || typed == "" || hasPlaceholder(typed) {
		return
	}
	for _, whole := range placeholder.FindAllString(suggestion.Name, -1) {
		if strings.Contains(strings.ToLower(r.request.vars.fill(whole)), strings.ToLower(typed)) {
			last.Args["text"], last.Replay = whole, Always
		}
	}
}

// enteredBy returns the templates of the values that a step enters.
func enteredBy(step Step) (templates []string) {
	for _, name := range []string{"text", "value", "values", "url", "file"} {
		switch value := step.Args[name].(type) {
		case string:
			templates = append(templates, value)
		case []string:
			templates = append(templates, value...)
		case []any:
			for _, item := range value {
				templates = append(templates, fmt.Sprint(item))
			}
		}
	}
	return templates
}

// isLasting reports whether nothing that a step enters or picks may depend on the day, on a var or on a page.
func (r *Run) isLasting(step Step) bool {
	for _, template := range slices.DeleteFunc(enteredBy(step), r.isGiven) {
		text := strings.TrimSpace(literal(template))
		isCopied := step.Tool == "type" && slices.ContainsFunc(r.readPages, func(page string) bool { return hasWord(page, text) })
		if isDated(text) || isCopied || r.resemblesVar(text) {
			return false
		}
	}
	for _, l := range step.Elements {
		isInSeries := isDated(literal(l.Name)) && l.Href == "" || isDated(literal(strings.Join(l.Row, " ")))
		if isInSeries && !r.isNamed(l) && !isField(&browserfleet.Element{Role: l.Role}) {
			return false
		}
	}
	return true
}

// resemblesVar reports whether a text may have been made from a var, as "red-lamp" is from "Red Lamp".
func (r *Run) resemblesVar(text string) bool {
	essence := func(text string) string { return strings.ToLower(strings.Join(letters.FindAllString(text, -1), "")) }
	for _, value := range r.request.vars {
		made, from := essence(text), essence(value)
		if min(len(made), len(from)) > maxCommonValue && (strings.Contains(made, from) || strings.Contains(from, made)) {
			return true
		}
	}
	return false
}

// HasWord reports whether a text has a value word for word, as a prompt must to give a password.
func HasWord(text, value string) bool { return replaceWord(text, value, "") != text }

// ClicksOutside reports whether the flow's next step is a click on no element.
func (r *Run) ClicksOutside() bool {
	return r.following && r.next < len(r.flow.Steps) && r.flow.Steps[r.next].Outside
}

// outsideMove returns the move of a step that closes something by a click beside it, or nil if the page leaves no room.
// It takes the free point that is nearest to the recorded one, where today's page may have a control.
func outsideMove(step Step, page *browserfleet.Snapshot) *Move {
	const spacing, margin, reach = 16, 4, 400 // pixels
	x, _ := step.Args["x"].(float64)
	y, _ := step.Args["y"].(float64)
	viewport := browserfleet.DefaultViewport()
	inside := browserfleet.Box{Right: float64(viewport.Width - 1), Bottom: float64(viewport.Height - 1)}
	isFree := func(x, y float64) bool {
		return inside.Has(x, y) && !slices.ContainsFunc(page.Lines, func(line browserfleet.Line) bool {
			b := line.Box
			around := browserfleet.Box{Left: b.Left - margin, Top: b.Top - margin, Right: b.Right + margin, Bottom: b.Bottom + margin}
			return TakesClicks(line) && around.Has(x, y)
		})
	}
	for distance := 0.0; distance <= reach; distance += spacing {
		for _, way := range [][2]float64{{-1, 0}, {1, 0}, {0, 1}, {0, -1}} {
			if x, y := x+way[0]*distance, y+way[1]*distance; isFree(x, y) {
				return &Move{"click", map[string]any{"x": int(x), "y": int(y)}}
			}
		}
	}
	return nil
}

// TakesClicks reports whether a click within a line's box would be on the line, and not on something over it or in it.
func TakesClicks(line browserfleet.Line) bool {
	e := line.Element
	return !line.Clipped && (e == nil || !e.Covered && e.Role != "scrollable")
}

// ShownPurpose is what a person declares by doing a job: that these very steps are all of it.
func ShownPurpose(wants Wants) Purpose {
	return Purpose{Wants: wants, Judged: new(false), All: new(false)}
}

// CanAnswer reports whether a flow that ended here would give its answer without a model.
func (r *Run) CanAnswer(end Ending) bool {
	r.purpose = r.purposeOf(end)
	return r.answerOf(end).From != FromModel
}

// FinishShown is [Run.Finish] for a job that a person has done from start to end. It leaves no flow
// that would always need a model. The notes say what limits the one that it leaves.
func (r *Run) FinishShown(end Ending) (notes []string, err error) {
	r.Finish(end, false)
	f := r.learned
	r.learned = nil
	switch {
	case f == nil:
		return nil, errors.New("no step was taken")
	case f.Answer.From == FromModel:
		return nil, errors.New("no rule can read the answer from the last page")
	}
	for i, step := range f.Steps {
		switch {
		case step.Replay == Never && (step.stretch != nil || r.mayTurnPage(step)):
			return nil, fmt.Errorf("step %d moves through a list, and nothing shows how far it must go on another day", i+1)
		case step.Replay == Never:
			return nil, fmt.Errorf("step %d is on %s, which nothing tells apart from the others like it", i+1, step.describeElements())
		case step.Replay == SameDay:
			notes = append(notes, fmt.Sprintf("Step %d (%s) holds only today and with these vars, "+
				"since it may follow from them or from a page. To make it last, put its value in the prompt or in a var.",
				i+1, step.Describe()))
		case step.Needs.Rows != "":
			notes = append(notes, fmt.Sprintf("Step %d (%s) holds only while its list has the same rows. "+
				"To make it last, name the row in the prompt or in a var.", i+1, step.Describe()))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Vars)) {
		if !f.uses(name) {
			notes = append(notes, fmt.Sprintf("No step uses {{%s}} word for word, so the flow holds only for this value of it.", name))
		}
	}
	if err := f.check(); err != nil {
		return nil, err
	}
	r.learned = f
	return notes, nil
}

// Describe says in a few words what a step does.
func (s Step) Describe() string {
	words := []string{s.Tool}
	if len(s.Elements) > 0 {
		words = append(words, s.describeElements())
	}
	if entered := enteredBy(s); len(entered) > 0 {
		words = append(words, fmt.Sprintf("with %.60q", strings.Join(entered, ", ")))
	}
	return strings.Join(words, " ")
}

func (s Step) describeElements() string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(s.Elements)) {
		names = append(names, fmt.Sprintf("%s %.60q", s.Elements[name].Role, s.Elements[name].Name))
	}
	return strings.Join(names, " and ")
}
