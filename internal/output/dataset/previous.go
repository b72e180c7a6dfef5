package dataset

import (
	"encoding/json"
	"strconv"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// undo returns the decoded data of the earlier job, from which diff has led to data.
func undo(data, diff json.RawMessage) any {
	value, _ := shape.Decode(data) // no data is null
	for _, change := range shape.MembersOf(diff) {
		from, _ := shape.Decode(shape.MembersOf(change.Value).Get("from"))
		value = put(value, shape.Split(change.Name), from)
	}
	return value
}

// put is like [shape.Replace], but makes a list longer if need be.
func put(value any, path []string, leaf any) any {
	if len(path) == 0 {
		return leaf
	}
	switch parent := value.(type) {
	case map[string]any:
		parent[path[0]] = put(parent[path[0]], path[1:], leaf)
	case []any:
		const longest = 1 << 20 // no data has more bytes than this
		i, err := strconv.Atoi(path[0])
		if err != nil || i < 0 || i > longest {
			return value
		}
		if i >= len(parent) {
			parent = append(parent, make([]any, i+1-len(parent))...)
		}
		parent[i] = put(parent[i], path[1:], leaf)
		return parent
	}
	return value
}

// compare gives each record of a changed page its earlier value and its own change.
// If the page was read whole, it adds the earlier records that are gone.
func (rd *Reader) compare(records []Record, earlier []any, isWhole bool) []Record {
	places := rd.match(records, earlier)
	isTaken := make([]bool, len(earlier))
	for i := range records {
		record := &records[i]
		place, isMatched := places[i]
		if !isMatched {
			record.Change = tasks.ChangeNew
			continue
		}
		isTaken[place] = true
		record.Previous, record.HasMoved = earlier[place], place != i
		if IsSame(record.Previous, record.Value) {
			record.Change = tasks.ChangeSame
		}
	}
	for place, value := range earlier {
		if isWhole && !isTaken[place] && !shape.IsEmpty(value) {
			records = append(records, Record{Position: place + 1, Value: value, Previous: value, Change: tasks.ChangeRemoved})
		}
	}
	return records
}

// A trait tells records apart. It is "" for one of which it says nothing.
type trait func(position int, value any) string

// match returns the index in earlier of each record that was there, by its own index. Position alone
// would not do: one new product at the top of a list would pass for a change of every price.
func (rd *Reader) match(records []Record, earlier []any) map[int]int {
	places, isTaken := map[int]int{}, map[int]bool{}
	for _, traitOf := range rd.traits(records, earlier) {
		waiting := map[string][]int{}
		for place, value := range earlier {
			if text := traitOf(place, value); text != "" && !isTaken[place] && value != nil {
				waiting[text] = append(waiting[text], place)
			}
		}
		for i, record := range records {
			text := traitOf(i, record.Value)
			if _, isMatched := places[i]; !isMatched && len(waiting[text]) > 0 && record.Value != nil {
				places[i], waiting[text] = waiting[text][0], waiting[text][1:]
				isTaken[places[i]] = true
			}
		}
	}
	return places
}

// traits returns the ways to find a record again, the surest first.
func (rd *Reader) traits(records []Record, earlier []any) []trait {
	whole := func(_ int, value any) string { return canonical(value) }
	position := func(i int, _ any) string { return strconv.Itoa(i) }
	switch {
	case len(rd.key) > 0:
		return []trait{whole, func(_ int, value any) string { return rd.Key(value) }}
	case !rd.IsList():
		return []trait{position}
	}
	var texts []string
	for _, field := range rd.record.Fields {
		if field.Kind == shape.String && !field.Choice {
			texts = append(texts, field.Name)
		}
	}
	if texts == nil {
		return []trait{whole, position}
	}
	// The first text is mostly a name. It counts only if no other record of the page has it, before or now.
	before, now := map[string]int{}, map[string]int{}
	for _, value := range earlier {
		before[textOf(value, texts[:1], true)]++
	}
	for _, record := range records {
		now[textOf(record.Value, texts[:1], true)]++
	}
	firstText := func(_ int, value any) string {
		if text := textOf(value, texts[:1], true); before[text] == 1 && now[text] == 1 {
			return text
		}
		return ""
	}
	return []trait{whole, func(_ int, value any) string { return textOf(value, texts, false) }, firstText}
}
