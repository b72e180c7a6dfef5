package page

import (
	"cmp"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/trawlfleet/trawl/internal/testkit/corpora"
)

func readFile(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := corpora.ReadFile(name)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func TestEncodingCorpus(t *testing.T) {
	t.Parallel()
	for _, file := range corpora.Files(t, "html-encoding", "*.dat") {
		for i, test := range strings.Split(string(readFile(t, file)), "#data\n")[1:] {
			data, label, _ := strings.Cut(test, "#encoding\n")
			// Plain ASCII reads alike in every encoding, so one byte is added that
			// does not. It would disprove UTF-8, which gets a character of its own.
			want := lookupEncoding(strings.TrimSpace(label))
			wantName, _ := htmlindex.Name(want)
			tail := "\xE9"
			if wantName == "utf-8" {
				tail = "é"
			}
			body := []byte(data + tail)
			if _, got := decode(body, "text/html", htmlKind); got != want {
				t.Errorf("%s case %d: got %v, want %s, for %.300q", filepath.Base(file), i+1, got, wantName, data)
			}
			if wantName == "utf-8" && cmp.Or(markedEncoding(body), declaredEncoding(body, htmlKind)) != want {
				t.Errorf("%s case %d: UTF-8 was guessed, and not read from %.300q", filepath.Base(file), i+1, data)
			}
		}
	}
}

func TestRealPagesAreNotChallengesOrShells(t *testing.T) {
	t.Parallel()
	patterns := map[string]string{"articles": "html/*.gz", "wcxb": "html/*.gz", "snapshot-pages": "pages/*.html", "sites": "*/pages/*.gz"}
	for name, pattern := range patterns {
		for _, file := range corpora.Files(t, name, pattern) {
			src := Rendered("https://example.com/", http.StatusOK, string(readFile(t, file)))
			// One page was saved while its shop was asking for a CAPTCHA.
			if vendor, ok := IsChallenge(src); ok != (filepath.Base(file) == "4352.html.gz") {
				t.Errorf("%s: IsChallenge = %q, %v", file, vendor, ok)
			}
			p, err := Parse(src)
			if err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			if p.MayBeShell() {
				t.Errorf("%s is taken for a shell: %.200q", file, p.Text(false))
			}
		}
	}
}

// BenchmarkManual reads one page of the PostgreSQL manual in each iteration.
func BenchmarkManual(b *testing.B) {
	files, _ := filepath.Glob("/usr/share/doc/postgresql-doc-15/html/*.html")
	if len(files) == 0 {
		b.Skip("Debian's postgresql-doc-15 is not installed")
	}
	var sources []*Source
	for _, file := range files {
		sources = append(sources, source("text/html", string(readFile(b, file))))
	}
	for name, more := range map[string]func(*Source, *Page){
		"markdown": func(*Source, *Page) {},
		"crawl":    func(src *Source, p *Page) { IsChallenge(src); p.MayBeShell(); p.NoFollow(); p.Refresh(); p.Anchors() },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				src := sources[i%len(sources)]
				p := parse(b, src)
				markdownOf(b, p, true)
				more(src, p)
			}
		})
	}
}
