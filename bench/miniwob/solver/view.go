package solver

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

const quotedPattern = `"(?:[^"\\]|\\.)*"`

var (
	// elementPattern matches a role, a name, a ref, and the states up to the end of the line or of a table's cell.
	elementPattern = regexp.MustCompile(`(\w+) (` + quotedPattern + `) \[ref=(e\d+)\]((?:` + quotedPattern + `|[^"|])*)`)
	statePattern   = regexp.MustCompile(`(\w+)(?:(?:=|:? )(` + quotedPattern + `)|=(\S+))?|` + quotedPattern)
)

// An item is an element of a view, or a piece of its text.
type item struct {
	// role is "text" for text, which has no ref and has its words in name.
	role, name, ref string
	// states has "" for one like checked, and the value of one like color=#ff0000. The element's row is under "in".
	states map[string]string
}

func (it item) has(state string) bool {
	_, found := it.states[state]
	return found
}

// A view is a page, or a stretch of one, as a model is shown it.
type view []item

// parseView reads the last page that a message quotes.
func parseView(message string) view {
	start := strings.LastIndex(message, "<page>\n")
	if start < 0 {
		return nil
	}
	page, _, _ := strings.Cut(message[start+len("<page>\n"):], "</page>")
	if strings.HasPrefix(page, "Title:") {
		_, page, _ = strings.Cut(page, "\n")
	}
	var v view
	for line := range strings.Lines(page) {
		v = append(v, parseLine(strings.TrimSpace(line))...)
	}
	return v
}

func parseLine(line string) (items []item) {
	for line != "" {
		at := elementPattern.FindStringSubmatchIndex(line)
		if at == nil {
			return appendText(items, line)
		}
		group := func(n int) string { return line[at[2*n]:at[2*n+1]] }
		items = appendText(items, line[:at[0]])
		items = append(items, item{role: group(1), name: unquote(group(2)), ref: group(3), states: parseStates(group(4))})
		line = line[at[1]:]
	}
	return items
}

func appendText(items []item, text string) []item {
	text = strings.Trim(text, " |")
	if text == "" {
		return items
	}
	return append(items, item{role: "text", name: text})
}

func parseStates(text string) map[string]string {
	states := map[string]string{}
	for _, m := range statePattern.FindAllStringSubmatch(text, -1) {
		if name := m[1]; name != "" {
			states[name] = cmp.Or(unquote(m[2]), m[3])
		}
	}
	return states
}

// unquote returns the content of a JSON string, or "" if text is none.
func unquote(text string) (content string) {
	if json.Unmarshal([]byte(text), &content) != nil {
		return ""
	}
	return content
}

// A filter picks items.
type filter func(item) bool

func role(roles ...string) filter {
	return func(it item) bool { return slices.Contains(roles, it.role) }
}

// named picks the elements with this name.
func named(name string) filter {
	return func(it item) bool { return it.ref != "" && it.name == name }
}

// like picks the items in whose name or text a pattern is found.
func like(pattern string) filter {
	re := regexp.MustCompile(pattern)
	return func(it item) bool { return re.MatchString(it.name) }
}

// inRow picks the elements whose row has these whole words.
func inRow(words string) filter {
	return func(it item) bool { return strings.Contains(" "+it.states["in"]+" ", " "+words+" ") }
}

func with(state string) filter { return func(it item) bool { return it.has(state) } }

func not(f filter) filter { return func(it item) bool { return !f(it) } }

func isElement(it item) bool { return it.ref != "" }

func isText(it item) bool { return it.ref == "" }

func isField(it item) bool { return role("textbox", "searchbox", "spinbutton", "combobox")(it) }

// all returns the items that pass every filter.
func (v view) all(filters ...filter) view {
	return slices.DeleteFunc(slices.Clone(v), func(it item) bool {
		return slices.ContainsFunc(filters, func(passes filter) bool { return !passes(it) })
	})
}

func (v view) has(filters ...filter) bool { return len(v.all(filters...)) > 0 }

// after returns what follows the first item that f picks, which is nothing if it picks none.
func (v view) after(f filter) view {
	i := slices.IndexFunc(v, f)
	if i < 0 {
		return nil
	}
	return v[i+1:]
}

// before returns what comes before the first item that f picks, from the nearest back.
func (v view) before(f filter) view {
	earlier := slices.Clone(v[:max(slices.IndexFunc(v, f), 0)])
	slices.Reverse(earlier)
	return earlier
}

// same picks one element.
func same(element item) filter { return func(it item) bool { return it.ref == element.ref } }

// text returns the names and the text of the items, a line for each.
func (v view) text() string {
	var lines []string
	for _, it := range v {
		lines = append(lines, it.name)
	}
	return strings.Join(lines, "\n")
}
