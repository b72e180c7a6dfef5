package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/trawlfleet/trawl/internal/page/pdf/pdfium"
)

// A file's Markdown is in the golden file named for its source, so all the programs that have printed one source must agree.
func TestFilesOfRealPrograms(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("testdata/*.pdf")
	if len(paths) == 0 {
		t.Fatal("there are no files in testdata")
	}
	for _, path := range paths {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source, _, _ := strings.Cut(name, "-")
			if diff := cmp.Diff(string(fixture(t, source+".md")), markdownOf(t, fixture(t, name))+"\n"); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWhatIsRead(t *testing.T) {
	t.Parallel()
	one := func(content string) []byte { return build(sheet{content: content}) }
	for name, test := range map[string]struct {
		file []byte
		want string
	}{
		"a gap is a space":  {one(`BT /F 12 Tf 50 500 Td [(High)-400(caf\351)]TJ ET`), "High café"},
		"markup stays text": {one(show(50, 300, "<script>x</script> & *y*")), `\<script>x\</script> & \*y\*`},
		"invisible text":    {one(show(50, 300, "Seen") + "q 3 Tr " + show(50, 400, "Unseen") + "Q"), "Seen"},
		"text off the page": {one(show(50, 300, "Seen") + show(700, 400, "Unseen")), "Seen"},
		"a page on its side": {
			one("0 1 -1 0 700 0 cm " + show(50, 300, "Ebb") + show(200, 300, "1") + show(50, 315, "Flood") + show(200, 315, "2")),
			"|  |  |\n| --- | --- |\n| Ebb | 1 |\n| Flood | 2 |",
		},
		"a stamp in the margin": {one("BT /F 12 Tf 0 1 -1 0 20 300 Tm (Our copy) Tj ET " + show(50, 300, "High water")), "High water\n\nOur copy"},
		"drawn from the bottom": {one(show(50, 500, "Second.") + show(50, 300, "First.")), "First.\n\nSecond."},
		"labels drawn before their values": {
			one(show(50, 300, "Number:") + show(50, 315, "Customer:") + show(200, 300, "A-17") + show(200, 315, "Quay Supplies")),
			"|  |  |\n| --- | --- |\n| Number: | A-17 |\n| Customer: | Quay Supplies |",
		},
		"typed over the page": {
			build(sheet{content: show(50, 300, "Name:"), entries: "/Annots[<</Subtype/FreeText/Rect[90 488 200 504]/Contents(Little Tern)>>]"}),
			"Name: Little Tern",
		},
	} {
		if got := markdownOf(t, test.file); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestHeadSaysWhatTheFileDoes(t *testing.T) {
	t.Parallel()
	doc, err := Read(t.Context(), build(sheet{content: show(50, 300, "a")}, sheet{}), Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"<title>日本</title>", `"author" content="A &lt;b&gt;"`, `"description" content="Tides"`,
		`"datePublished" content="2024-03-01T14:30:00+01:00"`, `"trawl-pages" content="2"`,
	} {
		if !bytes.Contains(doc.HTML, []byte(want)) {
			t.Errorf("%s lacks %s", doc.HTML, want)
		}
	}
}

func TestDates(t *testing.T) {
	t.Parallel()
	for date, want := range map[string]string{
		"D:2024": "2024", "D:202403": "2024-03", "20240301": "2024-03-01", "D:202403011430": "2024-03-01T14:30:00",
		"D:20240301143000Z00'00'": "2024-03-01T14:30:00Z", "D:20240301143000-0530": "2024-03-01T14:30:00-05:30",
		"D:20241301": "", "March": "", "": "",
	} {
		if got := isoDate(date); got != want {
			t.Errorf("isoDate(%q) = %q, want %q", date, got, want)
		}
	}
}

func TestALongFileIsReadToItsEnd(t *testing.T) {
	t.Parallel()
	const pages = 450 // so that it is opened three times
	var sheets []sheet
	var want []string
	for page := 1; page <= pages; page++ {
		want = append(want, fmt.Sprintf("Entry %d.", 7*page))
		sheets = append(sheets, sheet{content: show(50, 40, "The log") + show(50, 300, want[page-1]) + show(300, 760, fmt.Sprint(page))})
	}
	if diff := cmp.Diff(strings.Join(want, "\n\n"), markdownOf(t, build(sheets...))); diff != "" {
		t.Error(diff)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	page := build(sheet{content: show(50, 300, "a")})
	key := strings.Repeat("k", 32)
	encrypted := fmt.Sprintf("/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%[1]s)>>/ID[(a)(a)]/Root", key)
	for name, test := range map[string]struct {
		file []byte
		want error
	}{
		"empty":                 {nil, pdfium.ErrDamaged},
		"only a header":         {[]byte("%PDF-1.7\n"), pdfium.ErrDamaged},
		"pages that are a loop": {bytes.Replace(page, []byte("[10 0 R"), []byte("[2 0 R"), 1), pdfium.ErrDamaged},
		"a password":            {bytes.Replace(page, []byte("/Root"), []byte(encrypted), 1), pdfium.ErrProtected},
		"a dynamic form":        {bytes.Replace(page, []byte("/Catalog"), []byte("/Catalog/NeedsRendering true/AcroForm<</XFA[]>>"), 1), pdfium.ErrScripted},
		"blank":                 {build(sheet{}), errBlank},
	} {
		if _, err := Read(t.Context(), test.file, Options{}); !errors.Is(err, test.want) || !IsUnreadable(err) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}

func TestBombCostsOnlyItsSandbox(t *testing.T) {
	t.Parallel()
	if _, err := Read(t.Context(), build(sheet{content: strings.Repeat(" ", 256<<20)}), Options{}); !IsTooLarge(err) {
		t.Errorf("got %v, want an error for its size", err)
	}
	if got := markdownOf(t, build(sheet{content: show(50, 300, "a")})); got != "a" {
		t.Errorf("the next file gave %q", got)
	}
}

func TestAFileThatNeedsTooMuchWorkIsStopped(t *testing.T) {
	t.Parallel()
	file := build(slices.Repeat([]sheet{{content: strings.Repeat(show(50, 300, "word"), 500)}}, 300)...)
	if _, err := readWithin(t.Context(), file, Options{}, 20*time.Millisecond); !errors.Is(err, errTooMuchWork) {
		t.Errorf("got %v, want %v", err, errTooMuchWork)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, file, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want %v", err, context.Canceled)
	}
}

func checkOutcome(t *testing.T, file []byte) {
	t.Helper()
	doc, err := Read(t.Context(), file, Options{SkipsOCR: true})
	_, isScan := errors.AsType[*Unread](err)
	if err != nil && !IsUnreadable(err) && !IsTooLarge(err) && !isScan || err == nil && len(doc.HTML) == 0 {
		t.Errorf("got %d bytes and %v", len(doc.HTML), err)
	}
}

func TestDamagedFilesAreReadOrRefused(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"invoice-chromium.pdf", "form-latex.pdf", "guide-libreoffice.pdf"} {
		for range 10 {
			file := fixture(t, name)
			for range 20 {
				file[random.IntN(len(file))] = byte(random.Uint32())
			}
			checkOutcome(t, file[:len(file)-random.IntN(len(file)/10)])
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fixture(f, "stock-libreoffice.pdf"))
	f.Add(fixture(f, "form-latex.pdf"))
	f.Fuzz(checkOutcome)
}

// FuzzContent changes what a page draws, which is compressed in a whole file.
func FuzzContent(f *testing.F) {
	f.Add(show(50, 300, "Ebb") + show(200, 300, "1") + show(50, 315, "1. Flood") + "40 470 300 40 re 150 470 m 150 510 l S")
	f.Add("BT /F 9 Tf 0 1 -1 0 20 300 Tm [(a)-900(b .......)]TJ 3 Ts (2) Tj ET 60 60 3 3 re f")
	f.Fuzz(func(t *testing.T, content string) {
		checkOutcome(t, build(sheet{content: content}, sheet{content: content}))
	})
}
