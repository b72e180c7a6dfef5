package layout

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A printer sets text on pages of 600 by 800 points, with letters that are half an em wide.
type printer struct {
	pages []*Page
	size  float64
	font  *Font
}

func newPrinter() *printer { return (&printer{size: 10, font: &Font{}}).turn() }

func (p *printer) turn() *printer {
	p.pages = append(p.pages, &Page{Number: len(p.pages) + 1, Width: 600, Height: 800})
	return p
}

// at sets lines under each other.
func (p *printer) at(x, y float64, lines ...string) *printer {
	page := p.pages[len(p.pages)-1]
	for i, text := range lines {
		left := x
		for word := range strings.SplitSeq(text, " ") {
			w := Word{Text: word, Font: p.font}
			w.Place(left, left+float64(len([]rune(word)))*p.size/2, y+1.2*p.size*float64(i), p.size)
			page.Words = append(page.Words, w)
			left = w.Right + p.size/2
		}
	}
	return p
}

func (p *printer) in(size float64, font Font) *printer {
	p.size, p.font = size, &font
	return p
}

func (p *printer) read(bookmarks ...Bookmark) *Document {
	r := NewReader(context.Background(), bookmarks)
	for _, page := range p.pages {
		r.Add(page)
	}
	return r.Finish()
}

func describe(blocks []*Block) []string {
	var lines []string
	for _, b := range blocks {
		for _, row := range b.Rows {
			var cells []string
			for _, c := range row.Cells {
				cells = append(cells, c.Text.String())
			}
			lines = append(lines, strings.Join(cells, "|"))
		}
		if b.Kind != Table {
			lines = append(lines, strings.TrimSpace(strings.Repeat("#", b.Level)+" "+b.Text.String()))
		}
	}
	return lines
}

func check(t *testing.T, doc *Document, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, describe(doc.Blocks)); diff != "" {
		t.Error(diff)
	}
}

func TestHyphensGoByTheFilesOwnWords(t *testing.T) {
	t.Parallel()
	p := newPrinter().at(50, 300,
		"The harbour is well-known, and it is said that the har-",
		"bour of the next town along this coast is just as well-",
		"known as ours.")
	check(t, p.read(), "The harbour is well-known, and it is said that the harbour of the next town along this coast is just as well-known as ours.")
}

func TestAParagraphGoesOnAfterATableOnTheNextPage(t *testing.T) {
	t.Parallel()
	p := newPrinter().at(50, 600, "The tide turns twice in a day, and", "the boats in the harbour turn with")
	p.turn().at(50, 200, "Ebb      1", "Flood    2").at(50, 300, "it at their moorings.")
	check(t, p.read(), "The tide turns twice in a day, and the boats in the harbour turn with it at their moorings.", "Ebb|1", "Flood|2")
}

func TestBookmarksGiveLevelsAndPickTheHeading(t *testing.T) {
	t.Parallel()
	p := newPrinter().at(50, 200, "Berths", "are described below.").at(50, 260, "2.1 Fees").at(50, 290, "They are due on arrival.")
	p.in(10, Font{IsBold: true}).at(50, 230, "Berths")
	check(t, p.read(Bookmark{"Berths", 2, 1}, Bookmark{"Fees", 3, 1}),
		"Berths\nare described below.", "## Berths", "### 2.1 Fees", "They are due on arrival.")
}

