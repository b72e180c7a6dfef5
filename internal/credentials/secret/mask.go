package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// A Mask finds values in text, plain or encoded. It is safe for concurrent use,
// and its zero value finds nothing.
type Mask struct {
	mu      sync.RWMutex
	needles []needle
}

// A Span is the bytes of a text from Start up to End.
type Span = struct{ Start, End int }

// A needle is one form of a value, folded.
type needle struct {
	text  string
	label string // what takes its place
	// loose is set for one that is found in any case and spacing, and inside
	// words. Any other could be a word or a number, and is found only as that.
	loose bool
	// raw is set for one that is not folded. What stands before a value may make an escape of its start.
	raw bool
}

// isDistinctive reports whether value could not be in a page by chance.
func isDistinctive(value string) bool {
	const shortest, long = 6, 12
	isDigitOrSymbol := func(r rune) bool { return !unicode.IsLetter(r) && r != ' ' }
	mixed := strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, isDigitOrSymbol)
	n := len(fold(value, true, nil))
	return n >= long || n >= shortest && mixed
}

var hexPair = regexp.MustCompile(`..`)

func needlesOf(value, label string) (needles []needle) {
	add := func(form string, loose bool) {
		n := needle{text: strings.TrimSpace(fold(form, loose, nil)), label: label, loose: loose}
		if n.text != "" && !slices.Contains(needles, n) {
			needles = append(needles, n)
		}
	}
	// These fold alike, unless the value holds what looks like an escape.
	quoted, _ := json.Marshal(value) // strings always encode
	loose, inHex := isDistinctive(value), hex.EncodeToString([]byte(value))
	for _, form := range []string{
		value, url.QueryEscape(value), hexPair.ReplaceAllString(inHex, "%$0"), html.EscapeString(value),
		string(quoted[1 : len(quoted)-1]), asciiJSON(value),
		strings.ReplaceAll(value, `"`, `""`), strings.ReplaceAll(value, "'", "''"), // as CSV and SQL quote
	} {
		add(form, loose)
	}
	if loose {
		add(strings.ToUpper(value), true) // fold knows the case of ASCII alone
		add(strings.ToLower(value), true)
		add(inHex, true)
		needles = append(needles, needle{text: value, label: label, loose: true, raw: true})
	}
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		add(encoding.EncodeToString([]byte(value)), loose)
		// Inside a longer text, as in user:password, it starts at one of three
		// offsets, and shares the characters at its ends with its neighbours.
		for offset := range 3 {
			const shortest = 6
			encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
			if first, end := (offset*8+5)/6, (offset+len(value))*8/6; end-first >= shortest {
				add(encoded[first:end], true)
			}
		}
	}
	return needles
}

