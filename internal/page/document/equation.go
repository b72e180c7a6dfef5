package document

import (
	"cmp"
	"strings"
	"unicode/utf8"
)

// equation writes an equation of Word or PowerPoint on one line, as in (a+b)/2 or x^2. Its bare text would say another thing.
func equation(e *element) string {
	if e == nil {
		return ""
	}
	operand := func(name string) string { return bracketed(equation(e.child(name))) }
	script := func(sign, name string) string {
		if text := operand(name); text != "" {
			return sign + text
		}
		return ""
	}
	switch e.name {
	case "t":
		return e.content()
	case "del", "moveFrom":
		return ""
	case "f":
		return operand("num") + "/" + operand("den")
	case "sSub", "sSup", "sSubSup":
		return equation(e.child("e")) + script("_", "sub") + script("^", "sup")
	case "limLow":
		return equation(e.child("e")) + script("_", "lim") + " "
	case "rad":
		return operand("deg") + "√" + operand("e")
	case "nary":
		sign := cmp.Or(e.child("naryPr", "chr").attr("val"), "∫")
		return sign + script("_", "sub") + script("^", "sup") + " " + equation(e.child("e"))
	case "func":
		return equation(e.child("fName")) + " " + equation(e.child("e"))
	case "d":
		return delimiter(e, "begChr", "(") + joinEquations(e, "e", ", ") + delimiter(e, "endChr", ")")
	case "m":
		return joinEquations(e, "mr", "; ")
	case "mr", "eqArr":
		return joinEquations(e, "e", ", ")
	}
	var text strings.Builder
	for _, child := range e.children {
		text.WriteString(equation(child))
	}
	return text.String()
}

func joinEquations(e *element, name, separator string) string {
	var parts []string
	for child := range e.all(name) {
		parts = append(parts, equation(child))
	}
	return strings.Join(parts, separator)
}

func delimiter(e *element, name, fallback string) string {
	if sign := e.child("dPr", name); sign != nil {
		return sign.attr("val")
	}
	return fallback
}

func bracketed(text string) string {
	if utf8.RuneCountInString(text) <= 1 || strings.Trim(text, "0123456789") == "" {
		return text
	}
	return "(" + text + ")"
}
