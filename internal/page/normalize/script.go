package normalize

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// setScriptApart keeps a superscript or a subscript from changing the word or the number beside it. 2<sup>10</sup> becomes
// 2^10, and $12<sup>99</sup> becomes $12.99. Those that read as well without a sign, as in H2O and 2nd, get none.
func setScriptApart(n *html.Node) {
	script, ok := htmltree.Label(n)
	if !ok || script == "" {
		return
	}
	beforeNode, afterNode := textBeside(n, true), textBeside(n, false)
	before, after := dataOf(beforeNode), dataOf(afterNode)
	last, _ := utf8.DecodeLastRuneInString(before)
	isRaised := n.DataAtom == atom.Sup
	switch {
	case isRaised && isNumerator(n, afterNode):
		if unicode.IsDigit(last) {
			beforeNode.Data += " "
		}
		return
	case isSlash(last) && !isRaised:
		return
	case isRaised && isCents(n, script, before, after):
		beforeNode.Data += decimalSign(before)
		return
	case before != "" && !unicode.IsSpace(last) && needsSign(n, script, last):
		addSign(n, script)
	}
	if first, _ := utf8.DecodeRuneInString(after); unicode.IsDigit(first) && endsInDigit(script) {
		afterNode.Data = " " + after
	}
}

func needsSign(n *html.Node, script string, last rune) bool {
	first, _ := utf8.DecodeRuneInString(script)
	isRaised := n.DataAtom == atom.Sup
	switch {
	case unicode.IsDigit(first) && unicode.IsDigit(last):
		return true
	case isLink(n):
		return false // the mark of a footnote
	case isCompound(script):
		return true
	case !isRaised:
		return unicode.IsDigit(last) && unicode.IsLetter(first)
	case unicode.IsDigit(first) || first == '-' || first == '−':
		return true
	}
	return isVariable(n, script)
}

func isLink(n *html.Node) bool {
	const nearStart = 4 // nodes
	return n.Parent.DataAtom == atom.A && htmltree.IsAlone(n) ||
		htmltree.Find(n, nearStart, func(n *html.Node) bool { return n.DataAtom == atom.A }) != nil
}

// isCompound reports whether a script is a sum, a difference or a quotient, such as n+1.
func isCompound(script string) bool {
	const longest = 20
	_, size := utf8.DecodeRuneInString(script)
	inner := strings.TrimRight(script[size:], "+-−") // as in the charge of an ion
	return len(script) <= longest && !strings.ContainsAny(script[:1], "[(") && strings.ContainsAny(inner, "+−/") ||
		len(script) == len("n-1") && script[1] == '-' && !unicode.IsDigit(rune(script[0]))
}

// isVariable tells the n of 2^n from the ending of an ordinal, as in 2nd, 1er and 2o.
func isVariable(n *html.Node, script string) bool {
	letter, size := utf8.DecodeRuneInString(script)
	if size != len(script) || !unicode.IsLetter(letter) {
		return false
	}
	inner := htmltree.First(n)
	return inner.DataAtom == atom.I || inner.DataAtom == atom.Em || inner.DataAtom == atom.Var || strings.ContainsRune("nkxNT", letter)
}

func addSign(n *html.Node, script string) {
	sign := "_"
	if n.DataAtom == atom.Sup {
		sign = "^"
	}
	if isCompound(script) {
		sign += "("
		n.AppendChild(htmltree.NewText(")"))
	}
	if first := n.FirstChild; first.Type == html.TextNode {
		first.Data = sign + strings.TrimLeftFunc(first.Data, unicode.IsSpace)
	} else {
		htmltree.Prepend(n, htmltree.NewText(sign))
	}
}

// isNumerator reports whether a superscript is followed by a slash and a subscript.
func isNumerator(sup, after *html.Node) bool {
	sign, _ := utf8.DecodeRuneInString(dataOf(after))
	next := htmltree.NextElement(sup)
	return sign == '⁄' || isSlash(sign) && next != nil && next.DataAtom == atom.Sub
}

func isSlash(r rune) bool { return r == '/' || r == '⁄' }

// isCents reports whether a superscript is the two digits that end a price.
func isCents(sup *html.Node, script, before, after string) bool {
	const mostWrappers = 3
	if len(script) != 2 || strings.Trim(script, "0123456789") != "" || !endsInDigit(before) || isLink(sup) {
		return false
	}
	amount := before[len(strings.TrimRight(before, "0123456789.,")):]
	if hasDecimals := len(amount) > 3 && strings.ContainsAny(amount[len(amount)-3:], ".,"); hasDecimals {
		return false
	}
	lead := strings.TrimSpace(strings.TrimSuffix(before, amount))
	if lead == "" {
		lead = strings.TrimSpace(dataOf(textBeside(textBeside(sup, true), true)))
	}
	last, _ := utf8.DecodeLastRuneInString(lead)
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(after))
	if unicode.Is(unicode.Sc, last) || unicode.Is(unicode.Sc, first) {
		return true
	}
	for n, i := sup, 0; n != nil && i <= mostWrappers; n, i = n.Parent, i+1 {
		if htmltree.IsNamed(n, "price", "cents", "amount") {
			return true
		}
	}
	return standsAsPrice(lead, amount, script, after)
}

// standsAsPrice knows an amount that has at most a currency's letters beside it, and is no likely power.
func standsAsPrice(lead, amount, script, after string) bool {
	const longestCurrency = 6 // bytes
	isLikelyPower := amount == "2" || amount == "10" || len(amount) == 1 && script >= "10" && script < "49"
	return !isLikelyPower && len(lead) <= longestCurrency && len(strings.TrimSpace(after)) <= longestCurrency
}

// decimalSign returns a comma for an amount whose thousands are parted by a point.
func decimalSign(amount string) string {
	if len(amount) > 3 && amount[len(amount)-4] == '.' {
		return ","
	}
	return "."
}

func endsInDigit(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return unicode.IsDigit(last)
}

// textBeside returns the text node that comes before or after n on its line, or nil.
func textBeside(n *html.Node, isBefore bool) *html.Node {
	const mostSteps = 12
	sibling := func(n *html.Node) *html.Node { return n.NextSibling }
	nearestChild := func(n *html.Node) *html.Node { return n.FirstChild }
	if isBefore {
		sibling = func(n *html.Node) *html.Node { return n.PrevSibling }
		nearestChild = func(n *html.Node) *html.Node { return n.LastChild }
	}
	isEntered := false
	for range mostSteps {
		switch {
		case isEntered && nearestChild(n) != nil && !htmltree.IsUnreadable(n):
			n = nearestChild(n)
		case sibling(n) != nil:
			n, isEntered = sibling(n), true
		default:
			n, isEntered = n.Parent, false
		}
		if n == nil || n.DataAtom == atom.Br || htmltree.IsBlock(n) {
			return nil
		}
		if n.Type == html.TextNode {
			return n
		}
	}
	return nil
}

func dataOf(text *html.Node) string {
	if text == nil {
		return ""
	}
	return text.Data
}
