package markdown

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

func tex(source string) string {
	return `<span class="math inline">` + html.EscapeString(source) + "</span>"
}

func TestFormulas(t *testing.T) {
	t.Parallel()
	display := func(source string) string { return strings.Replace(tex(source), "inline", "display", 1) }
	check(t, []example{
		{"not escaped", tex(`a_1 * [b] \{c\}`), `$a_1 * [b] \{c\}$`},
		{"on its own lines", "<ul><li>If" + display("a") + "then</ul>", "- If\n\n  $$\n  a\n  $$\n\n  then"},
		{"that would open a block", display("- a"), "$$- a$$"},
		{"in a heading", "<h2><b>On " + display("a") + "</b></h2>", "## On $a$"},
		{"in a cell", "<table><tr><th>a<th>b<tr><td>" + display(`|x|`) + "<td>" + tex(`\|y\|`), "| a | b |\n| --- | --- |\n" + `| $\|x\|$ | $\Vert{}y\Vert{}$ |`},
		{"neighbours", "if" + tex("a") + tex("b") + "2 H" + tex("_2") + "O", "if $a$ $b$ 2 H$_2$O"},
		{"in a link", `<a href="u">` + tex("a") + "</a>", "[$a$](u)"},
		{"beside a price", tex("n") + " cost $5", `$n$ cost \$5`},
		{"HTML", tex("a<b>c"), "$a< b>c$"},
	})
}

func TestPricesAreNoFormulas(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"$5 or $6", "$5-$10", "5$ or 6$", "US$5 and A$7", "$5 now or 6$ later", "Rated $$ to $$$", "$HOME/$USER", "$5, $6, $7.", "$5、送料込みで6$",
	} {
		check(t, []example{{text, `<script src="katex.js"></script>` + text, text}})
	}
}

func TestAlerts(t *testing.T) {
	t.Parallel()
	check(t, []example{
		{"titled", `<div class="admonition danger"><p class="admonition-title">Hot</p><p>a</p></div>b`, "> [!CAUTION]\n> **Hot**\n>\n> a\n\nb"},
		{"titled as its kind", `<div class="markdown-alert markdown-alert-tip"><p class="markdown-alert-title"><svg></svg>Tip</p>a</div>`, "> [!TIP]\n> a"},
		{"titled in another language", `<div class="warning"><h3 class="title">Achtung</h3>a</div>`, "> [!WARNING]\n> **Achtung**\n>\n> a"},
		{"folded", `<details class="hint"><summary>How</summary>a</details>`, "> [!TIP]\n> **How**\n>\n> a"},
		{"kind in an attribute", `<div class="callout" data-callout="bug">a</div>`, "> [!CAUTION]\n> a"},
		{"Bootstrap", `<div class="alert alert-info"><ul><li>a</ul></div>`, "> [!NOTE]\n>\n> - a"},
		{"laid out by a table", `<div class="admonitionblock important"><table><td class="icon"><i title="Important"></i><td>a</table></div>`, "> [!IMPORTANT]\n> a"},
		{"in an item", `<ul><li>a<aside class="note">b</aside><li>c</ul>`, "- a\n\n  > [!NOTE]\n  > b\n- c"},
		{"in a cell", `<table><tr><th>a<th>b<tr><td>1<td><div class="note"><b class="title">Note</b>2</div>`, "| a | b |\n| --- | --- |\n| 1 | **Note**<br>2 |"},
		{"empty", `<div class="alert alert-danger"></div>`, ""},
		{"only a name", `<p class="note">a</p><div class="callout">b</div><div class="info"><h3 class="title">c</h3></div>`, "a\n\nb\n\n### c"},
	})
}

func TestTaskLists(t *testing.T) {
	t.Parallel()
	const want = "- [x] a\n- [ ] b"
	check(t, []example{
		{"disabled boxes", `<ul><li><input type="checkbox" disabled checked> a<li><p><input type="checkbox" disabled>b</ul>`, want},
		{"named list", `<ul class="task-list"><li><label><input type="checkbox" checked></label>a<li><input type="checkbox">b</ul>`, want},
		{"state on the item", `<ul data-type="taskList"><li data-checked="true"><div><p>a</div><li data-checked="false">b</ul>`, want},
		{"filter", `<ul><li><input type="checkbox" name="size" disabled> XL</ul>`, "- (disabled) XL"},
		{"typed", `<ul><li>[x] a</ul>`, `- \[x\] a`},
	})
}

