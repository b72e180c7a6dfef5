//go:build unix

package destination_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const byPosition = `SELECT url, position, name, price, job, change FROM TBL ORDER BY url, position`

// testTables runs what holds for a table in any database.
func testTables(t *testing.T, newTable func(*testing.T) table) {
	t.Helper()
	for _, options := range []string{"", "&key=name", "&mode=append"} {
		t.Run("the contract"+options, func(t *testing.T) {
			testContract(t, func(t *testing.T) subject { t.Helper(); return tableSubject(newTable(t), options) })
		})
	}
	for name, test := range map[string]func(*testing.T, table){
		"rows follow their pages": rowsFollowTheirPages, "a late job spoils nothing": aLateJobSpoilsNothing,
		"a key follows its record": aKeyFollowsItsRecord, "history": appendKeepsHistory, "corrections": correctionsReplace,
		"where": whereNarrowsATable, "columns": columnsAreAddedAndChecked, "names": anyNameGetsItsOwnColumn,
		"odd values": noValueIsLost, "pages": pagesGetColumns, "answers": answersOfRowsStayApart,
	} {
		t.Run(name, func(t *testing.T) { test(t, newTable(t)) })
	}
}

func rowsFollowTheirPages(t *testing.T, tb table) {
	t.Helper()
	first, second := newRun(1, products), newRun(2, products)
	for _, path := range []string{"/cut", "/emptied", "/failed", "/gone", "/shorter", "/unvisited"} {
		first.read(path, items("a", 1, "b", 2))
	}
	second.read("/cut", items("a", 9)).Partial = &tasks.Partial{Reason: tasks.PartialTimeout}
	second.fail("/emptied", tasks.CodeNotFound)
	second.fail("/failed", tasks.CodeHTTPStatus)
	second.remove("/gone", `{"items":[{"title":"of an older schema"}]}`)
	second.read("/shorter", items("a", 9))
	first.deliver(t, tb.to(""))
	second.deliver(t, tb.to(""))
	testkit.Equal(t, "rows", tb.rows(byPosition), []string{
		"/cut 1 a 9 day2 NULL", "/cut 2 b 2 day1 NULL",
		"/emptied 1 a 1 day2 removed", "/emptied 2 b 2 day2 removed",
		"/failed 1 a 1 day1 NULL", "/failed 2 b 2 day1 NULL",
		"/gone 1 a 1 day2 removed", "/gone 2 b 2 day2 removed",
		"/shorter 1 a 9 day2 NULL", "/shorter 2 b 2 day2 removed",
		"/unvisited 1 a 1 day1 NULL", "/unvisited 2 b 2 day1 NULL",
	})
	testkit.Equal(t, "partial", tb.rows(`SELECT url, partial FROM TBL WHERE partial IS NOT NULL`), []string{"/cut timeout"})

	third := newRun(3, products)
	third.change("/shorter", items("a", 9, "c", 3), `{"/items/1":{"from":null,"to":{"name":"c","price":3}}}`)
	third.deliver(t, tb.to(""))
	testkit.Equal(t, "a list that has grown again", tb.rows(byPosition)[8:10], []string{"/shorter 1 a 9 day3 same", "/shorter 2 c 3 day3 new"})
}

func aLateJobSpoilsNothing(t *testing.T, tb table) {
	t.Helper()
	older, newer := newRun(1, products), newRun(2, products)
	older.read("/gone", items("a", 1))
	older.read("/list", items("a", 1, "b", 2))
	older.read("/same-second", items("a", 1))
	newer.remove("/gone", items("a", 1))
	newer.read("/list", items("a", 9))
	newer.read("/same-second", items("a", 9)).FetchedAt = older.time
	newer.deliver(t, tb.to(""))
	older.deliver(t, tb.to(""))
	testkit.Equal(t, "rows", tb.rows(byPosition), []string{
		"/gone 1 a 1 day2 removed", "/list 1 a 9 day2 NULL", "/list 2 b 2 day2 removed", "/same-second 1 a 9 day2 NULL",
	})
}

func aKeyFollowsItsRecord(t *testing.T, tb table) {
	t.Helper()
	first, second := newRun(1, products), newRun(2, products)
	first.read("/1", items("a", 1, "b", 2, "c", 3, nil, 7, nil, 8))
	first.deliver(t, tb.to("&key=name"))
	// The page that b has left is read later than the one that it has moved to, and is delivered first.
	second.read("/1", items("c", 4, "c", 5)).FetchedAt = second.time.Add(time.Minute)
	second.deliver(t, tb.to("&key=name"))
	second.results = nil
	second.read("/2", items("b", 6))
	second.deliver(t, tb.to("&key=name"))
	testkit.Equal(t, "rows", tb.rows(`SELECT url, name, price, change FROM TBL ORDER BY price`), []string{
		"/1 a 1 removed", "/1 c 5 NULL", "/2 b 6 NULL", "/1 NULL 7 removed", "/1 NULL 8 removed",
	})
}

