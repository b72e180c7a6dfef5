package markdown

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/normalize"
)

func render(document string) (string, error) {
	root, err := html.Parse(strings.NewReader(document))
	if err != nil {
		return "", err
	}
	var pass normalize.Pass
	omit := map[*html.Node]bool{}
	for n := range htmltree.Elements(root) {
		pass.Note(n)
		omit[n] = htmltree.HasToken(n, "class", "omit")
	}
	pass.Apply(root, []byte(document))
	return Render(Options{Omit: omit, HasFormulas: pass.HasFormulas(), Resolve: func(ref string) string {
		if strings.Contains(ref, ":") {
			return ""
		}
		return ref
	}}, root)
}

type example struct{ name, html, want string }

// check writes a backtick as an apostrophe, which a raw string can hold.
func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		got, err := render(strings.ReplaceAll(e.html, "'", "`"))
		if want := strings.ReplaceAll(e.want, "'", "`"); got != want || err != nil {
			t.Errorf("%s: got %v and\n%s\nwant\n%s", e.name, err, got, want)
		}
	}
}

func TestInline(t *testing.T) {
	t.Parallel()
	check(t, []example{
		{"marks hug their text", "a<b> b </b><i>c</i> <del>d</del><b> </b>", "a **b** *c* ~~d~~"},
		{"neighbours merge", "<b>a</b><strong>b</strong> <code>c</code><code>d</code>", "**ab** 'cd'"},
		{"nested marks", "<b>a <i>b</i></b>", "**a *b***"},
		{"emphasis that cannot end", "<b>Note:</b>text", "Note:text"},
		{"emphasis that cannot start", "f<i>(x)</i>", "f(x)"},
		{"emphasis across blocks", "<b><p>a<p>b</b>", "**a**\n\n**b**"},
		{"backticks in code", "<code>a'b</code> <code>'</code>", "'' a'b ' ''"},
		{"code is not escaped", "<code>*a* &lt;b&gt; <i>c</i></code>", "'*a* <b> c'"},
		{"link in code", `<code>f(<a href="t">T</a>)</code>`, "'f('['T'](t)')'"},
		{"breaks", "a<br>b<br><br>c<br>", "a  \nb\n\nc"},
		{"exponent", "10<sup>3</sup> on the 2<sup>nd</sup>", "10^3 on the 2nd"},
		{"links", `<a href="a">x</a><a href="b">y</a> <a href="c"></a><a href="javascript:f()">z</a>`, "[x](a)[y](b) z"},
		{"destination", `<a href="a b_(c)">x</a> <a href="a)&amp;lt;">y</a>`, `[x](a%20b_(c)) [y](a\)\&lt;)`},
		{"card", `<a href="u"><img src="i"><h3>Title</h3><p>Blurb</p></a>`, "[![](i)](u)\n\n### [Title](u)\n\nBlurb"},
		{"lazy images", `<img src="data:," data-src="a" alt="[x]"><img srcset="b 1x, c 2x">`, `![\[x\]](a)![](b)`},
		{"useless images", `<img src="data:,"><img src="a" width="1" height="1"><img>`, ""},
		{"omitted", `a<span class="omit">b</span><p class="omit">c</p>d`, "a\n\nd"},
	})
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	check(t, []example{
		{"HTML", "&lt;script&gt; &amp;amp; 1 &lt; 2 &amp; 3", `\<script> \&amp; 1 < 2 & 3`},
		{"split across nodes", "&lt;<span>b&gt;</span> &amp;<span>lt;</span>", `\<b> \&lt;`},
		{"marks", `*a* _b_ 'c' ~d~ [e](f) \ snake_case`, `\*a\* \_b\_ \'c\' \~d\~ \[e\](f) \\ snake_case`},
		{"line starts", "<p># a<p>- b<p>1. c<p>&gt;d<p>e<br>===<br>|-|", "\\# a\n\n\\- b\n\n1\\. c\n\n\\>d\n\ne  \n\\===  \n\\|-|"},
		{"harmless starts", `<p>-5<p>1.5<p>#1<p><a href="u">1. a</a>`, "-5\n\n1.5\n\n#1\n\n[1. a](u)"},
		{"bang before a link", `Go!<a href="u">x</a>`, `Go\![x](u)`},
		{"link definition", `<a href="u"><code>a]: b</code></a>`, `[a\]: b](u)`},
		{"heading's end", "<h1>C#</h1><h2>a ##</h2><h3>#", "# C#\n\n## a \\##\n\n### \\#"},
		{"language", `<pre class="language-a'&lt;b">x</pre>`, "'''\nx\n'''"},
	})
}

