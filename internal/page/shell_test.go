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

func TestAPlaceholderInAnyLanguageMayBeAShell(t *testing.T) {
	t.Parallel()
	const script = `<script src="app.js"></script>`
	some := "<p>" + strings.Repeat("sana ", 60) + "</p>"
	for document, want := range map[string]bool{
		script + some + `<div id="root"><p>Wird geladen</p></div>`:              true,
		script + some + `<app-root>読み込み中です。しばらくお待ちください。</app-root>`:             true,
		script + some + `<noscript>Ota JavaScript käyttöön.</noscript>`:         true,
		script + `<h1>Tarjoukset</h1><div id="lista">Ladataan</div>`:            true,
		script + `<h1>Tarjoukset</h1><p>Ladataan…`:                              true,
		script + `<h1>Angebote</h1><p aria-busy="true">Einen Moment`:            true,
		script + some + `<main><noscript>JavaScript!</noscript><form></form>`:   false,
		script + `<h1>Hei</h1><p>Yksi rivi`:                                     false,
		script + `<div id="root"><h1>Hei</h1></div>`:                            false,
		script + some + `<div id="lista">Ladataan</div>`:                        false,
		script + strings.Repeat(some, 4) + `<div id="root">Wird geladen…</div>`: false,
		`<div id="root">Wird geladen…</div>`:                                    false,
	} {
		if got := parseHTML(t, document).MayBeShell(); got != want {
			t.Errorf("%s: got %v", strings.ReplaceAll(document, some, "…"), got)
		}
	}
}
