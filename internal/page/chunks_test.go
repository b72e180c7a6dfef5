package page_test

import (
	"net/http"
	"testing"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/page/chunk"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func parseAt(url, contentType, body string) *page.Page {
	return testkit.Must(page.Parse(&page.Source{URL: url, Header: http.Header{"Content-Type": {contentType}}, Body: []byte(body)}))
}

func TestChunksCiteTheNearestAnchor(t *testing.T) {
	t.Parallel()
	const html = `<div id="app"><p>Foreword<h2 id="own">A</h2><p>a <b id="inline">b</b>
		<section id="wrapper"><h2>B</h2><p>b</section>
		<h2><span id="inner">C</span></h2><p>c</p>
		<a name="before"></a><h2>D</h2><p>d</p>
		<h2>E</h2><a id="after" href="#after"></a><p>e</div>`
	urls := func(address string) (all []string) {
		for _, c := range testkit.Must(parseAt(address, "text/html", html).Chunks(false, chunk.Options{MaxTokens: 512})) {
			all = append(all, c.URL)
		}
		return all
	}
	const at = "https://example.com/"
	testkit.Equal(t, "URLs", urls(at), []string{at, at + "#own", at + "#wrapper", at + "#inner", at + "#before", at + "#after"})
	testkit.Equal(t, "the URL of a route", urls(at + "#/cart")[1], at+"#/cart")
}

func TestEveryKindOfTextHasChunks(t *testing.T) {
	t.Parallel()
	for _, contentType := range []string{"text/plain", "text/markdown", "application/json", "application/xml"} {
		p := parseAt("https://example.com/a", contentType, `"Tides"`)
		chunks := testkit.Must(p.Chunks(true, chunk.Options{MaxTokens: 512}))
		testkit.Equal(t, contentType, []any{len(chunks), chunks[0].Text}, []any{1, testkit.Must(p.Markdown(true))})
	}
}

func TestDates(t *testing.T) {
	t.Parallel()
	for html, want := range map[string][2]string{
		`<meta name="viewport" content="x">`: {},
		`<meta property="article:published_time" content="2020"><meta name="DateModified" content="2021">`: {"2020", "2021"},
		`<script type="application/ld+json">{"@type":"Article","dateModified":"2022"}</script>`:            {"", "2022"},
	} {
		published, modified := parseAt("https://example.com/", "text/html", html).Dates()
		testkit.Equal(t, html, [2]string{published, modified}, want)
	}
}