// asciiJSON writes the characters that take two UTF-16 units as JSON's escapes do.
func asciiJSON(value string) string {
	var out strings.Builder
	for _, r := range value {
		if high, low := utf16.EncodeRune(r); high != unicode.ReplacementChar {
			fmt.Fprintf(&out, `\u%04x\u%04x`, high, low)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Add has m replace value with label. A value that it knows keeps its first label.
func (m *Mask) Add(value, label string) { m.add(needlesOf(value, label)) }

// AddEscaped is a cheaper Add. It finds value with any escapes, but not in base64 or hexadecimal.
func (m *Mask) AddEscaped(value, label string) {
	loose := isDistinctive(value)
	if text := strings.TrimSpace(fold(value, loose, nil)); text != "" {
		m.add([]needle{{text: text, label: label, loose: loose}})
	}
}

func (m *Mask) add(needles []needle) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, n := range needles {
		isSame := func(known needle) bool { return known.text == n.text && known.loose == n.loose && known.raw == n.raw }
		if !slices.ContainsFunc(m.needles, isSame) {
			m.needles = append(m.needles, n)
		}
	}
}

func (m *Mask) known() []needle {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.needles // the slice is only ever appended to
}

// IsEmpty reports whether there is nothing to find.
func (m *Mask) IsEmpty() bool { return len(m.known()) == 0 }

// Finds reports whether text holds a value.
func (m *Mask) Finds(text string) bool { return len(find(text, m.known())) > 0 }

// Spans returns where text holds values, in order.
func (m *Mask) Spans(text string) (spans []Span) {
	for _, found := range find(text, m.known()) {
		spans = append(spans, found.Span)
	}
	return spans
}

// Text returns text with a label in the place of each value.
func (m *Mask) Text(text string) string {
	matches := find(text, m.known())
	if len(matches) == 0 {
		return text
	}
	var out strings.Builder
	end := 0
	for _, found := range matches {
		out.WriteString(text[end:found.Start] + found.label)
		end = found.End
	}
	return out.String() + text[end:]
}

// File is Text for the content of a file. One that is not text keeps its length,
// and so its offsets, and is not searched for what could be there by chance.
func (m *Mask) File(data []byte) []byte {
	if m.IsEmpty() {
		return data
	}
	if text := string(data); utf8.ValidString(text) && !strings.HasPrefix(text, "%PDF-") && !strings.Contains(text, "\x00") {
		return []byte(m.Text(text))
	}
	data = slices.Clone(data)
	distinctive := slices.DeleteFunc(slices.Clone(m.known()), func(n needle) bool { return !n.loose || len(n.text) < 7 })
	for _, found := range find(string(data), distinctive) {
		copy(data[found.Start:], strings.Repeat("*", found.End-found.Start))
	}
	return data
}

type match struct {
	Span
	label string
}

// find returns the matches in text, in order and apart.
func find(text string, needles []needle) (merged []match) {
	matches := slices.Concat(findFolded(text, needles, true), findFolded(text, needles, false))
	for _, n := range needles {
		if n.raw {
			matches = append(matches, n.search(text)...)
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	for _, found := range matches {
		switch last := len(merged) - 1; {
		case isInLabel(text, found.Span, needles):
		case last >= 0 && found.Start < merged[last].End:
			merged[last].End = max(merged[last].End, found.End)
		default:
			merged = append(merged, found)
		}
	}
	return merged
}

func findFolded(text string, needles []needle, loose bool) (matches []match) {
	if !slices.ContainsFunc(needles, func(n needle) bool { return n.loose == loose }) {
		return nil
	}
	folded := fold(text, loose, nil)
	for _, n := range needles {
		if n.loose == loose && !n.raw {
			matches = append(matches, n.search(folded)...)
		}
	}
	if len(matches) == 0 {
		return nil
	}
	var places []Span
	fold(text, loose, &places)
	for i, found := range matches {
		matches[i].Span = Span{places[found.Start].Start, places[found.End-1].End}
	}
	return matches
}

func (n *needle) search(folded string) (matches []match) {
	for from := 0; ; {
		i := strings.Index(folded[from:], n.text)
		if i < 0 {
			break
		}
		span := Span{from + i, from + i + len(n.text)}
		from = span.Start + 1
		if n.loose || isEdge(folded, span.Start) && isEdge(folded, span.End) {
			matches, from = append(matches, match{span, n.label}), span.End
		}
	}
	if n.loose {
		matches = append(matches, n.searchCut(folded)...)
	}
	return matches
}

// searchCut finds the start of the value where a long text has been cut short.
func (n *needle) searchCut(folded string) (matches []match) {
	const shortest = 6
	for from := 0; len(n.text) > shortest; {
		i := strings.Index(folded[from:], n.text[:shortest])
		if i < 0 {
			break
		}
		start, end := from+i, from+i+shortest
		for end < len(folded) && end-start < len(n.text) && folded[end] == n.text[end-start] {
			end++
		}
		isCut := strings.HasPrefix(folded[end:], "…") || strings.HasPrefix(folded[end:], "...")
		from = end
		if isCut && isDistinctive(folded[start:end]) { // "Password…" is more likely a field's label
			matches = append(matches, match{Span{start, end}, n.label})
		}
	}
	return matches
}

// isEdge reports whether i is not in the middle of a word.
func isEdge(text string, i int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	after, _ := utf8.DecodeRuneInString(text[i:])
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return !isWord(before) || !isWord(after)
}

// isInLabel keeps a text that is masked twice from changing, as it would for a secret whose value is "secret".
func isInLabel(text string, span Span, needles []needle) bool {
	return slices.ContainsFunc(needles, func(n needle) bool {
		room := len(n.label) - (span.End - span.Start)
		return room >= 0 && strings.Contains(text[max(span.Start-room, 0):min(span.End+room, len(text))], n.label)
	})
}
