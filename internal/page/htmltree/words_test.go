package htmltree

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

// prose returns mostly plain words, with every kind of byte and of white space among them.
func prose(random *rand.Rand) string {
	odd := []string{"  ", "\n", "\t", "\x1f", "!", "\x7f", "é", " é", "\u00a0", " \u2003", "語", "\xff"}
	var text strings.Builder
	for range random.IntN(50) {
		switch draw := random.IntN(25); {
		case draw == 0:
			text.WriteString(odd[random.IntN(len(odd))])
		case draw < 5:
			text.WriteByte(' ')
		default:
			text.WriteByte('a')
		}
	}
	return text.String()
}

func TestWordsAreSkippedAsIfByteByByte(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		text, limit := prose(random), random.IntN(60)
		want := skipRunes(text, 0, false)
		for want+1 < len(text) && want < limit && text[want] == ' ' && ' ' < text[want+1] && text[want+1] < utf8.RuneSelf {
			want = skipRunes(text, want+1, false)
		}
		if got := skipWords(text, 0, limit); got != want {
			t.Fatalf("the words of %q, within %d, end at %d, want %d", text, limit, got, want)
		}
	}
}

func TestASCIIIsCountedAsIfByteByByte(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 10_000 {
		text := prose(random)
		got, rest := CountASCII(text)
		want := 0
		for _, c := range []byte(strings.TrimSuffix(text, rest)) {
			if c >= utf8.RuneSelf {
				t.Fatalf("the count of %q went beyond its ASCII", text)
			}
			if c > ' ' {
				want++
			}
		}
		if got != want {
			t.Fatalf("%q has %d characters before %q, want %d", text, got, rest, want)
		}
	}
}

func TestASpanReadsAsAnyPlainElement(t *testing.T) {
	t.Parallel()
	textIn := func(document string) string {
		tree, err := Parse([]byte(document))
		if err != nil {
			t.Fatal(err)
		}
		var written strings.Builder
		if err := WriteText(&written, tree.Root); err != nil || written.String() != Text(tree.Root, nil) {
			t.Fatalf("of %q, WriteText gives %q, %v, and Text %q", document, written.String(), err, Text(tree.Root, nil))
		}
		return written.String()
	}
	pieces := []string{"<span>", "<span>", "</span>", "</span>", "<span role=button aria-pressed=true title=t>", "<p>", "<br>", "<td>", "x", " ", "y z"}
	random := rand.New(rand.NewPCG(5, 6))
	for range 2000 {
		var document strings.Builder
		for range random.IntN(12) {
			document.WriteString(pieces[random.IntN(len(pieces))])
		}
		if got, want := textIn(document.String()), textIn(strings.ReplaceAll(document.String(), "span", "bdi")); got != want {
			t.Fatalf("%q reads %q, want %q", document.String(), got, want)
		}
	}
}

func TestCommonNamesAreKnownAsTheLibraryKnowsThem(t *testing.T) {
	t.Parallel()
	for name := range strings.FieldsSeq("a p li td div span code table x-y") {
		if got, want := atomOf(name), atom.Lookup([]byte(name)); got != want {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	for markup := range commonDoctypes() {
		if !agrees(t, []byte(markup+"<p><table>")) {
			t.Errorf("%s was left to the library", markup)
		}
	}
}
