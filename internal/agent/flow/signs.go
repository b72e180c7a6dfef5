package flow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// The words in this file know a few languages. They can make a flow wait or hand over
// sooner, and what stops a flow in any other is how the page compares with the recording:
// see messages.go for loading, errors and ages, and scene.go for lists that go on.

var (
	// incidental matches what changes on a page that stays the same: refs, clocks and ages.
	incidental = regexp.MustCompile(`(?i)\[ref=e\d+\]|\d+:\d\d(:\d\d)?|\bjust now\b|` +
		`\b((\d+|an?|a few) ?` + timeUnit + ` ?)+(ago|left|remaining)\b|\b(in|há|hace|em|en) (\d+ ?` + timeUnit + `\b ?)+`)

	// loading matches "Updating", "Loading April…" and "Please wait", and not "Loading dock 4".
	loading = regexp.MustCompile(`(?i)^\W*` + underWay + `(\W*|\W+\d+ ?%\W*|\b.{0,60}(…|\.\.\.))$|` +
		`^.{0,60}\b(please wait|(one|just a) moment|aguarde|espere)\b.{0,60}$`)

	// trouble matches a sentence of failure. A row of a table is data, whatever it says.
	trouble = regexp.MustCompile(`(?i)^[^|]{0,80}\b(error|erro|failed|could(n.t| not)|unable to|went wrong|timed out|try again|` +
		`falh(a|ou)|não foi possível|no se pudo)\b[^|]{0,120}$`)

	// paging matches the name of an element that leads to more of a list, and onward one that may.
	paging = regexp.MustCompile(`(?i)^\W*(next|older|more|pr[oó]xim[ao]|siguiente)\W*$|^[›»>→]+$|` +
		`\b(next page|(page|p[aá]gina) \d+|(load|show|see|view) (\d+ )?more|(ver|carregar|cargar|mostrar) (mais|más))\b`)
	onward = regexp.MustCompile(`(?i)\b(next|older|last page|(show|see|view) all|pr[oó]xim[ao]|seguinte|siguiente)\b|^\W*2\W*$`)
	// position matches "Page 1 of 3" and "1–20 of 57".
	position = regexp.MustCompile(`(?i)(?:\b(?:page|p[aá]gina|showing) |\b\d+ ?(?:-|–|to|a) ?)(\d+) ?(?:of|de|/) ?(\d[\d.,]*\d|\d)`)

	// dateInDigits matches a year, two numbers as in "31.3." and "3月31日", or a number and a word as in "31. maalisk.".
	dateInDigits = regexp.MustCompile(`\b(19|20)\d\d\b|\d\D{1,2}\d|^\d\d?(\. ?\pL|[月월])`)
)

const (
	timeUnit = `(ms|s|m|h|(sec(ond)?|min(ute|uto)?|hr|hour|segundo|hora)s?)`
	underWay = `((re)?loading|updating|refreshing|fetching|searching|filtering|applying|processing|preparing|generating|calculating|` +
		`saving|working|carregando|atualizando|processando|cargando|actualizando|procesando|buscando)`
)

// Timeless returns a line of a snapshot without what changes by itself.
func Timeless(line string) string { return incidental.ReplaceAllString(line, "") }

// Text returns what a page says, apart from its elements, its clocks and any word that it is loading.
func Text(page *browserfleet.Snapshot) string {
	var text strings.Builder
	for _, line := range page.Lines {
		if line.Cell != nil {
			text.WriteString(Timeless(line.Cell.Text) + "\n")
		} else if line.Element == nil && !saysLoading(line) {
			text.WriteString(Timeless(line.Text) + "\n")
		}
	}
	return text.String()
}

// saysLoading reports whether a line shows that the page is still loading. A control does so only while it is disabled.
func saysLoading(line browserfleet.Line) bool {
	if line.Busy {
		return true
	}
	if line.Element != nil {
		return isDisabled(line) && loading.MatchString(line.Element.Name)
	}
	return loading.MatchString(line.Text)
}

func isDisabled(line browserfleet.Line) bool { return slices.Contains(line.States, "disabled") }

// IsLoading reports whether a page says that it is.
func IsLoading(page *browserfleet.Snapshot) bool { return slices.ContainsFunc(page.Lines, saysLoading) }

// newLines returns the lines of text that after has and before lacks.
func newLines(before, after *browserfleet.Snapshot) []browserfleet.Line {
	old := map[string]bool{}
	for _, line := range before.Lines {
		old[line.Text] = true
	}
	return slices.DeleteFunc(slices.Clone(after.Lines), func(l browserfleet.Line) bool { return l.Element != nil || old[l.Text] })
}

// hasNewAlert reports whether a page has announced something, or has begun to speak of a failure.
func hasNewAlert(before, after *browserfleet.Snapshot) bool {
	return slices.ContainsFunc(newLines(before, after), func(l browserfleet.Line) bool { return l.Alert || trouble.MatchString(l.Text) })
}

// hasNextPage reports whether a list may go on beyond this page.
func hasNextPage(page *browserfleet.Snapshot) bool {
	return slices.ContainsFunc(page.Lines, func(l browserfleet.Line) bool {
		if e := l.Element; e != nil {
			return !isDisabled(l) && (e.RelNext || paging.MatchString(e.Name) || onward.MatchString(e.Name))
		}
		m := position.FindStringSubmatch(l.Text)
		return m != nil && m[1] != m[2]
	})
}

// dateFields returns the fields that hold a date or a part of one, with what they hold.
func dateFields(page *browserfleet.Snapshot) map[*browserfleet.Element]string {
	fields := map[*browserfleet.Element]string{}
	for _, line := range page.Lines {
		if len(line.Values) > 0 && (mayBeDate(line.Values[0]) || listsMonths(line)) {
			fields[line.Element] = line.Values[0]
		}
	}
	return fields
}

func mayBeDate(value string) bool {
	hasNumber := digits.MatchString(value)
	return dateInDigits.MatchString(value) || slices.ContainsFunc(letters.FindAllString(value, -1), func(word string) bool {
		return isCalendarWord(word, hasNumber)
	})
}

// listsMonths reports whether a line is a dropdown with as many options as a year has months, or one more.
func listsMonths(line browserfleet.Line) bool {
	const monthsInAYear = 12
	return len(line.Options) == monthsInAYear || len(line.Options) == monthsInAYear+1
}
