package literal

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Number is a number as a text writes it. Its values are plain decimals such
// as "-1299.9", which lose no digits as a float would.
type Number struct {
	Span
	Value string // the likelier reading
	Other string // 1.299 may be a thousand or a fraction; this is the fraction
	Point string // the decimal mark that Value implies, if it implies one
}

// Read returns the value where point is the decimal mark. point may be empty.
func (n Number) Read(point string) string {
	if n.Other != "" && point != "" && point != n.Point {
		return n.Other
	}
	return n.Value
}

// PointFor returns the decimal mark under which n is value, or "" if n does not tell.
func (n Number) PointFor(value string) string {
	if n.Other != "" && value == n.Other {
		return otherMark(n.Point)
	}
	return n.Point
}

func otherMark(mark string) string {
	if mark == "." {
		return ","
	}
	return "."
}

// Numbers yields the numbers in text, each whole: 2012 does not hold 12.
func Numbers(text string) iter.Seq[Number] {
	return func(yield func(Number) bool) {
		for i := 0; i < len(text); i++ {
			if !digitAt(text, i) {
				continue
			}
			n := scanNumber(text, i)
			if !yield(signed(text, n)) {
				return
			}
			i = n.End
		}
	}
}

// FirstNumber returns the first of [Numbers].
func FirstNumber(text string) (Number, bool) {
	for n := range Numbers(text) {
		return n, true
	}
	return Number{}, false
}

// maxGroups bounds the work on a long run such as 1.2.3.4.
const maxGroups = 12

// scanNumber reads the longest well-formed number that starts at a digit.
func scanNumber(text string, start int) Number {
	var groups, marks []string
	var ends []int
	for i := start; len(groups) < maxGroups; {
		from := i
		for digitAt(text, i) {
			i++
		}
		groups, ends = append(groups, text[from:i]), append(ends, i)
		mark, size := utf8.DecodeRuneInString(text[i:])
		if !strings.ContainsRune(".,'’ \u00a0\u202f\u2009", mark) || !digitAt(text, i+size) {
			break
		}
		marks = append(marks, text[i:i+size])
		i += size
	}
	if start > 0 && text[start-1] == '.' && (start == 1 || strings.ContainsRune(" $(", rune(text[start-2]))) {
		return Number{Span: Span{start - 1, ends[0]}, Value: decimal("0", groups[0]), Point: "."}
	}
	for count := len(groups); ; count-- {
		if n, ok := assemble(groups[:count], marks[:count-1]); ok {
			n.Span = Span{start, ends[count-1]}
			return n
		}
	}
}

func assemble(groups, marks []string) (n Number, ok bool) {
	if len(marks) == 0 {
		return Number{Value: decimal(groups[0], "")}, true
	}
	last := len(marks) - 1
	mark := marks[last]
	isPoint := mark == "." || mark == ","
	if isGrouped(groups, marks) {
		n.Value = decimal(strings.Join(groups, ""), "")
		if isPoint {
			n.Point = otherMark(mark)
		}
		if isPoint && last == 0 {
			n.Other = decimal(groups[0], groups[1])
		}
		return n, true
	}
	whole := groups[:last+1]
	if !isPoint || last > 0 && (marks[0] == mark || !isGrouped(whole, marks[:last])) {
		return n, false
	}
	return Number{Value: decimal(strings.Join(whole, ""), groups[last+1]), Point: mark}, true
}

// isGrouped recognises thousands, and India's lakhs: 1,234,567 and 12,34,567.
func isGrouped(groups, marks []string) bool {
	last := len(groups) - 1
	return len(groups[0]) <= 3 && groups[0][0] != '0' && len(groups[last]) == 3 &&
		!slices.ContainsFunc(marks, func(m string) bool { return m != marks[0] }) &&
		!slices.ContainsFunc(groups[1:], func(g string) bool { return len(g) != 3 && (len(g) != 2 || marks[0] != ",") })
}

func decimal(whole, fraction string) string {
	whole = strings.TrimLeft(whole, "0")
	whole = cmp.Or(whole, "0")
	fraction = strings.TrimRight(fraction, "0")
	if fraction != "" {
		return whole + "." + fraction
	}
	return whole
}

// signed takes in a minus that touches the number or its currency. A dash in a
// range or a product code is not one.
func signed(text string, n Number) Number {
	before := strings.TrimRightFunc(text[:n.Start], isCurrency)
	sign, size := utf8.DecodeLastRuneInString(before)
	if sign != '-' && sign != '−' || n.Value == "0" {
		return n
	}
	before = before[:len(before)-size]
	if r, _ := utf8.DecodeLastRuneInString(before); !IsFiller(r) || r == '-' {
		return n
	}
	n.Start, n.Value = len(before), "-"+n.Value
	if n.Other != "" {
		n.Other = "-" + n.Other
	}
	return n
}

func isCurrency(r rune) bool { return unicode.Is(unicode.Sc, r) }

// IsMoney reports whether n, a number in text, has a currency sign or cents.
func IsMoney(text string, n Number) bool {
	before, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text[:n.Start], " "))
	after, _ := utf8.DecodeRuneInString(strings.TrimLeft(text[n.End:], " "))
	return isCurrency(before) || isCurrency(after) || n.End-n.Start > 3 && text[n.End-3:n.End-2] == n.Point
}
