package maincontent

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

const (
	asStory   = `<meta property="og:type" content="article">`
	asProduct = `<meta property="og:type" content="product">`
	asThread  = `<body itemtype="/QAPage">`

	// line is long enough to be prose, and too short to be a text.
	line = "High water comes about fifty minutes later on each day than it came on the day before that one, all year."
)

// A textCase is a page and the text of its main content, in which | ends a line.
type textCase struct{ name, html, want string }

func checkTexts(t *testing.T, cases []textCase) {
	t.Helper()
	for _, tt := range cases {
		content := Find(parse(t, strings.ReplaceAll(tt.html, "LINE", line)))
		got := strings.NewReplacer(sentences(), "PROSE", line, "LINE", "\n", "|").Replace(htmltree.Text(content.Root, content.Omit))
		if got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

// numbered repeats a text, with each # replaced by the number of the copy.
func numbered(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i+1)))
	}
	return all.String()
}

func TestPartsOfATextStay(t *testing.T) {
	t.Parallel()
	checkTexts(t, []textCase{
		{"tabs in a menu", `<div><p>PROSE</p><nav><ul class=nav><li class=nav-item><a role=tab class=nav-link href=#a>a</a></ul></nav><div role=tabpanel>b</div></div>`, "PROSE|a|b"},
		{"tabs over the whole text", asStory + `<div><a data-bs-toggle=tab href=#a>a</a></div><div class=tab-pane><p>PROSE</div>`, "a|PROSE"},
		{"tabs of the site", `<nav><a role=tab href=/a>a</a></nav><p>PROSE`, "PROSE"},
		{"title of a fold", `<p>PROSE<h2><button class=accordion-button>a</button></h2><div class=collapse>b</div>`, "PROSE|a|b"},
		{"fold after its button", `<p>PROSE<h2><button aria-expanded=false>a</button></h2><p hidden>LINE`, "PROSE|a|LINE"},
		{"button of a menu", `<p>PROSE<div><button aria-expanded=false aria-haspopup=menu>a</button></div>`, "PROSE"},
		{"fold named a drawer", `<main><p>PROSE<div class=accordion-drawer>LINE</div><div class=drawer>LINE</div>`, "PROSE|LINE"},
		{"folded admonition", `<p>PROSE<div class=callout><div>a</div><div hidden>b</div></div>`, "PROSE|a|b"},
		{"Sphinx's sidebar", asStory + `<p>PROSE<aside class=sidebar><p class=sidebar-title>a<p>b</aside>`, "PROSE|a|b"},
		{"admonition as an aside", asStory + `<p>PROSE<aside class="aside aside--tip"><p class=aside__title>a<p>b</aside>`, "PROSE|a|b"},
		{"aside in a manual", `<p>PROSE<aside>a</aside><p>b<aside><a href=/c>c</a></aside>`, "PROSE|a|b"},
		{"aside in a story", asStory + `<p>PROSE<aside>a</aside>`, "PROSE"},
		{"code in a widget", `<p>PROSE<div class=code-dropdown-toolbar><pre>a</pre></div>`, "PROSE|a"},
		{"linked heading", `<p>PROSE</p><a href=#a><h2 class=section-header>a</h2></a><p>b`, "PROSE|a|b"},
		{"formula", `<p>PROSE</p><mjx-container class="MathJax CtxtMenu_Attached_0"><math><mi>x</mi></math></mjx-container>`, "PROSE|x"},
		{"formula behind its picture", `<p>PROSE <span style="display: none"><math><mi>x</mi></math></span>`, "PROSE x"},
		{"not a hidden sentence with a formula", `<p>PROSE<p hidden><math><mi>x</mi></math> a`, "PROSE"},
		{"formula beside the text", `<div><p>PROSE</div><div><math><mi>x</mi></math></div>`, "PROSE|x"},
		{"tick", `<p>PROSE<ul><li><input type=checkbox checked> a</ul>`, "PROSE|(checked) a"},
		{"meaning of an icon", `<p>PROSE<table><tr><td><i class=sr-only>a</i><td>b <i class=sr-only>c</i></table>`, "PROSE|a\tb"},
		{"restaurant's menu", `<p>PROSE<div id=menu><p>LINE</div><div class=menu><a href=/a>LINE</a></div>`, "PROSE|LINE"},
		{"quoted post", asStory + `<p>PROSE<div class=social-embed><blockquote>a</blockquote></div>`, "PROSE|a"},
		{"link in an item", asStory + `<p>PROSE<ul><li><p>LINE<p><a href=/a>a</a></ul>`, "PROSE|LINE|a"},
		{"long opening", asStory + `<div class=a><p>PROSE</div><div class=entry-content><p>PROSE PROSE PROSE PROSE</div>`, "PROSE|PROSE PROSE PROSE PROSE"},
		{"introduction before the main region", `<div><h1>a</h1><p>LINE</div><div>b</div><main><p>PROSE</main>`, "a|LINE|PROSE"},
		{"word in a hash", `<p>PROSE<div class=element-ad0e60e>a</div><div class=kAdXeD>b</div><div class=ad2>c</div><div class=topAd>d</div>`, "PROSE|a|b"},
	})
}

