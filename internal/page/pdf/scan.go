package pdf

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page/ocr"
	"github.com/trawlfleet/trawl/internal/page/pdf/layout"
	"github.com/trawlfleet/trawl/internal/page/pdf/pdfium"
)

const (
	scanDPI       = 300
	pointsPerInch = 72

	// lowestConfidence is the mean, from 0 to 100, below which a line is taken for a part of a photograph.
	lowestConfidence = 45
	// maxScanTime bounds the recognition of one file, which does not count against a task's timeout.
	maxScanTime = time.Hour
)

var (
	errSkipped   = errors.New("ocr is never; set it to auto")
	errOutOfTime = fmt.Errorf("OCR of one file is limited to %v; split it into smaller files", maxScanTime)
	errNoText    = errors.New("no text was recognised; if there is some, set locale to its language")
)

// Unread names the pages that are pictures and whose text was not recognised, and says why.
type Unread struct {
	Pages []int
	Cause error
}

func (u *Unread) Error() string {
	const named = 10
	var numbers []string
	for _, page := range u.Pages[:min(len(u.Pages), named)] {
		numbers = append(numbers, strconv.Itoa(page))
	}
	list := strings.Join(numbers, ", ")
	if len(u.Pages) > named {
		list += fmt.Sprintf(" and %d more", len(u.Pages)-named)
	}
	if len(u.Pages) == 1 {
		return fmt.Sprintf("page %s of the PDF has no text layer, and %v", list, u.Cause)
	}
	return fmt.Sprintf("pages %s of the PDF have no text layer, and %v", list, u.Cause)
}

// A scanner has the text of pages recognised.
type scanner struct {
	Options
	file *pdfium.File

	tried   []int // the pages that Tesseract was given
	unread  *Unread
	stopped error // why no more pages are tried
	spent   time.Duration
}

// needsOCR reports whether a page shows more than its words say: it is a picture with at most a stamp on it,
// or its letters are outlines, or they stand for no known characters.
func needsOCR(page *pdfium.Page) bool {
	const stamp, mostOfPage, somePicture, manyShapes = 200, 0.5, 0.001, 20
	size := textSize(page)
	return page.IsGarbled || size <= stamp && page.PictureShare > mostOfPage ||
		size == 0 && (page.PictureShare > somePicture || page.Shapes > manyShapes)
}

// complete adds the words that only a picture of the page shows. It notes a page that it cannot read, and fails only with the file or ctx.
func (s *scanner) complete(ctx context.Context, page *pdfium.Page) error {
	if !needsOCR(page) {
		return nil
	}
	if s.spent > maxScanTime {
		s.stopped = errOutOfTime
	}
	if s.SkipsOCR {
		s.stopped = errSkipped
	}
	if s.stopped != nil {
		s.noteUnread(page, s.stopped)
		return nil
	}
	defer stopwatch.Pause(ctx)()
	began := time.Now()
	picture, dpi, err := s.file.Picture(page.Number, scanDPI)
	if err != nil {
		return err
	}
	recognised, err := ocr.Read(ctx, picture, dpi, s.Locale)
	s.tried = append(s.tried, page.Number)
	s.spent += time.Since(began)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, ocr.ErrUnavailable):
		s.stopped = err
		s.noteUnread(page, err)
	case err != nil:
		s.noteUnread(page, err)
	default:
		scale := pointsPerInch / float64(dpi)
		width, height := float64(picture.Rect.Dx())*scale, float64(picture.Rect.Dy())*scale
		if recognised.Turned%180 != 0 {
			width, height = height, width
		}
		s.replaceWords(page, recognised, scale, layout.Page{Number: page.Number, Width: width, Height: height, IsScanned: true})
	}
	return nil
}

func (s *scanner) noteUnread(page *pdfium.Page, cause error) {
	if s.unread == nil {
		s.unread = &Unread{Cause: cause}
	}
	s.unread.Pages = append(s.unread.Pages, page.Number)
}

// replaceWords gives a page the recognised words, if they say more than its own. The picture has those in it too.
func (s *scanner) replaceWords(page *pdfium.Page, recognised ocr.Page, scale float64, scanned layout.Page) {
	all := len(recognised.Lines)
	lines := slices.DeleteFunc(recognised.Lines, func(l ocr.Line) bool { return confidenceOf(l) < lowestConfidence })
	// A photograph gives a few doubtful lines. Text in another script, or a bad scan, gives many.
	const manyLines = 5
	if doubtful := all - len(lines); doubtful >= manyLines && 4*doubtful > all {
		s.noteUnread(page, errNoText)
	}
	scanned.Words = wordsOf(lines, scale)
	if len(scanned.Words) > len(page.Words) || page.IsGarbled {
		page.Page = scanned
	}
}

func confidenceOf(l ocr.Line) float64 {
	var sum float64
	for _, w := range l.Words {
		sum += w.Confidence
	}
	return sum / float64(max(len(l.Words), 1))
}

func wordsOf(lines []ocr.Line, scale float64) []layout.Word {
	if len(lines) == 0 {
		return nil
	}
	var heights []float64
	for _, l := range lines {
		heights = append(heights, slices.Repeat([]float64{l.Height}, len(l.Words))...)
	}
	slices.Sort(heights)
	usual := max(heights[len(heights)/2], 1)

	font := &layout.Font{}
	var words []layout.Word
	for _, l := range lines {
		// A line's height depends on its letters, so sizes go in steps.
		const step = 1.25
		height := usual * math.Pow(step, math.Trunc(math.Log(max(l.Height, 1)/usual)/math.Log(step)))
		baseline := float64(l.Box.Min.Y+l.Box.Max.Y)/2 + 0.3*height
		if isBullet(l.Words[0], baseline, height) {
			l.Words[0].Text = "•"
		}
		for _, w := range slices.SortedStableFunc(slices.Values(l.Words), func(a, b ocr.Word) int { return a.Box.Min.X - b.Box.Min.X }) {
			word := layout.Word{Text: layout.FromLeft(w.Text), Font: font}
			word.Place(float64(w.Box.Min.X)*scale, float64(w.Box.Max.X)*scale, baseline*scale, max(height*scale, 1))
			words = append(words, word)
		}
	}
	return words
}

// isBullet reports whether a word is a small round mark above the baseline. Tesseract reads those as all kinds of character.
func isBullet(w ocr.Word, baseline, size float64) bool {
	width, height := float64(w.Box.Dx()), float64(w.Box.Dy())
	return max(width, height) < 0.4*size && min(width, height) > 0.75*max(width, height) && float64(w.Box.Max.Y) < baseline-0.05*size
}
