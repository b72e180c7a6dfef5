package pdf

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/markdown"
	"github.com/trawlfleet/trawl/internal/page/pdf/pdfium"
)

// A sheet is a page of a test's file, 612 by 792 points.
type sheet struct {
	content string
	entries string      // more of the page's dictionary
	picture *image.Gray // covers the page
}

// build returns a PDF. It has no index of its objects, which a reader must then make for itself.
func build(sheets ...sheet) []byte {
	var file bytes.Buffer
	var kids strings.Builder
	file.WriteString("%PDF-1.4\n")
	for i, s := range sheets {
		page := 10 + 3*i
		fmt.Fprintf(&kids, "%d 0 R ", page)
		if s.picture != nil {
			size := s.picture.Rect.Size()
			var pixels []byte
			for y := range size.Y {
				pixels = append(pixels, s.picture.Pix[y*s.picture.Stride:][:size.X]...)
			}
			entries := fmt.Sprintf("/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray/BitsPerComponent 8", size.X, size.Y)
			fmt.Fprintf(&file, "%d 0 obj %s endobj\n", page+2, stream(entries, pixels))
			s.content = "q 612 0 0 792 0 0 cm /P Do Q " + s.content
		}
		fmt.Fprintf(&file, "%d 0 obj <</Type/Page/Parent 2 0 R/Contents %d 0 R/Resources<</Font<</F 3 0 R>>/XObject<</P %d 0 R>>>>%s>> endobj\n",
			page, page+1, page+2, s.entries)
		fmt.Fprintf(&file, "%d 0 obj %s endobj\n", page+1, stream("", []byte(s.content)))
	}
	fmt.Fprintf(&file, `1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[%s]/Count %d/MediaBox[0 0 612 792]>> endobj
3 0 obj <</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>> endobj
4 0 obj <</Title<FEFF65E5672C>/Author(A <b>)/Subject(Tides)/CreationDate(D:20240301143000+01'00')>> endobj
trailer <</Root 1 0 R/Info 4 0 R>>
%%%%EOF`, &kids, len(sheets))
	return file.Bytes()
}

func stream(entries string, content []byte) string {
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	_, _ = w.Write(content)
	_ = w.Close()
	return fmt.Sprintf("<<%s/Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream", entries, packed.Len(), &packed)
}

// show draws text at a distance from the page's top left corner.
func show(x, y int, text string) string {
	return fmt.Sprintf("BT /F 12 Tf %d %d Td (%s) Tj ET\n", x, 792-y, text)
}

func fixture(tb testing.TB, name string) []byte {
	tb.Helper()
	file, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		tb.Fatal(err)
	}
	return file
}

// pictureOf returns the first page of a file as a scanner would see it.
func pictureOf(t *testing.T, data []byte) *image.Gray {
	t.Helper()
	file, err := pdfium.Open(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	picture, _, err := file.Picture(1, 200)
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

// markdownOf returns a file's main content.
func markdownOf(t *testing.T, file []byte) string {
	t.Helper()
	doc, err := Read(t.Context(), file, Options{})
	if err != nil || doc.Unread != nil {
		t.Fatal(err, doc.Unread)
	}
	root, err := html.Parse(bytes.NewReader(doc.HTML))
	if err != nil {
		t.Fatal(err)
	}
	omit := map[*html.Node]bool{}
	for n := range htmltree.Elements(root) {
		omit[n] = htmltree.HasAttr(n, htmltree.RunningMark)
	}
	text, err := markdown.Render(markdown.Options{Resolve: func(ref string) string { return ref }, Omit: omit}, root)
	if err != nil {
		t.Fatal(err)
	}
	return text
}
