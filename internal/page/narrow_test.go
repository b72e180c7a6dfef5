package page_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const ropeShop = `<!doctype html><html lang=en><title>Ropes</title><base href="/shop/"><meta name=description content="Cut to length">
	<style>.was { text-decoration: line-through }</style><script type=application/ld+json>{"@type": "Store"}</script>
	<nav><a href=home>Home</a></nav>
	<main><h1>Ropes</h1><p>From <b class="price was">£3</b>, now <b class=price>£2</b>.</p>
	<table><tr><th>Rope<th>Load<tr class=stocked><td>Manila<td>400<tr><td>Nylon<td>900</table>
	<div class=related><a href=twine><span class=price>£1</span> Twine</a></div></main>
	<footer>Since 1920 <span hidden>or so</span></footer><template><p class=draft>Soon</template>`

func parseRopeShop() *page.Page {
	return testkit.Must(page.Parse(page.Rendered("https://example.com/", http.StatusOK, ropeShop)))
}

func TestNarrowKeepsWhatIsNamed(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		name             string
		include, exclude []string
		want             string
	}{
		{"in document order", []string{"h1", "nav"}, nil, "Home|Ropes"},
		{"a list in one selector", []string{"h1, nav"}, nil, "Home|Ropes"},
		{"a match within a match", []string{"p", "b"}, nil, "From £3, now £2."},
		{"matches in one line", []string{".price"}, nil, "£3 £2|£1"},
		{"boilerplate", []string{"footer"}, nil, "Since 1920 or so"},
		{"excluded within", []string{"table"}, []string{".stocked"}, "Rope\tLoad|Nylon\t900"},
		{"excluded around", []string{".price"}, []string{".related"}, "£3 £2"},
		{"places in the original", []string{"tr:nth-child(3)"}, []string{".stocked"}, "Nylon\t900"},
		{"main content of the rest", nil, []string{"table"}, "Ropes|From £3, now £2."},
		{"all excluded", nil, []string{"html"}, ""},
	} {
		narrowed := testkit.Must(parseRopeShop().Narrow(tt.include, tt.exclude))
		testkit.Equal(t, tt.name, strings.ReplaceAll(narrowed.Text(true), "\n", "|"), tt.want)
	}
}

func TestNarrowedFormats(t *testing.T) {
	t.Parallel()
	narrowed := testkit.Must(parseRopeShop().Narrow([]string{"tr:first-child", ".stocked", "a span"}, nil))
	testkit.Equal(t, "Markdown", testkit.Must(narrowed.Markdown(true)),
		"| Rope | Load |\n| --- | --- |\n| Manila | 400 |\n\n[£1](https://example.com/shop/twine)")
	testkit.Equal(t, "links", narrowed.Links(), []string{"https://example.com/shop/twine"})

	narrowed = testkit.Must(parseRopeShop().Narrow([]string{"h1"}, nil))
	testkit.Equal(t, "HTML", strings.ReplaceAll(narrowed.HTML(), "\n", ""),
		`<!DOCTYPE html><html lang="en"><head><title>Ropes</title><base href="/shop/"/></head><body><main><h1>Ropes</h1></main></body></html>`)
}

func TestNarrowingKeepsUnseenTextOnlyInHTML(t *testing.T) {
	t.Parallel()
	const document = `<style>h1 + p { font-size: 0 }</style><h1>Ropes</h1><p>Unseen</p><p>Seen</p>`
	p := testkit.Must(page.Parse(page.Rendered("https://example.com/", http.StatusOK, document)))
	narrowed := testkit.Must(p.Narrow([]string{"p"}, nil))
	testkit.Equal(t, "text", narrowed.Text(true), "Seen")
	testkit.Equal(t, "HTML", narrowed.HTML(), "<html><body><p>Unseen</p>\n<p>Seen</p></body></html>")
}

func TestNarrowedPageKnowsWhatIsCrossedOut(t *testing.T) {
	t.Parallel()
	doc := dom.New(testkit.Must(parseRopeShop().Narrow([]string{"b"}, nil)))
	struck := map[string]bool{}
	for run := range doc.Runs {
		struck[doc.RunText(run)] = doc.IsStruck(run)
	}
	testkit.Equal(t, "crossed out", struck, map[string]bool{"Ropes": false, "£3": true, "£2": false})
}

func TestNarrowedPageIsApartFromItsOriginal(t *testing.T) {
	t.Parallel()
	p, untouched := parseRopeShop(), parseRopeShop()
	testkit.Must(p.Narrow(nil, []string{"table"})).Release()
	narrowed := testkit.Must(p.Narrow([]string{"nav"}, nil))
	testkit.Equal(t, "the original's text", p.Text(false), untouched.Text(false))
	testkit.Equal(t, "the original's main content", p.Text(true), untouched.Text(true))

	p.Release()
	testkit.Equal(t, "title", narrowed.Title, "Ropes")
	testkit.Equal(t, "metadata", narrowed.Metadata(), untouched.Metadata())
	testkit.Equal(t, "Markdown", testkit.Must(narrowed.Markdown(true)), "[Home](https://example.com/shop/home)")
}

func TestNarrowFails(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		include, exclude []string
		code             tasks.Code
		message          string
	}{
		{[]string{"video", "#none"}, nil, tasks.CodeNoMatch, `include_tags "video, #none"`},
		{[]string{".draft"}, nil, tasks.CodeNoMatch, `include_tags ".draft"`},
		{[]string{"h1"}, []string{"main"}, tasks.CodeNoMatch, "outside exclude_tags"},
		{[]string{"p["}, nil, tasks.CodeInvalidJob, `include_tags: "p["`},
		{nil, []string{""}, tasks.CodeInvalidJob, `exclude_tags: ""`},
	} {
		_, err := parseRopeShop().Narrow(tt.include, tt.exclude)
		testkit.Fails(t, err, tt.message)
		testkit.Equal(t, tt.message, tasks.AsError(err).Code, tt.code)
	}
}

func TestNarrowLeavesOtherKindsAlone(t *testing.T) {
	t.Parallel()
	header := http.Header{"Content-Type": {"text/plain"}}
	p := testkit.Must(page.Parse(&page.Source{URL: "https://example.com/", Header: header, Body: []byte("Manila")}))
	testkit.Equal(t, "text", testkit.Must(p.Narrow([]string{"h1"}, nil)).Text(true), "Manila")
}
