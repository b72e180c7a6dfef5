package main

import (
	"io"
	"slices"
	"strings"
	"testing"
)

func TestShingles(t *testing.T) {
	t.Parallel()
	for text, want := range map[string][]string{"": nil, "a, b": {"a b"}, "a b-c d É": {"a b c d", "b c d É"}} {
		if got := shingles(text); !slices.Equal(got, want) {
			t.Errorf("shingles(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestScores(t *testing.T) {
	t.Parallel()
	scores := []score{compare(lowerWords("A a a b"), lowerWords("a")), compare(lowerWords("a"), lowerWords("a b c d"))}
	if got, want := meanOfPages(scores), (score{0.625, 0.625, 0.4}); got != want {
		t.Errorf("meanOfPages = %v, want %v", got, want)
	}
	if got, want := f1OfMeans(scores), (score{0.625, 0.625, 0.625}); got != want {
		t.Errorf("f1OfMeans = %v, want %v", got, want)
	}
}

func TestAbsentCorporaAreNamed(t *testing.T) {
	t.Parallel()
	if err := run(io.Discard, t.TempDir()); err == nil || !strings.Contains(err.Error(), "TRAWL_CORPORA") {
		t.Errorf("got %v", err)
	}
}
