package evidence

import (
	"encoding/json"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/job/shape"
)

const (
	// maxSites bounds the places that are returned for one value.
	maxSites = 2000
	// shortestID is the least that counts within a URL: an id may stand there, but a 12 proves nothing.
	shortestID = 4
)

// A Source is the part of a page that holds a value.
type Source int

// The sources.
const (
	InText Source = iota
	InAttribute
	InJSON
)

// A Form says how a page's text became a value.
type Form int

// The forms.
const (
	AsWritten Form = iota
	AsNumber
	AsDate
	AsURL
)

// A Site is one place where a page shows a value.
type Site struct {
	Source  Source
	Form    Form
	Element int // the smallest that holds it

	Text         string // the runs, the attribute or the JSON leaf that hold it
	literal.Span        // where the value is in Text

	FirstRun, EndRun int    // set for InText
	Attr             string // set for InAttribute
	Embedded         int    // set for InJSON: an index into the document's Embedded
	Pointer          string // set for InJSON: the leaf within the embedded value
}

// A Finder searches one page, and keeps the indexes that it builds on the way.
type Finder struct {
	doc *dom.Doc

	// The attributes and JSON leaves follow the page's text in all, so that one search covers everything.
	all    string
	extras []extra

	words   *literal.Haystack
	numbers map[string][]literal.Span
	dates   map[string][]literal.Span
	urls    map[string][]Site
	common  map[any][]Site // what was found for values that many records share
}

type extra struct {
	Site
	offset int // where Text starts in all
}

// fence parts two extras with a letter that no value holds.
const fence = "\n\U00010400\n"

// NewFinder returns a Finder for doc.
func NewFinder(doc *dom.Doc) *Finder {
	f := &Finder{doc: doc, common: map[any][]Site{}}
	var all strings.Builder
	all.WriteString(doc.Text)
	add := func(s Site) {
		all.WriteString(fence)
		f.extras = append(f.extras, extra{s, all.Len()})
		all.WriteString(s.Text)
	}
	for i, e := range doc.Elements {
		for _, a := range e.Node.Attr {
			// A class stands for a value only where no text does, as in a row of stars.
			isSign := a.Key == "class" && e.FirstRun == e.EndRun
			if (isSign || holdsContent(a.Key)) && a.Val != "" && !strings.HasPrefix(a.Val, "data:") {
				add(Site{Source: InAttribute, Element: i, Attr: a.Key, Text: a.Val})
			}
		}
	}
	for i, e := range doc.Embedded() {
		for leaf := range (*shape.Shape)(nil).Leaves(e.Value) {
			if _, isBool := leaf.Value.(bool); !isBool {
				add(Site{Source: InJSON, Element: e.Element, Embedded: i, Pointer: leaf.Pointer, Text: JSONText(leaf.Value)})
			}
		}
	}
	f.all = all.String()
	return f
}

// JSONText returns the text of a leaf of embedded JSON, which templates often escape as HTML.
func JSONText(leaf any) string {
	if n, ok := leaf.(json.Number); ok {
		return shape.Plain(n)
	}
	return html.UnescapeString(fmt.Sprint(leaf))
}

// holdsContent leaves out attributes such as width and style, in which any small number could be found.
func holdsContent(attr string) bool {
	switch attr {
	case "content", "value", "datetime", "alt", "title", "aria-label", "lang", "min", "max":
		return true
	}
	return holdsURL(attr) || strings.HasPrefix(attr, "data-")
}

func holdsURL(attr string) bool {
	return attr == "href" || attr == "poster" || strings.HasSuffix(attr, "src") || strings.HasSuffix(attr, "srcset")
}

// Find returns the places that show a string or a [json.Number], text first.
// Calls may share the slice, so it must not be changed.
func (f *Finder) Find(value any) []Site {
	switch value.(type) {
	case string, json.Number:
	default:
		return nil
	}
	sites, known := f.common[value]
	if !known {
		sites = f.find(value)
		if len(sites) > 1 {
			f.common[value] = sites
		}
	}
	return sites
}

func (f *Finder) find(value any) []Site {
	switch value := value.(type) {
	case json.Number:
		return f.findNumber(shape.Plain(value))
	case string:
		if isURL(value) {
			return append(f.findURL(value), slices.DeleteFunc(f.findWords(value), isInURL)...)
		}
		sites := slices.DeleteFunc(f.findWords(value), func(s Site) bool { return isInURL(s) && len(value) < shortestID })
		sites = append(sites, f.findDate(value)...)
		if len(sites) > 0 {
			return sites
		}
		// A price may be asked for as a string, and be given in another format.
		if n, ok := literal.FirstNumber(value); ok && n.Start == 0 && n.End == len(value) {
			return f.findNumber(n.Value)
		}
	}
	return nil
}

func isInURL(s Site) bool { return s.Source != InText && (holdsURL(s.Attr) || isURL(s.Text)) }

// isURL reports whether text is an absolute URL or a path from a site's root.
func isURL(text string) bool {
	return (strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "/")) &&
		!strings.Contains(text, " ")
}

