package inprocess

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A growingSite serves one fixture with a number of items that a test changes between runs.
type growingSite struct {
	url   string
	total atomic.Int64

	mu       sync.Mutex
	archived []string // how many letters each write has archived
}

func newGrowingSite(t *testing.T, fixture, style string, total int) *growingSite {
	t.Helper()
	page := string(testkit.Must(os.ReadFile("testdata/flows/" + fixture)))
	site := &growingSite{}
	site.total.Store(int64(total))
	site.url = testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			site.mu.Lock()
			defer site.mu.Unlock()
			site.archived = append(site.archived, r.URL.RawQuery)
			return
		}
		testkit.Pages{"/": strings.ReplaceAll(page, "TOTAL", fmt.Sprint(site.total.Load()))}.ServeHTTP(w, r)
	})).URL + "/?style=" + style
	return site
}

func (s *growingSite) writes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.archived)
}

func (s *growingSite) listing() []string {
	return []string{"agent", s.url, "Luettele tuotteet", "--fields", "name,price:number", "--list"}
}

func (s *growingSite) archiving() []string {
	return []string{"agent", s.url, "Arkistoi kirjeet", "--approve", "none"}
}

type catalogueItem struct {
	Name  string  `json:"name"`
	Price float64 `json:"price"`
}

func catalogueOf(total int) (items []catalogueItem) {
	for n := 1; n < total; n++ {
		items = append(items, catalogueItem{fmt.Sprint("Tuote ", n), float64(n) + 0.25})
	}
	return append(items, catalogueItem{"Viimeinen", float64(total) + 0.25})
}

func itemsOf(r *tasks.Result) (items []catalogueItem) {
	_ = json.Unmarshal(r.Data, &items) // none is compared like any other list
	return items
}

var (
	shownItem = regexp.MustCompile(`link "(Tuote \d+|Viimeinen)".*\n([\d.]+) €`)
	notedItem = regexp.MustCompile(`(Tuote \d+|Viimeinen)=([\d.]+)`)
)

// itemsSeen returns the items of the current page and those that the model has noted, with a note of them all.
func itemsSeen(r *testkit.Request) (items []catalogueItem, note string) {
	var matches [][]string
	for _, m := range r.Messages {
		matches = append(matches, notedItem.FindAllStringSubmatch(m.Calls, -1)...)
	}
	for _, m := range append(matches, shownItem.FindAllStringSubmatch(r.Last(), -1)...) {
		if item := (catalogueItem{m[1], testkit.Must(strconv.ParseFloat(m[2], 64))}); !slices.Contains(items, item) {
			items = append(items, item)
			note += m[1] + "=" + m[2] + " "
		}
	}
	return items, note
}

// listCatalogue is a model that goes on until it has seen the last item, and no further.
func listCatalogue(r *testkit.Request) testkit.Answer {
	if len(r.Tools) == 0 {
		return testkit.NotFound()
	}
	items, note := itemsSeen(r)
	onward := r.Find(`(?:button|link) "(?:Näytä lisää.*|Lisää|Seuraava)" \[ref=(e\d+)\]`)
	if number := r.Ref("link", fmt.Sprint(len(items)/6+1)); number != "" {
		onward = number
	}
	switch {
	case r.Shows("Viimeinen"):
		return testkit.Call("done", "data", items, "wants", "answer", "judged", false, "all", true)
	case r.Shows("Hetkinen"):
		return testkit.Call("wait", "ms", 500, "reason", note)
	case onward != "":
		return testkit.Call("click", "ref", onward, "reason", note)
	}
	if area := r.Find(`scrollable .* \[ref=(e\d+)\]`); area != "" {
		return testkit.Call("scroll", "ref", area, "reason", note)
	}
	return testkit.Call("scroll", "reason", note)
}

func withoutModel(u *user) *user { return u.with("LLM_BASE_URL", "") }

