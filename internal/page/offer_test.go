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
