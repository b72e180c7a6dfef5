package literal

import (
	"slices"
	"sync"
	"time"

	"github.com/go-playground/locales"
	"github.com/go-playground/locales/bg"
	"github.com/go-playground/locales/cs"
	"github.com/go-playground/locales/da"
	"github.com/go-playground/locales/de"
	"github.com/go-playground/locales/el"
	"github.com/go-playground/locales/en"
	"github.com/go-playground/locales/es"
	"github.com/go-playground/locales/et"
	"github.com/go-playground/locales/fi"
	"github.com/go-playground/locales/fr"
	"github.com/go-playground/locales/hr"
	"github.com/go-playground/locales/hu"
	"github.com/go-playground/locales/id"
	"github.com/go-playground/locales/it"
	"github.com/go-playground/locales/lt"
	"github.com/go-playground/locales/lv"
	"github.com/go-playground/locales/nb"
	"github.com/go-playground/locales/nl"
	"github.com/go-playground/locales/pl"
	"github.com/go-playground/locales/pt"
	"github.com/go-playground/locales/ro"
	"github.com/go-playground/locales/ru"
	"github.com/go-playground/locales/sk"
	"github.com/go-playground/locales/sl"
	"github.com/go-playground/locales/sv"
	"github.com/go-playground/locales/tr"
	"github.com/go-playground/locales/uk"
)

// The names of months and weekdays come from Unicode's CLDR. A date in a language
// that is missing here is not recognised. No rule then reads it, and a model must
// quote the words that it has taken the date from.

func languages() []locales.Translator {
	return []locales.Translator{
		bg.New(), cs.New(), da.New(), de.New(), el.New(), en.New(), es.New(), et.New(), fi.New(),
		fr.New(), hr.New(), hu.New(), id.New(), it.New(), lt.New(), lv.New(), nb.New(), nl.New(), pl.New(),
		pt.New(), ro.New(), ru.New(), sk.New(), sl.New(), sv.New(), tr.New(), uk.New(),
	}
}

// calendarNames holds the folded names of all languages together, since a page's lang attribute is often missing or wrong.
type calendarNames struct {
	// months has 0 for a name on which languages disagree: "listopada" is November in Polish, and October in Croatian.
	months map[string]int
	// inFull has the names of months and weekdays that are not abbreviated.
	inFull map[string]bool
}

var calendar = sync.OnceValue(func() calendarNames {
	names := calendarNames{months: map[string]int{}, inFull: map[string]bool{}}
	for _, language := range languages() {
		for month := time.January; month <= time.December; month++ {
			names.addMonth(language.MonthWide(month), month)
			names.addMonth(language.MonthAbbreviated(month), month)
		}
		for _, name := range slices.Concat(language.MonthsWide(), language.WeekdaysWide()) {
			names.inFull[Fold(name)] = true
		}
	}
	names.addMonth("setiembre", time.September) // as Peru and Uruguay spell it
	return names
})

func (c calendarNames) addMonth(name string, month time.Month) {
	name = Fold(name)
	if known, ok := c.months[name]; ok && known != int(month) {
		c.months[name] = 0
		return
	}
	c.months[name] = int(month)
}

// monthOf returns the number of the month that a word names, or 0.
func monthOf(word string) int {
	const shortest, longest = 3, 32 // bytes
	if len(word) < shortest || len(word) > longest {
		return 0
	}
	return calendar().months[Fold(word)]
}

// IsMonth reports whether a word is the name of a month, or an abbreviation of one.
func IsMonth(word string) bool { return monthOf(word) > 0 }

// IsCalendarName reports whether a word is the full name of a month or a weekday.
func IsCalendarName(word string) bool { return word != "" && calendar().inFull[Fold(word)] }
