package footnote

import (
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/testkit"
)

// notesOf returns the text of each note that a mark refers to, by its label.
func notesOf(document string) map[string]string {
	root := testkit.Must(htmltree.Parse([]byte(document))).Root
	resolve := func(ref string) string { return strings.TrimPrefix(ref, "this.html") }
	texts := map[string]string{}
	for _, note := range Find(root, resolve).ByMark {
		texts[note.Label] = htmltree.Text(note.Nodes[0], nil)
	}
	return texts
}

func TestFind(t *testing.T) {
	t.Parallel()
	mark := func(href, sign string) string { return `<sup><a href="` + href + `">` + sign + "</a></sup>" }
	for _, c := range []struct {
		name, html string
		want       map[string]string
	}{
		{"the page's numbers", mark("#a", "[7]") + `<p id="a">Ebb`, map[string]string{"7": "Ebb"}},
		{"numbers that repeat", mark("#a", "1") + mark("#b", "1") + `<p id="a">Ebb<p id="b">Flood`, map[string]string{"1": "Ebb", "2": "Flood"}},
		{"the page's own address", mark("this.html#a", "†") + `<p id="a">Ebb`, map[string]string{"1": "Ebb"}},
		{"another page", mark("that.html#a", "1") + `<p id="a">Ebb`, map[string]string{}},
		{"a link back", `<p id="a">Ebb<p>` + mark("#a", "1"), map[string]string{}},
		{"the middle of a line", mark("#a", "1") + `<p>Ebb <a name="a"></a>and flood`, map[string]string{}},
		{"too large", mark("#a", "1") + `<div id="a">` + strings.Repeat("<p>Ebb", maxNoteNodes), map[string]string{}},
		{"an ordinary list", `Tides.<sup>1</sup><ol><li>Ebb</ol>`, map[string]string{}},
	} {
		testkit.Equal(t, c.name, notesOf(c.html), c.want)
	}
}