func TestPicturesAndIconsStay(t *testing.T) {
	t.Parallel()
	for _, part := range []string{
		`<div class=wp-caption><img id=part src=a.jpg><p class=wp-caption-text>a</div>`,
		`<table><tr><td><svg id=part aria-label=Yes></svg></table>`,
	} {
		content := Find(parse(t, asStory+`<p>PROSE</p>`+part))
		var isKept bool
		for n := range htmltree.Elements(content.Root) {
			isKept = isKept || htmltree.Attr(n, "id") == "part" && !isOmitted(n, content)
		}
		if !isKept {
			t.Errorf("%s is dropped", part)
		}
	}
}

func isOmitted(n *html.Node, content Content) bool {
	return n != nil && (content.Omit[n] || isOmitted(n.Parent, content))
}

func TestFootnotesStay(t *testing.T) {
	t.Parallel()
	const text = asStory + `<div class=entry-content><p>PROSE<sup class=aside-link><a href=#n>1</a></sup></div><div>x</div>`
	checkTexts(t, []textCase{
		{"in a footer", text + `<footer><p id=n>a<p>b</footer>`, "PROSE1|a"},
		{"hidden", text + `<aside id=n hidden>a</aside>`, "PROSE1|a"},
		{"by an anchor", text + `<div><p><a name=n></a>a</div>`, "PROSE1|a"},
		{"by role", text + `<footer><p role=doc-footnote>a</footer>`, "PROSE1|a"},
		{"by name", text + `<ol class=footnotes><li>a</ol>`, "PROSE1|a"},
		{"by a script", `<p>PROSE<span data-note=n><a href=#>*</a></span><aside id=n hidden>a</aside>`, "PROSE*|a"},
		{"all links", asStory + `<p>PROSE<ol class=footnotes><li><a href=/a>a</a></ol>`, "PROSE|a"},
		{"in the margin", asStory + `<article><div><p>PROSE</div><p>LINE<aside><ol start=2><li>a</ol></aside><p>PROSE`, "PROSE|LINE|a|PROSE"},
		{"not a section", text + `<div id=n><h2>a</h2></div>`, "PROSE1"},
		{"not the site's small print", text + `<footer><p class=footnote>a</footer>`, "PROSE1"},
	})
}

func TestOperationsOfAnAPIStay(t *testing.T) {
	t.Parallel()
	const operations = `<div class=opblock id=operations-login><button aria-expanded=false><span>POST</span> <span>/login</span></button>
		<table id=post_login_responses><tr><td>200</table><button class=btn>Try</button></div>`
	checkTexts(t, []textCase{
		{"after a long description", `<div><h1>a</h1><p>PROSE</div><div>` + operations + `</div>`, "a|PROSE|POST /login|200"},
		{"with their server", `<h1>a</h1><p>LINE</p><select><option>/v1</select>` + operations, "a|LINE|/v1|POST /login|200"},
	})
}

func TestOptions(t *testing.T) {
	t.Parallel()
	checkTexts(t, []textCase{
		{"choices", `<p>PROSE<form><select><option>a<option>b</select></form>`, "PROSE|a / b"},
		{"an order", `<p>PROSE<form><select name=sort_by><option>a<option>b</select></form>`, "PROSE"},
		{"links", `<p>PROSE<form><select><option value=/a>a<option value=/b>b</select></form>`, "PROSE"},
		{"a part of an address", `<p>PROSE<form><input><select><option>a<option>b</select></form>`, "PROSE"},
	})
}

