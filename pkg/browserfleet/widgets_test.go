package browserfleet_test

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// onFixture runs tests in parallel, each on its own tab of a page in testdata.
func onFixture(t *testing.T, page string, tests map[string]func(*testing.T, tab)) {
	t.Helper()
	pool, site := newPool(t, browserfleet.Config{AcquireTimeout: testkit.Timeout}), fixtureSite(t)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t, pool, site.URL+"/"+page, browserfleet.SessionOptions{}))
		})
	}
}

// pageHas checks the value of a script, as JSON.
func (tab tab) pageHas(script, want string) {
	tab.t.Helper()
	testkit.Equal(tab.t, script, string(testkit.Must(tab.Eval(tab.t.Context(), script))), want)
}

func (tab tab) choose(name string, only bool, values ...string) (string, error) {
	tab.t.Helper()
	return tab.Choose(tab.t.Context(), tab.ref(name), browserfleet.Choice{Values: values, Only: only})
}

func (tab tab) edit(name string, edit browserfleet.Edit) error {
	tab.t.Helper()
	_, err := tab.Edit(tab.t.Context(), tab.ref(name), edit)
	return err
}

func isNotHeld(t *testing.T, err error, parts ...string) {
	t.Helper()
	testkit.Fails(t, err, parts...)
	testkit.Equal(t, "wraps ErrNotHeld", errors.Is(err, browserfleet.ErrNotHeld), true)
}

//nolint:thelper // the functions are tests
func TestDropdowns(t *testing.T) {
	t.Parallel()
	onFixture(t, "dropdowns.html", map[string]func(*testing.T, tab){
		"the view has their names and their choices": func(t *testing.T, tab tab) {
			testkit.Contains(t, tab.text(), tab.ref("Owner")+`] value="Person 1"`+"\n", tab.ref("Month")+"]\n", tab.ref("Author")+`] value="Nobody"`)
			testkit.Contains(t, tab.text(), tab.ref("Tints")+`] value="Red"`+"\n")
			testkit.Lacks(t, tab.text(), "covered", "Pick one")
			tab.click("Owner")
			testkit.Contains(t, tab.text(), "rows 1 to 7 of 60", `option "Person 0"`)
			testkit.Equal(t, "pixels", testkit.Must(tab.Scroll(t.Context(), tab.ref("Person 0"), "down", 200)), 200)
			testkit.Contains(t, tab.text(), "rows 11 to 17 of 60")
		},
		"a virtual list is searched by scrolling, and left closed": func(t *testing.T, tab tab) {
			testkit.Equal(t, "shown", testkit.Must(tab.choose("Owner", false, "person 47")), "Person 47")
			testkit.Equal(t, "shown", testkit.Must(tab.choose("Owner", false, "Person 5")), "Person 5")
			_, err := tab.choose("Owner", false, "Person 60")
			testkit.Fails(t, err, `no option "Person 60"`, "and 40 more")
			tab.pageHas("state.owner", `["Person 5"]`)
			testkit.Lacks(t, tab.text(), `option "`, "covered")
		},
		"a multiple choice is added to, or set whole": func(t *testing.T, tab tab) {
			for _, value := range []string{"Person 2", "Person 30", "Person 2"} {
				testkit.Must(tab.choose("Crew", false, value))
			}
			tab.pageHas("state.crew", `["Person 2","Person 30"]`)
			testkit.Equal(t, "shown", testkit.Must(tab.choose("Crew", true, "Person 3", "Person 2")), "Person 2, Person 3")
			testkit.Equal(t, "shown", testkit.Must(tab.choose("Crew", true)), "")
			tab.pageHas("state.crew", `[]`)

			testkit.Equal(t, "shown", testkit.Must(tab.choose("Days", false, "Tue")), "Mon, Tue")
			testkit.Equal(t, "shown", testkit.Must(tab.choose("Days", false, "Tue")), "Mon, Tue")
			testkit.Equal(t, "shown", testkit.Must(tab.choose("Days", true, "Wed", "Tue")), "Tue, Wed")
		},
		"a search field in the list is used, and a part of a word is no match": func(t *testing.T, tab tab) {
			testkit.Equal(t, "shown", testkit.Must(tab.choose("Author", false, "Ann Lee")), "Ann Lee")
			testkit.Equal(t, "shown", testkit.Must(tab.choose("Author", false, "Gallagher")), "Di Gallagher")
			_, err := tab.choose("Author", false, "Ann Leed")
			testkit.Fails(t, err, `it has "Ann Leeds"`)
			tab.pageHas("[authorText.textContent, authors.hidden]", `["Di Gallagher",true]`)
		},
		"a menu's marks are its choices": func(t *testing.T, tab tab) {
			testkit.Equal(t, "shown", testkit.Must(tab.choose("Labels", false, "bug")), "bug")
			testkit.Must(tab.choose("Labels", false, "bug"))
			tab.pageHas("state.labels", `["bug"]`)
			testkit.Must(tab.choose("Labels", true, "docs"))
			tab.pageHas("state.labels", `["docs"]`)

			tab.click("Labels")
			before := tab.snapshot()
			tab.click("bug")
			testkit.Equal(t, "changes", tab.snapshot().StateChanges(before, ""), []string{`link "bug" is checked`})
		},
		"a long poll does not excuse a choice that is not kept": func(t *testing.T, tab tab) {
			tab.pageHas("fetch('/poll') && true", "true")
			_, err := tab.choose("Stubborn", false, "Two")
			isNotHeld(t, err, `it holds "One"`)
		},
		"a choice that is not kept is a failure": func(t *testing.T, tab tab) {
			_, err := tab.choose("Stubborn", false, "Two")
			isNotHeld(t, err, `it holds "One"`)
			_, err = tab.choose("Month", true, "January", "March")
			isNotHeld(t, err, `it holds "March"`)
			_, err = tab.choose("Year", true, "1990", "1991")
			testkit.Fails(t, err, "only one value")
		},
		"a secret is chosen, and never shown": func(t *testing.T, tab tab) {
			chooseSecret := func(name, value string) error {
				_, err := tab.ChooseSecret(t.Context(), tab.ref(name), func(*url.URL) (string, error) { return value, nil })
				return err
			}
			testkit.Check(t, chooseSecret("Month", "February"))
			testkit.Check(t, chooseSecret("Year", "b"))
			for _, name := range []string{"Month", "Year"} {
				err := chooseSecret(name, "Smarch")
				testkit.Fails(t, err, "no option for that secret")
				testkit.Lacks(t, err.Error(), "Smarch", "February", "1990")
				testkit.Contains(t, tab.text(), tab.ref(name)+"] filled")
			}
			tab.pageHas("[state.month, document.querySelector('[aria-label=Year]').value]", `[["February"],"b"]`)
			testkit.Lacks(t, fmt.Sprint(tab.snapshot().Lines), "February", `value="1991"`)
			testkit.Fails(t, tab.Click(t.Context(), tab.ref("Month")), "holds a secret")
			testkit.Equal(t, "an open choice", testkit.Must(tab.choose("Year", false, "1990")), "1990")
		},
	})
}

