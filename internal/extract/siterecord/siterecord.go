// Package siterecord owns the one record that several pages of a site give together: how a page's
// answer is merged into it, which pages disagree, and what it still lacks.
package siterecord

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Empty returns the data of a site that has nothing of what is asked.
func Empty(s *shape.Shape) json.RawMessage {
	switch s.Kind {
	case shape.Object:
		return s.Encode(map[string]any{})
	case shape.Array:
		return s.Encode([]any{})
	default:
		return s.Encode(nil)
	}
}

// Missing returns the pointers of the fields that data lacks. Lists are always among them, since another page may have more.
func Missing(s *shape.Shape, data json.RawMessage) []string {
	value, _ := shape.Decode(data) // no data is null
	return missing(s, "", value)
}

func missing(s *shape.Shape, pointer string, value any) (pointers []string) {
	object, _ := value.(map[string]any)
	for _, field := range s.Fields {
		pointers = append(pointers, missing(field.Shape, shape.Join(pointer, field.Name), object[field.Name])...)
	}
	_, isList := value.([]any)
	if len(s.Fields) == 0 && (isList || shape.IsEmpty(value)) {
		return []string{pointer}
	}
	return pointers
}

// Merge returns record with what the model has read on the page at url. It leaves record itself as it is.
//
// A value stays once a page has shown it, and another page's different value is a conflict. Lists are joined.
func Merge(s *shape.Shape, record tasks.Result, url string, answer *extract.Answer) tasks.Result {
	m := merger{Result: record, url: url, answer: answer}
	m.Evidence, m.Rejected, m.Conflicts = cloneMap(m.Evidence), cloneMap(m.Rejected), cloneMap(m.Conflicts)
	m.Ungrounded = slices.Clone(m.Ungrounded)

	known, _ := shape.Decode(record.Data) // no data is null
	found, _ := shape.Decode(answer.Data)
	merged := m.merge(s, place{}, known, found)
	m.Data = Empty(s)
	if merged != nil {
		m.Data = s.Encode(merged)
	}

	for pointer, guess := range answer.Rejected {
		if !isInList(s, pointer) { // a list's guesses have come with their items
			m.Rejected[pointer] = guess
		}
	}
	for leaf := range s.Leaves(merged) {
		delete(m.Rejected, leaf.Pointer)
	}
	return m.Result
}

func cloneMap[T any](original map[string]T) map[string]T {
	clone := map[string]T{}
	maps.Copy(clone, original)
	return clone
}

func isInList(s *shape.Shape, pointer string) bool {
	for _, name := range shape.Split(pointer) {
		s = s.Field(name)
		if s == nil {
			return true
		}
	}
	return false
}

// A merger adds one page's answer to a record.
type merger struct {
	tasks.Result
	url    string
	answer *extract.Answer
}

// A place is where a value is in the record, and in the page's answer. The two differ within lists.
type place struct{ inRecord, inAnswer string }

func (p place) field(name string) place {
	return place{shape.Join(p.inRecord, name), shape.Join(p.inAnswer, name)}
}

func (p place) item(inRecord, inAnswer int) place {
	return place{shape.Join(p.inRecord, strconv.Itoa(inRecord)), shape.Join(p.inAnswer, strconv.Itoa(inAnswer))}
}

// merge returns the value that the record has at a place from now on.
func (m *merger) merge(s *shape.Shape, at place, known, found any) any {
	if shape.IsEmpty(found) {
		return known
	}
	if shape.IsEmpty(known) {
		m.adopt(at)
		return found
	}

	knownList, wasList := known.([]any)
	foundList, isList := found.([]any)
	knownObject, wasObject := known.(map[string]any)
	foundObject, isObject := found.(map[string]any)
	switch {
	case wasList && isList:
		return m.mergeLists(s, at, knownList, foundList)
	// An object within the record is kept whole, or one office's street could be put in another's town.
	case wasObject && isObject && (at.inRecord == "" || !disagree(known, found)):
		for name, member := range foundObject {
			knownObject[name] = m.merge(s.Field(name), at.field(name), knownObject[name], member)
		}
		return knownObject
	case slices.Contains(m.answer.Ungrounded, at.inAnswer): // two summaries differ without disagreeing
	case slices.Contains(m.Ungrounded, at.inRecord):
		m.Ungrounded = slices.DeleteFunc(m.Ungrounded, func(pointer string) bool { return pointer == at.inRecord })
		m.adopt(at)
		return found
	case disagree(known, found):
		m.addConflict(s, at.inRecord, found)
	}
	return known
}

// mergeLists adds the items that the record lacks. An item that says all that a known one does, and more, completes that one.
func (m *merger) mergeLists(s *shape.Shape, at place, known, found []any) []any {
	knownLeaves := make([]leaves, len(known))
	for i, item := range known {
		knownLeaves[i] = leavesOf(item)
	}
	for i, item := range found {
		own := leavesOf(item)
		if len(own) == 0 || slices.ContainsFunc(knownLeaves, own.isPartOf) {
			continue
		}
		lesser := slices.IndexFunc(knownLeaves, func(other leaves) bool { return other.isPartOf(own) })
		if lesser >= 0 {
			known[lesser] = m.merge(s.Items(), at.item(lesser, i), known[lesser], item)
			knownLeaves[lesser] = own
			continue
		}
		m.adopt(at.item(len(known), i))
		known = append(known, item)
	}
	return known
}

// adopt takes over all that the page's answer says of the value at a place.
func (m *merger) adopt(at place) {
	move := func(pointer string) (string, bool) {
		rest, ok := strings.CutPrefix(pointer, at.inAnswer)
		return at.inRecord + rest, ok && (rest == "" || rest[0] == '/')
	}
	for pointer, evidence := range m.answer.Evidence {
		if moved, ok := move(pointer); ok {
			evidence.URL = m.url
			m.Evidence[moved] = evidence
		}
	}
	for _, pointer := range m.answer.Ungrounded {
		if moved, ok := move(pointer); ok {
			m.Ungrounded = append(m.Ungrounded, moved)
		}
	}
	for pointer, guess := range m.answer.Rejected {
		if moved, ok := move(pointer); ok {
			m.Rejected[moved] = guess
		}
	}
}

// addConflict reports another value for a field, unless an earlier page has given that too.
func (m *merger) addConflict(s *shape.Shape, pointer string, value any) {
	for _, conflict := range m.Conflicts[pointer] {
		other, _ := shape.Decode(conflict.Value) // it was encoded here
		if !disagree(other, value) {
			return
		}
	}
	m.Conflicts[pointer] = append(slices.Clip(m.Conflicts[pointer]), tasks.Conflict{Value: s.Encode(value), URL: m.url})
}