func appendKeepsHistory(t *testing.T, tb table) {
	t.Helper()
	first, second := newRun(1, products), newRun(2, products)
	first.read("/", items("a", 1, "b", 2)).Change = tasks.ChangeNew
	second.change("/", items("b", 3), `{"/items/0/name":{"from":"a","to":"b"},"/items/0/price":{"from":1,"to":3},
		"/items/1":{"from":{"name":"b","price":2},"to":null}}`)
	for _, r := range []*run{first, second, first} {
		r.deliver(t, tb.to("&mode=append"))
	}
	testkit.Equal(t, "rows", tb.rows(`SELECT job, name, price, change FROM TBL ORDER BY job, name`), []string{
		"day1 a 1 new", "day1 b 2 new", "day2 a 1 removed", "day2 b 3 changed",
	})
	isRefused(t, first.tryDeliver(t, tb.to("")), tasks.CodeDestination, "keeps history")

	retry := newRun(3, products)
	retry.job.RetryOf = second.job.ID
	retry.correct(second.results[0], items("b", 4))
	retry.deliver(t, tb.to("&mode=append"))
	testkit.Equal(t, "after a retry's correction", tb.rows(`SELECT job, price FROM TBL ORDER BY price`), []string{"day1 1", "day1 2", "day3 4"})
}

func correctionsReplace(t *testing.T, tb table) {
	t.Helper()
	r := newRun(1, products)
	r.correct(r.read("/", items("wrong", 1, "extra", 2)), items("right", 3))
	r.deliver(t, tb.to(""))
	r.results = r.results[:1]
	r.deliver(t, tb.to(""))
	testkit.Equal(t, "rows", tb.rows(byPosition), []string{"/ 1 right 3 day1 NULL", "/ 2 extra 2 day1 removed"})
	isRefused(t, r.tryDeliver(t, tb.to("&mode=append")), tasks.CodeDestination, "leave out mode=append")
}

func whereNarrowsATable(t *testing.T, tb table) {
	t.Helper()
	to := tb.to("")
	to.Where = "price < 5"
	first, second := newRun(1, products), newRun(2, products)
	first.read("/", items("a", 1, "b", 7, "c", 3))
	second.read("/", items("a", 6, "b", 7, "c", 2))
	first.deliver(t, to)
	second.deliver(t, to)
	testkit.Equal(t, "rows", tb.rows(byPosition), []string{"/ 1 a 1 day2 removed", "/ 3 c 2 day2 NULL"})
}

func columnsAreAddedAndChecked(t *testing.T, tb table) {
	t.Helper()
	first := newRun(1, product)
	first.read("/a", `{"name":"a","price":1}`)
	first.deliver(t, tb.to(""))

	wider := newRun(2, `{"type":"object","properties":{"stock":{"type":"integer"},"name":{"type":"string"}}}`)
	wider.read("/b", `{"name":"b","stock":4.0}`)
	testkit.Must(open(t, wider.delivery(tb.to("")))).Close()
	columns := len(tb.query(`SELECT * FROM TBL`)[0])
	wider.deliver(t, tb.to(""))
	testkit.Equal(t, "columns added, and none by opening", len(tb.query(`SELECT * FROM TBL`)[0]), columns+1)
	testkit.Equal(t, "rows", tb.rows(`SELECT name, price, stock FROM TBL ORDER BY name`), []string{"a 1 NULL", "b NULL 4"})

	clashing := newRun(3, `{"type":"object","properties":{"price":{"type":"string"}}}`)
	_, err := open(t, clashing.delivery(tb.to("")))
	isRefused(t, err, tasks.CodeDestination, `the column "price" is of type`)

	tb.query(`DROP TABLE TBL`)
	tb.query(`CREATE TABLE TBL (owner text NOT NULL, name varchar(40), price real)`)
	isRefused(t, first.tryDeliver(t, tb.to("")), tasks.CodeDestination, `the column "owner" needs a value`)
	tb.query(`ALTER TABLE TBL DROP COLUMN owner`)
	first.deliver(t, tb.to(""))
	testkit.Equal(t, "rows of the user's own table", tb.rows(byPosition), []string{"/a 1 a 1 day1 NULL"})
}