func TestListsKeepEveryRow(t *testing.T) {
	t.Parallel()
	const (
		text = `<div><p>PROSE</div>`
		card = `<div class="card CLASS"><img src=#.jpg><div class=card-header><a href=/#>Rope #</a></div><p>£#</div>`
	)
	cards := func(count int, class string) string { return numbered(count, strings.Replace(card, "CLASS", class, 1)) }
	rows := func(count int) string { return numbered(count, "|Rope #|£#") }
	checkTexts(t, []textCase{
		{"after a long text", `<div><h1>a</h1><p>PROSE</div><div>` + cards(4, "") + `</div>`, "a|PROSE" + rows(4)},
		{"plain rows", text + `<div>` + numbered(1000, `<div>Seat #</div>`) + `</div>`, "PROSE" + numbered(1000, "|Seat #")},
		{"called an article", asStory + `<h1>a</h1>` + text + `<div>` + cards(300, "") + `</div>`, "a|PROSE" + rows(300)},
		{"links called an article", asStory + `<h1>a</h1>` + text + `<ul>` + numbered(1000, `<li><a href=/#>Rope #</a>`), "a|PROSE" + numbered(1000, "|Rope #")},
		{"before the heading", `<div>` + cards(4, "") + `</div><div><h1>a</h1><p>PROSE</div>`, rows(4)[1:] + "|a|PROSE"},
		{"a row named for its goods", `<h1>a</h1><div>` + cards(4, "") + cards(1, "ginger-cookies") + `</div>`, "a" + rows(4) + rows(1)},
		{"rows named for their category", `<h1>a</h1><div>` + cards(4, "product_cat-cookies") + `</div>`, "a" + rows(4)},
		{"dishes", `<h1>a</h1><ul class=menu>` + numbered(4, `<li class=menu-item><h3 class=menu-title>Rope #</h3>£#`), "a" + rows(4)},
		{"in two parts", `<h1>a</h1><div>` + cards(20, "") + `</div><div>` + cards(1, "") + cards(1, "sponsored") + `</div>`, "a" + rows(20) + rows(1) + rows(1)},
		{"a sponsored row", `<h1>a</h1><div>` + cards(4, "") + cards(1, "sponsored") + `</div>`, "a" + rows(4) + rows(1)},
		{"rows named adverts", `<h1>a</h1><div>` + cards(20, "ad") + `</div>`, "a" + rows(20)},
		{"a list named a filter", `<h1>a</h1><div class=filter-results>` + cards(20, "") + `</div>`, "a" + rows(20)},
		{"not an advert among the rows", `<h1>a</h1><div>` + cards(4, "") + `<div class=ad>b</div></div>`, "a" + rows(4)},
		{"not what is related to a text", `<h1>a</h1><p>PROSE<div class=related>` + cards(4, "") + `</div>`, "a|PROSE"},
	})
}

func TestWhatIsAddedToATextGoes(t *testing.T) {
	t.Parallel()
	teasers := `<div>` + numbered(3, `<div><img src=#.jpg><a href=/#>The harbour reopens</a> on day # of the winter storms</div>`) + `</div>`
	titles := numbered(3, "|The harbour reopens on day # of the winter storms")
	const offer = asProduct + `<h1>a</h1><p>£5<form><button>b</button></form><p>PROSE</p>`
	checkTexts(t, []textCase{
		{"a form for replies", `<p>PROSE<form><label>a<textarea></textarea></label></form>`, "PROSE"},
		{"not a form that is the page", `<h1>a</h1><form><label>Your name<input></label></form>`, "a|Your name"},
		{"a custom element", `<p>PROSE</p><cart-drawer>a</cart-drawer><div class=recently-viewed>b</div>`, "PROSE"},
		{"a sidebar longer than the text", `<div><h1>a</h1><p>PROSE</div><div id=sidebar><p>PROSE PROSE</div>`, "a|PROSE"},
		{"teasers after a story", asStory + `<p>PROSE</p>` + teasers, "PROSE"},
		{"teasers after an offer", offer + teasers, "a|£5|b|PROSE"},
		{"not cards within a story", asStory + `<p>PROSE</p>` + teasers + `<p>PROSE`, "PROSE" + titles + "|PROSE"},
		{"not cards in a manual", `<p>PROSE</p>` + teasers, "PROSE" + titles},
		{"a copy for phones", `<p>PROSE<div class=md:hidden>LINE</div><div class=desktop>LINE</div>`, "PROSE|LINE"},
		{"not what only phones are told", `<p>PROSE<div class=md:hidden>LINE<p>a</div><div>LINE</div>`, "PROSE|LINE|a|LINE"},
		{"an author's rank", asThread + `<dl class=postprofile><dt><b class=username>a</b><dd>b</dl><p class=user-title>c<p>PROSE`, "a|PROSE"},
		{"a forum's notices", asThread + `<p class=bottom-notice>a<p>PROSE<p class=reactions>b`, "PROSE"},
		{"not an author's unmarked name", asThread + `<div class=user-info><b>a</b></div><p>PROSE`, "a|PROSE"},
	})
}
