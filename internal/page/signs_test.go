package page

import (
	"slices"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/page/missing"
)

func TestSigns(t *testing.T) {
	t.Parallel()
	const script = `<script src="app.js"></script>`
	items := strings.Repeat("<li>Kettle", 4)
	list, cards := script+"<ul>"+items+"</ul>", strings.Repeat(`<div class="card"><h2>Kettle</h2></div>`, 4)
	prose := "<p>" + strings.Repeat("word ", 100) + "</p>"
	for document, want := range map[string]missing.Kind{
		list + `<button>Lisää</button>`:                                          missing.List,
		list + `<p>4 of 20</p><div><a href="#">Lisää</a></div>`:                  missing.List,
		list + `<a class="load-more" href="?page=2">Lisää</a>`:                   missing.List,
		list + `<div id="x1"></div>`:                                             missing.List,
		list + `<span id="x1"></span><footer>Contact</footer>`:                   missing.List,
		script + `<main><div class="grid">` + cards + `</div><div class="h-8">`:  missing.List,
		script + cards + `<button type="button">Lisää</button>`:                  missing.List,
		script + `<ul>` + items + `<li hx-trigger="revealed">Kettle`:             missing.List,
		script + `<ul>` + items + `<li><button>Lisää</button>`:                   missing.List,
		script + `<div style="position:relative;height:30000px">` + cards:        missing.List,
		`<ul id="feed">` + items + `</ul><script>onscroll = () => feed</script>`: missing.List,

		list + `<div class="loader">Ladataan</div>`:                    missing.List,
		list + `<div id="scroll-anchor"></div>`:                        missing.List,
		list + `<form><button class="load-more">Lisää</button></form>`: missing.List,
		script + `<main>` + prose + `<ul id="list"></ul></main>`:       missing.List,

		script + prose + `<tide-card></tide-card>`:                              missing.Component,
		script + prose + `<div id="root"></div>`:                                missing.Component,
		`<div><template shadowrootmode="open">Tide</template></div>`:            missing.Component,
		`<p><iframe src="/inner"></iframe>`:                                     missing.Frame,
		script + `<body><div id="cookie-wall">` + prose + `</div><main></main>`: missing.Consent,

		"<ul>" + items + "</ul><button>Lisää</button>":                    "",
		list + prose + `<button>Lisää</button>`:                           "",
		list + `<h2>Reviews</h2><button>Lisää</button>`:                   "",
		list + `<form><button>Lisää</button></form>`:                      "",
		list + `<button class="add-to-cart">Osta</button>`:                "",
		list + `<button aria-haspopup="menu">Lisää</button>`:              "",
		list + `<a href="?page=2">Load more</a>`:                          "",
		list + `<button hidden>Ylös</button>`:                             "",
		list + `<div class="clearer"></div>`:                              "",
		list + `<span id="index-3"></span>` + prose:                       "",
		script + "<nav><ul>" + items + "</ul><button>Lisää</button>":      "",
		script + prose + `<ion-icon></ion-icon>`:                          "",
		`<iframe src="https://video.test/1"></iframe>`:                    "",
		`<iframe src="/pixel" width="0" height="0"></iframe>`:             "",
		script + `<body><div id="cookie-bar">Cookies</div><main>` + prose: "",
	} {
		var kinds []missing.Kind
		for _, sign := range parseHTML(t, document).Signs() {
			kinds = append(kinds, sign.Kind)
		}
		if want == "" && kinds != nil || want != "" && !slices.Contains(kinds, want) {
			t.Errorf("%s: got %q, want %q", strings.ReplaceAll(document, prose, "…"), kinds, want)
		}
	}
}
