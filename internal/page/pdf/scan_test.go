package pdf

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/page/ocr"
	"github.com/trawlfleet/trawl/internal/page/pdf/pdfium"
	"github.com/trawlfleet/trawl/internal/testkit"
)

const printedText = "The harbour opens at six every morning and closes at ten."

func scannedSheet(t *testing.T) sheet {
	t.Helper()
	return sheet{picture: pictureOf(t, build(sheet{content: show(50, 300, printedText)}))}
}

func TestAScanIsRecognised(t *testing.T) {
	t.Parallel()
	testkit.NeedTesseract(t)
	scan := scannedSheet(t)
	stamped := scan
	stamped.content = show(50, 500, "Received")
	want := printedText + "\n\nTyped.\n\n" + printedText + "\n\nReceived"
	if got := markdownOf(t, build(scan, sheet{content: show(50, 300, "Typed.")}, stamped)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAScannedTableKeepsItsGaps(t *testing.T) {
	t.Parallel()
	testkit.NeedTesseract(t)
	var content strings.Builder
	rows := [][]string{{"Plan", "Seats", "Setup", "Overage"}, {"Solo", "12", "9.00", "0.20"}, {"Team", "50", "", "0.10"}, {"Firm", "", "99.00", "0.05"}}
	for y, row := range rows {
		for x, cell := range row {
			content.WriteString(show(50+100*x, 300+20*y, cell))
		}
	}
	got := markdownOf(t, build(sheet{picture: pictureOf(t, build(sheet{content: content.String()}))}))
	if want := "| Team | 50 |  | 0.10 |\n| Firm |  | 99.00 | 0.05 |"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want it to end in %q", got, want)
	}
}

func TestTheTextLayerOfAScanIsUsed(t *testing.T) {
	t.Parallel()
	scan := scannedSheet(t)
	for y := range 4 {
		scan.content += "3 Tr " + show(50, 300+40*y, printedText)
	}
	doc, err := Read(t.Context(), build(scan), Options{SkipsOCR: true})
	if err != nil || doc.Unread != nil || strings.Count(string(doc.HTML), printedText) != 4 {
		t.Errorf("got %s, %v and %v", doc.HTML, doc.Unread, err)
	}
}

func TestAScanThatIsNotReadIsNeverPassedOver(t *testing.T) {
	scan := scannedSheet(t)
	t.Setenv("PATH", t.TempDir())
	for opts, cause := range map[Options]error{{SkipsOCR: true}: errSkipped, {}: ocr.ErrUnavailable} {
		_, err := Read(t.Context(), build(scan), opts)
		if unread, ok := errors.AsType[*Unread](err); !ok || !errors.Is(unread.Cause, cause) {
			t.Errorf("with %+v, a scan gave %v, want %v", opts, err, cause)
		}
		doc, err := Read(t.Context(), build(sheet{content: show(50, 300, "Typed")}, scan, sheet{}, scan), opts)
		if err != nil || doc.Unread == nil || !slices.Equal(doc.Unread.Pages, []int{2, 4}) || !errors.Is(doc.Unread.Cause, cause) {
			t.Errorf("with %+v, a file with two scanned pages gave %v and %v", opts, doc.Unread, err)
		}
	}
}

func TestPagesPastTheTimeForOCRAreNoted(t *testing.T) {
	t.Parallel()
	file := build(scannedSheet(t))
	ctx := t.Context()
	pdf, err := pdfium.Open(ctx, file)
	if err != nil {
		t.Fatal(err)
	}
	defer pdf.Close()
	scans := &scanner{file: pdf, spent: maxScanTime + 1}
	if err := scans.complete(ctx, testkit.Must(pdf.Page(1))); err != nil || !errors.Is(scans.unread.Cause, errOutOfTime) {
		t.Errorf("got %v and %v, want the page noted for %v", err, scans.unread, errOutOfTime)
	}
}
