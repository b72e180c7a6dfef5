package page

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"strings"
)

const (
	maxLinkedBytes = 256 << 10
	maxLinkedDepth = 64
)

// linkedData is a page's JSON-LD.
type linkedData struct {
	items []any // each an object
	size  int   // bytes of script read so far
}

// read adds the objects in one script. A script that would pass the limit, or
// that is beyond repair, is left out.
func (d *linkedData) read(script string) {
	if d.size+len(script) > maxLinkedBytes {
		return
	}
	d.size += len(script)
	if !strings.Contains(script, `"`) {
		script = html.UnescapeString(script) // a template escaped all of it
	}
	decoder := json.NewDecoder(bytes.NewReader(repairJSON(script)))
	decoder.UseNumber() // product codes are too long for a float
	for {
		var value any
		if decoder.Decode(&value) != nil {
			return
		}
		for _, item := range listOf(value) {
			if _, ok := item.(map[string]any); ok && len(d.items) < maxEntries {
				d.items = append(d.items, item)
			}
		}
	}
}

// fact returns a property of the first item that has it, as text. The site and
// its owner are not the page, and are passed over.
func (d *linkedData) fact(property string) string {
	for _, item := range d.items {
		for _, node := range append([]any{item}, listOf(field(item, "@graph"))...) {
			switch field(node, "@type") {
			case "WebSite", "Organization", "Person":
				continue
			}
			if text := namesOf(field(node, property)); text != "" {
				return text
			}
		}
	}
	return ""
}

// namesOf reads text, a thing with a name, or a list of either.
func namesOf(value any) string {
	var names []string
	for _, v := range listOf(value) {
		if name := field(v, "name"); name != nil {
			v = name
		}
		if name, ok := v.(string); ok && name != "" {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

func field(value any, name string) any {
	object, _ := value.(map[string]any)
	return object[name]
}

func listOf(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// repairJSON mends what hand-written templates get wrong: comments, wrappers
// around the values, commas that trail, and raw line breaks or bad escapes in
// strings. It stops at a value that is nested too deeply.
func repairJSON(text string) (out []byte) {
	depth := 0
	for text != "" && depth <= maxLinkedDepth {
		c, rest := text[0], text[1:]
		switch {
		case strings.HasPrefix(text, "<![CDATA["):
			rest = text[len("<![CDATA["):]
		case strings.HasPrefix(text, "/*"):
			_, rest, _ = strings.Cut(text, "*/")
		case strings.HasPrefix(text, "//"):
			_, rest, _ = strings.Cut(text, "\n")
		case c == '{' || c == '[':
			out = append(out, c)
			depth++
		case depth == 0:
		case c == '}' || c == ']':
			out = append(bytes.TrimRight(out, ", \t\r\n"), c)
			depth--
		case c == '"':
			out, rest = appendString(out, rest)
		default:
			out = append(out, c)
		}
		text = rest
	}
	return out
}

// appendString mends the string whose opening quote came before text.
func appendString(out []byte, text string) (_ []byte, rest string) {
	out = append(out, '"')
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"' && endsString(text[i+1:]):
			return append(out, c), text[i+1:]
		case c == '\\' && i+1 < len(text) && strings.IndexByte(`"\/bfnrtu`, text[i+1]) >= 0:
			i++
			out = append(out, c, text[i])
		case c == '\\' && strings.HasPrefix(text[i+1:], "'"):
		case c < ' ' || c == '\\' || c == '"':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return out, ""
}

// endsString tells a closing quote, by what follows it, from one that was not escaped.
func endsString(after string) bool {
	after = strings.TrimLeft(after, " \t\r\n")
	return after == "" || strings.IndexByte(",:}]/", after[0]) >= 0
}
