package htmltree

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unicode"
	"unicode/utf8"
)

// Every byte of a page's text passes through this file, so it reads ASCII eight bytes at a time.
const (
	eachByte = 0x0101010101010101 // times a byte, it is eight of that byte
	highBits = 0x80 * eachByte
	spaces   = ' ' * eachByte
)

// eightAt returns the eight bytes of text from i on, with the first one lowest.
func eightAt(text string, i int) uint64 { return binary.LittleEndian.Uint64([]byte(text[i : i+8])) }

// NextWord splits off text's first word, and reports whether white space came
// before it. The word is empty when text is all white space.
func NextWord(text string) (word, rest string, spaced bool) {
	start := skipRunes(text, 0, true)
	end := skipRunes(text, start, false)
	return text[start:end], text[end:], start > 0
}

// MoreWords takes the rest that [NextWord] has left. It splits off the words at its start
// that each follow a single space, so that they can be copied at once. It may stop before the last of them.
func MoreWords(text string) (words, rest string) {
	end := skipWords(text, 0, math.MaxInt)
	return text[:end], text[end:]
}

// skipWords skips a word, and each further one that follows a single space and starts in ASCII. It passes no space from limit on.
func skipWords(text string, i, limit int) int {
	for {
		i = skipRunes(text, skipPlain(text, i, limit), false)
		if i+1 >= len(text) || i >= limit || text[i] != ' ' || text[i+1] <= ' ' || text[i+1] >= utf8.RuneSelf {
			return i
		}
		i++
	}
}

// skipPlain skips some printable ASCII in which no two spaces meet. It never stops right after a space, unless a word follows.
func skipPlain(text string, i, limit int) int {
	for ; i+8 < len(text) && i+8 <= limit; i += 8 {
		here, next := eightAt(text, i), eightAt(text, i+1)
		notPrintable := here | (here - spaces) | next | (next - spaces)
		pairs := (here ^ spaces) | (next ^ spaces) // a byte is 0 where two spaces meet
		if stops := (notPrintable | (pairs-eachByte)&^pairs) & highBits; stops != 0 {
			return i + bits.TrailingZeros64(stops)/8
		}
	}
	return i
}

// skipRunes skips white space, or all but white space.
func skipRunes(text string, i int, space bool) int {
	for i < len(text) {
		isSpace, size := text[i] <= ' ', 1
		if text[i] >= utf8.RuneSelf {
			var r rune
			r, size = utf8.DecodeRuneInString(text[i:])
			isSpace = unicode.IsSpace(r)
		}
		if isSpace != space {
			break
		}
		i += size
	}
	return i
}

// CountASCII counts the characters that are not white space in an ASCII stretch at the start of text.
// The caller counts those in the rest, which may have some ASCII left.
func CountASCII(text string) (count int, rest string) {
	for len(text) >= 8 {
		eight := eightAt(text, 0)
		if eight&highBits != 0 {
			break
		}
		count += bits.OnesCount64((eight + (0x7F-' ')*eachByte) & highBits)
		text = text[8:]
	}
	return count, text
}