func TestAFlowRepeatsUntilItsListEnds(t *testing.T) {
	t.Parallel()
	for _, style := range []string{"endless", "late", "area", "virtual", "vanishing", "staying", "slow", "next", "numbered", "scripted"} {
		t.Run(style, func(t *testing.T) {
			t.Parallel()
			site := newGrowingSite(t, "catalogue.html", style, 16)
			u := newUser(t).withBrowser().withModel(testkit.NewModel(t, listCatalogue))
			testkit.Equal(t, "the recording", itemsOf(u.job(0, site.listing()...).Results[0]), catalogueOf(16))

			site.total.Store(31) // which leaves one item on the last page
			r := withoutModel(u).job(0, append(site.listing(), "--max-steps", "3")...).Results[0]
			testkit.Equal(t, "a longer list", itemsOf(r), catalogueOf(31))
			testkit.Equal(t, "via, and values without evidence", []any{r.Via, len(r.Ungrounded)}, []any{tasks.ViaFlow, 0})
		})
	}
}

func TestARepeatedStepIsPassedOverOnAListOfOnePage(t *testing.T) {
	t.Parallel()
	site := newGrowingSite(t, "catalogue.html", "next", 16)
	u := newUser(t).withBrowser().withModel(testkit.NewModel(t, listCatalogue))
	u.job(0, site.listing()...)

	site.total.Store(4)
	testkit.Equal(t, "items", itemsOf(withoutModel(u).job(0, site.listing()...).Results[0]), catalogueOf(4))
}

func TestAFlowTurnsPagesUntilItFindsTheRowThatItNeeds(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pages := testkit.Pages{}
		boats := []string{"Aino", "Eero", "Ilma", "Kauko", "Lumi", "Onni", "Pyry", "Sisu", "Tuuli", "Usva"}
		for i, boat := range boats {
			page := fmt.Sprint("/veneet/", i/2+1)
			pages[page] += fmt.Sprintf(`<li><a href="/vene/%s">%[1]s</a> purjevene`, boat)
			pages["/vene/"+boat] = fmt.Sprintf("<h1>%s</h1><dl><dt>Hinta<dd>%d.50</dl>", boat, 100+i)
			if i%2 == 1 && i+1 < len(boats) {
				pages[page] += fmt.Sprintf(`</ul><p><a href="/veneet/%d">Seuraava</a>`, i/2+2)
			} else if i%2 == 0 {
				pages[page] = "<ul>" + pages[page]
			}
		}
		pages.ServeHTTP(w, r)
	}))
	u := newUser(t).withBrowser().withModel(testkit.NewModel(t, inTurn(
		clickOn("link", "Seuraava"), clickOn("link", "Seuraava"), clickOn("link", "Lumi"),
		func(r *testkit.Request) testkit.Answer {
			return testkit.Done("answer", r.Find(`(\d+\.50)`))
		},
	)))
	args := []string{"agent", site.URL + "/veneet/1", "Veneen {{boat}} hinta", "--vars"}
	u.job(0, append(args, "boat=Lumi")...)

	for boat, price := range map[string]string{"Aino": `"100.50"`, "Usva": `"109.50"`} {
		testkit.Equal(t, boat, string(withoutModel(u).job(0, append(args, "boat="+boat)...).Results[0].Data), price)
	}
	r := withoutModel(u).job(1, append(args, "boat=Otso")...).Results[0]
	testkit.Contains(t, r.Error.Message, "the element of the next step has not appeared")
}

func TestAListThatWasShortIsNotCutWhenItGrows(t *testing.T) {
	t.Parallel()
	for style, why := range map[string]string{
		"endless":  "brought up more rows",
		"staying":  `the button "Lisää" after it may lead to more`,
		"next":     `the link "Seuraava", which the recording did not see`,
		"scripted": `the button "Seuraava", which the recording did not see`,
	} {
		t.Run(style, func(t *testing.T) {
			t.Parallel()
			site := newGrowingSite(t, "catalogue.html", style, 5)
			u := newUser(t).withBrowser().withModel(testkit.NewModel(t, listCatalogue))
			u.job(0, site.listing()...)

			site.total.Store(14)
			r := withoutModel(u).job(1, site.listing()...).Results[0]
			testkit.Equal(t, "code", r.Error.Code, tasks.CodeNoFlow)
			testkit.Contains(t, r.Error.Message, why)
			testkit.Equal(t, "with a model", itemsOf(u.job(0, site.listing()...).Results[0]), catalogueOf(14))
		})
	}
}

