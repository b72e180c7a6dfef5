package markdown

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/net/html"
)

// Words that single spaces part are copied at once, and others one by one.
func TestWordsAreWrittenAlikeHoweverTheyAreSpaced(t *testing.T) {
	t.Parallel()
	markdownOf := func(document string) string {
		root, err := html.Parse(strings.NewReader(document))
		if err != nil {
			t.Fatal(err)
		}
		text, err := Render(Options{Resolve: func(ref string) string { return ref }}, root)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	pieces := []string{
		"<b>", "</b>", "<i>", "</i>", "<s>", "<code>", "</code>", "<a\thref=/x>", "</a>", "<p>", "<h1>", "<br>",
		"word", "a few plain words", " ", "(so it goes", "* and _ too", "é à", "1. one", "end. ",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var document strings.Builder
		for range random.IntN(12) {
			document.WriteString(pieces[random.IntN(len(pieces))])
		}
		got, want := markdownOf(document.String()), markdownOf(strings.ReplaceAll(document.String(), " ", "\t"))
		if got != want {
			t.Fatalf("%q gives %q, want %q", document.String(), got, want)
		}
	}
}

func TestASCIIIsClassedAsUnicodeHasIt(t *testing.T) {
	t.Parallel()
	for r := range rune(256) {
		if want := !unicode.IsSpace(r) && !unicode.IsPunct(r) && !unicode.IsSymbol(r); isWordRune(r) != want {
			t.Errorf("isWordRune(%q) = %v", r, !want)
		}
	}
}

// The plain start of a destination is copied at once, and what follows an odd byte is not.
func TestAByteOfADestinationIsEscapedAlikeWhereverItStands(t *testing.T) {
	t.Parallel()
	for c := range 256 {
		url := string([]byte{byte(c)}) + "amp;"
		got, want := string(appendDestination(nil, "x"+url)), string(appendDestination(nil, "!"+url))
		if got[len("](x"):] != want[len("](!"):] {
			t.Errorf("%q is written as %q after a letter, and as %q after a sign", url, got, want)
		}
	}
}
