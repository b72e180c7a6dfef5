package rule

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/job/literal"
)

// A wording is the text around a number, such as "from $ # each". "#" is the
// number and "0" any other. At either end "*" stands for any words, and "**"
// for numbers and currencies too.
const (
	anyWords, anything = "*", "**"

	maxWordings = 16
	// maxSide is the most tokens that are kept on each side of the number.
	maxSide = 6
	// Among manyWordings similar wordings, the part that differs is taken for free text, such as a name.
	manyWordings = 5
)

var token = regexp.MustCompile(`[\pL\pM]{1,40}|\*+|[^\s\pZ]`)

// A frame is a wording's tokens before the number and after it, each nearest first.
type frame [2][]string

func parseFrame(wording string) frame {
	lead, tail, _ := strings.Cut(strings.ToLower(wording), "#")
	f := frame{token.FindAllString(lead, -1), token.FindAllString(tail, -1)}
	slices.Reverse(f[0])
	return f
}

func (f frame) String() string {
	lead := slices.Clone(f[0])
	slices.Reverse(lead)
	return strings.Join(slices.Concat(lead, []string{"#"}, f[1]), " ")
}

// wordingOf returns the wording of a number that stands between lead and tail.
func wordingOf(lead, tail string) string {
	f := parseFrame(masked(lead) + "#" + masked(tail))
	for i, side := range f {
		if len(side) > maxSide {
			f[i] = append(side[:maxSide], wildcard(side[maxSide:]))
		}
	}
	return f.String()
}

// masked writes every number as 0, and drops the marks that a wording reserves.
func masked(text string) string {
	var out strings.Builder
	from := 0
	for n := range literal.Numbers(text) {
		out.WriteString(text[from:n.Start] + "0")
		from = n.End
	}
	return strings.ReplaceAll(strings.ReplaceAll(out.String()+text[from:], "#", ""), "*", "")
}

func isSign(token string) bool {
	return strings.ContainsFunc(token, func(c rune) bool { return c == '%' || unicode.Is(unicode.Sc, c) })
}

// wildcard returns the narrowest that stands for tokens.
func wildcard(tokens []string) string {
	if slices.ContainsFunc(tokens, func(t string) bool { return t == "0" || t == anything || isSign(t) }) {
		return anything
	}
	return anyWords
}

// merge returns the narrowest frame that covers both. It is anchored if a word
// that they share stands between the number and all that they do not.
func (f frame) merge(other frame) (merged frame, anchored bool) {
	anchored = true
	for i, a := range f {
		b, shared := other[i], 0
		merged[i] = a
		if slices.Equal(a, b) {
			continue
		}
		for shared < min(len(a), len(b)) && a[shared] == b[shared] {
			shared++
		}
		merged[i] = append(a[:shared:shared], wildcard(slices.Concat(a[shared:], b[shared:])))
		anchored = anchored && strings.ContainsFunc(strings.Join(a[:shared], ""), unicode.IsLetter)
	}
	return merged, anchored
}

func covers(known []string, wording string) bool {
	return slices.Contains(known, wording) || slices.ContainsFunc(known, func(k string) bool {
		f := parseFrame(k)
		merged, _ := f.merge(parseFrame(wording))
		return merged.String() == f.String()
	})
}

// withWording returns known, widened to cover a wording.
func withWording(known []string, wording string) []string {
	if covers(known, wording) {
		return known
	}
	alike := map[string]int{}
	for _, k := range known {
		merged, anchored := parseFrame(k).merge(parseFrame(wording))
		wider := merged.String()
		// However many currencies there have been, a bare number is not one more.
		isBare := slices.Equal(merged[0], []string{anything}) || slices.Equal(merged[1], []string{anything})
		alike[wider]++
		if anchored || alike[wider] >= manyWordings && (!isBare || !isSign(wording)) {
			wording = wider
			break
		}
	}
	known = slices.DeleteFunc(known, func(k string) bool { return covers([]string{wording}, k) })
	return appendWithin(known, wording, maxWordings)
}

// appendWithin drops the oldest item to stay within limit.
func appendWithin(items []string, item string, limit int) []string {
	return append(items[max(len(items)+1-limit, 0):], item)
}

// number reads the first number in text, which was cut from h, and checks the wording around it.
func (rd *reader) number(r *Rule, h hit, text string) (string, bool) {
	n, ok := literal.FirstNumber(text)
	if !ok {
		return "", false
	}
	lead, tail := text[:n.Start], text[n.End:]
	if r.Split == "" {
		from := strings.Index(h.text, r.After) + len(r.After)
		from += strings.Index(h.text[from:], text)
		before, after := rd.restOfLine(r, h)
		lead, tail = before+h.text[:from+n.Start], h.text[from+n.End:]+after
	}
	wording := wordingOf(lead, tail)
	if slices.Contains(r.Blank, wording) {
		return "", false
	}
	if r.Wordings != nil && !covers(r.Wordings, wording) {
		rd.Strange, rd.wording = fmt.Sprintf("%.60q is a new wording", lead+text[n.Start:n.End]+tail), wording
	}
	rd.observed = append(rd.observed, observation{rule: r, wording: wording})
	value := n.Read(r.Decimal)
	if !r.Unscaled {
		power, _ := literal.Magnitude(text[:n.End]+tail, n)
		value = literal.Scale(value, power)
	}
	return value, true
}

// restOfLine returns what a hit's element says around it, which a rule for one text node leaves out.
func (rd *reader) restOfLine(r *Rule, h hit) (before, after string) {
	if h.end == 0 {
		return "", ""
	}
	e, first, end := rd.doc.Elements[h.element], h.first, h.end
	continues := func(run int) bool { return rd.doc.Text[rd.doc.Runs[run].Start-1] != '\n' }
	for first > max(e.FirstRun, h.first-maxSide) && continues(first) {
		first--
	}
	for end < min(e.EndRun, h.end+maxSide) && continues(end) {
		end++
	}
	return r.textOf(rd.doc, h.element, first, h.first).text + " ", " " + r.textOf(rd.doc, h.element, h.end, end).text
}

// LearnBlank notes that the model found no value where a reading met a new
// wording. It reports whether that has happened before, and so is now believed.
func (r *Rule) LearnBlank(reading Reading) bool {
	if reading.wording == "" || len(reading.Sources) != 1 || r.Fields != nil {
		return false
	}
	i := slices.Index(r.BlankOnce, reading.wording)
	if i < 0 {
		r.BlankOnce = appendWithin(r.BlankOnce, reading.wording, maxWordings)
		return false
	}
	r.BlankOnce, r.Blank = slices.Delete(r.BlankOnce, i, i+1), appendWithin(r.Blank, reading.wording, maxWordings)
	return true
}
