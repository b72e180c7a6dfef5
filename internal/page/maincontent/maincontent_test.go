package maincontent

import (
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/testkit/corpora"
	"github.com/trawlfleet/trawl/internal/testkit/cputime"
)

func parse(t *testing.T, document string) *html.Node {
	t.Helper()
	root, err := html.Parse(strings.NewReader(strings.ReplaceAll(document, "PROSE", sentences())))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// sentences stands in for PROSE in the cases below.
func sentences() string {
	return strings.TrimSpace(strings.Repeat("The tide comes in twice a day. ", 40))
}

func TestFind(t *testing.T) {
	t.Parallel()
	checkTexts(t, []textCase{
		{"tiny", `<h1>Hi</h1><p>One line`, "Hi|One line"},
		{"tiny in parts", `<div><p>One line that is rather longer than the other one is.</div><div>Two</div>`, "One line that is rather longer than the other one is.|Two"},
		{"only boilerplate", `<nav>a</nav><footer>b<p hidden>c</footer>`, "a|b"},
		{"only hidden", `<div hidden>a</div>`, "a"},
		{"empty", ``, ""},
		{"chrome", `<div id="mainMenu">a</div><p>PROSE</p><div role="contentinfo">b</div>`, "PROSE"},
		{"descent", `<div>a</div><div><p>PROSE<p>b</div><div>c</div>`, "PROSE|b"},
		{"text in parts", `<div class="part"><p>PROSE PROSE PROSE PROSE PROSE PROSE</div><div>a</div><div class="part"><p>PROSE</div>`, "PROSE PROSE PROSE PROSE PROSE PROSE|a|PROSE"},
		{"misnamed wrapper", `<div class="sidebar-layout"><p>PROSE</p><div class="sidebar">a</div></div>`, "PROSE"},
		{"topic in a name", `<p>PROSE</p><div class="tag-social">a</div><section id="cookies">b</section>`, "PROSE|a|b"},
		{"hidden", `<p>a<p hidden>b<p style="DISPLAY: none">c<p class="d-none">d<p class="sr-only">e`, "a"},
		{"hidden prose", `<h1>a</h1><p>b<p hidden>A whole sentence, which is far longer than all that the page shows to a reader.`, "a|b"},
		{"hidden on phones", `<p>a<p class="hidden md:block">b`, "a|b"},
		{"hidden until a script runs", `<p>Wait</p><div hidden><p>PROSE</p></div>`, "PROSE"},
		{"folded", `<p>a<div role="tabpanel" hidden>b</div><div hidden="until-found">c</div><details>d</details>`, "a|b|c|d"},
		{"hidden in a tab", `<div role="tabpanel">a<p hidden>b</div>`, "a"},
		{"comments", `<div><p>PROSE</p></div><div id="comments"><p>PROSE PROSE PROSE</div>`, "PROSE"},
		{"only comments", `<h1>a</h1><div class="comments"><p>PROSE</div>`, "a|PROSE"},
		{"question", `<body itemtype="/QAPage"><h1>a</h1><div><p>Why is it that the tide comes in twice a day, when the moon passes once?</div><div><p>PROSE</div>`,
			"a|Why is it that the tide comes in twice a day, when the moon passes once?|PROSE"},
		{"links in a story", asStory + `<p>PROSE<ul><li><a href="a">a</a></ul>`, "PROSE"},
		{"links in a manual", `<p>PROSE<ul><li><a href="a">a</a></ul>`, "PROSE|a"},
		{"name within a sentence", asStory + `<p>PROSE <span class="author">Ann</span><p class="author">Bo`, "PROSE Ann"},
		{"name within code", `<pre>a <span class="comment">b</span></pre><p>PROSE`, "a b|PROSE"},
		{"name within a table", `<p>PROSE<table><tr><th>a<th>b<tr><td class="date">c<td><i class="share">d</i></table>`, "PROSE|a\tb|c\td"},
	})
}

func TestHeading(t *testing.T) {
	t.Parallel()
	for document, want := range map[string]string{
		`<title>Tides - Post</title><h1><a href="/">Post</a></h1><main><p>News<h1>Tides</h1><p>PROSE`: "Tides",
		`<header class="topbar"><h1>Tides</h1></header><p>PROSE`:                                      "Tides",
		`<title>Tides - Post</title><p>PROSE<h1>Tides</h1><p>PROSE`:                                   "Tides",
		`<title>Post</title><header><h2>Post</h2></header><p>PROSE`:                                   "",
		`<h1 hidden>Unseen</h1><p>PROSE`:                                                              "",
		`<p>PROSE<h1>Part two</h1><p>PROSE`:                                                           "",
		`<div>PROSE<h1>Part two</h1>PROSE`:                                                            "",
		`<title>Tides - Post</title><header><h1>Post</h1></header><main><h1>High water</h1><p>PROSE`:  "High water",
	} {
		var got string
		if heading := Find(parse(t, document)).Heading; heading != nil {
			got = htmltree.Text(heading, nil)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", document, got, want)
		}
	}
}

func TestContentIsNeverEmpty(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"<div>", "</div>", "<nav>", "</nav>", "<main>", "<aside>", "<h1>", "</h1>", "<p>", "<pre>", "<td>", "<table>", `<a href="a">`, "</a>",
		"<div hidden>", `<div class="comments">`, `<div class="post-body">`, `<div class="toc">`, "<button>", "word", "PROSE",
		"<button role=tab>", "<div role=tabpanel>", "<form>", "<input>", "<select>", "<math>", "<li>", "<img>", `<a href="#n">1</a>`, `<p id="n">`,
	}
	random := rand.New(rand.NewPCG(9, 10))
	for range 5000 {
		document := ""
		for range random.IntN(12) {
			document += pieces[random.IntN(len(pieces))]
		}
		root := parse(t, document)
		if content := Find(root); htmltree.Text(root, nil) != "" && htmltree.Text(content.Root, content.Omit) == "" {
			t.Fatal(document)
		}
	}
}

// BenchmarkFind finds the main content of all WCXB's pages in each iteration.
func BenchmarkFind(b *testing.B) {
	var documents []*html.Node
	for _, file := range corpora.Files(b, "wcxb", "html/*.gz") {
		source, err := corpora.ReadFile(file)
		if err != nil {
			b.Fatal(err)
		}
		tree, err := htmltree.Parse(source)
		if err != nil {
			b.Fatal(err)
		}
		documents = append(documents, tree.Root)
	}
	defer cputime.Report(b)()
	for b.Loop() {
		for _, document := range documents {
			Find(document)
		}
	}
}
