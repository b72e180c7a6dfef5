package stylesheet

import (
	"slices"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func isTop(property string) bool { return property == "top" }

func TestRules(t *testing.T) {
	t.Parallel()
	top := []Declaration{{Property: "top", Value: "0"}}
	for sheet, want := range map[string][]Rule{
		`/* } */ h1, p > .a { color: red; top: 0 } b { color: red }`: {{"h1,p>.a", top, false}},
		`a { content: "}"; top: 0 }`:                                 {{"a", top, false}},
		` <![CDATA[ a { top: 0 } ]]>`:                                {{"a", top, false}},
		`a { oops; top: 0`:                                           {{"a", top, false}},
		`@import "a.css"; @layer x { @media screen { a{top:0} } }`:   {{"a", top, false}},
		`@media print { @layer x { a{top:0} } } b{top:0}`:            {{"a", top, true}, {"b", top, false}},
		`@container (width > 9em) { a{top:0} }`:                      {{"a", top, true}},
		`a { top: 0; .b { top: 0 } } i{top:0}`:                       {{".b", top, true}, {"a", top, true}, {"i", top, false}},
		`@page { top: 0 } } a{top:0}`:                                {{"a", top, false}},
	} {
		testkit.Equal(t, sheet, slices.Collect(Rules(sheet, isTop)), want)
	}
}

func TestInline(t *testing.T) {
	t.Parallel()
	got := Inline(`left: 0; TOP: /* far */ -9EM ! important; ;oops; top: max(1px, 2px)`, isTop)
	testkit.Equal(t, "declarations", got, []Declaration{{"top", "-9em", true}, {"top", "max(1px,2px)", false}})
}

func FuzzAnyTextIsReadToItsEnd(f *testing.F) {
	for _, seed := range []string{"a{top:0}", "}}{{", "@media{)}", "a{*", "@", "a{b:(}", "--a", "a{top:0\x00}"} {
		f.Add(seed)
	}
	f.Fuzz(func(_ *testing.T, text string) {
		Inline(text, isTop)
		_ = slices.Collect(Rules(text, isTop))
	})
}
