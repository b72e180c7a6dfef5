package flow

import "slices"

// fold returns the steps with each stretch replaced by one step that repeats.
// Where the recording does not show why a stretch stopped, its steps are left to
// the model: a count of scrolls or clicks is never replayed.
func (r *Run) fold(steps []Step, answer Answer) (folded []Step) {
	for i := 0; i < len(steps); {
		s := steps[i].stretch
		if s == nil {
			folded = append(folded, steps[i])
			i++
			continue
		}
		end := i
		for end < len(steps) && (steps[end].stretch == s || steps[end].Tool == "wait") {
			end++
		}
		own, rest := steps[i:end], steps[end:]
		until, isPlain := r.endOf(s, rest, answer)
		switch {
		case isPlain:
			folded = append(folded, own...)
		case until == "":
			for _, step := range own {
				step.Replay = Never
				folded = append(folded, step)
			}
		default:
			repeated := s.repeatedStep(until)
			repeated.Needs.Said = own[0].Needs.Said
			folded = append(folded, repeated)
		}
		i = end
	}
	return folded
}

// endOf returns the state that ended a stretch, or "" if the recording does not show one.
// isPlain is set if its steps did not move through a list, and are replayed as they were.
func (r *Run) endOf(s *stretch, rest []Step, answer Answer) (until Until, isPlain bool) {
	givesList := s == r.stretch && answer.From == FromRules && r.wantsList()
	dropsRecords := s.turnedByClick || s.droppedByScroll
	switch {
	case givesList && r.answerSpansPages:
	case givesList && !dropsRecords && s.ended && s.list != 0 && s.direction != "up":
	case answer.From == FromModel && s.turnedByClick && s.followsList: // the model must see every page
		return "", false
	case !s.movesThroughList():
		return "", true
	}
	if s.key == "goto" || s.control != nil && isNumber(s.control.Name) && !s.numbered {
		return "", false
	}
	// Records that have been dropped are lost to every answer but one that rules gather.
	if s.ended && (!dropsRecords || givesList && r.answerSpansPages) {
		if s.spent {
			return UntilGone, false
		}
		return UntilUnchanged, false
	}
	if r.wasSearch(s, rest) && (!dropsRecords || answer.From != FromModel) {
		return UntilFound, false
	}
	return "", false
}

// wasSearch reports whether a stretch only looked for the element of the next
// step, so that nothing on the way there matters.
func (r *Run) wasSearch(s *stretch, rest []Step) bool {
	if !s.revealed || len(rest) == 0 || r.purpose.mayJudge() || r.purpose.mayWantAll() {
		return false
	}
	next := rest[0]
	goesOn := slices.ContainsFunc(rest, func(later Step) bool { return later.stretch != nil && later.stretch.movesThroughList() })
	// A run that wrote at the list's end may have been looking for all such rows, and not for the first.
	wroteAtTheEnd := s.ended && next.Writes
	return !goesOn && !wroteAtTheEnd && next.Replay == Always && next.Needs.Rows == ""
}

func (s *stretch) repeatedStep(until Until) Step {
	repeat := &Repeat{Until: until, List: s.list, Turns: s.turnedByClick}
	if until != UntilFound {
		repeat.EndLines = s.endLines.String()
	}
	step := Step{Repeat: repeat, Needs: Needs{MayLoad: s.loadingAtEnd}}
	if s.control == nil {
		step.Tool = "scroll"
		step.Args = map[string]any{"direction": s.direction}
		return step
	}
	repeat.Scrolls = s.advancedByScroll
	step.Tool = "click"
	step.Elements = map[string]*Locator{"ref": s.locator()}
	step.Writes = s.wrote && !s.turnedByClick
	return step
}
