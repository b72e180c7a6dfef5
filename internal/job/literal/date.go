package literal

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A Date is a day or a month as a text writes it. Its values are ISO 8601:
// "2010-05-25" or "2010-05".
type Date struct {
	Span
	DayFirst   string // read as most of the world does; "" if it cannot be
	MonthFirst string // read as the United States does; the same, unless all is digits
}

// Is reports whether iso is one of d's readings.
func (d Date) Is(iso string) bool { return iso != "" && (iso == d.DayFirst || iso == d.MonthFirst) }

// A token is a run of digits or of letters.
type token struct {
	Span
	text   string
	number int // -1 for a word
}

func (t token) isYear() bool  { return t.number >= 1000 && len(t.text) == 4 }
func (t token) isSmall() bool { return t.number >= 0 && len(t.text) <= 2 }

// tokens leaves out the little words that may stand inside a date.
func tokens(text string) (out []token) {
	for i := 0; i < len(text); {
		rest := strings.TrimLeftFunc(text[i:], func(r rune) bool { return !unicode.IsLetter(r) && (r < '0' || r > '9') })
		t := token{Span: Span{Start: len(text) - len(rest)}, number: -1}
		if digitAt(rest, 0) {
			t.text = rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
			t.number, _ = strconv.Atoi(t.text) // one that overflows is no part of a date
		} else {
			t.text = rest[:len(rest)-len(strings.TrimLeftFunc(rest, unicode.IsLetter))]
		}
		t.End = t.Start + len(t.text)
		i = t.End
		switch strings.ToLower(t.text) {
		case "", "de", "del", "of", "st", "nd", "rd", "th", "er", "º", "年", "月", "日":
		default:
			out = append(out, t)
		}
	}
	return out
}

// Dates yields the dates in text.
func Dates(text string) iter.Seq[Date] {
	return func(yield func(Date) bool) {
		for rest := tokens(text); len(rest) > 1; {
			d, used := dateAt(text, rest)
			if d.DayFirst == "" && d.MonthFirst == "" {
				rest = rest[1:]
				continue
			}
			d.Span = (Span{rest[0].Start, rest[used-1].End})
			if !yield(d) {
				return
			}
			rest = rest[used:]
		}
	}
}

// maxGap is the most bytes between two parts of a date, as in "1º de maio".
const maxGap = 8

func dateAt(text string, t []token) (_ Date, used int) {
	a, b := t[0], t[1]
	if b.Start-a.End > maxGap {
		return Date{}, 0
	}
	if len(t) > 2 && t[2].Start-b.End <= maxGap {
		if d := fullDate(text, a, b, t[2]); d != (Date{}) {
			return d, 3
		}
	}
	if b.isYear() && monthOf(a.text) > 0 {
		month := fmt.Sprintf("%d-%02d", b.number, monthOf(a.text))
		return Date{DayFirst: month, MonthFirst: month}, 2
	}
	return Date{}, 0
}

func fullDate(text string, a, b, c token) Date {
	gap := text[a.End:b.Start]
	joined := gap == "年" || gap == text[b.End:c.Start] && (gap == "/" || gap == "-" || gap == "." || gap == ". ")
	var day string
	switch {
	case a.isYear() && b.isSmall() && c.isSmall() && joined:
		day = iso(a.number, b.number, c.number)
	case a.isSmall() && b.isSmall() && joined && (c.isYear() || c.isSmall() && len(c.text) == 2):
		return Date{DayFirst: iso(c.number, b.number, a.number), MonthFirst: iso(c.number, a.number, b.number)}
	case a.isSmall() && (c.isYear() || c.isSmall() && joined):
		day = iso(c.number, monthOf(b.text), a.number)
	case b.isSmall() && c.isYear():
		day = iso(c.number, monthOf(a.text), b.number)
	}
	return Date{DayFirst: day, MonthFirst: day}
}

// iso returns "" for a day that does not exist. Short years turn at 1969, as in POSIX.
func iso(year, month, day int) string {
	switch {
	case year < 69:
		year += 2000
	case year < 100:
		year += 1900
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if int(t.Month()) != month || t.Day() != day {
		return ""
	}
	return t.Format(time.DateOnly)
}

// AsDate reads a value that is a date and nothing else, but for a time of day,
// which it returns as "15:04" unless that is midnight.
func AsDate(value string) (d Date, clock string, ok bool) {
	if _, err := time.Parse("2006-01", value); err == nil {
		return Date{DayFirst: value, MonthFirst: value}, "", true
	}
	const stamp = "2006-01-02T15:04"
	if t, err := time.Parse(stamp, strings.Replace(value[:min(len(value), len(stamp))], " ", "T", 1)); err == nil {
		value, clock = t.Format(time.DateOnly), t.Format("15:04")
		if clock == "00:00" {
			clock = ""
		}
	}
	for d := range Dates(value) {
		return d, clock, d.Start == 0 && d.End == len(value)
	}
	return Date{}, "", false
}
