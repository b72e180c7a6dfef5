//go:build linux

package main

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestABlockCountsOnlyAsItsOwnKind(t *testing.T) {
	t.Parallel()
	half := strings.Repeat("the ferry leaves at five ", 3)
	const command = "ferry --from Oban --to Mull --at five"
	blocks := "<p>" + half + half + "</p><pre>" + command + "</pre><table><tr><td>Oban<td><td><p>12</p></tr></table>"
	edition := &truth{}
	edition.addPage(`<title/><h1>Chapter 1. Ofﬁces</h1><table summary="Navigation header"><tr><td>Oban<td>Next</tr></table>`)
	edition.addPage(strings.Repeat(blocks, minBlocks))

	for name, c := range map[string]struct {
		markdown string
		kind     kind
		want     float64
	}{
		"a heading with another number": {"## 1 *Offices*", headings, 1},
		"a heading among false ones":    {"# Offices\n# Page\n# Index", headings, 0.5},
		"a comment in code":             {"```\n# Offices\n```", headings, 0},
		"a wrapped item with a link":    {"Before\n1. [" + half + "](https://a.example/b)\n" + half + "[^3]\n- after", paragraphs, 1},
		"a paragraph cut in two":        {half + "\n\n" + half, paragraphs, 0},
		"a paragraph run into the next": {half + half + "\nand the next one", paragraphs, 0},
		"fenced code":                   {"  ```sh\n" + command + "\n  ```", code, 1},
		"bare code":                     {command, code, 0},
		"a row":                         {"| Oban | | 12<br> |", rows, 1},
		"a row with merged cells":       {"| Oban 12 | |", rows, 0},
	} {
		score, isScored := edition.score(c.markdown)[c.kind]
		testkit.Equal(t, name, []any{score, isScored}, []any{c.want, true})
	}
	testkit.Equal(t, "rows that are not in print", edition.score("Mull").format(rows), "too few")
}

func TestEachTargetCanBeMissed(t *testing.T) {
	t.Parallel()
	even := func(score float64, seconds int) result {
		return result{scores{headings: score, paragraphs: score, code: score}, harness.Cost{CPU: time.Duration(seconds) * time.Second}}
	}
	judge := func(ours, inspectors, markitdowns result) error {
		withRows := result{scores{headings: 0.9, paragraphs: 0.9, code: 0.9, rows: 0.7}, ours.cost}
		tables := []table{
			{"first", map[string]result{trawl: ours, inspector: inspectors, markitdown: markitdowns}},
			{"second", map[string]result{trawl: withRows, inspector: inspectors, markitdown: markitdowns}},
		}
		b := &bench{Report: harness.Report{Out: io.Discard}}
		b.judge(tables, meanOf(tables))
		return b.Run(t.Context(), nil)
	}
	testkit.Check(t, judge(even(0.9, 2), even(0.5, 1), even(0, 3)))
	testkit.Fails(t, judge(even(0.8, 2), even(0.5, 1), even(0, 3)), "the mean for headings is 0.850")
	testkit.Fails(t, judge(even(1, 2), even(0.9, 1), even(0, 3)), "second, code: 0.900")
	testkit.Fails(t, judge(even(0.9, 3), even(0.5, 1), even(0, 3)), "3.00 times pdf-inspector's", "1.00 times markitdown's")
}
