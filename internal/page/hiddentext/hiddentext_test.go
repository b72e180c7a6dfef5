package hiddentext_test

import (
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/page/hiddentext"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func textOf(document string) string {
	root := testkit.Must(htmltree.Parse([]byte(document))).Root
	var d hiddentext.Document
	for n := range htmltree.Elements(root) {
		d.Note(n)
	}
	d.Blank(root)
	return strings.Join(strings.Fields(htmltree.Text(root, nil)), " ")
}

func TestWhatNoVisitorCouldSeeIsDropped(t *testing.T) {
	t.Parallel()
	for _, css := range []string{
		"font-size:0", "FONT-SIZE: 0px !important", "font: 0/0 a", "font-size:1px", "font-size:.01em", "text-indent:-9999px",
		"position:absolute;left:-9999px", "position:fixed;top:-100em", "position:absolute;top:-500px", "position:absolute;left:99999px", "position:absolute;left:-200vw",
		"margin-left:-10000px", "transform:translateX(-9999px)", "transform:scale(0)",
		"width:0;height:0;overflow:hidden", "height:0;overflow:hidden", "width:1px;height:1px;overflow:hidden;position:absolute",
		"position:absolute;clip:rect(0,0,0,0)", "clip-path:inset(50%)",
	} {
		testkit.Equal(t, "inline "+css, textOf(`<p>a</p><div style="`+css+`">x <b>y</b></div>b`), "a b")
		testkit.Equal(t, "rule "+css, textOf(`<p>a</p><div class="k n">x <b>y</b></div>b<style>/* } */ p{top:0} h1, body > .n {`+css+`}</style>`), "a b")
	}
	testkit.Equal(t, "transparent", textOf(`a<p style="opacity:0">x</p>`), "a")
}

func TestWhatAVisitorCanSeeOrOpenStays(t *testing.T) {
	t.Parallel()
	for _, document := range []string{
		`<div hidden>x</div>`,
		`<div role="tabpanel" style="position:absolute;left:-9999px">x</div>`,
		`<a href="#two"></a><div id="two" style="height:0;overflow:hidden">x</div>`,
		`<button></button><div style="max-height:0;overflow:hidden">x</div>`,
		`<style>.a{max-height:0;overflow:hidden;transition:max-height 1s}</style><div class="a">x</div>`,
		`<div class="accordion"><div style="height:0;overflow:hidden">x</div></div>`,
		`<div style="height:0;padding-bottom:56%;overflow:hidden">x</div>`,
		`<div style="height:0">x</div>`,
		`<div style="opacity:0;transform:translateY(20px)">x</div>`,
		`<div style="font-size:0"><span style="font-size:14px">x</span></div>`,
		`<style>ul{font-size:0} ul li{font-size:1rem}</style><ul><li>x</ul>`,
		`<link rel="stylesheet" href="a.css"><div style="font-size:0"><div class="cell">x</div></div>`,
		`<style>.a{position:absolute;left:-9999px}.a.on{left:0}</style><p class="a on">x</p>`,
		`<style>.a{position:absolute;left:-9999px}@media (min-width:40em){.a{left:auto}}</style><p class="a">x</p>`,
		`<style>@media print{.a{font-size:0}} .a::before{font-size:0} .a:hover{font-size:0}</style><p class="a">x</p>`,
		`<p style="font-size:0.9em;left:-9999px">x</p>`,
		`<div style="transform:translate3d(-1200px,0,0)"><div></div><div>x</div></div>`,
		`<style>p{font-size:12px !important}</style><p style="font-size:0">x</p>`,
		`<p style="opacity:0">x</p><script></script>`,
		`<table><td style="max-width:0;overflow:hidden">x</table>`,
	} {
		testkit.Equal(t, document, textOf(document), "x")
	}
}
