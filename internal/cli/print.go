package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// write prints text for people. Much of it comes from pages, so control
// characters, which a terminal would obey, are left out.
func write(w io.Writer, text string) error {
	_, err := io.WriteString(w, strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
	return err
}

// say prints a line of commentary. If that fails, there is nowhere to say so.
func say(w io.Writer, format string, args ...any) { _ = write(w, fmt.Sprintf(format, args...)+"\n") }

// writeJSON prints v on one line.
func writeJSON(w io.Writer, v any) error {
	var line bytes.Buffer
	enc := json.NewEncoder(&line)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return err
	}
	// JSON lets the second block of control characters stand as they are.
	isC1 := func(r rune) bool { return r >= 0x80 && r <= 0x9f }
	var escaped []byte
	rest := line.Bytes()
	for i := bytes.IndexFunc(rest, isC1); i >= 0; i = bytes.IndexFunc(rest, isC1) {
		escaped = fmt.Appendf(append(escaped, rest[:i]...), `\u%04x`, rest[i+1])
		rest = rest[i+2:]
	}
	_, err := w.Write(append(escaped, rest...))
	return err
}

func describeSummary(s *tasks.Summary) string {
	if s.Status == tasks.StatusInvalid {
		return "The job is invalid: " + s.Error.Message
	}
	took := (time.Duration(s.DurationMS) * time.Millisecond).Round(10 * time.Millisecond)
	text := fmt.Sprintf("Job %s: %s after %s. Results: %s.", s.Job, s.Status, took, describeCounts(s.Counts))
	if s.Open > 0 {
		text += fmt.Sprintf(" Open: %d.", s.Open)
	}
	if s.Unstarted > 0 {
		text += fmt.Sprintf(" Unstarted: %d.", s.Unstarted)
	}
	if s.Usage.Calls > 0 {
		text += fmt.Sprintf(" Usage: %s.", s.Usage)
	}
	text += describeReading(s)
	if len(s.Changes) > 0 {
		text += fmt.Sprintf("\nSince %s: %s.", cmp.Or(s.Since, "no earlier run"), describeCounts(s.Changes))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Sites)) {
		for _, problem := range s.Sites[name].SitemapErrors {
			text += "\nA sitemap was not read to its end: " + problem
		}
	}
	if len(s.Dropped) > 0 {
		text += "\nLinks not followed: " + describeCounts(s.Dropped) + "."
	}
	if s.Dropped[tasks.DropLimit] > 0 {
		text += " Raise --limit for more pages; 0 is no limit."
	}
	if s.Error != nil && s.Error.Code != tasks.CodeCanceled {
		text += "\nStopped early: " + s.Error.Message
	}
	return text
}

// describeReading returns a line for each thing worth knowing about a job's data.
func describeReading(s *tasks.Summary) (text string) {
	if s.ByVia[tasks.ViaRecipe] > 0 || s.TokensSaved > 0 {
		text += fmt.Sprintf("\nRead by: %s.", describeCounts(s.ByVia))
	}
	if s.TokensSaved > 0 {
		text += fmt.Sprintf(" Recipes saved about %d tokens.", s.TokensSaved)
	}
	var fills []string
	for _, name := range slices.Sorted(maps.Keys(s.Fill)) {
		fills = append(fills, fmt.Sprintf("%s %.4g%%", name, 100*s.Fill[name]))
	}
	if len(fills) > 0 && s.Tasks > 1 {
		text += "\nFilled: " + strings.Join(fills, ", ") + "."
	}
	if len(s.ModelFields) > 0 {
		text += "\nThese fields need judgment, so they stay with the model: " + strings.Join(s.ModelFields, ", ") + "."
	}
	for _, d := range s.Doubts {
		text += fmt.Sprintf("\nThe recipe %s was retired: %s.", d.Recipe, d.Reason)
		if d.Results > 0 {
			text += fmt.Sprintf(" In doubt: the %d results that name it, from result %d to result %d.", d.Results, d.From, d.To)
		}
	}
	return text
}

func describeCounts[K ~string](counts map[K]int) string {
	if len(counts) == 0 {
		return "none"
	}
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[key], key))
	}
	return strings.Join(parts, ", ")
}
