package literal_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestNumbers(t *testing.T) {
	t.Parallel()
	for text, want := range map[string][]string{
		"R$ 1.299,90":     {"1299.9"},
		"$1,299.90":       {"1299.9"},
		"1 299,90 €":      {"1299.9"},
		"CHF 1’299.90":    {"1299.9"},
		"₹12,34,567":      {"1234567"},
		"1.299":           {"1299", "1.299"},
		"0.299":           {"0.299"},
		"in 2012":         {"2012"},
		"-$5.00 or −3":    {"-5", "-3"},
		"10-20, AB-7":     {"10", "20", "7"},
		"$.99":            {"0.99"},
		"sizes 38, 40 42": {"38", "40", "42"},
		"1.2.3":           {"1.2", "3"},
		"9780316125581":   {"9780316125581"},
		"none":            nil,
	} {
		var got []string
		for n := range literal.Numbers(text) {
			got = append(got, n.Value)
			if n.Other != "" {
				got = append(got, n.Other)
			}
		}
		testkit.Equal(t, text, got, want)
	}
}

func TestNumbersAsLocalesWriteThem(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for _, tag := range []string{"en", "en-IN", "pt-BR", "es", "de", "de-CH", "fr", "it", "pl", "ru", "sv", "ja"} {
		printer := message.NewPrinter(language.MustParse(tag))
		for range 200 {
			amount := float64(random.Int64N(1<<random.IntN(36)+1)) / 100
			text := printer.Sprintf("¤ %.2f each", amount)
			n, _ := literal.FirstNumber(text)
			testkit.Equal(t, tag+" "+text, n.Value, strconv.FormatFloat(amount, 'f', -1, 64))
		}
	}
}

func TestDates(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"on May 25th, 2010.":     "2010-05-25 2010-05-25",
		"1º de março de 2021":    "2021-03-01 2021-03-01",
		"3 de diciembre de 1999": "1999-12-03 1999-12-03",
		"25-Dec-10":              "2010-12-25 2010-12-25",
		"2010-05-25T10:00":       "2010-05-25 2010-05-25",
		"2010年5月25日":             "2010-05-25 2010-05-25",
		"3. März 2021":           "2021-03-03 2021-03-03",
		"3. maaliskuuta 2021":    "2021-03-03 2021-03-03",
		"14 października 2021":   "2021-10-14 2021-10-14",
		"5 сентября 2021 г.":     "2021-09-05 2021-09-05",
		"7 Ağustos 2021":         "2021-08-07 2021-08-07",
		"7 listopada 2021":       "", // November in Polish, and October in Croatian
		"June 2010":              "2010-06 2010-06",
		"3/4/2020":               "2020-04-03 2020-03-04",
		"11-23-2010":             " 2010-11-23",
		"31/02/2020":             "",
		"12 of 15, 2020":         "",
	} {
		var got string
		for d := range literal.Dates(text) {
			got += fmt.Sprint(d.DayFirst, " ", d.MonthFirst)
		}
		testkit.Equal(t, text, got, want)
	}
}

// Stored recipes read these names, so no language that is added may make one ambiguous.
func TestMonthsOfWesternEurope(t *testing.T) {
	t.Parallel()
	//nolint:misspell // most of these are not English
	const months = `january jan janeiro enero ene janvier janv januar gennaio gen januari
february feb fevereiro fev febrero fevrier fevr februar febbraio februari
march mar marco marzo mars marz maart mrt
april apr abril abr avril avr aprile
may maio mai mayo maggio mag mei
june jun junho junio juin juni giugno giu
july jul julho julio juillet juil juli luglio lug
august aug agosto ago aout augustus
september sep sept setembro set septiembre setiembre septembre settembre
october oct outubro out octubre octobre oktober okt ottobre ott
november nov novembro noviembre novembre
december dec dezembro dez diciembre dic decembre dezember dicembre`
	for i, names := range strings.Split(months, "\n") {
		for name := range strings.FieldsSeq(names) {
			date, _, _ := literal.AsDate(name + " 2020")
			testkit.Equal(t, name, date.DayFirst, fmt.Sprintf("2020-%02d", i+1))
		}
	}
}

func TestFind(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ text, value, want string }{
		{"The  CAFÉ\nopens", "café opens", "CAFÉ\nopens"},
		{"cafe\u0301 noir", "Café", "cafe\u0301"},
		{"ＡＢＣ１２３ ﬁne", "abc123 fine", "ＡＢＣ１２３ ﬁne"},
		{"It’s “so”", `it's "so"`, "It’s “so"},
		{"call (325) 674-2000.", "(325) 674-2000", "(325) 674-2000"},
		{"東京都に行く", "東京", "東京"},
		{"rated ★★★", "★★★", "★★★"},
		{"Cannon", "anno", ""},
		{"in 2012", "12", ""},
		{"12.99", "12", ""},
		{"12.99", "1299", ""},
		{"C++", "C#", ""},
		{"€5", "$5", ""},
	} {
		var got string
		for s := range literal.NewHaystack(c.text).Find(c.value, nil) {
			got += c.text[s.Start:s.End]
		}
		testkit.Equal(t, c.value+" in "+c.text, got, c.want)
	}
}

func FuzzSpansLieWithinTheText(f *testing.F) {
	f.Add("R$ -1.299,90 em 1º de março de 2021, ß ﬁ", "1.299,90")
	f.Fuzz(func(t *testing.T, text, value string) {
		check := func(s literal.Span) {
			if s.Start < 0 || s.Start >= s.End || s.End > len(text) {
				t.Errorf("%v is not within %q", s, text)
			}
		}
		for n := range literal.Numbers(text) {
			check(n.Span)
			literal.IsMoney(text, n)
		}
		for d := range literal.Dates(text) {
			check(d.Span)
		}
		for s := range literal.NewHaystack(text).Find(value, nil) {
			check(s)
		}
	})
}
