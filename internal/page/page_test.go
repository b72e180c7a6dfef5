package page

import (
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

const pageURL = "https://example.com/dir/page"

var update = flag.Bool("update", false, "rewrite the golden files")

func source(contentType, body string) *Source {
	return &Source{URL: pageURL, Status: http.StatusOK, Header: http.Header{"Content-Type": {contentType}}, Body: []byte(body)}
}

func parse(tb testing.TB, src *Source) *Page {
	tb.Helper()
	p, err := Parse(src)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func parseHTML(tb testing.TB, document string) *Page {
	tb.Helper()
	return parse(tb, source("text/html", document))
}

func markdownOf(tb testing.TB, p *Page, main bool) string {
	tb.Helper()
	markdown, err := p.Markdown(main)
	if err != nil {
		tb.Fatal(err)
	}
	return markdown
}

func codeOf(err error) tasks.Code {
	if err == nil {
		return ""
	}
	return tasks.AsError(err).Code
}

func fixtures(tb testing.TB) []string {
	tb.Helper()
	files, err := filepath.Glob("testdata/*.html")
	if err != nil || len(files) == 0 {
		tb.Fatal("no fixtures:", err)
	}
	return files
}

func TestGoldenMarkdown(t *testing.T) {
	t.Parallel()
	for _, file := range fixtures(t) {
		got := markdownOf(t, parseHTML(t, string(readFile(t, file))), true) + "\n"
		golden := strings.TrimSuffix(file, ".html") + ".md"
		if *update {
			if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(string(readFile(t, golden)), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", golden, diff)
		}
	}
}

func TestWholePageKeepsWhatMainDrops(t *testing.T) {
	t.Parallel()
	p := parseHTML(t, `<nav><a href="/">Home</a></nav><h1>Hi</h1><p>One line<p hidden>Unseen`)
	got := []string{p.Text(true), markdownOf(t, p, true), p.Text(false), markdownOf(t, p, false), p.Text(true)}
	want := []string{
		"Hi\nOne line", "# Hi\n\nOne line",
		"Home\nHi\nOne line\nUnseen", "[Home](https://example.com/)\n\n# Hi\n\nOne line\n\nUnseen",
		"Hi\nOne line",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMarkdownKeepsOnlySafeReferences(t *testing.T) {
	t.Parallel()
	p := parseHTML(t, `<a href=" JaVa&#9;Script:f()">a</a> <a href="data:text/html,x">b</a> <a href="mailto:m@example.com">c</a>
		<a href="#x y)">d</a> <img src="data:image/gif;base64,AA" data-src="../i.png" alt="e">`)
	want := `a b [c](mailto:m@example.com) [d](https://example.com/dir/page#x%20y\)) ![e](https://example.com/i.png)`
	if got := markdownOf(t, p, false); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTitle(t *testing.T) {
	t.Parallel()
	for document, want := range map[string]string{
		"<title> A\n &amp; B </title><title>C</title>":     "A & B",
		"<svg><title>Icon</title></svg>":                   "",
		"<title>" + strings.Repeat("é", 5000) + "</title>": strings.Repeat("é", maxTitleRunes),
	} {
		if got := parseHTML(t, document).Title; got != want {
			t.Errorf("%.60q: got %.60q, want %.60q", document, got, want)
		}
	}
}

func TestOtherKinds(t *testing.T) {
	t.Parallel()
	pdf := string(readFile(t, "testdata/report.pdf"))
	for _, tt := range []struct{ contentType, body, title, text, markdown string }{
		{"text/plain", "<b>a</b>\n  b\n", "", "<b>a</b>\n  b\n", "```\n<b>a</b>\n  b\n```"},
		{"text/plain", "", "", "", ""},
		{"application/ld+json", `{"a":1}`, "", `{"a":1}`, "```json\n{\"a\":1}\n```"},
		{"application/rss+xml", "<rss/>", "", "<rss/>", "```xml\n<rss/>\n```"},
		{xhtmlType, `<html><head><title/><script src="a"/></head><body>a</body></html>`, "", "a", "a"},
		{"", "<meta charset=utf-8><title>T</title>a", "T", "a", "a"},
		{"application/octet-stream", pdf, "Tide report", "# High water", `\# High water`},
	} {
		p := parse(t, source(tt.contentType, tt.body))
		if diff := cmp.Diff([]string{tt.title, tt.text, tt.markdown}, []string{p.Title, p.Text(true), markdownOf(t, p, true)}); diff != "" {
			t.Errorf("%s: %s", tt.contentType, diff)
		}
		if len(p.Links())+len(p.Anchors()) > 0 || p.IsShell() || p.NoFollow() || p.Refresh() != "" || p.Metadata()["content_type"] == nil {
			t.Errorf("%s has what only other pages have", tt.contentType)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	t.Parallel()
	longBase := `<base href="/` + strings.Repeat("x", 8000) + `/">`
	for _, tt := range []struct {
		src     *Source
		code    tasks.Code
		message string
	}{
		{source("image/png", "x"), tasks.CodeUnsupportedType, "image/png"},
		{source(pdfType, "%PDF-1.7 and no more"), tasks.CodeUnreadableFile, "damaged"},
		{source(pdfType, string(readFile(t, "testdata/blank.pdf"))), tasks.CodeUnreadableFile, "blank"},
		{source("text/plain", strings.Repeat("x", MaxBytes+1)), tasks.CodeTooLarge, "32 MiB"},
		{source("text/html", strings.Repeat("<div>", 100_000)), tasks.CodeTooLarge, "limit of 512"},
		{source("text/html", longBase+strings.Repeat("<a href=a>x</a>", 10_000)), tasks.CodeTooLarge, "64 MiB"},
	} {
		if _, err := Parse(tt.src); codeOf(err) != tt.code || !strings.Contains(err.Error(), tt.message) {
			t.Errorf("%.30q: got %v, want %s about %q", tt.src.Body, err, tt.code, tt.message)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, file := range fixtures(f) {
		f.Add("text/html", string(readFile(f, file)))
	}
	f.Add("text/html; charset=shift_jis", "<a href='?\x93\xfa'><meta http-equiv=refresh content=0;a>")
	f.Fuzz(func(t *testing.T, contentType, body string) {
		src := source(contentType, body)
		if _, kind := src.sniff(); kind == pdfKind {
			t.Skip("starting the PDF reader would be taken for a hang")
		}
		IsChallenge(src)
		p, err := Parse(src)
		if err != nil {
			return
		}
		p.IsShell()
		p.MayBeShell()
		p.NoFollow()
		if whole := p.Text(false); strings.TrimSpace(whole) != "" && p.Text(true) == "" {
			t.Errorf("no main content in %q", whole)
		}
		if again := parse(t, src.UTF8()); again.Text(false) != p.Text(false) {
			t.Errorf("in UTF-8 it reads %q, not %q", again.Text(false), p.Text(false))
		}
		if text := p.Title + p.Text(true) + markdownOf(t, p, true); !utf8.ValidString(text) {
			t.Errorf("%q is not UTF-8", text)
		}
		for _, a := range p.Anchors() {
			if !strings.HasPrefix(a.URL, "http") || utf8.RuneCountInString(a.Text) > maxAnchorRunes {
				t.Errorf("bad anchor %q", a)
			}
		}
		if _, err := json.Marshal(p.Metadata()); err != nil {
			t.Error(err)
		}
	})
}