func TestFootnotes(t *testing.T) {
	t.Parallel()
	const mark, want = `Tides<sup><a href="#n1" id="r1">1</a></sup> turn.`, "Tides[^1] turn.\n\n[^1]: Twice."
	const list = `<ol><li id="n1"><p>Twice. <a href="#r1">↩</a></p></li></ol>`
	check(t, []example{
		{"list", mark + list, want},
		{"named link", `Tides<a class="footnote-ref" href="#n1">[1]</a> turn.<p id="n1">1. Twice.`, want},
		{"anchor in a paragraph", mark + `<p><a name="n1" href="#r1">[1]</a> Twice.`, want},
		{"term", mark + `<dl><dt id="n1"><a href="#r1">1</a><dd>Twice.</dl>`, want},
		{"link back only", `Tides<a href="#_ftn1">[1]</a> turn.<p><a href="//x#_ftnref1">[1]</a> Twice.`, want},
		{"sidenote", `Tides<label class="margin-toggle">⊕</label><input type="checkbox"><span class="sidenote">Twice.</span> turn.`, want},
		{"no links", `Tides<sup>1</sup> turn.<div class="footnotes"><ol><li>Twice.</ol></div>`, want},
		{"left out of the content", mark + `<div class="omit">` + list + "</div>", want},
		{"after a rule", "It is 5 m<sup>1</sup> deep.<sup>1</sup><hr><p><b>1</b> Twice.", "It is 5 m^1 deep.[^1]\n\n---\n\n[^1]: Twice."},
		{
			"lines of one paragraph", `a<a href="#x"><sup>*</sup></a> b<a href="#y"><sup>1</sup></a><p><a name="x">*</a> c<br><a name="y">1</a> d`,
			"a[^2] b[^1]\n\n[^2]: c\n\n[^1]: d",
		},
		{"two marks, two paragraphs", mark + mark + `<div id="n1"><p>a<p>b</div>c`, "Tides[^1] turn.Tides[^1] turn.\n\n[^1]: a\n\n    b\n\nc"},
		{"in a table", "<table><tr><th>a<th>b<tr><td>" + mark + `<td><p id="n1">Twice.</table>`, "| a | b |\n| --- | --- |\n| Tides[^1] turn. |  |\n\n[^1]: Twice."},
		{"mark left out", `<p class="omit">` + mark + `</p><ol><li id="n1">Twice.</ol>`, "1. Twice."},
		{"reference to a figure", `See <a href="#f">1</a>.<p id="f">Map`, "See [1](#f).\n\nMap"},
		{"reference to a section", mark + `<div id="n1"><h2>Moon</h2></div>`, "Tides[1](#n1) turn.\n\n## Moon"},
		{"text after a mark", `<sup><a href="#n1">1</a></sup>: a!<sup><a href="#n1">1</a></sup>(u)<p id="n1">javascript:f()`, `[^1]\: a\![^1]\(u)` + "\n\n[^1]: javascript: f()"},
	})
}

