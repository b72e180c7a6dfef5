// Package literal owns the many ways to write one value: words in any case,
// spacing and Unicode form, and the numbers and dates of many locales.
package literal

import (
	"index/suffixarray"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Span is a range of bytes in a text.
type Span struct{ Start, End int }

// Fold reduces text to what tells one value from another: letters in lower case
// without accents, digits, and the signs that carry meaning. Whatever parts two
// digits becomes a dot, so that 12.99 is not 1299.
func Fold(text string) string {
	var out []byte
	fold(text, func(r rune, _ int) { out = utf8.AppendRune(out, r) })
	return string(out)
}

// fold calls emit with each folded rune, and the offset of the rune that gave it.
func fold(text string, emit func(r rune, at int)) {
	var afterDigit, parted bool
	put := func(r rune, at int) {
		switch digit := unicode.IsDigit(r); {
		case digit || unicode.IsLetter(r) || isSign(r) || unicode.IsMark(r) && !isAccent(r):
			if digit && afterDigit && parted {
				emit('.', at)
			}
			emit(unicode.ToLower(unicode.ToUpper(r)), at)
			afterDigit, parted = digit, false
		default:
			parted = true
		}
	}
	for at, r := range text {
		switch {
		case r < utf8.RuneSelf:
			put(r, at)
		case r == 'ß':
			put('s', at)
			put('s', at)
		case r != '™': // it would decompose into letters
			for _, part := range norm.NFKD.String(string(r)) {
				put(part, at)
			}
		}
	}
}

func isSign(r rune) bool { return r == '+' || r == '#' || r == '%' || unicode.Is(unicode.Sc, r) }

// isAccent leaves out the marks that other scripts spell with.
func isAccent(r rune) bool {
	return 0x300 <= r && r <= 0x36F || unicode.Is(unicode.Variation_Selector, r)
}

// A Haystack is a text that has been folded once, to be searched many times.
// It is not safe for concurrent use.
type Haystack struct {
	text, folded string
	origin       []int32 // for each byte of folded, an offset in text

	searches int
	index    *suffixarray.Index // a suffix array over folded
}

// indexAfter is the searches by which an index has paid for itself, as it does for a long list.
const indexAfter = 100

// NewHaystack prepares text.
func NewHaystack(text string) *Haystack {
	folded, origin := make([]byte, 0, len(text)), make([]int32, 0, len(text))
	fold(text, func(r rune, at int) {
		for folded = utf8.AppendRune(folded, r); len(origin) < len(folded); {
			origin = append(origin, int32(at))
		}
	})
	return &Haystack{text: text, folded: string(folded), origin: origin}
}

// Find yields each place that reads as value. A place never splits a word or a
// number, except at an offset for which isEdge, which may be nil, is true.
func (h *Haystack) Find(value string, isEdge func(offset int) bool) iter.Seq[Span] {
	value = strings.TrimSpace(value)
	needle, starts, locate := Fold(value), h.starts, h.unfold
	if needle == "" { // all punctuation or pictures
		needle, locate = value, func(s Span) Span { return s }
		starts = func(needle string) iter.Seq[int] { return scan(h.text, needle) }
	}
	clean := func(at int) bool { return !splits(h.text, at) || isEdge != nil && isEdge(at) }
	return func(yield func(Span) bool) {
		for from := range starts(needle) {
			s := locate(Span{from, from + len(needle)})
			if clean(s.Start) && clean(s.End) && !yield(widen(h.text, s, value)) {
				return
			}
		}
	}
}

// starts yields each offset of needle in the folded text, in order.
func (h *Haystack) starts(needle string) iter.Seq[int] {
	h.searches++
	if h.searches <= indexAfter {
		return scan(h.folded, needle)
	}
	if h.index == nil {
		h.index = suffixarray.New([]byte(h.folded))
	}
	offsets := h.index.Lookup([]byte(needle), -1)
	slices.Sort(offsets)
	return slices.Values(offsets)
}

func scan(text, needle string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; needle != ""; from++ {
			i := strings.Index(text[from:], needle)
			from += i
			if i < 0 || !yield(from) {
				return
			}
		}
	}
}

func (h *Haystack) unfold(s Span) Span {
	end := int(h.origin[s.End-1])
	_, size := utf8.DecodeRuneInString(h.text[end:])
	rest := strings.TrimLeftFunc(h.text[end+size:], isAccent)
	return Span{int(h.origin[s.Start]), len(h.text) - len(rest)}
}

// splits reports whether an offset is inside a word or a number.
func splits(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	isPoint := func(r rune) bool { return r == '.' || r == ',' }
	switch {
	case unicode.IsDigit(before):
		return unicode.IsDigit(after) || isPoint(after) && digitAt(text, at+1)
	case unicode.IsDigit(after):
		return isPoint(before) && digitAt(text, at-2)
	}
	return isSpaced(before) && isSpaced(after)
}

// isSpaced reports whether r is a letter of a script that puts spaces between words.
func isSpaced(r rune) bool {
	return unicode.IsLetter(r) && (r < utf8.RuneSelf || !unicode.In(r, unspacedScripts...))
}

var unspacedScripts = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai}

func digitAt(text string, i int) bool {
	return 0 <= i && i < len(text) && '0' <= text[i] && text[i] <= '9'
}

// widen takes in the punctuation at value's edges, where the text has it too.
func widen(text string, s Span, value string) Span {
	if lead := value[:len(value)-len(strings.TrimLeftFunc(value, IsFiller))]; strings.HasSuffix(text[:s.Start], lead) && lead != value {
		s.Start -= len(lead)
	}
	if tail := value[len(strings.TrimRightFunc(value, IsFiller)):]; strings.HasPrefix(text[s.End:], tail) && tail != value {
		s.End += len(tail)
	}
	return s
}

// IsFiller reports whether r is a space or a mark of punctuation that [Fold] drops.
func IsFiller(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) && !isSign(r)
}
