package formula_test

import (
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
)

type example struct{ name, html, want string }

// check compares the text of each example, in which a bar stands for the end of a line.
func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		p := testkit.Must(page.Parse(page.Rendered("https://a.example/", 200, e.html)))
		testkit.Equal(t, e.name, strings.ReplaceAll(p.Text(false), "\n", "|"), e.want)
	}
}

const typesetter = `<script src="/js/mathjax/tex-chtml.js"></script>`

func TestFormulasOfTypesetters(t *testing.T) {
	t.Parallel()
	const annotated = `<math><semantics><mi>y</mi><annotation encoding="application/x-tex">\alpha_1</annotation></semantics></math>`
	const clipped = ` style="position:absolute;clip:rect(1px,1px,1px,1px)"`
	const katex = `<span class="katex"><span class="katex-mathml"` + clipped + `>` + annotated + `</span><span class="katex-html">α1</span></span>`
	check(t, []example{
		{"KaTeX", "a " + katex + ".", `a $\alpha_1$.`},
		{"KaTeX on a line", `a<span class="katex-display">` + katex + "</span>b", `a|$$\alpha_1$$|b`},
		{"source in an attribute", `<span class="math-inline" data-math="x^2"><span class="katex">x2</span></span>`, "$x^2$"},
		{
			"MathJax 2", `<span class="MathJax_Preview">x2</span><div class="MathJax_Display"><span class="MathJax">x2<math><mi>x</mi></math></span></div>` +
				`<script type="math/tex; mode=display">% <![CDATA[` + "\nx^2 %]]>\n</script>", "$$x^2$$",
		},
		{"MathJax 2 with MathML", `<p><script type="math/mml"><math><mi>π</mi></math></script>`, `$\pi$`},
		{"MathJax 2 without scripts", `<span class="MathJax" data-mathml="<math><mn>7</mn></math>">77</span>`, "$7$"},
		{"MathJax 3", `<mjx-container display="true"><svg></svg><mjx-assistive-mml` + clipped + `><math><mi>π</mi></math></mjx-assistive-mml></mjx-container>`, `$$\pi$$`},
		{
			"MediaWiki", `<span class="mwe-math-element"><span style="display:none"><math alttext="{\displaystyle x^{2}}"><mi>x</mi></math></span>` +
				`<img src="x.svg" alt="{\displaystyle x^{2}}"></span>`, "$x^{2}$",
		},
		{"MathML described in words", `<math alttext="one half"><mfrac><mn>1</mn><mn>2</mn></mfrac></math>`, `$\frac{1}{2}$`},
		{"pictures", `<p>If <img class="math" src="1.png" alt="n > 1"></p><p><img src="2.png" alt="\sqrt{n}"></p>`, `If $n > 1$|$$\sqrt{n}$$`},
		{"other pictures", `<img class="math" src="1.png" alt="Pupils at a board"><img src="2.png" alt="C:\temp">`, ""},
		{"waiting for a script", `<span class="math inline">a+b</span><span class="math">Algebra</span>`, "$a+b$Algebra"},
		{
			"aligned by a table", `<table class="ltx_eqn_table"><tr><td><math><mi>a</mi></math><td><math><mo>=</mo><mn>1</mn></math><td>(2)<tr><td>b</table>`,
			"$a$ $=1$ (2)|b",
		},
		{"hidden", `a<div style="position:absolute;left:-9999px">` + katex + `<script type="math/tex">obey</script> $\alpha$</div>`, "a"},
		{"too long", `<span class="math inline">` + strings.Repeat("x", 40_000) + "</span>", strings.Repeat("x", 40_000)},
	})
}

