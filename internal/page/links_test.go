package page

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const linkedPage = `<link rel="stylesheet" href="s.css"><link rel="Next" href="?p=2"><base href="/b/"><base href="/other/">
	<meta http-equiv="refresh" content="5; url=later">
	<a href="#/a">A</a> <a href="#!/b c">B</a> <a href="#top">Top</a> <a href="/p#top">Read more</a> <a href=" /p ">Pier</a>
	<a href="/item/"><img alt="Item"></a> <a href="n" title="Tides">Next »</a> <a href="mailto:a@example.com">Mail</a> <a>None</a>
	<map><area href="//example.org" alt="Area"></map><iframe src="f" title="Frame"></iframe><template><a href="t">T</a></template>`

func TestLinks(t *testing.T) {
	t.Parallel()
	want := []string{"https://example.com/p", "https://example.com/item/", "https://example.com/b/n", "https://example.org/", "https://example.com/b/f"}
	if diff := cmp.Diff(want, parseHTML(t, linkedPage).Links()); diff != "" {
		t.Error(diff)
	}
}

func TestAnchors(t *testing.T) {
	t.Parallel()
	for document, want := range map[string][]Anchor{
		linkedPage: {
			{"https://example.com/b/?p=2", ""},
			{"https://example.com/b/later", ""},
			{"https://example.com/b/#/a", "A"},
			{"https://example.com/b/#!/b%20c", "B"},
			{"https://example.com/p", "Pier"},
			{"https://example.com/item/", "Item"},
			{"https://example.com/b/n", "Tides"},
			{"https://example.org/", "Area"},
			{"https://example.com/b/f", "Frame"},
		},
		`<frameset><frame src="a"></frameset>`:     {{"https://example.com/dir/a", ""}},
		`<a href="/">` + strings.Repeat("é", 1000): {{"https://example.com/", strings.Repeat("é", maxAnchorRunes)}},
		// The path is always in UTF-8, and the query in the page's encoding.
		"<meta charset=latin1><a href='/\xE9?q=\xE9&#26085;'>": {{"https://example.com/%C3%A9?q=%E9%26%2326085%3B", ""}},
		"<a href='/?q=é'>": {{"https://example.com/?q=%C3%A9", ""}},
	} {
		if diff := cmp.Diff(want, parseHTML(t, document).Anchors()); diff != "" {
			t.Errorf("%.40q: %s", document, diff)
		}
	}
}

func TestRefresh(t *testing.T) {
	t.Parallel()
	const next = "https://example.com/dir/next"
	for content, want := range map[string]string{
		"0;url=next": next, " 0 ; URL = 'next' x": next, "0.5, next#top": next, "0 next": next,
		"5; url=next": next, "60; url=next": "", "0": "", "0; url=page": "", "url=next": "", "0; url=javascript:f()": "",
	} {
		if got := parseHTML(t, `<meta http-equiv="Refresh" content="`+content+`">`).Refresh(); got != want {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
	if got := parseHTML(t, `<noscript><meta http-equiv="refresh" content="0;next"></noscript>`).Refresh(); got != "" {
		t.Errorf("followed %q, which is for browsers without scripts", got)
	}
}

func TestNoFollow(t *testing.T) {
	t.Parallel()
	for document, want := range map[string]bool{
		`<meta name="ROBOTS" content="noindex,NOFOLLOW">`:       true,
		`<meta name="robots" content="noindex nofollow">`:       true,
		`<meta name="trawl" content="none">`:                    true,
		`<meta name="googlebot" content="nofollow">`:            false,
		`<meta name="robots" content="max-image-preview:none">`: false,
		`<a href="/" rel="nofollow">a</a>`:                      false,
	} {
		if got := parseHTML(t, document).NoFollow(); got != want {
			t.Errorf("%s: got %v", document, got)
		}
	}
	for header, want := range map[string]bool{
		"nofollow": true, "Trawl: noindex, nofollow": true, "otherbot: noindex, trawl: none": true,
		"unavailable_after: Friday, 25 Jun 2030 15:00:00 GMT, nofollow": true,
		"otherbot: noindex, nofollow":                                   false, "noindex": false, "trawl: max-image-preview: none": false,
	} {
		src := source("text/plain", "a")
		src.Header["X-Robots-Tag"] = []string{"otherbot: none", header}
		if got := parse(t, src).NoFollow(); got != want {
			t.Errorf("%s: got %v", header, got)
		}
	}
}
