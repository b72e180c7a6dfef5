package export

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// longestValue is how many characters of a value a remark quotes.
const longestValue = 200

// DescribeUngrounded says which of a result's values were worked out. It returns "" if none was.
func DescribeUngrounded(r *tasks.Result) string {
	if len(r.Ungrounded) == 0 {
		return ""
	}
	var names []string
	for _, pointer := range r.Ungrounded {
		names = append(names, nameOf(pointer))
	}
	return "the page does not show " + strings.Join(names, ", ") + ", which the model worked out"
}

// DescribeRejected says which guesses were made null. It returns "" if none was.
func DescribeRejected(r *tasks.Result) string {
	if len(r.Rejected) == 0 {
		return ""
	}
	var guesses []string
	for _, pointer := range slices.Sorted(maps.Keys(r.Rejected)) {
		guesses = append(guesses, fmt.Sprintf("%s (the model guessed %s)", nameOf(pointer), quote(r.Rejected[pointer])))
	}
	return "left empty, since the page does not show it: " + strings.Join(guesses, ", ")
}

// DescribeChange returns, in lines, how a changed result differs from the earlier one,
// what a removed page held, and which chunks are gone. It returns "" if there is none of these.
func DescribeChange(r *tasks.Result) string {
	text := describeDifference(r)
	if len(r.RemovedChunks) == 0 {
		return text
	}
	return strings.TrimLeft(text+"\nRemoved chunks: "+strings.Join(r.RemovedChunks, ", "), "\n")
}

func describeDifference(r *tasks.Result) string {
	switch {
	case len(r.Previous) > 0:
		return "Its last data: " + DescribeData(r.Previous)
	case len(r.Diff) == 0:
		return ""
	case !isObject(r.Diff):
		return strings.TrimRight(DescribeData(r.Diff), "\n")
	}
	var lines []string
	for _, change := range shape.MembersOf(r.Diff) {
		from, to := lookup(change.Value, "from"), lookup(change.Value, "to")
		lines = append(lines, fmt.Sprintf("%s: %s -> %s", nameOf(change.Name), quote(from), quote(to)))
	}
	return strings.Join(lines, "\n")
}

// nameOf returns a JSON pointer as a person can read it. The empty one is all of the data.
func nameOf(pointer string) string {
	if pointer == "" {
		return "the answer"
	}
	return strings.Join(strings.Fields(pointer), " ")
}

// quote returns a value as one short line of JSON. A value that is missing is null.
func quote(value json.RawMessage) string {
	compact, _ := shape.Marshal(value) // it was decoded from JSON
	if text := []rune(string(compact)); len(text) > longestValue {
		return string(text[:longestValue]) + "…"
	}
	return string(compact)
}
