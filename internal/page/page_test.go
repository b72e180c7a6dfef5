package page

import (
	"net/http"
	"testing"
)

const pageURL = "https://example.com/dir/page"

func source(contentType, body string) *Source {
	return &Source{URL: pageURL, Status: http.StatusOK, Header: http.Header{"Content-Type": {contentType}}, Body: []byte(body)}
}

func parse(tb testing.TB, src *Source) *Page {
	tb.Helper()
	p, err := Parse(src)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func parseHTML(tb testing.TB, document string) *Page {
	tb.Helper()
	return parse(tb, source("text/html", document))
}

func markdownOf(tb testing.TB, p *Page, main bool) string {
	tb.Helper()
	markdown, err := p.Markdown(main)
	if err != nil {
		tb.Fatal(err)
	}
	return markdown
}