func TestBlocks(t *testing.T) {
	t.Parallel()
	check(t, []example{
		{"heading", `<h2><a href="#a"><b>a</b></a><br><div>b</div></h2><h3> </h3>`, "## a b"},
		{"rules", "<hr>a<hr><hr>b<hr>", "a\n\n---\n\nb"},
		{"quotes", "<blockquote><p>a<p>b<blockquote>c</blockquote></blockquote>d", "> a\n>\n> b\n>\n> > c\n\nd"},
		{"nested lists", "<ul><li>a<ol><li>b<li>c</ol><li><li>d</ul>e", "- a\n  1. b\n  2. c\n- d\n\ne"},
		{"list directly in a list", "<ul><li>a</li><ul><li>b</ul></ul>", "- a\n  - b"},
		{"numbering", `<ol start="9"><li>a<li><p>b<p>c<li value="20">d</ol>`, "9. a\n10. b\n\n    c\n20. d"},
		{"late start under text", `<ul><li>a<ol start="3"><li>b</ol></ul>`, "- a\n\n  3. b"},
		{"empty first item", "a<ul><li></li><li>b</ul>", "a\n\n- b"},
		{"item outside a list", "<li>a<li>b", "a\n\nb"},
		{"definitions", "<dl><div><dt>a<dd>b</div><dt><code>c</code><dd>d</dl>", "- **a**\n\n  b\n- 'c'\n\n  d"},
		{"code in an item", "<ul><li>a<pre>b\n\n c</pre></ul>", "- a\n\n  '''\n  b\n\n   c\n  '''"},
	})
}

func TestCode(t *testing.T) {
	t.Parallel()
	check(t, []example{
		{"spaces in spans", "<pre><span>if</span><span> </span>a:\n<span> </span><span> </span>b</pre>", "'''\nif a:\n  b\n'''"},
		{"fence inside", "<pre>''''\nx</pre>", "'''''\n''''\nx\n'''''"},
		{"language on code", `<pre><code class="hljs language-Go">x</code></pre>`, "'''go\nx\n'''"},
		{"language in data", `<pre data-lang="c++">x</pre>`, "'''c++\nx\n'''"},
		{"language as a brush", `<pre class="brush: js; gutter: false">x</pre>`, "'''js\nx\n'''"},
		{"language on a wrapper", `<div class="highlight-python3"><div class="highlight"><pre>x</pre>`, "'''python3\nx\n'''"},
		{"human language", `<div class="lang-en"><pre>x</pre>`, "'''\nx\n'''"},
		{"gutter", `<div class="highlight-c"><table><td class="linenos"><pre>1</pre><td><div><pre>x</pre></table>`, "'''c\nx\n'''"},
	})
}