//nolint:thelper // the functions are tests
func TestVirtualAreas(t *testing.T) {
	t.Parallel()
	onFixture(t, "virtual.html", map[string]func(*testing.T, tab){
		"the view says that it has a part": func(t *testing.T, tab tab) {
			text := regexp.MustCompile(` ?\[ref=e\d+\]`).ReplaceAllString(tab.text(), "")
			testkit.Contains(t, text, "Code | Note | Count\n", "rows 1 to 12 of 120", "\nC-0 | even | 0\nC-1 | | 1\n", "lines 1 to 14 of about 80")
			testkit.Lacks(t, text, "\n1\n")
			testkit.Equal(t, "a cell's text shows", tab.snapshot().Shows("C-11"), true)
		},
		"a grid is read whole, and a cell is set": func(t *testing.T, tab tab) {
			area := tab.ref("scroller")
			scan := testkit.Must(tab.ReadArea(t.Context(), area))
			testkit.Equal(t, "rows", []any{len(scan.Rows), scan.IsWhole}, []any{120, true})
			for i, row := range scan.Rows {
				testkit.Equal(t, "row", []any{row.Number, strings.Fields(row.Text)[0]}, []any{i + 1, fmt.Sprint("C-", i)})
			}
			testkit.Contains(t, tab.text(), "rows 1 to 12")

			testkit.Check(t, tab.ShowRow(t.Context(), area, scan.Rows[100]))
			cells := regexp.MustCompile(`C-100 \[ref=(e\d+)\] \| even \[ref=e\d+\] \| 2 \[ref=(e\d+)\]`).FindStringSubmatch(tab.text())
			testkit.Check(t, tab.Type(t.Context(), cells[2], "42", false))
			tab.pageHas("counts[100]", "42")
			isNotHeld(t, tab.Type(t.Context(), cells[2], "500", false), `it holds "99"`)
			testkit.Fails(t, tab.Type(t.Context(), cells[1], "x", false), "opened no field")
		},
		"one line of an editor is changed": func(t *testing.T, tab tab) {
			testkit.Check(t, tab.edit("Source", browserfleet.Edit{Replace: "line 61;", Text: "changed;"}))
			testkit.Check(t, tab.edit("Source", browserfleet.Edit{Append: true, Text: "\nlast;"}))
			tab.pageHas("text.split('\\n').filter((line, i) => line !== `line ${i};`)", `["changed;","last;"]`)
			testkit.Fails(t, tab.edit("Source", browserfleet.Edit{Replace: "line 7", Text: "x"}), "in 11 places")
			testkit.Check(t, tab.edit("Source", browserfleet.Edit{Text: "a\n  b"}))
			tab.pageHas("text", `"a\n  b"`)
		},
	})
}

