package layout

import (
	"bytes"
	"strings"
	"unicode"
)

// These stand for the hyphen at the end of a line until the whole file has been read. No word has a control character.
const (
	likelyAddedHyphen = 1 // by the typesetter
	likelyKeptHyphen  = 2 // it is part of the word
	hyphenMarks       = "\x01\x02"
)

const (
	maxVocabulary = 300_000
	maxWordBytes  = 60
)

// A vocabulary has a file's words in lower case, and its pairs of words that a hyphen joins.
type vocabulary map[string]bool

func (v vocabulary) add(s *sheet) {
	var isSecondHalf bool
	for i := range s.Words {
		text := s.Words[i].Text
		isFirstHalf := strings.HasSuffix(text, "-")
		if !isFirstHalf && !isSecondHalf && len(text) <= maxWordBytes && len(v) < maxVocabulary {
			v.addWord(strings.ToLower(plainLetters(text)))
		}
		isSecondHalf = isFirstHalf
	}
}

func (v vocabulary) addWord(text string) {
	var previous string
	for part := range strings.SplitSeq(text, "-") {
		part = strings.TrimFunc(part, isNoLetter)
		v[part] = true
		if previous != "" {
			v[previous+"-"+part] = true
		}
		previous = part
	}
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) }

// mendHyphens decides for each word that was broken at the end of a line whether it has a hyphen of its own.
func (v vocabulary) mendHyphens(doc *Document) {
	texts := textsOf(doc.Blocks)
	for _, note := range doc.Notes {
		texts = append(texts, textsOf(note.Blocks)...)
	}

	// Where the words that can be looked up were broken by the typesetter, the others are likely to be too.
	var added, kept int
	for _, text := range texts {
		replaceMarks(text, func(mark byte, before, after string) string {
			if v[before+"-"+after] {
				kept++
			} else if v[before+after] {
				added++
			}
			return string(rune(mark))
		})
	}
	for _, text := range texts {
		replaceMarks(text, func(mark byte, before, after string) string {
			const shortestWord = 3
			areWords := v[before] && v[after] && min(len(before), len(after)) >= shortestWord
			switch {
			case v[before+"-"+after] && !v[before+after]:
				return "-"
			case v[before+after]:
				return ""
			case areWords, mark == likelyKeptHyphen && (added <= kept || v[after]), added == 0 && kept > 0:
				return "-"
			default:
				return ""
			}
		})
	}
}

func textsOf(blocks []*Block) []Text {
	var texts []Text
	for _, b := range blocks {
		texts = append(texts, b.Text)
		for _, row := range b.Rows {
			for _, c := range row.Cells {
				texts = append(texts, c.Text)
			}
		}
	}
	return texts
}

// replaceMarks replaces each mark for a hyphen by what a function makes of the letters around it.
func replaceMarks(text Text, replace func(mark byte, before, after string) string) {
	for i := range text {
		rest := text[i].Bytes
		if !bytes.ContainsAny(rest, hyphenMarks) {
			continue
		}
		var out []byte
		for at := bytes.IndexAny(rest, hyphenMarks); at >= 0; at = bytes.IndexAny(rest, hyphenMarks) {
			out = append(out, rest[:at]...)
			mark := rest[at]
			rest = rest[at+1:]
			following := rest
			if len(following) == 0 && i+1 < len(text) {
				following = text[i+1].Bytes
			}
			out = append(out, replace(mark, lastLetters(out), firstLetters(following))...)
		}
		out = append(out, rest...)
		text[i].Bytes = out
	}
}

func lastLetters(text []byte) string {
	tail := string(text[max(0, len(text)-maxWordBytes):])
	return strings.ToLower(tail[len(strings.TrimRightFunc(tail, unicode.IsLetter)):])
}

func firstLetters(text []byte) string {
	head := string(text[:min(len(text), maxWordBytes)])
	return strings.ToLower(strings.TrimSuffix(head, strings.TrimLeftFunc(head, unicode.IsLetter)))
}