func anyNameGetsItsOwnColumn(t *testing.T, tb table) {
	t.Helper()
	long := strings.Repeat("é", 40)
	names := []string{
		"url", "job", "data_url", "URL", "Price", "price", "xmin", "trawl_id", "markdown", "", "a\x00b", "a_b", long + "1", long + "2",
		`x" text); DROP TABLE results; --`, "100%s", "$1 ?", "select", "excluded", "t",
	}
	for day := 1; day <= 2; day++ {
		var properties []string
		data := map[string]string{}
		for _, name := range names {
			properties = append(properties, fmt.Sprintf(`%s:{"type":"string"}`, testkit.Must(json.Marshal(name))))
			data[name] = fmt.Sprintf("value of %q", name)
		}
		r := newRun(day, `{"type":"object","properties":{`+strings.Join(properties, ",")+`}}`)
		r.job.Formats = []tasks.Format{tasks.FormatMarkdown}
		r.read(fmt.Sprint("/", day), string(testkit.Must(json.Marshal(data)))).Markdown = new("# Page")
		r.deliver(t, tb.to(""))
		slices.Reverse(names)
	}
	rows := tb.query(`SELECT * FROM TBL ORDER BY url`)
	for _, name := range names {
		place := slices.Index(rows[0], fmt.Sprintf("value of %q", name))
		if place < 0 || rows[1][place] != rows[0][place] {
			t.Errorf("%q has no column, or another once the schema is rearranged", name)
		}
	}
	testkit.Equal(t, "some columns", tb.rows(`SELECT url, job, data_job, price, page_markdown FROM TBL ORDER BY url`)[0],
		`/1 day1 value of "job" value of "price" # Page`)
}

func noValueIsLost(t *testing.T, tb table) {
	t.Helper()
	r := newRun(1, `{"type":"object","properties":{"count":{"type":"integer"},"price":{"type":"number"},"sizes":{"type":"array"}}}`)
	r.read("/", `{"count":99999999999999999999,"price":1e999999,"sizes":["a\u0000\ud800",1e-99999],"extra":true}`).Ungrounded = []string{"/count"}
	r.deliver(t, tb.to(""))
	row := tb.query(`SELECT count, price, sizes, other_fields, ungrounded FROM TBL`)[0]
	testkit.Equal(t, "the row", strings.ReplaceAll(strings.Join(row, "|"), " ", ""),
		`NULL|NULL|["a��","1e-99999"]|{"count":99999999999999999999,"extra":true,"price":"1e999999"}|["/count"]`)
}

func pagesGetColumns(t *testing.T, tb table) {
	t.Helper()
	first, second := newRun(1, ""), newRun(2, "")
	first.job.Formats = []tasks.Format{tasks.FormatMarkdown, tasks.FormatLinks, tasks.FormatScreenshot}
	second.job.Formats = first.job.Formats
	page := first.read("/", "")
	page.Title, page.Markdown, page.Links, page.Screenshot = "Home", new("# Home"), []string{"/a?b&c"}, []byte{0, 255}
	second.remove("/", "")
	first.deliver(t, tb.to(""))
	second.deliver(t, tb.to(""))
	testkit.Equal(t, "rows", tb.rows(`SELECT url, title, markdown, links, length(screenshot), change FROM TBL`),
		[]string{`/ Home # Home ["/a?b&c"] 2 removed`})
}

func answersOfRowsStayApart(t *testing.T, tb table) {
	t.Helper()
	r := newRun(1, "")
	r.job.Prompt, r.job.Batch = "What is the state of {{order}}?", &tasks.Batch{}
	r.read("/portal", `"sent"`).Input = json.RawMessage(`{"order":1}`)
	r.read("/portal", `"lost"`).Input = json.RawMessage(`{"order":2}`)
	r.deliver(t, tb.to(""))
	testkit.Equal(t, "rows", tb.rows(`SELECT input ->> 'order', data, change FROM TBL ORDER BY 1`), []string{"1 sent NULL", "2 lost NULL"})
}

func TestEachFormOfAPagesTextHasAColumn(t *testing.T) {
	t.Parallel()
	r, tb := newRun(1, ""), sqliteTable(t)
	r.job.Formats = []tasks.Format{tasks.FormatText, tasks.FormatHTML, tasks.FormatRawHTML, tasks.FormatCleanHTML, tasks.FormatSummary}
	page := r.read("/", "")
	page.Text, page.HTML, page.RawHTML, page.CleanHTML, page.Summary = new("a"), new("b"), new("c"), new("d"), new("e")
	r.deliver(t, tb.to(""))
	testkit.Equal(t, "rows", tb.rows("SELECT text, html, raw_html, clean_html, summary FROM TBL"), []string{"a b c d e"})
}

func TestSQLiteLeavesFilesAloneUntilItStores(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := newRun(1, product)
	testkit.Must(open(t, r.delivery(tasks.Destination{To: filepath.Join(dir, "new.sqlite")}))).Close()
	testkit.Equal(t, "files", len(testkit.Must(os.ReadDir(dir))), 0)

	notes := filepath.Join(dir, "notes.sqlite")
	text := []byte(strings.Repeat("These are my notes.\n", 100))
	testkit.Check(t, os.WriteFile(notes, text, 0o600))
	testkit.Fails(t, r.tryDeliver(t, tasks.Destination{To: notes}), "notes.sqlite", "not a database")
	testkit.Equal(t, "the file", testkit.Must(os.ReadFile(notes)), text)
}
