package flow_test

import (
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// reportPage has a field, a link to download, and lines of text. Each line stands at a place of its own.
func reportPage(path string, texts ...string) *browserfleet.Snapshot {
	s := trip{elements: "textbox:Kunde, link:Export"}.snapshot(0)
	s.URL = "https://a.example" + path
	for i, text := range texts {
		s.Lines = append(s.Lines, browserfleet.Line{Text: text, Place: uint32(i + 1)})
	}
	return s
}

func withListItem(s *browserfleet.Snapshot, text string) *browserfleet.Snapshot {
	s.Lines = append(s.Lines, browserfleet.Line{Text: text, Place: 99, Row: true, Records: []browserfleet.Record{{List: 99, ID: 1}}})
	return s
}

func TestWhatAPageMaySayBeforeADownload(t *testing.T) {
	t.Parallel()
	start := reportPage("/", "90 Zeilen", "vor 5 Sekunden")
	filtered := reportPage("/", "4 Zeilen", "vor 5 Sekunden")
	for name, c := range map[string]struct {
		recorded, replayed *browserfleet.Snapshot // after a customer has been chosen
		obstacle           string
	}{
		"another count":               {filtered, reportPage("/", "7 Zeilen", "vor 9 Sekunden"), ""},
		"only an age that has grown":  {filtered, reportPage("/", "90 Zeilen", "vor 9 Sekunden"), "what it did before"},
		"an error in a list of one":   {filtered, withListItem(reportPage("/", "7 Zeilen"), "Filter ungültig"), "Filter ungültig"},
		"other data on the next page": {reportPage("/liste", "Berlin"), reportPage("/liste", "Köln"), ""},
		"an error on the next page":   {reportPage("/liste", "Berlin"), reportPage("/liste", "Köln", "Filter ungültig"), "Filter ungültig"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			choose := func(customer string, known *flow.Flow, after *browserfleet.Snapshot) *flow.Run {
				written := tasks.Job{URL: "a.example", Prompt: "Export {{kunde}}", Vars: tasks.Pairs{"kunde": customer}}
				job := testkit.Must(written.Resolve())
				run := flow.Begin(flow.RequestOf(job, job.URLs[0], time.Date(2026, time.May, 1, 12, 0, 0, 0, time.UTC)), known)
				move := flow.Move{Tool: "type", Args: map[string]any{"ref": "e1", "text": customer}}
				run.Record(flow.Taken{Move: move, Replayed: known != nil, Before: start, After: after})
				return run
			}
			first := choose("Adler", nil, c.recorded)
			files := []tasks.File{{Name: "export.csv"}}
			download := flow.Move{Tool: "click", Args: map[string]any{"ref": "e2"}}
			first.Record(flow.Taken{Move: download, Before: c.recorded, After: c.recorded, Files: files})
			first.Finish(flow.Ending{Snapshot: c.recorded, Files: files, Purpose: trip{}.purpose()}, false)

			second := choose("Biber", first.Learned(), c.replayed)
			move, _ := second.Next(c.replayed)
			if (move == nil) != (c.obstacle != "") || !strings.Contains(second.Obstacle(), c.obstacle) {
				t.Errorf("the move is %v and the obstacle %q, want the obstacle %q", move, second.Obstacle(), c.obstacle)
			}
		})
	}
}

func TestAModelThatWorksOutTheAnswerTurnsThePagesItself(t *testing.T) {
	t.Parallel()
	// The pager stands above the list, and stays usable on the last page.
	listOf := func(rows ...string) *browserfleet.Snapshot {
		s := trip{elements: "button:Seuraava"}.snapshot(0)
		for i, row := range rows {
			s.Lines = append(s.Lines, browserfleet.Line{Text: row, Place: 7, Row: true, Records: []browserfleet.Record{{List: 7, ID: i + 1}}})
		}
		return s
	}
	first, second := listOf("Köysi", "Korkki", "Verkko"), listOf("Airo", "Purje", "Masto")
	run := flow.Begin(flow.RequestOf(&tasks.Job{Prompt: "Mikä on kallein?"}, "https://a.example/", time.Now()), nil)
	run.Record(flow.Taken{Move: flow.Move{Tool: "click", Args: map[string]any{"ref": "e1"}}, Before: first, After: second})
	run.Finish(flow.Ending{Snapshot: second, Data: []byte(`"Verkko"`), Purpose: trip{answer: "Verkko", judged: true}.purpose()}, false)
	testkit.Equal(t, "the click's basis", run.Learned().Steps[0].Replay, flow.Never)
}
