// Package stylesheet owns reading the CSS of a page into rules and declarations.
package stylesheet

import (
	"iter"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

// maxBytes is how much of one sheet or attribute is read. It bounds the parser's memory.
const maxBytes = 4 << 20

// A Declaration gives a property a value. Both are in lower case, and the value has no space around its commas.
type Declaration struct {
	Property, Value string
	Important       bool
}

// A Rule is a list of selectors with their declarations.
type Rule struct {
	Selectors    string // separated by commas
	Declarations []Declaration
	// Conditional is set if the rule may apply only at times, as one under a media query does.
	// Rules that are nested, and rules that hold nested ones, count as conditional too.
	Conditional bool
}

// Rules yields the rules of a style sheet, each with only the properties that are wanted.
// It skips what it cannot read, as a browser does.
func Rules(sheet string, wanted func(property string) bool) iter.Seq[Rule] {
	return func(yield func(Rule) bool) {
		sheet := strings.TrimPrefix(strings.TrimSpace(sheet), "<![CDATA[") // XHTML's wrapper
		// The parser does not look inside these blocks, which hold rules as @media does.
		sheet = strings.ReplaceAll(sheet, "@container", "@media")
		sheet = strings.ReplaceAll(sheet, "@scope", "@media")
		parser := newParser(sheet, false)
		open := []Rule{{}} // the sheet, and then each open block; an at-rule has no selectors
		for {
			kind, _, name := parser.Next()
			block := &open[len(open)-1]
			switch {
			case kind == css.ErrorGrammar && !parser.HasParseError():
				return
			case kind == css.BeginRulesetGrammar:
				block.Conditional = block.Conditional || block.Selectors != ""
				open = append(open, Rule{Selectors: join(parser.Values()), Conditional: block.Conditional})
			case kind == css.BeginAtRuleGrammar:
				block.Conditional = block.Conditional || block.Selectors != ""
				open = append(open, Rule{Conditional: block.Conditional || !alwaysApplies(string(name), join(parser.Values()))})
			case kind == css.DeclarationGrammar && wanted(string(name)):
				block.Declarations = append(block.Declarations, newDeclaration(name, parser.Values()))
			case (kind == css.EndRulesetGrammar || kind == css.EndAtRuleGrammar) && len(open) > 1:
				open = open[:len(open)-1]
				if block.Selectors != "" && len(block.Declarations) > 0 && !yield(*block) {
					return
				}
			}
		}
	}
}

// Inline returns the wanted declarations of a style attribute.
func Inline(attribute string, wanted func(property string) bool) (declarations []Declaration) {
	if attribute == "" {
		return nil
	}
	parser := newParser(attribute, true)
	for {
		switch kind, _, name := parser.Next(); {
		case kind == css.ErrorGrammar && !parser.HasParseError():
			return declarations
		case kind == css.DeclarationGrammar && wanted(string(name)):
			declarations = append(declarations, newDeclaration(name, parser.Values()))
		}
	}
}

func newParser(source string, isInline bool) *css.Parser {
	return css.NewParser(parse.NewInputString(source[:min(len(source), maxBytes)]), isInline)
}

func alwaysApplies(atRule, condition string) bool {
	return atRule == "@layer" || atRule == "@media" && (condition == "screen" || condition == "all")
}

func newDeclaration(property []byte, tokens []css.Token) Declaration {
	value, important := strings.CutSuffix(strings.ToLower(join(tokens)), "!important")
	return Declaration{string(property), value, important}
}

func join(tokens []css.Token) string {
	var text strings.Builder
	for _, token := range tokens {
		text.Write(token.Data)
	}
	return strings.TrimSpace(text.String())
}
