package markdown

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/formula"
)

// writeFormula writes TeX as it is. Package formula has seen to it that it holds nothing that could become a link or HTML.
func (r *renderer) writeFormula(n *html.Node) {
	tex := formula.TeX(n)
	switch {
	case tex == "":
	case n.DataAtom == atom.Div && !r.inCell && r.heading == 0:
		r.endBlock()
		r.doc.write(displayed(tex))
	case r.inCell:
		r.para.formula(strings.ReplaceAll(tex, `\|`, `\Vert{}`), r.style) // or its backslash would undo the cell's escape of the bar
	default:
		r.para.formula(tex, r.style)
	}
}

// displayed gives tex a line of its own, unless it would open a block there.
func displayed(tex string) string {
	if blockSign(tex) >= 0 || strings.ContainsAny(tex[:1], "*_~[<") {
		return "$$" + tex + "$$"
	}
	return "$$\n" + tex + "\n$$"
}

// formula writes maths within a line. A dollar sign opens none after a letter, unless that is what the formula's script belongs to.
func (p *paragraph) formula(tex string, s style) {
	last, _ := utf8.DecodeLastRune(p.run)
	isScript := strings.ContainsAny(tex[:1], "^_") || strings.HasPrefix(tex, "{}")
	if len(p.run) > 0 && isWordRune(last) && !isScript || p.endsIn("$") {
		p.separate(spaceGap)
	}
	p.markup("$"+tex+"$", s)
}
