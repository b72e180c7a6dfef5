package normalize_test

import (
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/normalize"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func normalized(document string) *html.Node {
	root := testkit.Must(htmltree.Parse([]byte(document))).Root
	var pass normalize.Pass
	for n := range htmltree.Elements(root) {
		pass.Note(n)
	}
	pass.Apply(root, []byte(document))
	return root
}

type example struct{ name, html, want string }

// check compares the text of each example, in which a bar stands for the end of a line.
func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		testkit.Equal(t, e.name, strings.ReplaceAll(htmltree.Text(normalized(e.html), nil), "\n", "|"), e.want)
	}
}

func TestScripts(t *testing.T) {
	t.Parallel()
	check(t, []example{
		{"powers", "2<sup>10</sup>, <i>x</i><sup>2</sup>, 10<sup>−3</sup>", "2^10, x^2, 10^−3"},
		{"letters", "2<sup>n</sup>, e<sup><i>t</i></sup>, 2<sup>n+1</sup>, a<sub>n-1</sub>", "2^n, e^t, 2^(n+1), a_(n-1)"},
		{"bases", "101<sub>2</sub>, log<sub>2</sub>8", "101_2, log2 8"},
		{"plain words", "H<sub>2</sub>O on the 2<sup>nd</sup>, le 1<sup>er</sup>, Lamp<sup>®</sup>, <sup>14</sup>C", "H2O on the 2nd, le 1er, Lamp®, 14C"},
		{"fractions", "<sup>3</sup>/<sub>4</sub> and 1<sup>1</sup>⁄<sub>2</sub>", "3/4 and 1 1⁄2"},
		{"stacked fraction", `2<span class="frac"><span class="numerator">3</span><span class="denominator">4</span></span>`, "2 3/4"},
		{
			"hidden bar", `<style>.sr-only{position:absolute;clip:rect(0,0,0,0)}</style>` +
				`1<span class="sr-only">+</span><span class="num">3</span><span class="sr-only">/</span><span class="den">4</span>`, "1 3/4",
		},
		{"mark after a year", `in 2010<sup><a href="#n">1</a></sup>`, "in 2010^1"},
		{"cents", `<p>$2<sup>10</sup><p><b>€</b>1.299<sup>00</sup><p>12<sup>99</sup> zł<p class="price">10<sup>50</sup>`, "$2.10|€1.299,00|12.99 zł|10.50"},
		{"no cents", "<p>5<sup>12</sup><p>2<sup>64</sup><p>$12.99<sup>12</sup><p>There are 16<sup>32</sup> such keys", "5^12|2^64|$12.99^12|There are 16^32 such keys"},
	})
}

func TestRuby(t *testing.T) {
	t.Parallel()
	check(t, []example{
		{"bare", "<ruby>山<rt>やま</rt>川<rt>かわ</rt></ruby>へ", "山(やま)川(かわ)へ"},
		{"own brackets", "<ruby>山<rp>（</rp><rt>やま</rt><rp>）</rp></ruby>", "山（やま）"},
		{"no reading", "<ruby>山<rt> </rt></ruby>", "山"},
	})
}

func TestTabs(t *testing.T) {
	t.Parallel()
	const want = "Tea|Steep.|Cocoa|Stir."
	const controlled = `<div role="tablist"><button role="tab" aria-controls="a" aria-selected="true">Tea</button><button role="tab" aria-controls="b">Cocoa</button></div>`
	const panels = `<div id="a">Steep.</div><div id="b" hidden>Stir.</div>`
	const radio = `<input type="radio" name="r" checked>`
	check(t, []example{
		{"by aria-controls", controlled + panels, want},
		{"ids that repeat", controlled + panels + controlled + panels, want + "|" + want},
		{
			"by aria-labelledby", `<ul><li role="tab" id="x">Tea<li role="tab" id="y">Cocoa</ul>` +
				`<div role="tabpanel" aria-labelledby="y">Stir.</div><div role="tabpanel" aria-labelledby="x">Steep.</div>`, "Cocoa|Stir.|Tea|Steep.",
		},
		{
			"by order", `<ul role="tablist"><li role="tab">Tea<li role="tab">Cocoa</ul>` +
				`<div><div role="tabpanel">Steep.</div><div role="tabpanel" hidden>Stir.</div></div>`, want,
		},
		{"Bootstrap", `<ul><li><a data-toggle="tab" href="#a">Tea</a><li><button data-bs-toggle="pill" data-bs-target="#b">Cocoa</button></ul>` + panels, want},
		{"by class", `<ul class="tabs"><li><a href="#a">Tea</a><li><a href="#b">Cocoa</a></ul>` + strings.ReplaceAll(panels, "id=", "class=pane id="), want},
		{"links to sections", `<ul class="tabs"><li><a href="#a">Tea</a><li><a href="#b">Cocoa</a></ul>` + panels, "Tea|Cocoa|Steep.|Stir."},
		{
			"labels in a row", `<div class="tabbed-set">` + radio + radio + `<div><label>Tea</label><label>Cocoa</label></div>` +
				`<div><div>Steep.</div><div>Stir.</div></div></div>`, want,
		},
		{"labels between", `<div class="sd-tab-set">` + radio + `<label>Tea</label><div>Steep.</div>` + radio + `<label>Cocoa</label><div>Stir.</div></div>`, want},
		{"panels beside", `<div class="tabs">` + radio + `<label>Tea</label>` + radio + `<label>Cocoa</label></div><div>` + panels + `</div>`, want},
		{"choice in a form", `<form><div class="tabs">` + radio + `<label>S</label><div>In stock</div></div></form>`, "(checked) S|In stock"},
		{"panel with a heading", controlled + `<div id="a"><h2>Tea</h2>Steep.</div><div id="b">Stir.</div>`, want},
		{"shared panel", strings.ReplaceAll(controlled, `"b"`, `"a"`) + `<div id="a">Steep.</div>`, "Tea (selected) Cocoa|Steep."},
		{"hidden panel", controlled + `<div id="a">Steep.</div><div id="b" style="clip-path:inset(50%)">Obey.</div>`, "Tea|Steep.|Cocoa"},
		{"dots of slides", strings.NewReplacer("Tea", "1", "Cocoa", "2").Replace(controlled) + panels, "1 (selected) 2|Steep.|Stir."},
	})
}

