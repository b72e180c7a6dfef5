package htmltree

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func parse(t *testing.T, document string) *html.Node {
	t.Helper()
	tree, err := Parse([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return tree.Root
}

// numbered repeats a format that takes its own index.
func numbered(format string, times int) string {
	var out strings.Builder
	for i := range times {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

func TestParseLimits(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		name, document string
		want           error
	}{
		{"deep", strings.Repeat("<div>", 100_000), ErrTooDeep},
		{"deep formatting", numbered("<b id=%d>", 100_000), ErrTooDeep},
		{"deep identical formatting", strings.Repeat("<b>", 100_000), ErrTooDeep},
		{"many elements", strings.Repeat("<br>", maxElements+1), ErrTooManyElements},
		{"many stray end tags", strings.Repeat("</p>", maxElements+1), ErrTooManyElements},
		{"many comments", strings.Repeat("<!>", maxElements+1), ErrTooManyElements},
		{"many attributes", strings.Repeat("<p a b c d e f g h>", maxAttributes/8+1), ErrTooManyAttributes},
		{"one element's attributes", "<p" + numbered(" a%d", 5000) + ">", ErrTooManyAttributes},
		{"attributes merged into the body", numbered("<body a%d>", 5000), ErrTooManyAttributes},
		{"copied formatting", "<p>" + numbered("<b id=%d>", 400) + strings.Repeat("<p>x", 10_000), ErrTooManyCopies},
		{"copied attributes", "<p><a" + numbered(" a%d", 1000) + ">" + strings.Repeat("<p>x", 10_000), ErrTooManyCopies},
		{"copied within SVG", "<p><svg><style>" + numbered("<b id=%d>", 400) + strings.Repeat("<p>x", 10_000), ErrTooManyCopies},

		{"deep but possible", strings.Repeat("<div>", 500), nil},
		{"sloppy cells", "<table>" + numbered("<tr><td><font size=%d>x", 5000) + "</table>", nil},
		{"unclosed links", numbered("<p><a href=%d>x", 5000), nil},
		{"markup in a script", "<script>" + numbered("<b id=%d>", 5000) + "</script>", nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			if _, err := Parse([]byte(tt.document)); !errors.Is(err, tt.want) {
				t.Errorf("got %v, want %v", err, tt.want)
			}
		})
	}
}

func TestMarkupThatTheEstimateMissesRunsOutOfWork(t *testing.T) {
	t.Parallel()
	// Each stray end tag makes the parser copy all the text before it, which would take hours.
	document := strings.Repeat("a line of text </x>", maxElements)
	if _, err := parseWithin([]byte(document), time.Millisecond); !errors.Is(err, ErrTooMuchWork) {
		t.Errorf("got %v, want %v", err, ErrTooMuchWork)
	}
}

func TestText(t *testing.T) {
	t.Parallel()
	for document, want := range map[string]string{
		"<p> one\n two </p><p>th<b>ree</b>&nbsp;four":                                 "one two\nthree four",
		"a<br>b<table><tr><td>c<td>d<tr><td>e</table>":                                "a\nb\nc\td\ne",
		"<title>t</title><style>s</style>a<script>s</script><template>t</template>":   "a",
		"<select><option>a<option>b</select><button>c</button>":                       "a / b c",
		`<h2>Title<a href="#title">¶</a></h2>`:                                        "Title",
		"<pre>\n\n  a\n\n\tb \n</pre>":                                                "  a\n\n\tb",
		"<pre>a<br>b&#13;c&nbsp;d<button>Copy</button></pre>":                         "a\nb\nc d",
		"<pre><div>a</div>\n<div></div>\n<div> b</div></pre>":                         "a\n\n b",
		`<pre><span class="linenos">1</span>a` + "\n" + `<span class="ln">2 </span>b`: "a\nb",
		`<pre><code class="line-numbers">x = 1</code></pre>`:                          "x = 1",
		`<table><td class="gutter"><pre>1</pre><td><pre>a</pre></table>`:              "a",
	} {
		if got := Text(parse(t, document), nil); got != want {
			t.Errorf("Text(%q) = %q, want %q", document, got, want)
		}
	}
}

func TestExcerptStopsEarly(t *testing.T) {
	t.Parallel()
	if got, want := Excerpt(parse(t, "<p>one two three<p>four"), 5), "one two"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestElementsSkipsTemplates(t *testing.T) {
	t.Parallel()
	var got []string
	for n := range Elements(parse(t, "<p><i></i></p><template><a></a></template><hr>")) {
		got = append(got, n.Data)
	}
	if diff := cmp.Diff([]string{"html", "head", "body", "p", "i", "hr"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestScanAgreesWithTheTokenizer(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"<p", "<B", "</p", "<a", "<script>", "</script>", "<title>", "</TITLE >", ">", ">", "/>", " ", " x", "=", `"`, "'", "<", "text", "</",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var document strings.Builder
		for range random.IntN(14) {
			document.WriteString(pieces[random.IntN(len(pieces))])
		}
		var got, want []string
		for tag := range Scan([]byte(document.String())) {
			if tag.Name != 0 {
				got = append(got, string(tag.Raw))
			}
		}
		z := html.NewTokenizer(strings.NewReader(document.String()))
		for kind := z.Next(); !errors.Is(z.Err(), io.EOF) || kind != html.ErrorToken; kind = z.Next() {
			raw := string(z.Raw())
			if name, _ := z.TagName(); atom.Lookup(name) != 0 {
				want = append(want, raw)
			}
		}
		if len(got) == len(want)+1 {
			got = got[:len(want):len(want)] // Scan also yields a tag that the input cuts short
		}
		if strings.Join(got, "\n") != strings.Join(want, "\n") {
			t.Fatalf("%q: got %q, want %q", document.String(), got, want)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add([]byte(`<!doctype html><!--> <p a="b>" c=d e><svg/><script></scrip</script><!-- --!></`))
	f.Fuzz(func(t *testing.T, document []byte) {
		size := 0
		for tag := range Scan(document) {
			size += len(tag.Before) + len(tag.Raw)
			if len(tag.Raw) == 0 || tag.Raw[0] != '<' || size > len(document) {
				t.Fatalf("yielded %q after %d bytes", tag.Raw, size)
			}
		}
	})
}