func (f *Finder) findWords(value string) []Site {
	if f.words == nil {
		f.words = literal.NewHaystack(f.all)
	}
	// Styles often part elements whose text touches.
	isEdge := func(at int) bool { return at < len(f.doc.Text) && f.doc.Runs[f.doc.RunAt(at)].Start == at }
	var spans []literal.Span
	for span := range f.words.Find(value, isEdge) {
		spans = append(spans, span)
		if len(spans) == maxSites {
			break
		}
	}
	return f.sites(spans, AsWritten)
}

func (f *Finder) findNumber(value string) []Site {
	if f.numbers == nil {
		f.numbers = map[string][]literal.Span{}
		f.indexNumbers(0, f.all)
		// Neighbours such as a size and a count may read as one number.
		for i, run := range f.doc.Runs {
			f.indexNumbers(run.Start, f.doc.RunText(i))
		}
	}
	spans := f.numbers[value]
	slices.SortFunc(spans, func(a, b literal.Span) int { return a.Start - b.Start })
	spans = slices.Compact(spans)
	f.numbers[value] = spans
	return slices.DeleteFunc(f.sites(spans, AsNumber), func(s Site) bool {
		return s.Attr == "class" || len(value) < shortestID && (isInURL(s) || isInDate(s))
	})
}

// isInDate reports whether a site is a part of a whole date, such as its day.
func isInDate(s Site) bool {
	const reach = len("31 de septiembre de 2026")
	from := max(s.Start-reach, 0)
	for d := range literal.Dates(s.Text[from:min(s.End+reach, len(s.Text))]) {
		if from+d.Start <= s.Start && s.End <= from+d.End {
			return true
		}
	}
	return false
}

func (f *Finder) indexNumbers(offset int, text string) {
	for n := range literal.Numbers(text) {
		span := literal.Span{Start: offset + n.Start, End: offset + n.End}
		for _, value := range slices.Compact([]string{n.Value, strings.TrimPrefix(n.Value, "-"), n.Other}) {
			f.numbers[value] = append(f.numbers[value], span)
		}
		if power, end := literal.Magnitude(text, n); power > 0 {
			span.End = offset + end
			for _, value := range []string{literal.Scale(n.Value, power), literal.Scale(n.Other, power)} {
				f.numbers[value] = append(f.numbers[value], span)
			}
		}
	}
}

func (f *Finder) findDate(value string) []Site {
	date, clock, ok := literal.AsDate(value)
	if !ok {
		return nil
	}
	if f.dates == nil {
		f.dates = map[string][]literal.Span{}
		for d := range literal.Dates(f.all) {
			for _, iso := range slices.Compact([]string{d.DayFirst, d.MonthFirst}) {
				f.dates[iso] = append(f.dates[iso], d.Span)
			}
		}
		delete(f.dates, "")
	}
	spans := f.dates[date.DayFirst]
	if len(spans) == 0 {
		spans = f.dates[date.MonthFirst]
	}
	return slices.DeleteFunc(f.sites(spans, AsDate), func(s Site) bool {
		// The hour may be on another clock or in another zone.
		return s.Text[s.Start:s.End] == value || clock != "" && !strings.Contains(s.Text, clock[len("15"):])
	})
}

func (f *Finder) findURL(value string) []Site {
	if f.urls == nil {
		f.urls = map[string][]Site{}
		for _, e := range f.extras {
			if !isInURL(e.Site) {
				continue
			}
			refs := []string{e.Text}
			if strings.HasSuffix(e.Attr, "srcset") {
				refs = strings.Fields(strings.ReplaceAll(e.Text, ", ", " "))
			}
			for _, ref := range refs {
				s, start, url := e.Site, strings.Index(e.Text, ref), f.absolute(ref)
				s.Form, s.Span = AsURL, literal.Span{Start: start, End: start + len(ref)}
				f.urls[url] = append(f.urls[url], s)
			}
		}
		delete(f.urls, "")
	}
	sites := f.urls[f.absolute(value)]
	if len(sites) == 0 && f.absolute(value) == f.absolute(f.doc.Page.URL) {
		return []Site{{Source: InAttribute, Form: AsURL, Text: value, Span: literal.Span{End: len(value)}}}
	}
	return slices.Clone(sites[:min(len(sites), maxSites)])
}

func (f *Finder) absolute(ref string) string {
	if f.doc.Page.Root() == nil {
		return ref
	}
	return f.doc.Page.Resolve(strings.TrimSpace(ref))
}

// sites ties spans of f.all to their elements.
func (f *Finder) sites(spans []literal.Span, form Form) (sites []Site) {
	for _, span := range spans[:min(len(spans), maxSites)] {
		var s Site
		var offset int
		if span.Start < len(f.doc.Text) {
			s.FirstRun, s.EndRun = f.doc.RunAt(span.Start), f.doc.RunAt(span.End-1)+1
			s.Element, s.Text = f.doc.Around(s.FirstRun, s.EndRun), f.doc.TextOf(s.FirstRun, s.EndRun)
			offset = f.doc.Runs[s.FirstRun].Start
		} else if i, _ := slices.BinarySearchFunc(f.extras, span.Start+1, func(e extra, at int) int { return e.offset - at }); i > 0 {
			s, offset = f.extras[i-1].Site, f.extras[i-1].offset
		}
		s.Form, s.Span = form, literal.Span{Start: span.Start - offset, End: span.End - offset}
		if s.End <= len(s.Text) {
			sites = append(sites, s)
		}
	}
	return sites
}
