package mathml_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/mathml"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func convert(markup string) string {
	root := testkit.Must(html.Parse(strings.NewReader("<math>" + markup + "</math>")))
	return mathml.TeX(htmltree.Find(root, 10, func(n *html.Node) bool { return n.DataAtom == atom.Math }))
}

func TestTeX(t *testing.T) {
	t.Parallel()
	const a, b, c = "<mi>a</mi>", "<mi>b</mi>", "<mi>c</mi>"
	const table = "<mtable><mtr><mtd>" + a + "</mtd><mtd>" + b + "</mtd></mtr><mtr><mtd>" + c + "</mtd><mtd></mtd></mtr></mtable>"
	for _, e := range []struct{ name, markup, want string }{
		{"fraction", "<mfrac><mn>3</mn><mn>4</mn></mfrac>", `\frac{3}{4}`},
		{"power", "<msup><mn>2</mn><mn>10</mn></msup>", `2^{10}`},
		{"power of a sum", "<msup><mrow>" + a + "<mo>+</mo>" + b + "</mrow>" + c + "</msup>", `{a+b}^{c}`},
		{"power of a power", "<msup><msup>" + a + b + "</msup>" + c + "</msup>", `{a^{b}}^{c}`},
		{"both scripts", "<msubsup>" + a + b + c + "</msubsup>", `a_{b}^{c}`},
		{"prime", "<msup>" + a + "<mo>″</mo></msup>", `a''`},
		{"roots", "<msqrt>" + a + b + "</msqrt><mroot>" + a + "<mn>3</mn></mroot>", `\sqrt{ab}\sqrt[3]{a}`},
		{"command before a letter", "<mi> π </mi><mo>&InvisibleTimes;</mo>" + a, `\pi a`},
		{"functions", "<mi>sin</mi>" + a + "<mo>rank</mo>" + b, `\sin a\operatorname{rank}b`},
		{"limits", "<munderover><mo>∑</mo>" + a + b + "</munderover>", `\sum_{a}^{b}`},
		{"label over an arrow", "<mover><mo>→</mo>" + a + "</mover>", `\overset{a}{\rightarrow}`},
		{"accents", "<mover>" + a + "<mo>˙</mo></mover><mover><mrow>" + a + b + "</mrow><mo>^</mo></mover>", `\dot{a}\widehat{ab}`},
		{"brace", "<munder><munder>" + a + "<mo>⏟</mo></munder>" + b + "</munder>", `\underbrace{a}_{b}`},
		{"fonts", `<mi mathvariant="bold">v</mi><mi>ℝ</mi><mi>𝑥</mi><mi>𝛂</mi><mi mathvariant="normal">d</mi>`, `\mathbf{v}\mathbb{R}x\boldsymbol{\alpha}\mathrm{d}`},
		{"inherited font", `<mstyle mathvariant="script">` + a + `</mstyle>`, `\mathcal{a}`},
		{"text", `<mtext>if&nbsp;</mtext><mtext>5% of $\</mtext>`, `\text{if }\text{5\% of \$}\backslash`},
		{"spaces", a + `<mspace width="1em"></mspace>` + b + `<mspace width="-0.2em"></mspace>` + c, `a\quad bc`},
		{"matrix", "<mo>[</mo>" + table + "<mo>]</mo>", `\begin{bmatrix} a & b \\ c &  \end{bmatrix}`},
		{"cases", `<mfenced open="{" close="">` + table + "</mfenced>", `\begin{cases} a & b \\ c &  \end{cases}`},
		{"numbered equation", `<mtable columnalign="right left"><mlabeledtr><mtd><mtext>(1)</mtext></mtd><mtd>` + a + "</mtd></mlabeledtr></mtable>", `\begin{aligned} a\qquad \text{(1)} \end{aligned}`},
		{"binomial", `<mo>(</mo><mfrac linethickness="0px">` + a + b + "</mfrac><mo>)</mo>", `\binom{a}{b}`},
		{"list", `<mfenced separators=";,">` + a + b + c + a + "</mfenced>", `(a;b,c,a)`},
		{"isotope", "<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>", `{}_{6}^{14}C`},
		{"box", `<menclose notation="box">` + a + "</menclose>", `\boxed{a}`},
		{"what is not shown", "<semantics>" + a + "<annotation>x</annotation></semantics><mphantom>" + b + "</mphantom>", `a`},
		{"prefix", "<mml:msub><mml:mi>a</mml:mi><mml:mn>1</mml:mn></mml:msub>", `a_{1}`},
		{"missing part", "<mfrac>" + a + "</mfrac>", `\frac{a}{}`},
		{"too deep", strings.Repeat("<msqrt>", 70) + a, strings.Repeat(`\sqrt{`, 63) + "a" + strings.Repeat("}", 63)},
	} {
		testkit.Equal(t, e.name, convert(e.markup), e.want)
	}
}

func TestBracesAlwaysPair(t *testing.T) {
	t.Parallel()
	layouts := strings.Fields("mrow mfrac msqrt mroot msub msup msubsup munder mover munderover mmultiscripts mfenced menclose mtable mtr mlabeledtr")
	tokens, texts := strings.Fields("mi mn mo mtext ms"), strings.Fields(`a 12 { } \ ^ _ ( ) ∑ ′ % 𝐱`)
	random := rand.New(rand.NewPCG(5, 6))
	var tree func(depth int) string
	tree = func(depth int) string {
		name, content := tokens[random.IntN(len(tokens))], texts[random.IntN(len(texts))]
		if depth > 0 && random.IntN(4) > 0 {
			name, content = layouts[random.IntN(len(layouts))], ""
			for range random.IntN(4) {
				content += tree(depth - 1)
			}
		}
		return "<" + name + ">" + content + "</" + name + ">"
	}
	for range 3000 {
		markup := tree(4)
		if tex := convert(markup); !mathml.IsGroup("{" + tex + "}") {
			t.Fatalf("%s\ngave %s", markup, tex)
		}
	}
}
