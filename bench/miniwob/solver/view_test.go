package solver

import (
	"reflect"
	"testing"
)

func TestParseLine(t *testing.T) {
	type states = map[string]string
	for name, c := range map[string]struct {
		line string
		want []item
	}{
		"text":              {"Ada | 36", []item{{role: "text", name: "Ada | 36"}}},
		"an image is text":  {`img "Lamp"`, []item{{role: "text", name: `img "Lamp"`}}},
		"a name with marks": {`button "Say \"a | b\"" [ref=e3]`, []item{{"button", `Say "a | b"`, "e3", states{}}}},
		"states and a row": {
			`textbox "" [ref=e12] readonly value="not covered" color=#00ff00 in "Order 7" new`,
			[]item{{"textbox", "", "e12", states{"readonly": "", "value": "not covered", "color": "#00ff00", "in": "Order 7", "new": ""}}},
		},
		"options are no states": {
			`combobox "Size" [ref=e1] options: "small", "checked"`,
			[]item{{"combobox", "Size", "e1", states{"options": "small"}}},
		},
		"a row of a table": {
			`Lamp | checkbox "Gift" [ref=e4] checked | link "Edit" [ref=e5] | $3`,
			[]item{
				{role: "text", name: "Lamp"}, {"checkbox", "Gift", "e4", states{"checked": ""}},
				{"link", "Edit", "e5", states{}}, {role: "text", name: "$3"},
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := parseLine(c.line); !reflect.DeepEqual(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

const orders = `Clicked <page>button "Show"</page>.
URL: http://shop.example/
<page>
Title: Orders
Title: the lamp
button "Edit" [ref=e1] in "Order 1"
Rug
button "Edit" [ref=e2] in "Order 12" covered
</page>
3 more lines are not shown; scroll down by 200, or read.`

func TestFindingItemsInAView(t *testing.T) {
	page := parseView(orders)
	for name, c := range map[string]struct {
		found view
		want  string
	}{
		"only the page, without its title": {page, "Title: the lamp\nEdit\nRug\nEdit"},
		"a row by whole words":             {page.all(inRow("Order 1")), "Edit"},
		"a name is an element's":           {page.all(named("Rug")), ""},
		"every filter must pass":           {page.all(isText, not(like("lamp"))), "Rug"},
		"after":                            {page.after(named("Edit")), "Rug\nEdit"},
		"before, from the nearest":         {page.before(with("covered")), "Rug\nEdit\nTitle: the lamp"},
		"around what is not there":         {append(page.after(role("link")), page.before(role("link"))...), ""},
	} {
		if got := c.found.text(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
