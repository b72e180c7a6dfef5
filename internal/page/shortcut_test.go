package page

import (
	"bytes"
	"crypto/sha256"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The tests in this file hold each shortcut equal to the plain way of doing its work.

// mixtures calls check with many texts that are made of pieces, the same ones in every run.
func mixtures(pieces []string, check func(text string)) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range random.IntN(8) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		check(text.String())
	}
}

func TestAHintIsFoundWhereverItStands(t *testing.T) {
	t.Parallel()
	pieces := []string{"<p>", " ", "é", "x"}
	for _, word := range hints {
		pieces = append(pieces, strings.ToUpper(word[:2]), word[:len(word)-1], word[1:], word[len(word)-1:])
		if !hasHint([]byte(word)) || !hasHint([]byte("x"+strings.ToUpper(word))) {
			t.Errorf("%q is not found at the end of a page", word)
		}
	}
	mixtures(pieces, func(text string) {
		want := slices.ContainsFunc(hints, func(word string) bool { return strings.Contains(strings.ToLower(text), word) })
		if got := hasHint([]byte(text)); got != want {
			t.Fatalf("hasHint(%q) = %v", text, got)
		}
	})
}

func TestTextThatNeedsNoClippingIsClippedAlike(t *testing.T) {
	t.Parallel()
	mixtures([]string{"a", "bc", "d", " ", " ", "\n", "\x01", "\x7f", "é", "\u00a0", "\xff"}, func(text string) {
		const limit = 6
		if got, want := clip(text, limit), clip("\t"+text, limit); got != want {
			t.Fatalf("%q is clipped to %q, want %q", text, got, want)
		}
	})
}

func TestTheCommonContentTypeIsDecodedAsItsOtherSpellings(t *testing.T) {
	t.Parallel()
	mixtures([]string{"a", "é", "語", "\xe9", "\uFEFF", "\xff\xfe", "\xfe\xff", "<meta charset=koi8-r>"}, func(text string) {
		got, gotEncoding := decode([]byte(text), "text/html; charset=UTF-8", htmlKind)
		want, wantEncoding := decode([]byte(text), `text/html;charset="utf8"`, htmlKind)
		if !bytes.Equal(got, want) || gotEncoding != wantEncoding {
			t.Fatalf("%q is read as %q in %v, want %q in %v", text, got, gotEncoding, want, wantEncoding)
		}
	})
}

// A later job compares its digests with those that are stored, so batching must not change them.
func TestADigestIsOfAllThePiecesOfAPage(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 3*digestBatch)
	p := parseHTML(t, strings.Repeat("<p>some words", digestBatch)+"<p>"+long+"<br>")
	want := sha256.Sum256([]byte("html\x00head\x00body\x00" + strings.Repeat("p\x00some words\x00", digestBatch) + "p\x00" + long + "\x00br\x00"))
	if got := p.Digest(); !bytes.Equal(got, want[:]) {
		t.Errorf("the digest is %x, want %x", got, want)
	}
}
