package dom

import (
	"encoding/json"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// An Embedded is a JSON value that a page carries, or is. Its numbers are [json.Number].
type Embedded struct {
	Element int // the script
	Value   any
	Linked  bool   // it is an item of JSON-LD
	Type    string // such an item's first @type
}

// Embedded returns the page's JSON. Each item of a JSON-LD graph stands alone,
// since their order is not to be relied on.
func (d *Doc) Embedded() []Embedded {
	if d.embedded != nil {
		return d.embedded
	}
	d.embedded = []Embedded{}
	if d.Page.Root() == nil {
		d.addJSON(Root, d.Page.Text(false))
	}
	for _, script := range d.scripts {
		n := d.Elements[script].Node
		if strings.Contains(htmltree.Attr(n, "type"), "ld+json") {
			d.addLinked(script, page.LinkedData(htmltree.RawText(n)))
		} else {
			d.addJSON(script, htmltree.RawText(n))
		}
	}
	return d.embedded
}

func (d *Doc) addJSON(element int, text string) {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return
	}
	if value, err := shape.Decode(json.RawMessage(text)); err == nil {
		d.embedded = append(d.embedded, Embedded{Element: element, Value: value})
	}
}

func (d *Doc) addLinked(script int, items []any) {
	for _, item := range items {
		object, _ := item.(map[string]any)
		if graph, ok := object["@graph"].([]any); ok {
			d.addLinked(script, graph)
			continue
		}
		kind := object["@type"]
		if kinds, ok := kind.([]any); ok && len(kinds) > 0 {
			kind = kinds[0]
		}
		name, _ := kind.(string)
		d.embedded = append(d.embedded, Embedded{script, item, true, name})
	}
}
