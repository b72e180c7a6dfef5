package page

import (
	"strings"
	"testing"
)

func TestIsShell(t *testing.T) {
	t.Parallel()
	const script = `<script src="app.js"></script>`
	some := "<p>" + strings.Repeat("word ", 60) + "</p>"
	for document, want := range map[string]bool{
		script:                                  true,
		script + some + `<div id="root"></div>`: true,
		script + some + `<app-root>Loading…</app-root>`:                  true,
		script + some + `<noscript>Please enable JavaScript.</noscript>`: true,
		script + `<h1>Deals</h1><ul id="deals"></ul>`:                    true,
		script + `<h1>Hi</h1><p>One line`:                                false,
		script + some + `<ul id="deals"></ul>`:                           false,
		script + some + `<noscript><img loading="lazy"></noscript>`:      false,
		script + strings.Repeat(some, 4) + `<div id="root"></div>`:       false,
		`<div id="root"></div>`:                                          false,
		`<script type="application/ld+json">{}</script><div id="root">`:  false,
	} {
		if got := parseHTML(t, document).IsShell(); got != want {
			t.Errorf("%s: got %v", strings.ReplaceAll(document, some, "…"), got)
		}
	}
}