func TestARecordingThatStoppedShortOfTheEndIsNotRepeated(t *testing.T) {
	t.Parallel()
	for _, style := range []string{"endless", "staying"} {
		t.Run(style, func(t *testing.T) {
			t.Parallel()
			site := newGrowingSite(t, "catalogue.html", style, 30)
			u := newUser(t).withBrowser().withModel(testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
				if items, _ := itemsSeen(r); len(r.Tools) > 0 && len(items) >= 12 {
					return testkit.Done("answer", items[:12])
				}
				return listCatalogue(r)
			}))
			args := []string{"agent", site.url, "Luettele tusina tuotetta", "--fields", "name,price:number", "--list"}
			u.job(0, args...)

			r := u.job(0, args...).Results[0]
			testkit.Equal(t, "via and items", []any{r.Via, itemsOf(r)}, []any{tasks.ViaModel, catalogueOf(30)[:12]})
		})
	}
}

// archiveLetters is a model that ticks the page, takes an offer to select every letter, and archives them.
func archiveLetters(r *testkit.Request) testkit.Answer {
	offer := r.Find(`button "Valitse kaikki \d+" \[ref=(e\d+)\]`)
	switch {
	case len(r.Tools) == 0:
		return testkit.NotFound()
	case r.Shows("arkistoitu"):
		return testkit.Call("done", "data", "Valmis", "wants", "action", "judged", false)
	case !r.Shows("checked"):
		return clickOn("checkbox", "Valitse sivu")(r)
	case offer != "":
		return testkit.Call("click", "ref", offer)
	}
	return clickOn("button", "Arkistoi")(r)
}

func TestABulkActionIsNotReplayedOnAPartOfItsRows(t *testing.T) {
	t.Parallel()
	for style, why := range map[string]string{
		"offer":    `brought up the button "Valitse kaikki 25", which the recording never saw`,
		"count":    `"25 kirjettä"`,
		"reworded": `"Ensimmäiset kymmenen, yhteensä 25"`,
		"pager":    `the button "Seuraava", which the recording did not see`,
		"endless":  "brought up more rows",
	} {
		t.Run(style, func(t *testing.T) {
			t.Parallel()
			site := newGrowingSite(t, "inbox.html", style, 7)
			u := newUser(t).withBrowser().withModel(testkit.NewModel(t, archiveLetters))
			u.job(0, site.archiving()...)

			site.total.Store(9)
			r := withoutModel(u).job(0, site.archiving()...).Results[0]
			testkit.Equal(t, "other rows, on one page", []any{r.Via, string(r.Data)}, []any{tasks.ViaFlow, `"9 arkistoitu"`})

			site.total.Store(25)
			r = withoutModel(u).job(1, site.archiving()...).Results[0]
			testkit.Equal(t, "code and writes", []any{r.Error.Code, site.writes()}, []any{tasks.CodeNoFlow, []string{"7", "9"}})
			testkit.Contains(t, r.Error.Message, why)
		})
	}
}

func TestABulkActionOnALongerListWaitsForAButtonThatMayLoadMore(t *testing.T) {
	t.Parallel()
	site := newGrowingSite(t, "inbox.html", "button", 7)
	u := newUser(t).withBrowser().withModel(testkit.NewModel(t, archiveLetters))
	u.job(0, site.archiving()...)

	site.total.Store(25)
	r := withoutModel(u).job(1, site.archiving()...).Results[0]
	testkit.Contains(t, r.Error.Message, `the button "Lisää" after it may lead to more`)
	testkit.Equal(t, "writes", site.writes(), []string{"7"})
}

