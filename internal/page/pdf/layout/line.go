package layout

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// widestSpace is the gap from which on two words are not of one phrase.
const widestSpace = 0.8

// A line is words on one baseline, from left to right. A table that was lifted out of a page also stands in it as a line.
type line struct {
	Box
	words          []*Word
	baseline, size float64 // of most of its text
	first, last    int     // the lowest and the highest order of its words

	rows    []*row       // set if it is a table
	heading *headingMark // set if the file says that it is in a heading
}

func newLine(words []*Word) *line {
	slices.SortStableFunc(words, func(a, b *Word) int { return cmp.Compare(a.Left, b.Left) })
	l := &line{Box: words[0].Box, words: words, first: words[0].order}
	var length int
	for _, w := range words {
		l.Box = l.Union(w.Box)
		l.first, l.last = min(l.first, w.order), max(l.last, w.order)
		length += len(w.Text)
	}
	main := mainWord(words, length)
	l.baseline, l.size = main.Baseline, main.Size
	l.Top, l.Bottom = main.Top, main.Bottom // a large initial or a raised mark does not make the line taller
	return l
}

// mainWord returns a word in the largest size that has a fair share of a line.
func mainWord(words []*Word, length int) *Word {
	if !slices.ContainsFunc(words, func(w *Word) bool { return w.Size != words[0].Size }) {
		return words[len(words)/2]
	}
	bySize := slices.SortedStableFunc(slices.Values(words), func(a, b *Word) int { return cmp.Compare(b.Size, a.Size) })
	var seen int
	for _, w := range bySize {
		seen += len(w.Text)
		if seen*3 >= length {
			return w
		}
	}
	return words[0]
}

// isLevel reports whether two boxes are on one line.
func isLevel(a, b Box) bool { return a.overlapY(b) > min(a.Height(), b.Height())/2 }

// phrasesOf groups words that are drawn one after the other with no wide gap.
func phrasesOf(words []*Word) []*line {
	var phrases []*line
	start := 0
	for i, w := range words {
		if i+1 < len(words) {
			next := words[i+1]
			if isLevel(w.Box, next.Box) && next.Right > w.Left && next.Left-w.Right < widestSpace*max(w.Size, next.Size) {
				continue
			}
		}
		phrases = append(phrases, newLine(slices.Clone(words[start:i+1])))
		start = i + 1
	}
	return phrases
}

// linesOf joins phrases that are level with each other, and returns the lines from top to bottom.
func linesOf(phrases []*line) []*line {
	phrases = slices.SortedStableFunc(slices.Values(phrases), func(a, b *line) int { return cmp.Compare(a.Top, b.Top) })
	var lines []*line
	for len(phrases) > 0 {
		widest, count := phrases[0], 1
		for ; count < len(phrases) && widest.rows == nil && phrases[count].rows == nil; count++ {
			next := phrases[count]
			if !sharesLine(widest, next) {
				break
			}
			if next.Width() > widest.Width() {
				widest = next
			}
		}
		if count > 1 {
			widest = newLine(wordsOf(phrases[:count]))
		}
		lines = append(lines, widest)
		phrases = phrases[count:]
	}
	return lines
}

// sharesLine reports whether two phrases are on one line. A cell that is centred between two lines of its neighbour is on neither.
func sharesLine(a, b *line) bool {
	small, large := min(a.size, b.size), max(a.size, b.size)
	switch gap := -a.overlapX(b.Box); {
	case large > 1.7*small && gap > 3*large:
		return false // a title, with a date across the page from it
	case near(a.baseline, b.baseline, 0.3*small):
		return true
	default:
		return isLevel(a.Box, b.Box) && (small < 0.9*large || near(gap, 0, small))
	}
}

func wordsOf(lines []*line) []*Word {
	var words []*Word
	for _, l := range lines {
		words = append(words, l.words...)
	}
	return words
}

func boxOf(lines []*line) Box {
	box := lines[0].Box
	for _, l := range lines {
		box = box.Union(l.Box)
	}
	return box
}

// hasSpaceBefore reports whether a space parts a line's word from the one before it.
func (l *line) hasSpaceBefore(index int) bool {
	if index == 0 {
		return false
	}
	previous, w := l.words[index-1], l.words[index]
	if w.order == previous.order+1 {
		return !w.IsJoined
	}
	const narrowestSpace = 0.12
	return w.Left-previous.Right > narrowestSpace*w.Size || w.Left < previous.Right-w.Size
}

// String returns a line's text as it stands on the page.
func (l *line) String() string {
	var text strings.Builder
	for i, w := range l.words {
		if l.hasSpaceBefore(i) {
			text.WriteByte(' ')
		}
		text.WriteString(w.Text)
	}
	return text.String()
}

// share returns how much of a line's text is in words that pass a test, from 0 to 1.
func (l *line) share(passes func(*Word) bool) float64 {
	var part, all int
	for _, w := range l.words {
		length := utf8.RuneCountInString(w.Text)
		all += length
		if passes(w) {
			part += length
		}
	}
	return float64(part) / float64(all)
}

func (l *line) isBold() bool { return l.share(func(w *Word) bool { return w.Font.IsBold }) > 0.8 }

func (l *line) monospaceShare() float64 {
	return l.share(func(w *Word) bool { return w.Font.IsMonospace })
}

// isNumeric reports whether a line has digits, and no more letters than that.
func (l *line) isNumeric() bool {
	var digits, letters int
	for _, w := range l.words {
		for _, r := range w.Text {
			if unicode.IsDigit(r) {
				digits++
			} else if unicode.IsLetter(r) {
				letters++
			}
		}
	}
	return digits > 0 && digits >= letters
}

// tag returns the tag of a line's last word, since its first may be a bullet. It is never nil.
func (l *line) tag() *Tag {
	if tag := l.words[len(l.words)-1].Tag; tag != nil {
		return tag
	}
	return &Tag{}
}

func (l *line) isRaised(w *Word) bool {
	return w.Size < 0.9*l.size && w.Baseline < l.baseline-0.15*l.size
}

func (l *line) isLowered(w *Word) bool {
	return w.Size < 0.9*l.size && w.Baseline > l.baseline+0.1*l.size
}

// firstWordWidth returns the room that the line before would have needed to take some of this one.
func (l *line) firstWordWidth() float64 {
	if isIdeograph(firstRune(l.words[0].Text)) {
		return 2 * l.size // it may not be parted from a mark after it
	}
	last := 0
	for last+1 < len(l.words) && !l.hasSpaceBefore(last+1) {
		last++
	}
	const space = 0.35
	return l.words[last].Right - l.Left + space*l.size
}

// endsSentence reports whether a line ends with a full stop, a colon or the like, before any quote or raised mark.
func (l *line) endsSentence() bool {
	for _, w := range slices.Backward(l.words) {
		text := w.Text
		if directionBalance(text) > 0 {
			text = reversed(text)
		}
		text = strings.TrimRightFunc(text, func(r rune) bool { return unicode.In(r, unicode.Pe, unicode.Quotation_Mark) })
		if text != "" && !l.isRaised(w) {
			last := lastRune(text)
			return last == ':' || last == '：' || unicode.Is(unicode.Sentence_Terminal, last)
		}
	}
	return false
}

func (l *line) startsLower() bool { return unicode.IsLower(firstRune(l.words[0].Text)) }

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func lastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

// isIdeograph reports whether r is of a script, or a mark, that is written with no spaces between words.
func isIdeograph(r rune) bool {
	const firstThai = 0x0E00
	return r >= firstThai && (unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer) ||
		r >= 0x3000 && r <= 0x30FF || r >= 0xFF00 && r <= 0xFF65)
}