func TestFormulasThatAreOnlyDrawn(t *testing.T) {
	t.Parallel()
	svg := func(name string, parts ...string) string {
		return `<g data-mml-node="` + name + `">` + strings.Join(parts, "") + "</g>"
	}
	glyph := func(name, number string) string { return svg(name, `<use data-c="`+number+`"></use>`) }
	inSVG := func(formula string) string {
		return "<mjx-container><svg>" + svg("math", formula) + "</svg></mjx-container>"
	}
	tag := func(name string, parts ...string) string {
		return "<mjx-" + name + ">" + strings.Join(parts, "") + "</mjx-" + name + ">"
	}
	sign := func(number string) string { return tag("mi", `<mjx-c class="mjx-c`+number+` TEX-I"></mjx-c>`) }
	layer := func(top, text string) string {
		return `<span style="top:` + top + `em"><span class="pstrut" style="height:3em"></span><span class="mord">` + text + "</span></span>"
	}
	stack := func(class string, layers ...string) string {
		return `<span class="` + class + `"><span class="vlist-t"><span class="vlist">` + strings.Join(layers, "") + "</span></span></span>"
	}
	inKaTeX := func(formula string) string {
		return `<span class="katex"><span class="katex-html">` + formula + "</span></span>"
	}
	check(t, []example{
		{"SVG fraction", inSVG(svg("mfrac", glyph("mn", "33"), glyph("mn", "34"), "<rect></rect>")), `$\frac{3}{4}$`},
		{"SVG scripts", inSVG(svg("msubsup", glyph("mi", "1D465"), glyph("mn", "32"), glyph("mi", "1D456"))), "$x_{i}^{2}$"},
		{"SVG root", inSVG(svg("mroot", glyph("mn", "38"), glyph("mn", "33"), glyph("mo", "221A"))), `$\sqrt[3]{8}$`},
		{"HTML root", tag("container", tag("math", tag("mroot", tag("root", sign("33")), tag("surd", sign("221A")), tag("box", sign("38"))))), `$\sqrt[3]{8}$`},
		{
			"HTML limits", tag("container", tag("math", tag("munderover", tag("over", sign("39")),
				tag("box", tag("munder", tag("base", sign("2211")), tag("under", sign("31"))))))), `$\sum_{1}^{9}$`,
		},
		{"KaTeX fraction", inKaTeX(stack("mfrac", layer("-2.3", "4"), layer("-3.2", ""), layer("-3.7", "3"))), `$\frac{3}{4}$`},
		{"KaTeX power", inKaTeX(`<span class="mord">2</span>` + stack("msupsub", layer("-3.4", "10"))), "$2^{10}$"},
		{"KaTeX index", inKaTeX(`<span class="mord mathbf">v</span>` + stack("msupsub", layer("-2.8", "i"))), `$\mathbf{v}_{i}$`},
		{"KaTeX limits", inKaTeX(stack("op-limits", layer("-1.8", "1"), layer("-3", "∑"), layer("-4.3", "9"))), `$\sum_{1}^{9}$`},
	})
}

func TestTeXInText(t *testing.T) {
	t.Parallel()
	check(t, []example{
		{"brackets", `If \(x_1 > 0\), \[ \sqrt{x} \] holds.`, `If $x_1 > 0$,|$$\sqrt{x}$$|holds.`},
		{"dollars", `So $\pi r^2$ and $$a_{n}$$`, `So $\pi r^2$ and|$$a_{n}$$`},
		{"environment", `\begin{align} a &amp;= b \end{align}`, `$$\begin{align} a &= b \end{align}$$`},
		{"broken lines", `a<br>\[ x^2 % squared<br>+ 1 \]<br>b`, "a|$$x^2 + 1$$|b"},
		{"plain, with a typesetter", typesetter + `\(n\) and \[m\]`, "$n$ and|$$m$$"},
		{"plain, in an element for maths", `<p class="arithmatex">Let \(n\) be`, "Let $n$ be"},
		{"plain, with neither", `Type \(n\) or \[m\].`, `Type \(n\) or \[m\].`},
		{"code", typesetter + `<code>\(x^2\)</code><pre>\[y\]</pre>`, `\(x^2\)|\[y\]`},
		{"maths within words", `\(\text{if $x$} 5%\)`, `$\text{if \(x\)} 5\%$`},
		{"after too many that never close", strings.Repeat(`\[`, 20_000) + `\(x^2\)`, strings.Repeat(`\[`, 20_000) + `\(x^2\)`},
		{"links", `\(\href{javascript:f()}{\alpha}\)`, `${}{\alpha}$`},
	})
}
