package htmltree

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/testkit/corpora"
	"github.com/trawlfleet/trawl/internal/testkit/cputime"
)

func dump(out *strings.Builder, n *html.Node, depth int) {
	fmt.Fprintf(out, "%d %d %s:%s %q %q\n", depth, n.Type, n.Namespace, n.DataAtom, n.Data, n.Attr)
	for child := range n.ChildNodes() {
		dump(out, child, depth+1)
	}
}

// agrees reports whether a builder takes a document, and fails if its tree is then not the library's.
func agrees(t *testing.T, document []byte) (taken bool) {
	t.Helper()
	var a arena
	defer a.release()
	ours := parseQuickly(document, &a)
	if ours == nil {
		return false
	}
	theirs, err := html.Parse(bytes.NewReader(document))
	if err != nil {
		t.Fatalf("the library refuses %.500q: %v", document, err)
	}
	var got, want strings.Builder
	dump(&got, ours, 0)
	dump(&want, theirs, 0)
	if got.String() != want.String() {
		same := 0
		for same < min(got.Len(), want.Len()) && got.String()[same] == want.String()[same] {
			same++
		}
		from := max(same-100, 0)
		t.Fatalf("the trees of %.500q differ; ours has\n%.300s\nand the library's\n%.300s", document, got.String()[from:], want.String()[from:])
	}
	return true
}

var ordinary = []string{
	"",
	"<?xml version='1.0'?><!DOCTYPE html>\r\n<HTML Lang=en><head><title>a &amp; b</title><script>if (a</b) {}</script></head> <body>x</body>\n</html><!-- end -->",
	`<title>t</title><p>one<p>two<div>three</div></p><ul><li>a<li><b>b</b></ul><dl><dt>a<dd>b</dl><pre>` + "\nx</pre>",
	`<p><table><col><tr><td><b>a<td>b<tr><th>c</table><select><optgroup><option>a<option selected>b</select>`,
	`<a title=x href="?a=1&copy=2&amp;b&region=3&lt&notit;&#65;">1 < 2 &notit;</a></span><br/>`,
	`<svg viewBox="0 0 1 1"><title>Icon</title><linearGradient/><use xlink:href="#a"></use></svg>`,
	`<x-app><!----><template><p>a<table><td>b</table></p></template><svg><image/><animate/><animateTransform/><marker/></svg></x-y></x-app>`,
	`<body id=a>text<!DOCTYPE html><html lang=en><head><title>t</title></head><body id=b class=c>more`,
}

func TestOrdinaryDocumentsTakeTheQuickWay(t *testing.T) {
	t.Parallel()
	for _, document := range ordinary {
		if !agrees(t, []byte(document)) {
			t.Errorf("%q was left to the library", document)
		}
	}
}

// soup strings tags together at random, and closes most of them in order.
func soup(random *rand.Rand) []byte {
	names := strings.Fields(`html head body title meta script style noscript p p div div span a b i li ul ol dl dd dt h1 h2 pre table table
		caption colgroup col tbody thead tfoot tr td th form button select option optgroup input hr br img textarea iframe svg g desc
		clipPath dialog search address main x-y x-y x-z template template image object ruby label`)
	bits := []string{"x", " ", "\n", "\r\n", " y ", "&amp;", "&#13;", "<", "<!--c-->", "<!--", "-->", "-", ">", "<!DOCTYPE html>", "<?x>", "</>", "&#32;"}
	attributes := []string{"", "", "", "", "/", " b=1 a='2'", " A", " a=b/", ` a="&amp=&amp&ampx;&semi;&#x41"`, " viewbox xml:lang=x", " a /", " a=", " a a"}
	var out []byte
	var open []string
	for range random.IntN(14) {
		switch name, draw := names[random.IntN(len(names))], random.IntN(20); {
		case draw < 10:
			out, open = fmt.Appendf(out, "<%s%s>", name, attributes[random.IntN(len(attributes))]), append(open, name)
		case draw < 15 && len(open) > 0:
			keep := max(len(open)-1-random.IntN(3)*random.IntN(2), 0)
			out, open = fmt.Appendf(out, "</%s>", open[keep]), open[:keep]
		case draw == 15:
			out = fmt.Appendf(out, "</%s>", name)
		default:
			out = append(out, bits[random.IntN(len(bits))]...)
		}
	}
	return out
}

func TestTheQuickWayAgreesWithTheLibraryOnTagSoup(t *testing.T) {
	t.Parallel()
	const documents = 20_000
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	for range documents {
		if agrees(t, soup(random)) {
			taken++
		}
	}
	if taken < documents/10 {
		t.Errorf("only %d of %d documents were compared", taken, documents)
	}
}

func TestTheQuickWayAgreesWithTheLibraryOnRealPages(t *testing.T) {
	t.Parallel()
	pages, taken := 0, 0
	err := filepath.WalkDir(corpora.Dir(t, "snapshot-pages"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".html" {
			return err
		}
		document, err := os.ReadFile(path)
		pages++
		if agrees(t, document) {
			taken++
		}
		return err
	})
	if err != nil || taken == 0 {
		t.Errorf("%d of %d pages were compared: %v", taken, pages, err)
	}
}

func FuzzTheQuickWay(f *testing.F) {
	for _, document := range ordinary {
		f.Add([]byte(document), uint64(0))
	}
	f.Fuzz(func(t *testing.T, document []byte, seed uint64) {
		agrees(t, document)
		agrees(t, soup(rand.New(rand.NewPCG(seed, 0))))
	})
}

// BenchmarkBesideLibrary parses a whole set of pages in each iteration.
func BenchmarkBesideLibrary(b *testing.B) {
	b.Run("manual", func(b *testing.B) {
		files, _ := filepath.Glob("/usr/share/doc/postgresql-doc-15/html/*.html")
		if len(files) == 0 {
			b.Skip("Debian's postgresql-doc-15 is not installed")
		}
		compareParsers(b, files)
	})
	b.Run("varied", func(b *testing.B) { compareParsers(b, corpora.Files(b, "snapshot-pages", "pages/*.html")) })
}

func compareParsers(b *testing.B, files []string) {
	b.Helper()
	var documents [][]byte
	for _, file := range files {
		document, err := os.ReadFile(file)
		if err != nil {
			b.Fatal(err)
		}
		documents = append(documents, document)
	}
	for name, parse := range map[string]func([]byte){
		"trawl": func(document []byte) {
			tree, _ := Parse(document)
			tree.Release()
		},
		"library": func(document []byte) { _, _ = html.Parse(bytes.NewReader(document)) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			defer cputime.Report(b)()
			for b.Loop() {
				for _, document := range documents {
					parse(document)
				}
			}
		})
	}
}