func TestHighlighters(t *testing.T) {
	t.Parallel()
	const want = "'''go\nf(\n\n7\n'''"
	lines := func(format string) string {
		var out strings.Builder
		for i, code := range []string{"f(", "", "7"} {
			out.WriteString(strings.NewReplacer("NUMBER", string(rune('1'+i)), "CODE", code).Replace(format))
		}
		return out.String()
	}
	code, numbers := lines("CODE\n"), lines("<div>NUMBER</div>")
	check(t, []example{
		{"Pygments", `<div class="highlight-go"><pre>` + lines(`<span class="linenos">NUMBER</span><span>CODE</span>`+"\n"), want},
		{"Chroma", `<pre><code data-lang="go">` + lines(`<span style="display:flex"><span style="user-select:none">NUMBER</span><span>CODE`+"\n</span></span>"), want},
		{"Prism", `<div class="code-toolbar"><pre class="language-go">` + code + `</pre><div class="toolbar"><span>Go</span><button>Kopieren</button></div></div>`, want},
		{"hljs", `<pre><code class="hljs go"><div class="code-header"><span>go</span><button>Copy</button></div>` + code, want},
		{"hljs with numbers", `<pre><code class="go"><table>` + lines(`<tr><td class="hljs-ln-numbers">NUMBER</td><td class="hljs-ln-code">CODE</td></tr>`), want},
		{"Shiki", `<pre data-language="go"><code>` + lines(`<span class="line">CODE</span>`), want},
		{"VitePress", `<div class="language-go"><button class="copy"></button><span class="lang">go</span><pre>` + code + `</pre><div class="line-numbers-wrapper">` + numbers, want},
		{"Twoslash", `<pre lang="go"><span><span class="twoslash-popup-container">func f()</span>f</span>(`, "'''go\nf(\n'''"},
		{
			"Expressive Code", `<div class="expressive-code"><figure><figcaption><span class="sr-only">Terminal</span></figcaption><pre data-language="go">` +
				lines(`<div class="ec-line"><div class="gutter"><div class="ln">NUMBER</div></div><div class="code">CODE</div></div>`) +
				`</pre><div class="copy"><button>Copy</button></div>`, want,
		},
		{"Rouge", `<div class="language-go"><pre><code><table><td class="rouge-gutter"><pre>1 2 3</pre><td class="rouge-code"><pre>` + code, want},
		{"note within the pre", `<pre lang="go"><code>` + code + `</code><div>It prints nothing.</div></pre>`, want + "\n\nIt prints nothing."},
		{"Docusaurus", `<pre class="language-go"><code>` + lines(`<span class="token-line"><span>CODE</span><br></span>`), want},
		{"Hexo", `<figure class="highlight go"><table><td class="gutter"><pre>1<br>2<br>3</pre><td><pre>` + lines(`<span class="line">CODE</span><br>`), want},
		{"rows of two boxes", `<pre lang="go">` + lines(`<div class="flex"><span>NUMBER</span><div>CODE</div></div>`), want},
		{"CodeMirror 5", `<div class="CodeMirror" data-lang="go"><pre>xxx</pre><div class="CodeMirror-code">` + lines(`<div><div class="CodeMirror-linenumber">NUMBER</div><pre>CODE</pre></div>`), want},
		{"CodeMirror 6", `<div class="cm-editor"><div class="cm-gutters">` + numbers + `</div><div class="cm-content" data-language="go">` + lines(`<div class="cm-line">CODE</div>`), want},
		{"GitHub", `<table class="js-file-line-container" data-tagsearch-lang="Go">` + lines("\n<tr>\n  <td class=\"blob-num\"></td>\n  <td>CODE</td>\n</tr>"), want},
		{"SyntaxHighlighter", `<div class="syntaxhighlighter go"><table><td class="gutter">` + numbers + `<td><div class="container">` + lines(`<div class="line numberNUMBER"><code>CODE</code></div>`), want},
		{"a chat's answer", `<pre><div><div>go<button>Copy</button></div><div><code>` + code, want},
		{"label alone", `<div class="code-example"><div><span class="language-name">Go</span></div><pre>` + code, want},
		{"code as a block", `<code class="language-go" style="white-space: pre">` + code, want},
		{"pieces", `<code class="hl lean block">#eval 1</code> <pre class="hl lean lean-output">1</pre>`, "'''lean\n#eval 1\n1\n'''"},
		{"title", `<figure class="code"><figcaption>main.go<button>Copy</button></figcaption><pre lang="go">` + code, "main.go\n\n" + want},
		{"text beside it", `<div><div class="copy">Read this.</div><pre lang="go">` + code + `</pre><button>Next</button></div>`, "Read this.\n\n" + want + "\n\nNext"},
		{"numbers that are code", `<pre><span class="m">1</span> one` + "\n" + `<span class="m">2</span>`, "'''\n1 one\n2\n'''"},
	})
}

// TestMarkedTextStaysText has a parser of Markdown read the output, with footnotes and without.
func TestMarkedTextStaysText(t *testing.T) {
	t.Parallel()
	pieces := strings.Fields("< > img b / ! [ ] ( ) ^ 1 : ` $ \\ % javascript:f # - * \" = {")
	pieces = append(pieces, " ", "\n", "[a](u)", "<b>")
	random := rand.New(rand.NewPCG(7, 8))
	text := func() string {
		var out strings.Builder
		for range 1 + random.IntN(6) {
			out.WriteString(pieces[random.IntN(len(pieces))])
		}
		return html.EscapeString(out.String())
	}
	const page = `<p>@<span class="math inline">@</span>@<code>@</code><span class="math display">@</span>@<sup><a href="#n">1</a></sup>@` +
		`<div class="admonition note"><p class="title">@</p>@</div><ul class="task-list"><li><input type="checkbox">@</ul>` +
		`<b role="tab" aria-controls="t">@</b><p></p><div id="t">@</div><p id="n">@ and more`
	live := regexp.MustCompile(`<img|<b>|<a href="[^#]|<h\d|<!--`)
	for _, extensions := range [][]goldmark.Extender{{extension.Footnote, extension.TaskList}, nil} {
		parser := goldmark.New(goldmark.WithExtensions(extensions...), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))
		for range 2000 {
			document := regexp.MustCompile("@").ReplaceAllStringFunc(page, func(string) string { return text() })
			got, err := render(document)
			var out bytes.Buffer
			if err != nil || parser.Convert([]byte(got), &out) != nil || live.Match(out.Bytes()) {
				t.Fatalf("%s\ngave %v and\n%s\nwhich reads as\n%s", document, err, got, &out)
			}
		}
	}
}