func TestTheModelIsToldWhyItTakesOverAndKeepsTheRun(t *testing.T) {
	t.Parallel()
	site, model := newGrowingSite(t, "inbox.html", "offer", 7), testkit.NewModel(t, archiveLetters)
	u := newUser(t).withBrowser().withModel(model)
	u.job(0, site.archiving()...)
	recorded := len(model.Requests())

	site.total.Store(25)
	r := u.job(0, site.archiving()...).Results[0]
	testkit.Equal(t, "writes", site.writes(), []string{"7", "25"})
	var replayed []bool
	for _, step := range r.Steps {
		replayed = append(replayed, step.Replayed)
	}
	testkit.Equal(t, "steps that were replayed", replayed, []bool{true, false, false, false})
	for _, request := range model.Requests()[recorded:] {
		testkit.Contains(t, request.Conversation(), `brought up the button <page>"Valitse kaikki 25"</page>`)
	}
}

func TestAConfirmationOfFewerRowsThanWereTickedIsNoAnswer(t *testing.T) {
	t.Parallel()
	site := newGrowingSite(t, "inbox.html", "capped", 7)
	u := newUser(t).withBrowser().withModel(testkit.NewModel(t, archiveLetters))
	u.job(0, site.archiving()...)

	site.total.Store(10)
	r := withoutModel(u).job(1, site.archiving()...).Results[0]
	testkit.Contains(t, r.Error.Message, "a count disagrees", `"8 arkistoitu"`)
}

func TestAFlowThatWillNeedTheModelDoesNotWriteWithoutOne(t *testing.T) {
	t.Parallel()
	site := newGrowingSite(t, "inbox.html", "count", 7)
	u := newUser(t).withBrowser().withModel(testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if len(r.Tools) > 0 && r.Shows("arkistoitu") {
			return testkit.Call("done", "data", "Ne olivat laskuja", "wants", "answer", "judged", true)
		}
		return archiveLetters(r)
	}))
	u.job(0, site.archiving()...)

	r := withoutModel(u).job(1, site.archiving()...).Results[0]
	testkit.Equal(t, "code and writes", []any{r.Error.Code, site.writes()}, []any{tasks.CodeNoFlow, []string{"7"}})
}

// importFirstFormat imports flows that Trawl recorded in format 1, on 16 items and on 7 letters.
func importFirstFormat(u *user) {
	u.t.Helper()
	const fixture = "testdata/flows/format1.json"
	u.run(0, "flows", "import", fixture)
	var stored, exported []map[string]any
	testkit.Check(u.t, json.Unmarshal(testkit.Must(os.ReadFile(fixture)), &stored))
	testkit.Check(u.t, json.Unmarshal([]byte(u.run(0, "flows", "export").stdout.String()), &exported))
	testkit.Equal(u.t, "the flows as exported", exported, stored)
}

func TestAListFlowOfFormat1GivesNoPartOfTheList(t *testing.T) {
	t.Parallel()
	for _, style := range []string{"endless", "staying"} {
		t.Run(style, func(t *testing.T) {
			t.Parallel()
			site := newGrowingSite(t, "catalogue.html", style, 27)
			u := newUser(t).withBrowser().withModel(testkit.NewModel(t, listCatalogue))
			importFirstFormat(u)
			testkit.Contains(t, withoutModel(u).job(1, site.listing()...).Results[0].Error.Message, "format 1")

			r := u.job(0, site.listing()...).Results[0]
			testkit.Equal(t, "a flow began, and the items", []any{r.Steps[0].Replayed, itemsOf(r)}, []any{true, catalogueOf(27)})
			site.total.Store(20)
			testkit.Equal(t, "once it is recorded again", itemsOf(withoutModel(u).job(0, site.listing()...).Results[0]), catalogueOf(20))
		})
	}
}

func TestABulkFlowOfFormat1WritesNoPartOfTheJob(t *testing.T) {
	t.Parallel()
	site := newGrowingSite(t, "inbox.html", "offer", 25)
	u := newUser(t).withBrowser().withModel(testkit.NewModel(t, archiveLetters))
	importFirstFormat(u)
	args := []string{"agent", site.url, "Please update the letters to archived", "--approve", "none"}

	r := withoutModel(u).job(1, args...).Results[0]
	testkit.Equal(t, "code and writes", []any{r.Error.Code, site.writes()}, []any{tasks.CodeNoFlow, []string(nil)})
	testkit.Contains(t, r.Error.Message, "format 1")
	u.job(0, args...)
	testkit.Equal(t, "writes with a model", site.writes(), []string{"25"})
}