func TestOnlyWhatRunsIsDropped(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		top     func(page int) string
		isKept  bool
		running []string
	}{
		"a title":                {func(int) string { return "Tide tables" }, false, []string{"Tide tables"}},
		"a section and its page": {func(page int) string { return fmt.Sprintf("Part%c     %d", 'A'+page/9, page+4) }, false, []string{"PartA"}},
		"an invoice's number":    {func(page int) string { return fmt.Sprint("Invoice ", 1000+page) }, true, nil},
		"a figure":               {func(page int) string { return fmt.Sprint("Carried over ", 17*page+5) }, true, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := &printer{size: 10, font: &Font{}}
			var want []string
			for page := 1; page <= 5; page++ {
				p.turn().at(50, 40, test.top(page)).at(50, 300, "Calm.")
				if test.isKept {
					want = append(want, test.top(page))
				}
				want = append(want, "Calm.")
			}
			doc := p.read()
			check(t, doc, want...)
			if diff := cmp.Diff(test.running, doc.Running); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAHeadingThatOpensAFewPagesIsNoHeader(t *testing.T) {
	t.Parallel()
	p := &printer{size: 10, font: &Font{}}
	for page := range 12 {
		if page%4 == 0 {
			p.turn().at(50, 100, "Examples").at(50, 130, "Calm.")
		} else {
			p.turn().at(50, 100, fmt.Sprintf("Wind from quarter %c,", 'A'+page), "rising.")
		}
	}
	if got := count(describe(p.read().Blocks), func(text string) bool { return text == "Examples" }); got != 3 {
		t.Errorf("got the heading %d times, want 3", got)
	}
}

func TestColumnsThatAreDrawnLineByLine(t *testing.T) {
	t.Parallel()
	left, right := "words of the left column go on", "and then those of the right one"
	p := newPrinter()
	for i := range 12 {
		p.at(50, 200+12*float64(i), left).at(220, 200+12*float64(i), right)
	}
	check(t, p.read(), strings.TrimSpace(strings.Repeat(left+" ", 12)+strings.Repeat(right+" ", 12)))
}

func TestRightToLeftTextComesBackAsTyped(t *testing.T) {
	t.Parallel()
	for _, typed := range []string{"שלום עולם.", "המחיר 1,250.50 ש״ח (כולל מס)", "שלם דרך Google Pay היום", "الساعة 6 صباحا", "שָׁלוֹם לכם"} {
		check(t, newPrinter().at(50, 300, FromLeft(typed)).read(), typed)
	}
}

// randomPages scatters numbered words, rules and tags over a few pages. It returns how many words there are.
func randomPages(random *rand.Rand) (p *printer, words int) {
	p = &printer{}
	place := func(count, step int) float64 { return float64(step * random.IntN(count)) }
	for range 1 + random.IntN(3) {
		page := p.turn().pages[len(p.pages)-1]
		for range random.IntN(60) {
			p.in([]float64{10, 10, 10, 7, 16}[random.IntN(5)], Font{IsBold: random.IntN(8) == 0, IsMonospace: random.IntN(8) == 0})
			var text []string
			for range 1 + random.IntN(7) {
				text = append(text, []string{"", "", "", "• ", "1. ", "1 ", "....... ", "שלום ", "   "}[random.IntN(9)]+fmt.Sprintf("w%dq", words))
				words++
			}
			first := len(page.Words)
			p.at(50+place(5, 100), 200+place(60, 6), strings.Join(text, " "))
			if random.IntN(4) == 0 {
				tag := &Tag{Block: random.IntN(3), Item: random.IntN(2), Table: random.IntN(2), Row: random.IntN(4), Columns: 2 + random.IntN(2)}
				tag.Column = random.IntN(tag.Columns)
				tag.Cell = 10*tag.Row + tag.Column
				for i := range page.Words[first:] {
					page.Words[first+i].Tag = tag
				}
			}
		}
		for range random.IntN(12) {
			x, y := 45+place(5, 100), 190+place(12, 30)
			page.Rules = append(page.Rules, Box{x, y, x + place(5, 100), y}, Box{x, y, x, y + place(6, 30)})
		}
	}
	return p, words
}

func checkNoWordIsLost(t *testing.T, seed uint64) {
	t.Helper()
	p, words := randomPages(rand.New(rand.NewPCG(seed, 0)))
	doc := p.read(Bookmark{"w1q", 1, 1})
	lines := describe(doc.Blocks)
	for _, note := range doc.Notes {
		lines = append(lines, describe(note.Blocks)...)
	}
	found := regexp.MustCompile(`w\d+q`).FindAllString(strings.Join(lines, " "), -1)
	slices.Sort(found)
	if got := len(slices.Compact(found)); got != words {
		t.Errorf("seed %d: got %d of %d words", seed, got, words)
	}
}

func TestNoWordIsLost(t *testing.T) {
	t.Parallel()
	for seed := range uint64(500) {
		checkNoWordIsLost(t, seed)
	}
}

func FuzzLayout(f *testing.F) {
	f.Add(uint64(0))
	f.Fuzz(checkNoWordIsLost)
}
