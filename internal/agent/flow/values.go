package flow

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	dates "github.com/trawlfleet/trawl/internal/job/literal"
)

// Placeholders that are not vars. A space keeps each apart from any var's name.
const (
	hiddenPrefix = "hidden "
	thisYear     = "this year"
	onlyInput    = "the input"
	lastFile     = "the file"
	nextPage     = "the next page"
)

var placeholder = regexp.MustCompile(`\{\{\s*([^{}]+?)\s*\}\}`)

// values maps the names of placeholders to what they stand for in one run.
type values map[string]string

func (v values) with(more values) values {
	all := values{}
	maps.Copy(all, v)
	maps.Copy(all, more)
	return all
}

func (v values) fill(template string) string { return v.fillWith(template, strings.Clone) }

func (v values) fillWith(template string, escape func(string) string) string {
	return placeholder.ReplaceAllStringFunc(template, func(p string) string {
		if value, ok := v[placeholder.FindStringSubmatch(p)[1]]; ok {
			return escape(value)
		}
		return p
	})
}

// generalize is the reverse of fill: it puts placeholders where text has a value
// word for word. A value that two names share is left, since it could be either's.
func (v values) generalize(text string, same func(a, b string) bool) string {
	names := slices.SortedFunc(maps.Keys(v), func(a, b string) int { return cmp.Or(len(v[b])-len(v[a]), cmp.Compare(a, b)) })
	for _, name := range names {
		if !slices.ContainsFunc(names, func(other string) bool { return other != name && same(v[other], v[name]) }) {
			text = replaceWordFunc(text, v[name], "{{"+name+"}}", same)
		}
	}
	return text
}

func exactly(a, b string) bool { return a == b }

// replaceWord replaces word wherever it is not a part of a longer one.
func replaceWord(text, word, with string) string { return replaceWordFunc(text, word, with, exactly) }

func replaceWordFunc(text, word, with string, same func(a, b string) bool) string {
	if word == "" {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); {
		end := i + len(word)
		switch {
		case end <= len(text) && same(text[i:end], word) && isEdge(text, i) && isEdge(text, end):
			out.WriteString(with)
		case strings.HasPrefix(text[i:], "{{") && strings.Contains(text[i:], "}}"): // a placeholder's name is no word
			end = i + strings.Index(text[i:], "}}")
			out.WriteString(text[i:end])
		default:
			end = i + 1
			out.WriteByte(text[i])
		}
		i = end
	}
	return out.String()
}

// isEdge reports whether i is not in the middle of a word, or of a number like 1,250.00.
func isEdge(text string, i int) bool {
	if joinsDigits(text, i) || joinsDigits(text, i-1) {
		return false
	}
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	after, _ := utf8.DecodeRuneInString(text[i:])
	return !isWordRune(before) || !isWordRune(after)
}

func joinsDigits(text string, i int) bool {
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	return i > 0 && i+1 < len(text) && (text[i] == '.' || text[i] == ',') && isDigit(text[i-1]) && isDigit(text[i+1])
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// hasWord reports whether text has word, in any case.
func hasWord(text, word string) bool {
	return replaceWordFunc(text, word, "", strings.EqualFold) != text
}

func hasPlaceholder(template string) bool { return placeholder.MatchString(template) }

// literal returns a template without its placeholders.
func literal(template string) string { return placeholder.ReplaceAllString(template, " ") }

var hiddenWord = regexp.MustCompile(`\{\{(` + hiddenPrefix + `\d+)\}\}`)

// extractHidden matches a prompt against a flow's, and returns the words that the flow's leaves out.
func extractHidden(masked, prompt string) (hidden values, ok bool) {
	literals := hiddenWord.Split(masked, -1)
	for i := range literals {
		literals[i] = regexp.QuoteMeta(literals[i])
	}
	pattern, err := regexp.Compile(`^` + strings.Join(literals, `(\S+)`) + `$`)
	if err != nil {
		return nil, false
	}
	words := pattern.FindStringSubmatch(prompt)
	if words == nil {
		return nil, false
	}
	hidden = values{}
	for i, m := range hiddenWord.FindAllStringSubmatch(masked, -1) {
		hidden[m[1]] = words[i+1]
	}
	return hidden, hidden.fill(masked) == prompt
}

var (
	digits = regexp.MustCompile(`\d+`)
	// serial matches a number, or a step through a calendar.
	serial = regexp.MustCompile(`(?i)\d|^[‹›«»<>←→◀▶]$|^prev|\b(previous|next|last) (day|week|month|quarter|year)`)
	// secret matches what stands for one. The agent fills it in, and a flow keeps it as it is.
	secret = regexp.MustCompile(`^\{\{\s*secret:[^{}]+\}\}$`)
)

// isDated reports whether a text is likely to be one of a series, such as "April" or "Invoice 17".
// That only keeps a step from being replayed on another day. What decides in any
// language is the model's word on whether the task takes judgment: see [applyJudgment].
func isDated(text string) bool {
	return serial.MatchString(text) || slices.ContainsFunc(letters.FindAllString(text, -1), func(word string) bool {
		return isCalendarWord(word, false)
	})
}

// isCalendarWord reports whether a word names a month or a weekday. Many abbreviations
// are ordinary words elsewhere, like "set" and "out", so most count only beside a number.
func isCalendarWord(word string, besideNumber bool) bool {
	if dates.IsCalendarName(word) || besideNumber && dates.IsMonth(word) {
		return true
	}
	_, err := time.Parse("Jan", word)
	return err == nil
}
