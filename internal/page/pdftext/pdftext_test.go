package pdftext

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// build returns a PDF with a page for each stream. It has no index of its
// objects, which a reader must then make for itself.
func build(streams ...string) []byte {
	var file bytes.Buffer
	var kids string
	file.WriteString("%PDF-1.4\n")
	for i, stream := range streams {
		page := 10 + 2*i
		kids += fmt.Sprintf("%d 0 R ", page)
		fmt.Fprintf(&file, "%d 0 obj <</Type/Page/Parent 2 0 R/Contents %d 0 R>> endobj\n%[2]d 0 obj %s endobj\n", page, page+1, stream)
	}
	fmt.Fprintf(&file, `1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[%s]/Count %d/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>>> endobj
3 0 obj <</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>> endobj
4 0 obj <</Title<FEFF65E5672C>/Author(Ann)/Subject(Tides)>> endobj
trailer <</Root 1 0 R/Info 4 0 R>>
%%%%EOF`, kids, len(streams))
	return file.Bytes()
}

func stream(filters, content string) string {
	return fmt.Sprintf("<</Filter[%s]/Length %d>>\nstream\n%s\nendstream", filters, len(content), content)
}

func show(operators string) string { return stream("", "BT /F 12 Tf 50 700 Td "+operators+" ET") }

func TestRead(t *testing.T) {
	t.Parallel()
	got, err := Read(t.Context(), build(show(`[(High)-400(water)]TJ 0 -14 Td (caf\351) Tj`), show(""), show("(Low) Tj")))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(Document{Title: "日本", Author: "Ann", Subject: "Tides", Text: "High water\ncafé\n\nLow"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestUnreadable(t *testing.T) {
	t.Parallel()
	for name, file := range map[string][]byte{
		"empty":                 nil,
		"only a header":         []byte("%PDF-1.7\n"),
		"pages that are a loop": bytes.Replace(build(show("")), []byte("[10 0 R"), []byte("[2 0 R"), 1),
	} {
		if _, err := Read(t.Context(), file); !errors.Is(err, ErrUnreadable) {
			t.Errorf("%s: got %v, want %v", name, err, ErrUnreadable)
		}
	}
}

func TestBombCostsOnlyItsSandbox(t *testing.T) {
	t.Parallel()
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	mebibyte := make([]byte, 1<<20)
	for range maxMemory >> 20 {
		if _, err := w.Write(mebibyte); err != nil {
			t.Fatal(err)
		}
	}
	w.Close()
	if _, err := Read(t.Context(), build(stream("/FlateDecode", packed.String()))); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v, want %v", err, ErrTooLarge)
	}
	if doc, err := Read(t.Context(), build(show("(a) Tj"))); doc.Text != "a" {
		t.Errorf("the next file gave %q and %v", doc.Text, err)
	}
}

func TestAFileThatNeedsTooMuchWorkIsStopped(t *testing.T) {
	t.Parallel()
	pages := slices.Repeat([]string{show(strings.Repeat("(word) Tj 0 -1 Td ", 500))}, 2000)
	if _, err := readWithin(t.Context(), build(pages...), time.Millisecond); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v, want %v", err, ErrTooLarge)
	}
}

func TestCanceled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, build(show("(a) Tj"))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want %v", err, context.Canceled)
	}
}

func TestDamageIsSurvived(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(7, 8))
	for range 30 {
		file := build(show("<61> Tj"), show("(b) Tj"))
		for range 5 {
			file[random.IntN(len(file))] = "<(9 R/"[random.IntN(6)]
		}
		if _, err := Read(t.Context(), file); err != nil && !errors.Is(err, ErrUnreadable) {
			t.Errorf("%v, for\n%s", err, file)
		}
	}
}
