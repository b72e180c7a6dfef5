package chunk

import (
	"hash/crc32"
	"iter"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"github.com/clipperhouse/uax29/v2/sentences"
)

// cutsIn yields the offsets inside text at which a cut has a rank from atLine to atRune.
func cutsIn(text string, r rank) iter.Seq[int] {
	switch r {
	case atLine:
		return cutsAfter(text, func(r rune) bool { return r == '\n' })
	case atSentence:
		return sentenceCuts(text)
	case atWord:
		return cutsAfter(text, unicode.IsSpace)
	case atLetters:
		return letterCuts(text)
	default:
		return cutsAfter(text, func(rune) bool { return true })
	}
}

// cutsAfter yields the offset after each separator that is not the last rune.
func cutsAfter(text string, isSeparator func(rune) bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		follows := false
		for offset, r := range text {
			if follows && !yield(offset) {
				return
			}
			follows = isSeparator(r)
		}
	}
}

// inlineMarkup matches a link or a code span.
var inlineMarkup = regexp.MustCompile("\\[[^\\[\\]]*\\]\\([^() ]*\\)|`[^`]+`")

// sentenceCuts yields Unicode's boundaries of sentences, but for those inside a link, a code span or a URL.
func sentenceCuts(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		markup := inlineMarkup.FindAllStringIndex(text, maxPieces)
		all := sentences.FromString(text)
		for all.Next() && all.End() < len(text) {
			offset := all.End()
			for len(markup) > 0 && markup[0][1] <= offset {
				markup = markup[1:]
			}
			isInMarkup := len(markup) > 0 && markup[0][0] < offset
			last := text[offset-1]
			isInWord := last > ' ' && last < utf8.RuneSelf // as after the question mark of a query
			if !isInMarkup && !isInWord && !yield(offset) {
				return
			}
		}
	}
}

// letterCuts yields an offset every few characters of a text without spaces. The characters
// decide where, so that one more at the start does not move all the cuts.
func letterCuts(text string) iter.Seq[int] {
	const hashedBytes, oneIn, minRunBytes, maxRunBytes = 6, 8, 6, 64
	return func(yield func(int) bool) {
		previous := 0
		all := graphemes.FromString(text)
		for all.Next() && all.End() < len(text) {
			offset := all.End()
			hash := crc32.ChecksumIEEE([]byte(text[max(offset-hashedBytes, 0):offset]))
			runBytes := offset - previous
			if runBytes < minRunBytes || hash%oneIn != 0 && runBytes < maxRunBytes {
				continue
			}
			if !yield(offset) {
				return
			}
			previous = offset
		}
	}
}
