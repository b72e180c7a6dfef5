package mathml

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// matrices has the environment for a table between two brackets.
var matrices = map[[2]string]string{
	{"(", ")"}: "pmatrix", {"[", "]"}: "bmatrix", {"{", "}"}: "Bmatrix", {"{", ""}: "cases",
	{"|", "|"}: "vmatrix", {"∣", "∣"}: "vmatrix", {"‖", "‖"}: "Vmatrix", {"∥", "∥"}: "Vmatrix",
}

// row converts parts that stand side by side.
func (c converter) row(parts []*html.Node) string {
	var s sequence
	for i := 0; i < len(parts); i++ {
		if tex, taken := c.bracketed(parts[i:]); taken > 0 {
			s.add(tex)
			i += taken - 1
		} else {
			s.add(c.element(parts[i]))
		}
	}
	return s.String()
}

// bracketed converts a matrix or a binomial coefficient at the start of parts, and returns how many parts that took.
func (c converter) bracketed(parts []*html.Node) (tex string, taken int) {
	if !is(at(parts, 1), "mtable") && !is(at(parts, 1), "mfrac") {
		return "", 0
	}
	opening, closing := operatorOf(parts[0]), operatorOf(at(parts, 2))
	tex, ok := c.between(opening, parts[1], closing)
	switch {
	case !ok:
		return "", 0
	case closing == "":
		return tex, 2
	}
	return tex, 3
}

// between converts what TeX has one command for, brackets and all. It is not ok for anything else.
func (c converter) between(opening string, n *html.Node, closing string) (tex string, ok bool) {
	c.depth++
	n = unwrap(n)
	if environment := matrices[[2]string{opening, closing}]; environment != "" && is(n, "mtable") {
		return c.table(n, environment), true
	}
	if opening == "(" && closing == ")" && is(n, "mfrac") && hasNoBar(n) {
		parts := partsOf(n)
		return `\binom{` + c.part(parts, 0) + `}{` + c.part(parts, 1) + `}`, true
	}
	return "", false
}

// fencedList converts an mfenced, whose brackets and separators are attributes.
func (c converter) fencedList(n *html.Node, parts []*html.Node) string {
	opening, closing := attrOr(n, "open", "("), attrOr(n, "close", ")")
	if len(parts) == 1 {
		if tex, ok := c.between(opening, parts[0], closing); ok {
			return tex
		}
	}
	separators := []rune(strings.ReplaceAll(attrOr(n, "separators", ","), " ", ""))
	var s sequence
	for i, part := range parts {
		if i > 0 && len(separators) > 0 {
			s.add(Symbol(separators[min(i, len(separators))-1]))
		}
		s.add(c.element(part))
	}
	return join(symbols(opening), s.String(), symbols(closing))
}

func attrOr(n *html.Node, name, fallback string) string {
	if !htmltree.HasAttr(n, name) {
		return fallback
	}
	return strings.TrimSpace(htmltree.Attr(n, name))
}

func (c converter) fraction(n *html.Node, parts []*html.Node) string {
	command := `\frac`
	if hasNoBar(n) {
		command = `\genfrac{}{}{0pt}{}`
	}
	return command + "{" + c.part(parts, 0) + "}{" + c.part(parts, 1) + "}"
}

func hasNoBar(fraction *html.Node) bool {
	thickness, err := strconv.ParseFloat(strings.TrimRightFunc(htmltree.Attr(fraction, "linethickness"), isASCIILetter), 64)
	return err == nil && thickness == 0
}

func enclosed(notation, tex string) string {
	switch {
	case strings.Contains(notation, "strike"):
		return `\cancel{` + tex + `}`
	case strings.Contains(notation, "box") || notation == "circle":
		return `\boxed{` + tex + `}`
	case notation == "radical":
		return `\sqrt{` + tex + `}`
	case notation == "bottom":
		return `\underline{` + tex + `}`
	case notation == "top" || notation == "longdiv" || notation == "":
		return `\overline{` + tex + `}`
	}
	return tex
}

// environmentOf tells equations that are aligned at a sign from a matrix.
func environmentOf(table *html.Node) string {
	if strings.HasPrefix(htmltree.Attr(table, "columnalign"), "right left") {
		return "aligned"
	}
	return "matrix"
}

// table writes the label of a row, which is the number of an equation, at the row's end.
func (c converter) table(table *html.Node, environment string) string {
	var rows []string
	columns := 0
	for _, row := range htmltree.Children(table) {
		var cells []string
		for _, cell := range partsOf(row) {
			cells = append(cells, c.optional(cell))
		}
		label := ""
		if Name(row) == "mlabeledtr" && len(cells) > 0 {
			label, cells = `\qquad `+cells[0], cells[1:]
		}
		columns = max(columns, len(cells))
		rows = append(rows, strings.Join(cells, " & ")+label)
	}
	if len(rows) == 1 && columns == 1 && environment == "matrix" {
		return rows[0]
	}
	return `\begin{` + environment + `} ` + strings.Join(rows, ` \\ `) + ` \end{` + environment + `}`
}
