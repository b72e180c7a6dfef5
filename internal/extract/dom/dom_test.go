package dom_test

import (
	"testing"

	"github.com/andybalholm/cascadia"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
)

func TestStem(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"price": "price", "productTitle": "productTitle", "col-md-6": "col-md-6", "btAsinTitle": "btAsinTitle",
		"Item_name__x8Fq2": "Item_name__", "post-48213": "post-", "css-abc": "", "kQzXbW": "", "_3fx9a": "",
	} {
		testkit.Equal(t, name, dom.Stem(name), want)
	}
}

func TestStruck(t *testing.T) {
	t.Parallel()
	for markup, want := range map[string]bool{
		`<del><b>x</b></del>`:                           true,
		`<b style="text-decoration:line-through">x</b>`: true,
		`<b class="price price--old">x</b>`:             true,
		`<p class=sale><b class=a>x</b></p><style>i{} .sale > b.a, .z{text-decoration:line-through}</style>`: true,
		`<b class=a>x</b><style>.sale .a{text-decoration:line-through}</style>`:                              false,
		`<b class=a>x</b><style>.a:hover{text-decoration:line-through}</style>`:                              false,
		`<b class="gold-price">x</b>`: false,
	} {
		doc := dom.New(testkit.Must(page.Parse(page.Rendered("https://a.example/", 200, markup))))
		testkit.Equal(t, markup, doc.IsStruck(0), want)
	}
}

func FuzzASelectorSelectsItsElementAlone(f *testing.F) {
	s := shop.New(shop.Config{Pages: 8, JSONLD: true})
	for _, path := range s.Paths() {
		f.Add(string(s.Page(path)))
	}
	f.Add(`<p id=a><p id=a><fb:like/><svg><a id=b /><linearGradient/></svg><a name="x y"></a><x-y></x-y><x-z class="1a b:c"></x-z><template><a></a></template>`)
	f.Add("<p class=\vodd><p>")
	f.Fuzz(func(t *testing.T, markup string) {
		p, err := page.Parse(page.Rendered("https://a.example/", 200, markup))
		if err != nil || p.Root() == nil {
			return
		}
		doc := dom.New(p)
		for i, e := range doc.Elements[1:] {
			selector := doc.Selector(i + 1)
			matcher, selected := cascadia.MustCompile(selector), 0
			for _, other := range doc.Elements {
				if matcher.Match(other.Node) {
					selected++
				}
			}
			if selected != 1 || !matcher.Match(e.Node) {
				t.Errorf("%q selects %d elements, and should select one <%s>", selector, selected, e.Node.Data)
			}
		}
	})
}

func TestDigitsOfTwoElements(t *testing.T) {
	t.Parallel()
	for markup, want := range map[string]string{
		`$12<sup>99</sup>`:                     "$12.99",
		`1.299<span class="cents">00</span> €`: "1.299,00 €",
		`2<sup>10</sup>`:                       "2^10",
		`<b>12</b><i>34</i>`:                   "1234",
	} {
		doc := dom.New(testkit.Must(page.Parse(page.Rendered("https://a.example/", 200, markup))))
		testkit.Equal(t, markup, doc.Text, want)
	}
}
