package page

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestAMarkdownFileIsPassedOn(t *testing.T) {
	t.Parallel()
	const file, fenced = "# Tides\n\n*Twice* a day", "```\n# Tides\n\n*Twice* a day\n```"
	for _, c := range []struct{ contentType, path, want string }{
		{"text/markdown; charset=utf-8", "/tides", file},
		{"text/x-markdown", "/tides", file},
		{"text/plain", "/README.MD?raw=1", file},
		{"text/plain", "/tides.txt?from=a.md", fenced},
		{"text/csv", "/tides.md", fenced},
	} {
		src := source(c.contentType, file+"\n")
		src.URL = "https://example.com" + c.path
		testkit.Equal(t, c.contentType+" at "+c.path, markdownOf(t, parse(t, src), true), c.want)
	}
}

func TestMainContentKeepsPanelsFoldsAndFormulas(t *testing.T) {
	t.Parallel()
	const document = `<main><p>The harbour is open all year, and the tide tables are printed in the autumn for the year that follows.</p>
		<div class="tabs"><input type="radio"><label>North</label><input type="radio"><label>South</label></div>
		<div><div>Deep.</div><div style="display:none">Shallow.</div></div>
		<aside class="callout callout-tip"><div class="callout-title">Ropes</div><div class="callout-content" style="display:none">Bring two.</div></aside>
		<mjx-container class="MathJax CtxtMenu_Attached_0" display="true"><math><mi>h</mi></math></mjx-container>`
	testkit.Contains(t, markdownOf(t, parse(t, source("text/html", document)), true),
		"**North**\n\nDeep.\n\n**South**\n\nShallow.", "> [!TIP]\n> **Ropes**\n>\n> Bring two.", "$$\nh\n$$")
}

// generatorTags are pieces of the markup that is rewritten, to be put together in ways that no generator would.
var generatorTags = strings.Split(`<p>|</p>|<div>|</div>|<span>|</span>|<pre>|</pre>|<code>|<table>|<td>|<tr>|<ol>|<li>|<br>|<hr>|<h2>|</h2>|`+
	`<sup>|</sup>|<sub>|<rt>|<math>|<mfrac>|<mtable>|<mo>|<svg>|<g data-mml-node="math">|<g data-mml-node="mroot">|<mjx-container>|<mjx-math>|`+
	`<mjx-munder>|<mjx-box>|<mjx-msqrt>|<span class="katex">|<span class="mfrac">|<span class="vlist">|<span class="msupsub">|`+
	`<span class="sqrt">|<span class="accent">|<span class="MathJax">|<script type="math/tex">x</script>|<span class="math inline">|`+
	`<div class="cm-editor">|<div class="cm-content">|<code class="hl block">|<div class="code header">|<button class="copy">|`+
	`<div role="tab" aria-controls="a">|<div role="tabpanel" id="a">|<ul class="tabs">|<div class="tabs">|<input type="radio">|<label>|`+
	`<ul class="task-list">|<input type="checkbox">|<li class="checked">|<i data-checked>|<div class="admonition tip">|<b class="title">|`+
	`<a href="#a">1</a>|<a name="a">|<span class="sidenote">|<div class="footnotes">|<span class="num">|<span class="den">|`+
	`<span class="sr-only">|<i class="fa-check"></i>|<img alt="\pi">|<noscript><img src="a.png"></noscript>|<table class="ltx_eqn_table">|`+
	`<body class="math" role="tab" data-checked>|<html class="tabs" role="tab">|1|12|go|word| |$|\(x^2\)|/`, "|")

func readAll(t *testing.T, document string) {
	t.Helper()
	p, err := Parse(source("text/html", document))
	if err != nil {
		return
	}
	for _, main := range []bool{false, true} {
		if got := markdownOf(t, p, main); strings.Trim(got, "\n") != got || got != markdownOf(t, p, main) {
			t.Errorf("%s\ngave Markdown that has an empty line at an end, or that changes:\n%q", document, got)
		}
	}
}

func TestJumbledMarkupIsRead(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(9, 10))
	for range 5000 {
		var document strings.Builder
		for range 1 + random.IntN(25) {
			document.WriteString(generatorTags[random.IntN(len(generatorTags))])
		}
		readAll(t, document.String())
	}
}

func FuzzGeneratorsMarkup(f *testing.F) {
	f.Add(strings.Join(generatorTags, ""))
	f.Fuzz(readAll)
}
