package page_test

import (
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestMainContentKeepsTheBuyForm(t *testing.T) {
	t.Parallel()
	const frame = `<title>Lampe</title><header><form><input type=search><button>Suchen</button></form></header><main><h1>Lampe</h1>OFFER
		<div class=description><p>Eine solide Lampe aus unserer Werkstatt, eine Woche lang geprüft, bevor sie verpackt und verschickt wird.</div>
		<div class=share><button>Teilen</button></div><form><input type=email><input type=submit value=Abonnieren></form></main>`
	for offer, want := range map[string]string{
		`<p>12,90 €<form><button class="btn btn-primary"><span class=btn-label>Kaufen</span></button></form>`:                    "Kaufen",
		`<p>12,90 €<form><button disabled>Ausverkauft</button></form>`:                                                           "Ausverkauft (disabled)",
		`<p>12,90 €<form><input type=submit value=Kaufen disabled></form>`:                                                       "Kaufen (disabled)",
		`<p class=price>129 kr<div><button>Köp</button></div>`:                                                                   "Köp",
		`<p>$5<form><div class=dropdown><select><option selected>S<option disabled>XL</select></div><button>Buy</button></form>`: "S (selected) / XL (disabled)",
		`<p>$5<form><label><input type=radio checked>Red</label><button>Buy</button></form>`:                                     "(checked) Red",
		`<p>$5<div><a role=button aria-disabled=true>Kaufen</a></div>`:                                                           "Kaufen (disabled)",
		`<p>$5<div role=button aria-disabled=true>Kaufen</div>`:                                                                  "Kaufen (disabled)",
		`<p>$5<div><a href=# class="btn disabled">Kaufen</a></div>`:                                                              "Kaufen (disabled)",
		`<p>$5<div><button disabled aria-label=Kaufen><svg></svg></button></div>`:                                                "Kaufen (disabled)",
		`<p>$5<div><button disabled><i class=cart></i></button></div>`:                                                           "(disabled)",
		`<p>$5<div><button>Merken</button></div><div><button disabled title=Kaufen></button></div>`:                              "Kaufen (disabled)",
		`<p>$5<div><label><input type=checkbox checked>Lagernd</label></div><div><button>Buy</button></div>`:                     "(checked) Lagernd",
		`<p>$5<div><label><input type=checkbox checked disabled>Lagernd</label></div>`:                                           "(disabled, checked) Lagernd",
		`<p>$5<ul><li role=radio aria-checked=true>S<li aria-disabled=true>XL</ul><button>Buy</button>`:                          "XL (disabled)",
	} {
		p := testkit.Must(page.Parse(page.Rendered("https://shop.example/p", 200, strings.Replace(frame, "OFFER", offer, 1))))
		for _, content := range []string{testkit.Must(p.Markdown(true)), p.Text(true)} {
			testkit.Contains(t, content, want)
			for _, chrome := range []string{"Suchen", "Teilen", "Abonnieren"} {
				testkit.Equal(t, chrome+" in "+content, strings.Contains(content, chrome), false)
			}
		}
	}
}

func TestADocumentsOwnControlsShowNoState(t *testing.T) {
	t.Parallel()
	const manual = `<title>Install</title><main><h1>Install</h1><p>Choose your system below, and run the command that its tab shows in a terminal.
		<div><input type=radio id=a checked><label for=a>Linux</label><input type=checkbox checked aria-label=Menu><pre>make install</pre></div>
		<button disabled aria-label=Copy></button> <a role=button aria-disabled=true title=Back></a> <span role=tab aria-selected=true>Notes</span></main>`
	p := testkit.Must(page.Parse(page.Rendered("https://docs.example/", 200, manual)))
	testkit.Lacks(t, testkit.Must(p.Markdown(true))+p.Text(true), "checked", "disabled", "selected", "Menu", "Copy", "Back")
}
