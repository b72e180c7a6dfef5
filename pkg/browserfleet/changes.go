package browserfleet

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// StateChanges says, in a phrase for each, which elements hold or are something else than in an earlier
// snapshot: `checkbox "Gift" is checked`. It leaves out the element except.
func (s *Snapshot) StateChanges(earlier *Snapshot, except string) (changes []string) {
	for before, now := range s.keptLines(earlier) {
		var words []string
		for _, state := range without(now.States, before.States) {
			words = append(words, "is "+state)
		}
		for _, state := range without(before.States, now.States) {
			words = append(words, "is no longer "+state)
		}
		if !slices.Equal(now.Values, before.Values) {
			words = append(words, fmt.Sprintf("holds %.80q", strings.Join(now.Values, " ")))
		}
		if len(words) > 0 && now.Element.Ref != except {
			changes = append(changes, now.Element.String()+" "+strings.Join(words, " and "))
		}
	}
	return changes
}

// passingClass matches the classes that only follow the mouse and the focus. It is programmers' vocabulary.
var passingClass = regexp.MustCompile(`(?i)hover|focus|ripple|wave|animat|transition|^css-`)

// StyleChanges is StateChanges for what a page tells only by its looks: `clickable "Blue" has gained the class "picked"`.
func (s *Snapshot) StyleChanges(earlier *Snapshot) (changes []string) {
	for before, now := range s.keptLines(earlier) {
		old, classes := strings.Fields(before.Element.Classes), strings.Fields(now.Element.Classes)
		if gained := slices.DeleteFunc(without(classes, old), passingClass.MatchString); len(gained) > 0 {
			changes = append(changes, fmt.Sprintf("%s has gained the class %.40q", now.Element, gained[0]))
		} else if lost := slices.DeleteFunc(without(old, classes), passingClass.MatchString); len(lost) > 0 {
			changes = append(changes, fmt.Sprintf("%s has lost the class %.40q", now.Element, lost[0]))
		}
	}
	return changes
}

// keptLines yields the earlier and the present line of each element that both snapshots have.
func (s *Snapshot) keptLines(earlier *Snapshot) func(yield func(before, now Line) bool) {
	return func(yield func(before, now Line) bool) {
		byRef := map[string]Line{}
		for _, line := range earlier.Lines {
			if line.Element != nil {
				byRef[line.Element.Ref] = line
			}
		}
		for _, now := range s.Lines {
			if now.Element == nil {
				continue
			}
			if before, isKept := byRef[now.Element.Ref]; isKept && !yield(before, now) {
				return
			}
		}
	}
}

func without(words, others []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(others, word) })
}
