package flow

import (
	"strings"

	"github.com/trawlfleet/trawl/internal/job/secretref"
)

// A PartKind says where a part of a flow's text comes from.
type PartKind int

// The kinds of [Part], each with what its Text is.
const (
	PartText   PartKind = iota // the text itself
	PartVar                    // the name of a var
	PartSecret                 // the name of a secret
	PartHidden                 // the number of a hidden word of the prompt
	PartInput                  // nothing; it is the job's one input
	PartYear                   // nothing; it is the current year
)

// A Part is a placeholder, or the text between two.
type Part struct {
	Kind PartKind
	Text string
}

// Parts splits one of the flow's texts. What only looks like a placeholder is text, as it is in a replay.
func (f *Flow) Parts(template string) (parts []Part) {
	end := 0
	for _, match := range placeholder.FindAllStringSubmatchIndex(template, -1) {
		part := f.partFor(template[match[2]:match[3]])
		if part.Kind == PartText {
			continue
		}
		if match[0] > end {
			parts = append(parts, Part{PartText, template[end:match[0]]})
		}
		parts, end = append(parts, part), match[1]
	}
	if end < len(template) {
		parts = append(parts, Part{PartText, template[end:]})
	}
	return parts
}

func (f *Flow) partFor(name string) Part {
	secrets := secretref.Names("{{" + name + "}}")
	_, isVar := f.Vars[name]
	for _, match := range placeholder.FindAllStringSubmatch(f.Prompt, -1) { // a var that is a password has no digest
		isVar = isVar || match[1] == name
	}
	switch {
	case secrets != nil:
		return Part{PartSecret, secrets[0]}
	case hiddenWord.MatchString("{{" + name + "}}"):
		return Part{PartHidden, strings.TrimPrefix(name, hiddenPrefix)}
	case name == onlyInput:
		return Part{Kind: PartInput}
	case name == thisYear:
		return Part{Kind: PartYear}
	case isVar:
		return Part{PartVar, name}
	}
	return Part{Kind: PartText}
}
