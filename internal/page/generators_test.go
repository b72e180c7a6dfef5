package page

import (
	"strings"
	"testing"
)

func TestAnOperationOfSwaggerUIIsNoPage(t *testing.T) {
	t.Parallel()
	p := parseHTML(t, `<div class="swagger-ui"><a href="#/pets/list">List</a></div><a href="#/about">About</a>`)
	var routes []string
	for _, anchor := range p.Anchors() {
		if _, route, isRoute := strings.Cut(anchor.URL, "#"); isRoute {
			routes = append(routes, route)
		}
	}
	if len(routes) != 1 || routes[0] != "/about" {
		t.Errorf("the routes are %q", routes)
	}
}

func TestAHeadingThatScrollsClearOfTheNavbarStays(t *testing.T) {
	t.Parallel()
	prose := "<p>" + strings.Repeat("The tide turns twice a day. ", 20)
	p := parseHTML(t, `<main><h1>Tides</h1>`+prose+`<h2 id="springs" class="anchor anchorWithStickyNavbar_x1">Springs</h2>`+prose)
	if text := p.Text(true); !strings.Contains(text, "Springs") {
		t.Errorf("the heading is missing from %q", text)
	}
}

func TestEachOfDocsifysTabsHasItsLabel(t *testing.T) {
	t.Parallel()
	p := parseHTML(t, `<main><h1>Install</h1><div class="docsify-tabs">
		<button class="docsify-tabs__tab">Linux</button><div class="docsify-tabs__content"><p>Use apt.</div>
		<button class="docsify-tabs__tab">macOS</button><div class="docsify-tabs__content"><p>Use brew.</div></div></main>`)
	if got, want := strings.Join(strings.Fields(p.Text(true)), " "), "Install Linux Use apt. macOS Use brew."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
