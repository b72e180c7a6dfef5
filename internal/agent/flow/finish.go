package flow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Finish tells a run that its answer has been accepted.
func (r *Run) Finish(end Ending, replayed bool) {
	if replayed && !r.modelHelped {
		return
	}
	if r.request.isRow && r.flow != nil && r.hasUnsureStep {
		return // one slow page must not cost the other rows their flow
	}
	r.purpose = r.purposeOf(end)
	r.settleTimedOut(end.Snapshot, nil)
	r.noteFiles(len(end.Files))
	r.catchUp(end.Snapshot)
	if r.stoppedShort && r.stretch != nil {
		r.stretch.ended = false
	}
	maps.Copy(r.seen, r.marksOf(end.Snapshot, end.Later))
	q := r.request
	f := &Flow{
		Format: fileFormat, Site: q.site, Start: cmp.Or(q.rowsStart, q.vars.generalize(q.start, exactly)),
		Prompt: q.prompt, Schema: q.schema,
		Day: q.day(), Vars: map[string]string{}, Failures: r.failures, Seen: r.seen.String(), Steps: r.taken,
		Purpose: r.purpose,
	}
	if f.mayJudge() {
		applyJudgment(f.Steps)
	}
	if replayed {
		f.Answer = r.flow.Answer
		r.answerSpansPages = r.flow.endsInRepeat() && len(r.passedPages()) > 0
	} else {
		f.Answer = r.answerOf(end)
	}
	if f.Answer.From != FromModel {
		f.Answer.Needs.Scene = r.answerScene(f.Answer, end)
		f.Answer.Needs.Said = r.saidOn(end.Snapshot, end.Later)
	}
	for name, value := range q.vars {
		if !slices.Contains(r.passwords, value) { // of which even a digest would be too much
			f.Vars[name] = digest(value)
		}
	}
	r.fitStepsToAnswer(f, end)
	f.Steps = r.fold(f.Steps, f.Answer)
	dropNeedlessScenes(f)
	r.hidePasswords(f)
	if q.isRow {
		f.Variant = f.variantOf(f.Vars)
	}
	if len(f.Steps) > 0 || f.Answer.From == FromRules {
		r.learned = f
	}
}

// fitStepsToAnswer settles what could not be known of each step until the run had its answer.
func (r *Run) fitStepsToAnswer(f *Flow, end Ending) {
	for i, step := range f.Steps {
		// A model that must work out the answer must see every page of a list.
		if f.Answer.From == FromModel && r.mayTurnPage(step) {
			f.Steps[i].Replay = Never
		}
		// Only where the task may be to take what there is does it matter what else there is.
		if !f.mayWantAll() && (len(end.Files) == 1 || hasPlaceholder(step.texts())) {
			f.Steps[i].Needs.Peers = ""
		}
	}
}

// mayTurnPage reports whether a step may have left one page of a list for the next. A click
// that has put other records in a list's place counts, unless the task names its control.
func (r *Run) mayTurnPage(step Step) bool {
	l := step.Elements["ref"]
	if l == nil {
		return false
	}
	replacedRecords := step.Tool == "click" && step.stretch != nil && step.stretch.turnedByClick
	return replacedRecords && !r.isNamed(l) || paging.MatchString(l.Name)
}

// Learned returns the flow to keep of a run that has finished, or nil if it has taught nothing new.
func (r *Run) Learned() *Flow { return r.learned }

// hidePasswords takes them out of every text of a flow, word by word.
func (r *Run) hidePasswords(f *Flow) {
	hidden := values{}
	for _, password := range r.passwords {
		for word := range strings.FieldsSeq(password) {
			if hasWord(f.Prompt, word) && !slices.Contains(slices.Collect(maps.Values(hidden)), word) {
				hidden[fmt.Sprint(hiddenPrefix, len(hidden)+1)] = word
			}
		}
	}
	f.eachText(func(text string) string {
		text = hidden.generalize(text, exactly)
		for _, password := range r.passwords { // those that the prompt does not give
			text = replaceWord(text, password, "***")
		}
		return text
	})
}

// eachText replaces every text of a flow that has come from the task or from a page.
func (f *Flow) eachText(change func(string) string) {
	texts := []*string{&f.Start, &f.Prompt, &f.Answer.Shows}
	for i := range f.Steps {
		step := &f.Steps[i]
		texts = append(texts, &step.Expect.Path, &step.Expect.Selected)
		for _, l := range step.Elements {
			texts = append(texts, &l.Name, &l.Key, &l.Href, &l.After, &l.Before)
			for i := range l.Row {
				texts = append(texts, &l.Row[i])
			}
		}
		for name, value := range step.Args {
			if text, ok := value.(string); ok {
				step.Args[name] = change(text)
			}
			list, _ := value.([]any)
			for i, item := range list {
				list[i] = change(fmt.Sprint(item))
			}
		}
	}
	for _, rules := range f.Answer.Rules {
		for _, r := range rules {
			texts = append(texts, &r.Label, &r.After, &r.Before)
		}
	}
	for _, text := range texts {
		*text = change(*text)
	}
}
