package rule

import (
	"iter"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/evidence"
	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A hit is something that a rule found, and a scope for the rules within it.
type hit struct {
	element    int
	text       string
	first, end int  // the runs that gave the text, if any did
	json       any  // what a path led to
	struck     bool // there is text, but all of it is crossed out
}

// find yields what the rule finds within scope. For a list, the text after a label comes in pieces.
func (r *Rule) find(doc *dom.Doc, scope hit, list bool) iter.Seq[hit] {
	return func(yield func(hit) bool) {
		switch {
		case r.JSON != "":
			r.findJSON(doc, scope, yield)
		case r.Label != "":
			r.findLabelled(doc, scope.element, list && r.Split == "", yield)
		default:
			for element := range r.elements(doc, scope.element) {
				if !yield(r.open(doc, element)) {
					return
				}
			}
		}
	}
}

func (r *Rule) elements(doc *dom.Doc, scope int) iter.Seq[int] {
	return func(yield func(int) bool) {
		more := func(e int) bool { return e == scope || !r.matcher.Match(doc.Elements[e].Node) || yield(e) }
		switch {
		case r.matcher == nil:
			yield(scope)
		case r.tag != 0:
			for _, e := range doc.Tagged(r.tag, scope) {
				if !more(e) {
					return
				}
			}
		default:
			for e := scope; e < doc.Elements[scope].End && more(e); {
				e++
			}
		}
	}
}

func (r *Rule) open(doc *dom.Doc, element int) hit {
	e := doc.Elements[element]
	switch {
	case r.Fields != nil:
		return hit{element: element}
	case r.State:
		return hit{element: element, text: stateOf(doc, element)}
	case r.Attr != "" && e.Struck && !r.Struck:
		return hit{element: element, first: e.FirstRun, end: e.EndRun, struck: true}
	case r.Attr != "":
		return hit{element: element, text: strings.Join(strings.Fields(htmltree.Attr(e.Node, r.Attr)), " ")}
	case r.Piece == 0:
		return r.textOf(doc, element, e.FirstRun, e.EndRun)
	}
	run, step, left := e.FirstRun, 1, r.Piece
	if r.Piece < 0 {
		run, step, left = e.EndRun-1, -1, -r.Piece
	}
	for ; e.FirstRun <= run && run < e.EndRun; run += step {
		if isWordy(doc, run) {
			left--
			if left == 0 {
				return r.textOf(doc, doc.Runs[run].Element, run, run+1)
			}
		}
	}
	return hit{element: element}
}

// isWordy reports whether a run has more than punctuation.
func isWordy(doc *dom.Doc, run int) bool {
	return strings.TrimLeftFunc(doc.RunText(run), literal.IsFiller) != ""
}

// textOf returns the text of those runs that are crossed out, or not, as the rule asks.
func (r *Rule) textOf(doc *dom.Doc, element, first, end int) hit {
	var pieces []string
	for run := first; run < end; run++ {
		from := run
		for run < end && doc.IsStruck(run) == r.Struck {
			run++
		}
		if run > from {
			pieces = append(pieces, doc.TextOf(from, run))
		}
	}
	text := strings.ReplaceAll(strings.Join(pieces, " "), "\n", " ")
	return hit{element: element, text: text, first: first, end: end, struck: text == "" && first < end && !r.Struck}
}

func (r *Rule) findLabelled(doc *dom.Doc, scope int, inPieces bool, yield func(hit) bool) {
	limit := doc.Elements[scope].EndRun
	first, inline := r.afterLabel(doc, doc.Elements[scope].FirstRun, limit)
	if first >= limit {
		return
	}
	end := min(r.extent(doc, first), limit)
	step := end - first
	if inPieces {
		step = 1
	}
	for run := first; run < end; run += step {
		h := r.textOf(doc, doc.Around(run, run+step), run, run+step)
		if inline && run == first {
			_, h.text, _ = strings.Cut(strings.TrimPrefix(h.text, r.Label), ":")
		}
		// What ends in a colon is the next label: this one has no value.
		if strings.HasSuffix(h.text, ":") || isWordy(doc, run) && !yield(h) {
			return
		}
	}
}

// afterLabel returns the run in which the value starts, and whether that is the label's own.
func (r *Rule) afterLabel(doc *dom.Doc, run, limit int) (_ int, inline bool) {
	for ; run < limit; run++ {
		rest, ok := strings.CutPrefix(doc.RunText(run), r.Label)
		if !ok || r.matcher != nil && !r.matcher.Match(doc.Elements[doc.Runs[run].Element].Node) {
			continue
		}
		rest = strings.TrimSpace(rest)
		if rest == "" || rest == ":" {
			break
		}
		if rest[0] == ':' && r.Skip == 0 {
			return run, true
		}
	}
	left := r.Skip
	for run++; run < limit; run++ {
		if isWordy(doc, run) && (r.Struck || !doc.IsStruck(run)) {
			left--
			if left < 0 {
				break
			}
		}
	}
	return run, false
}

func (r *Rule) extent(doc *dom.Doc, first int) (end int) {
	end = first + 1
	switch r.Extent {
	case line:
		for end < len(doc.Runs) && doc.Text[doc.Runs[end].Start-1] != '\n' {
			end++
		}
	case block:
		e := blockOf(doc, doc.Runs[first].Element)
		if doc.Elements[e].Node.Data == "li" && doc.Elements[e].FirstRun == first {
			e = doc.Elements[e].Parent
		}
		end = doc.Elements[e].EndRun
	}
	return end
}

func blockOf(doc *dom.Doc, element int) int {
	for element != dom.Root && !htmltree.IsBlock(doc.Elements[element].Node) {
		element = doc.Elements[element].Parent
	}
	return element
}

const untyped = "$"

func (r *Rule) findJSON(doc *dom.Doc, scope hit, yield func(hit) bool) {
	if scope.json != nil {
		follow(scope.element, scope.json, r.path[1:], yield)
		return
	}
	for _, e := range doc.Embedded() {
		if rootOf(e) == r.path[0] && (r.matcher == nil || r.matcher.Match(doc.Elements[e.Element].Node)) &&
			!follow(e.Element, e.Value, r.path[1:], yield) {
			return
		}
	}
}

func rootOf(e dom.Embedded) string {
	if e.Type == "" {
		return untyped
	}
	return e.Type
}

// follow treats a lone value and a list of one alike, as JSON-LD does.
func follow(script int, value any, path []string, yield func(hit) bool) bool {
	if value == nil {
		return true
	}
	items, isList := value.([]any)
	object, isObject := value.(map[string]any)
	if len(path) == 0 && !isList {
		h := hit{element: script, json: value}
		if !isObject {
			h.text = evidence.JSONText(value)
		}
		return yield(h)
	}
	if len(path) > 0 {
		index, err := strconv.Atoi(path[0])
		switch {
		case isList && err == nil:
			return index < 0 || index >= len(items) || follow(script, items[index], path[1:], yield)
		case !isList && (path[0] == "*" || path[0] == "0" && object["0"] == nil):
			return follow(script, value, path[1:], yield)
		case !isList:
			return follow(script, object[path[0]], path[1:], yield)
		case path[0] == "*":
			path = path[1:]
		}
	}
	for _, item := range items {
		if !follow(script, item, path, yield) {
			return false
		}
	}
	return true
}
