package weburl

import (
	"regexp"
	"slices"
	"strings"
)

// Dates in digits need no language, and the words here only add to them. A calendar that is missed is crawled
// up to the job's limit. A page that is taken for one waits, and if it is dropped the summary counts it as a trap.

const (
	yearExpr  = `(?:19|20|21)\d\d`
	monthExpr = `(?:0[1-9]|1[0-2]|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6})`
	dayExpr   = `(?:0?[1-9]|[12]\d|3[01])`
	dateExpr  = yearExpr + `[-/]` + monthExpr + `(?:[-/]` + dayExpr + `)?|` + yearExpr + `-w\d\d|` +
		yearExpr + `[-/.]\d\d?[-/.]` + dayExpr + `|\d\d?[-/.]\d\d?[-/.]` + yearExpr

	// A date ends a calendar's path. Any other text after it names an article.
	endExpr = `((?:/(?:day|week|month|list|index))?(?:\.[a-z]{3,4}|/)?)$`

	blank = "*"
)

var (
	dateInPath  = regexp.MustCompile(`(?i)/(?:` + dateExpr + `)` + endExpr)
	dateInValue = regexp.MustCompile(`(?i)^(?:` + dateExpr + `)(?:[t+]\d\d:.*)?$`)

	// Under a calendar's name, numbers that could be ids are dates too.
	calendarPath = regexp.MustCompile(`(?i)/(?:[a-z]*[-_])?(?:[ck]alend[ae]r[a-z]*|calendrier|cal|agenda)\b`)
	numberInPath = regexp.MustCompile(`(?i)/(?:\d{4}(?:[-/]\d\d?){1,2}|` + yearExpr + `(?:\d\d){0,2})` + endExpr)

	compactDate = regexp.MustCompile(`^` + yearExpr + `(?:(?:0[1-9]|1[0-2])(?:\d\d)?)?$`)
)

// blankDates replaces the dates in l, and reports whether there were any.
func (l *location) blankDates() (found bool) {
	pattern := dateInPath
	if calendarPath.MatchString(l.path) && numberInPath.MatchString(l.path) {
		pattern = numberInPath
	}
	found = pattern.MatchString(l.path)
	if found {
		l.path = pattern.ReplaceAllString(l.path, "/"+blank+"$1")
	}
	// The parts of a date, such as m=5, count only beside a whole one or a year.
	if !slices.ContainsFunc(l.params, isDate) {
		return found
	}
	for i, param := range l.params {
		if isDate(param) || isDateName(paramName(param)) {
			l.params[i] = paramName(param) + "=" + blank
		}
	}
	return true
}

func isDate(param string) bool {
	name, value, _ := strings.Cut(param, "=")
	if dateInValue.MatchString(value) {
		return roleOf(param) != identifier && !strings.Contains(strings.ToLower(name), "version")
	}
	// A single letter is often an id, and may be any number.
	return isDateName(name) && (len(name) > 1 && isNumber(value) || name != "d" && compactDate.MatchString(value))
}

func isDateName(name string) bool {
	words := nameWords(strings.ToLower(name))
	if len(words) == 0 {
		return false
	}
	switch words[len(words)-1] {
	case "date", "startdate", "enddate", "caldate", "eventdate", "datum", "year", "month", "week", "day", "yr", "mo", "ym":
		return true
	case "y", "m", "d":
		return len(name) == 1
	}
	return false
}