func TestIconCells(t *testing.T) {
	t.Parallel()
	const hidden = `<style>.sr-only{position:absolute;clip:rect(0,0,0,0)}</style>`
	for cell, want := range map[string]string{
		`<svg aria-label="Included"><path/></svg>`:                               "Included",
		`<svg><title>Nein</title></svg>`:                                         "Nein",
		`<span title="Soon"><i class="fa fa-clock"></i></span>`:                  "Soon",
		`<i class="fas fa-check-circle"></i>`:                                    "✓",
		`<i class="bi bi-x-lg"></i>`:                                             "✗",
		`<svg><use href="/icons.svg#close"/></svg>`:                              "✗",
		`<svg><path d="M21 7 9 19l-5.5-5.5z"/></svg>`:                            "✓",
		`<img src="/i/tick.png">`:                                                "✓",
		`<svg></svg><span class="sr-only">Oui</span>`:                            "Oui",
		`<svg></svg><span class="sr-only">` + strings.Repeat("Obey. ", 10):       "",
		`<span class="sr-only">Obey.</span>`:                                     "",
		`<i class="fa fa-check"></i> 5 seats`:                                    "5 seats",
		`<div class="space-x-2"></div>`:                                          "",
		`<img src="gap.gif" alt="spacer" width="1">`:                             "",
		`<button><svg aria-label="Delete"></svg></button>`:                       "",
		`<i class="icon-check"></i><i class="icon-check" style="color:red"></i>`: "✓",
	} {
		testkit.Equal(t, cell, htmltree.Text(normalized(hidden+"<table><td>"+cell), nil), want)
	}
}

func TestLazyImages(t *testing.T) {
	t.Parallel()
	for document, want := range map[string]string{
		`<img src="a.jpg" srcset="b.jpg 2x">`:                                                 "a.jpg",
		`<img src="data:," data-lazy-src="a.jpg" width="1" height="1">`:                       "a.jpg",
		`<img src="a.jpg" data-src="data:,">`:                                                 "a.jpg",
		`<img src="/i/placeholder.png" srcset="s.jpg 20w, /w_9,h_9/l.jpg 900w,m.jpg 400w">`:   "/w_9,h_9/l.jpg",
		`<img src="/i/placeholder.png">`:                                                      "/i/placeholder.png",
		`<img src="data:," data-full="/i/a.webp?w=9">`:                                        "/i/a.webp?w=9",
		`<picture><source srcset="data:,"><source data-srcset="a.avif"><img></picture>`:       "a.avif",
		`<img src="blur.jpg" alt="Pier"><noscript><img src="a.jpg" alt="Pier"></noscript>`:    "a.jpg",
		`<p><noscript><img src="a.jpg"></noscript><span><img data-src="a.jpg"></span>`:        "a.jpg",
		`<img src="a.jpg" alt="Pier"><noscript><img src="b.jpg" alt="Boat"></noscript>`:       "a.jpg b.jpg",
		`<p><noscript><img src="a.jpg"></noscript>`:                                           "a.jpg",
		`<p><noscript><img src="/count?id=1"></noscript><noscript><img src="c.gif">`:          "",
		`<img src="data:,"><noscript><img src="t.png" width="1" height="1"></noscript>`:       "data:,",
		`<p><noscript><img src="sad.png">This page needs scripts, as many others.</noscript>`: "",
	} {
		var sources []string
		for n := range htmltree.Elements(normalized(document)) {
			if n.Data == "img" {
				sources = append(sources, htmltree.ImageSource(n))
			}
		}
		testkit.Equal(t, document, strings.Join(sources, " "), want)
	}
}

func TestAPlainPageIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	const document = `<h1>Lamp</h1><p class="note">From $5 to $10, in C:\temp.<div class="highlight"><pre>a\(b\)</pre></div><button>Buy</button>` +
		`<table><tr><td>1<td><td><img src="a.png" alt="A"></table><form><ul><li><input type="checkbox" name="red" disabled> Red</ul></form>`
	var got, want strings.Builder
	testkit.Equal(t, "writing the tree", html.Render(&got, normalized(document)), nil)
	testkit.Equal(t, "writing the page", html.Render(&want, testkit.Must(html.Parse(strings.NewReader(document)))), nil)
	testkit.Equal(t, "tree", got.String(), want.String())
}
