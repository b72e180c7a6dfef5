//go:build unix

package destination_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/trawlfleet/trawl/internal/output/destination"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/sinkserver"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A subject is a new, empty destination under the contract.
type subject struct {
	to tasks.Destination
	// records returns an entry for each record that it holds.
	records func() []string
	// isSettled is set for a file of rows, which is given no result that is corrected later.
	isSettled bool
	// isPadded is set to have the results fill several parts, with a format that the job does not ask for.
	isPadded bool
}

// entry has no NUL, which no table can hold.
func entry(url, name, price string, isRemoved bool) string {
	return fmt.Sprint(url, " ", strings.ReplaceAll(name, "\x00", "\uFFFD"), " ", price, " ", isRemoved)
}

var hostileNames = []string{
	`"); DROP TABLE results; --`, "it's", "a\x00b", "tab\tand\nline", `back\slash \N`, `\.`, "<!channel> & 灯 💡", strings.Repeat("long ", 2000),
}

// mixedRun has pages that are read, failed, removed and corrected. It returns the entries that they must leave.
func mixedRun(s subject) (r *run, want []string) {
	r = newRun(1, products)
	for i := range 40 {
		path := fmt.Sprintf("/p/%d?q=%s", i, strings.Repeat(fmt.Sprint(i), i*100)) // too long for an index
		name := fmt.Sprint(hostileNames[i%len(hostileNames)], i)
		switch i % 5 {
		case 0:
			r.fail(path, tasks.CodeNetwork)
			continue
		case 1:
			r.remove(path, items(name, i))
		case 2:
			wrong := r.read(path, items(name, -1))
			if s.isSettled {
				r.results = r.results[:len(r.results)-1]
			}
			r.correct(wrong, items(name, i))
		default:
			r.read(path, items(name, i, "second"+name, 0.5))
			want = append(want, entry(site+path, "second"+name, "0.5", false))
		}
		want = append(want, entry(site+path, name, fmt.Sprint(i), i%5 == 1))
	}
	if s.isPadded {
		padding := make([]byte, 10<<20)
		for _, result := range r.results {
			result.Screenshot = padding
		}
	}
	slices.Sort(want)
	return r, want
}

func (s subject) open(t *testing.T, d destination.Delivery) sink.Sink {
	t.Helper()
	if destination.IsTyped(s.to.To) {
		return testkit.Must(open(t, d))
	}
	return &export.FileSink{Writer: testkit.Must(export.Create(s.to.To, export.OptionsFor(d.Job)))}
}

// deliverWithCuts does as a fleet that crashes at some points: before a flush, after one whose state it has not kept, and after the end.
func (s subject) deliverWithCuts(t *testing.T, r *run, random *rand.Rand, cuts int) {
	t.Helper()
	d, stored := r.delivery(s.to), 0
	for ; cuts >= 0; cuts-- {
		opened := s.open(t, d)
		end := len(r.results)
		if cuts > 1 {
			end = stored + random.IntN(len(r.results)-stored+1)
		}
		for next := stored; next < end; next++ {
			testkit.Check(t, opened.Write(t.Context(), r.results[next]))
			if random.IntN(4) > 0 {
				continue
			}
			progress, err := opened.Flush(t.Context())
			testkit.Check(t, err)
			if random.IntN(3) > 0 && next+1-progress.Held > stored {
				stored, d.State = next+1-progress.Held, progress.State
			}
		}
		if cuts <= 1 {
			testkit.Check(t, opened.Finish(t.Context(), r.summary()))
		}
		opened.Close()
	}
}

// testContract holds a kind of destination to leaving each record exactly once.
func testContract(t *testing.T, newSubject func(*testing.T) subject) {
	t.Helper()
	for seed := range uint64(4) {
		t.Run(fmt.Sprintf("with %d cuts", 2*seed), func(t *testing.T) {
			s := newSubject(t)
			r, want := mixedRun(s)
			s.deliverWithCuts(t, r, rand.New(rand.NewPCG(seed, 0)), int(2*seed))
			testkit.Equal(t, "records", slices.Sorted(slices.Values(s.records())), want)
		})
	}
}

func tableSubject(tb table, options string) subject {
	return subject{to: tb.to(options), records: func() (entries []string) {
		for _, row := range tb.query(`SELECT url, name, price, change FROM TBL`) {
			entries = append(entries, entry(row[0], row[1], row[2], row[3] == "removed"))
		}
		return entries
	}}
}

// entriesOfResults reads JSON results as their reader should, without those that are corrected.
func entriesOfResults(lines []byte) (entries []string) {
	byTask := map[string][]string{}
	for line := range bytes.Lines(lines) {
		var r tasks.Result
		var data struct{ Items []map[string]any }
		_ = json.Unmarshal(line, &r)
		_ = json.Unmarshal(append(r.Data, r.Previous...), &data)
		delete(byTask, r.Corrects)
		for _, item := range data.Items {
			byTask[r.Task] = append(byTask[r.Task], entry(r.URL, item["name"].(string), fmt.Sprint(item["price"]), r.Previous != nil))
		}
	}
	for _, own := range byTask {
		entries = append(entries, own...)
	}
	return entries
}

func entriesOfParquet(content []byte) (entries []string) {
	type row struct {
		URL    string   `parquet:"url,optional"`
		Name   string   `parquet:"name,optional"`
		Price  *float64 `parquet:"price,optional"`
		Change string   `parquet:"change,optional"`
	}
	for _, r := range testkit.Must(parquet.Read[row](bytes.NewReader(content), int64(len(content)))) {
		if r.Price != nil {
			entries = append(entries, entry(r.URL, r.Name, fmt.Sprint(*r.Price), r.Change == "removed"))
		}
	}
	return entries
}

func TestFilesKeepTheContract(t *testing.T) {
	t.Parallel()
	for name, read := range map[string]func([]byte) []string{"out.jsonl": entriesOfResults, "out.parquet": entriesOfParquet} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testContract(t, func(t *testing.T) subject {
				t.Helper()
				path, isParquet := filepath.Join(t.TempDir(), name), name == "out.parquet"
				records := func() []string { return read(testkit.Must(os.ReadFile(path))) }
				return subject{to: tasks.Destination{To: path}, records: records, isSettled: isParquet, isPadded: isParquet}
			})
		})
	}
}

func TestAWebhookKeepsTheContract(t *testing.T) {
	t.Parallel()
	testContract(t, func(t *testing.T) subject {
		t.Helper()
		receiver := sinkserver.StartReceiver(t)
		return subject{to: tasks.Destination{To: receiver.URL, On: []string{"result"}}, records: func() []string {
			var lines []byte
			for _, m := range receiver.Distinct() {
				lines = append(append(lines, m.Data...), '\n')
			}
			return entriesOfResults(lines)
		}}
	})
}