//nolint:thelper // the functions are tests
func TestControls(t *testing.T) {
	t.Parallel()
	onFixture(t, "controls.html", map[string]func(*testing.T, tab){
		"sliders take a number": func(t *testing.T, tab tab) {
			testkit.Contains(t, tab.text(), `range=0..100 value="20"`, `range=0..30000 value="0"`)
			testkit.Check(t, tab.edit("Volume", browserfleet.Edit{Text: "64"}))
			testkit.Check(t, tab.edit("Price", browserfleet.Edit{Text: "21345"}))
			tab.pageHas("[state.volume, state.price]", `["64",21345]`)
			isNotHeld(t, tab.edit("Price", browserfleet.Edit{Text: "21347"}), `"21345"`)
			testkit.Fails(t, tab.edit("Price", browserfleet.Edit{Text: "40000"}), "no number above 30000")
		},
		"an editor keeps lines and formats": func(t *testing.T, tab tab) {
			testkit.Check(t, tab.edit("Letter", browserfleet.Edit{Replace: "old", Text: "new"}))
			testkit.Check(t, tab.edit("Letter", browserfleet.Edit{Append: true, Text: " now\nAnn"}))
			tab.pageHas("document.querySelector('[contenteditable]').innerHTML.replace(/[<>]/g, '|')", `"|p|Dear |b|new|/b| friend|/p||p|Bye now|/p||p|Ann|/p|"`)
			testkit.Check(t, tab.edit("Letter", browserfleet.Edit{Text: "Pay 10\n20 units"}))
			testkit.Contains(t, tab.text(), `value="Pay 10\n20 units"`)
			tab.pageHas("state.enter", "false")
		},
		"a long text is changed in one place": func(t *testing.T, tab tab) {
			testkit.Fails(t, tab.edit("Notes", browserfleet.Edit{Replace: "one", Text: "1"}), "in 2 places")
			testkit.Check(t, tab.edit("Notes", browserfleet.Edit{Replace: " two ", Text: " 2 "}))
			testkit.Check(t, tab.edit("Notes", browserfleet.Edit{Append: true, Text: strings.Repeat(" x", 500)}))
			testkit.Contains(t, tab.text(), `value="one 2 one x x`, "the first 800 of 1009 characters")
		},
		"a field is read back": func(t *testing.T, tab tab) {
			isNotHeld(t, tab.edit("Short", browserfleet.Edit{Text: "abcd", Submit: true}), `it holds "abc"`)
			isNotHeld(t, tab.edit("Whole", browserfleet.Edit{Text: "12.5"}), `it holds "125"`)
			testkit.Fails(t, tab.edit("Age", browserfleet.Edit{Text: "121"}), "no number above 120")
			testkit.Equal(t, "held", testkit.Must(tab.Edit(t.Context(), tab.ref("Phone"), browserfleet.Edit{Text: "5551234"})), "(555) 1234")
			isNotHeld(t, tab.edit("Deaf", browserfleet.Edit{Text: "abc", Submit: true}), `it holds ""`)
			tab.pageHas("state.sent ?? false", "false")
			testkit.Check(t, tab.edit("Day", browserfleet.Edit{Text: "2026-03-09"}))
			testkit.Check(t, tab.edit("Month", browserfleet.Edit{Text: "03"}))
			testkit.Lacks(t, tab.text(), "unseen")
			isNotHeld(t, tab.Click(t.Context(), tab.ref("Locked")), "has not changed it")
		},
		"a long poll does not excuse a box that stays as it was": func(t *testing.T, tab tab) {
			tab.pageHas("fetch('/poll') && true", "true")
			tab.click("Europe")
			isNotHeld(t, tab.Click(t.Context(), tab.ref("Locked")), "has not changed it")
		},
		"clicks": func(t *testing.T, tab tab) {
			testkit.Check(t, tab.ClickWith(t.Context(), tab.ref("File"), browserfleet.ClickOptions{Count: 2}))
			testkit.Check(t, tab.ClickWith(t.Context(), tab.ref("File"), browserfleet.ClickOptions{Button: "right"}))
			testkit.Fails(t, tab.ClickWith(t.Context(), tab.ref("File"), browserfleet.ClickOptions{Button: "middle"}), "left or right")
			tab.click("Europe")
			tab.pageHas("[state.clicks, state.tree]", `[["0/1","0/2","2/1"],"Europe"]`)

			before := tab.snapshot()
			tab.click("Gift")
			tab.click("Blue")
			testkit.Equal(t, "states", tab.snapshot().StateChanges(before, ""), []string{`checkbox "Gift" is checked`})
			testkit.Equal(t, "styles", tab.snapshot().StyleChanges(before), []string{`clickable "Blue" has gained the class "picked"`})
		},
		"the view folds a chart, and has a mail address": func(t *testing.T, tab tab) {
			testkit.Equal(t, "squares", strings.Count(tab.text(), `"rect"`), 1)
			testkit.Contains(t, tab.text(), "and 39 more like it")
			testkit.Contains(t, tab.snapshot().ViewWithin(len(tab.text())-1).Text, "-> mailto:ann@shop.example")
		},
	})
}