func TestTables(t *testing.T) {
	t.Parallel()
	const ab = "| a | b |\n| --- | --- |\n"
	check(t, []example{
		{"caption", "<table><caption>c</caption><tr><th>a<th>b<tr><td>1<td>2", "c\n\n" + ab + "| 1 | 2 |"},
		{"no header", "<table><tr><th>a<td>1<tr><th>b<td>2", "|  |  |\n| --- | --- |\n| a | 1 |\n| b | 2 |"},
		{"bold header", "<table><tr><td><b>a</b><td><b>b</b><tr><td>1<td>2", "| **a** | **b** |\n| --- | --- |\n| 1 | 2 |"},
		{"rowspan", "<table><tr><th>a<th>b<tr><td rowspan=2>1<td>2<tr><td>3", ab + "| 1 | 2 |\n| 1 | 3 |"},
		{"rowspan to the end", "<table><tr><th>a<th>b<tr><td>1<td rowspan=0>2<tr><td>3<tbody><td>4", ab + "| 1 | 2 |\n| 3 | 2 |\n| 4 |  |"},
		{
			"two rows of headers", "<table><tr><th rowspan=2>k<th colspan=2>g<tr><th>a<th>b<tr><td>1<td colspan=2>2",
			"| k | g / a | g / b |\n| --- | --- | --- |\n| 1 | 2 | 2 |",
		},
		{"band", "<table><tr><th>a<th>b<tr><td colspan=99>note<tr><td>1<td>2", ab + "| note |  |\n| 1 | 2 |"},
		{"foot first", "<table><thead><td>a<td>b<tfoot><td>3<td>4<tbody><td>1<td>2", ab + "| 1 | 2 |\n| 3 | 4 |"},
		{"empty rows and columns", "<table><tr><th><th>a<th>b<tr><td><tr><td><td>1<td>2", ab + "| 1 | 2 |"},
		{"omitted cell", `<table><tr><th>a<th>b<tr><td class="omit">1<td>2`, ab + "|  | 2 |"},
		{"cell content", "<table><tr><th>a<th>b<tr><td>1|<p>- 2<td><pre>x|y\nz</pre>", ab + `| 1\|<br>- 2 | 'x\|y'<br>'z' |`},
		{"layout by role", `<table role="presentation"><tr><td>a<td>b<tr><td>c<td>d`, "a\n\nb\n\nc\n\nd"},
		{"layout around data", "<table><tr><td>x<td><table><tr><th>a<th>b<tr><td>1<td>2</table><tr><td>y", "x\n\n" + ab + "| 1 | 2 |\n\ny"},
		{
			"table in a cell", "<table><tr><th>a<th>b<tr><td>1<td>in<table><tr><td>x<td><p>y<p>z<tr><td><td>w</table>out",
			ab + `| 1 | in<br>x \| y z<br>\| w<br>out |`,
		},
		{"a line of code in a cell", "<table><tr><td><pre>f()</pre><td>new<tr><td><pre>g()</pre><td>old", "|  |  |\n| --- | --- |\n| 'f()' | new |\n| 'g()' | old |"},
		{"span bomb", "<table><tr><th>a<th>b<tr><td colspan=99999999999999999999 rowspan=65534>1<tr><td>2", "a\n\nb\n\n1\n\n2"},
	})
}

func TestOutputIsBounded(t *testing.T) {
	t.Parallel()
	for name, document := range map[string]string{
		"indents": strings.Repeat("<blockquote>", 400) + "<pre>" + strings.Repeat("x\n", 100_000),
		"spans":   "<table><tr><th>a<th>b<tr><td rowspan=0>" + strings.Repeat("x", 1<<20) + strings.Repeat("<tr><td>y", 100),
	} {
		if _, err := render(document); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s: got %v, want %v", name, err, ErrTooLarge)
		}
	}
}

func TestNoWordIsLost(t *testing.T) {
	t.Parallel()
	tags := strings.Fields("p b i del code a ul ol li dl dt dd blockquote pre h2 table tr td th br div")
	word := regexp.MustCompile(`w[A-Z]`)
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		var document strings.Builder
		for letter := 'A'; letter <= 'M'; letter++ {
			for range random.IntN(4) {
				document.WriteString([]string{"<", "<", "</"}[random.IntN(3)] + tags[random.IntN(len(tags))] + ` href="u">`)
			}
			document.WriteString("w" + string(letter) + []string{"", " ", ".", "*"}[random.IntN(4)])
		}
		got, err := render(document.String())
		if words := word.FindAllString(got, -1); err != nil || len(words) != 'M'-'A'+1 {
			t.Fatalf("%s\ngave %v and\n%s", document.String(), err, got)
		}
	}
}

// FuzzText checks that no text, however it is marked up, can start a tag or a link.
func FuzzText(f *testing.F) {
	f.Add("<img src=x>", "[a](b)")
	f.Add(`\`, "<b>")
	escaped, live := regexp.MustCompile(`\\.`), regexp.MustCompile("<[^ ]|[][`]")
	f.Fuzz(func(t *testing.T, a, b string) {
		a, b = html.EscapeString(a), html.EscapeString(b)
		got, err := render("<h1>" + a + "</h1><ul><li>" + a + "<b>" + b + "</b>" + a + "<br>" + b)
		if err != nil || live.MatchString(escaped.ReplaceAllString(got, "x")) {
			t.Errorf("got %v and %q", err, got)
		}
	})
}

func FuzzRender(f *testing.F) {
	f.Add("<table><td rowspan=0 colspan=3><ol start=7><li><a href=u><b>a<code>b</table><dl><dt>c<pre>d")
	f.Fuzz(func(t *testing.T, document string) {
		if got, _ := render(document); strings.HasPrefix(got, "\n") || strings.HasSuffix(got, "\n") {
			t.Errorf("%q has an empty line at an end", got)
		}
	})
}
