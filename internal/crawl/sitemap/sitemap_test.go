package sitemap

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/testkit/corpora"
)

const site = "https://example.com"

func collect(all iter.Seq2[Entry, error]) (entries []Entry, err error) {
	for entry, err := range all {
		if err != nil {
			return entries, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func read(file string) ([]Entry, error) {
	base, _ := weburl.NewBase(site + "/sitemap.xml")
	return collect(Read(strings.NewReader(file), base))
}

func zip(file string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, file)
	_ = w.Close()
	return out.String()
}

func pages(paths ...string) (entries []Entry) {
	for _, path := range paths {
		entries = append(entries, Entry{URL: site + path})
	}
	return entries
}

func TestRead(t *testing.T) {
	t.Parallel()
	const one = `<urlset><url><loc>/a</loc></url></urlset>`
	for name, c := range map[string]struct {
		file string
		want []Entry
	}{
		"empty":         {`<urlset xmlns="x"/>`, nil},
		"index":         {`<sitemapindex><sitemap><loc> /a.xml </loc></sitemap></sitemapindex>`, []Entry{{URL: site + "/a.xml", Sitemap: true}}},
		"prefixed":      {`<s:urlset><s:url><s:loc>/a</s:loc></s:url></s:urlset>`, pages("/a")},
		"leading junk":  {"\n<br /><b>Warning</b>: x\n<!-- <html> --><?xml version=\"1.0\"?>" + one, pages("/a")},
		"trailing junk": {zip(one) + "<!-- served from the cache -->", pages("/a")},
		"two members":   {zip(one[:9]) + zip(one[9:]) + "\n", pages("/a")},
		"two documents": {one + one, pages("/a", "/a")},
		"ampersands":    {`<urlset><url><loc>/?a&copy=1&amp;b&#38;c<![CDATA[&d]]></loc></url></urlset>`, pages("/?a&copy=1&b&c&d")},
		"extensions": {
			`<urlset><url><image:loc>/i</image:loc><video><loc>/v</loc><title>v</title></video><link href="/de"/><loc>/a</loc></url></urlset>`,
			pages("/a"),
		},
		"bad entries": {
			"<urlset><url><loc/></url><url><loc>mailto:a@b</loc></url><url><loc>/a</loc>\x01<url><loc>/b</loc></urlset>", pages("/a", "/b"),
		},
		"news": {
			`<urlset><url><loc>/a</loc><n:news><n:name>x</n:name><n:title>A</n:title><n:keywords>y</n:keywords></n:news></url></urlset>`,
			[]Entry{{URL: site + "/a", Title: "A"}},
		},
		"RSS 2.0": {
			`<rss><channel><link>/</link><image><url>/logo</url></image>
			<item><description>a<br>b</description><atom:link href="/x"/><title><![CDATA[A &amp;  B]]></title><link>/a</link></item>
			<item><guid>https://example.com/b</guid></item><item><guid>17</guid></item></channel></rss>`,
			[]Entry{{URL: site + "/a", Title: "A & B"}, {URL: site + "/b"}},
		},
		"RSS 1.0": {`<rdf:RDF><channel><items><rdf:li resource="/a"/></items></channel><item><link>/a</link></item></rdf:RDF>`, pages("/a")},
		"Atom": {
			`<feed><link href="/"/><entry><source><link href="/s"/></source><link href="/e" rel="edit"/><link href="/a?b&amp;c"/>
			<title type="xhtml"><div>A <b>B</b></div></title></entry></feed>`,
			[]Entry{{URL: site + "/a?b&c", Title: "A B"}},
		},
		"Shift_JIS":    {"<?xml version='1.0' encoding='Shift_JIS'?><urlset><url><loc>/\x83\x63</loc></url></urlset>", pages("/%E3%83%84")},
		"false UTF-8":  {"<?xml version='1.0' encoding='UTF-8'?><urlset><url><loc>/\xe9</loc></url></urlset>", pages("/%C3%A9")},
		"false UTF-16": {`<?xml version="1.0" encoding="utf-16"?>` + one, pages("/a")},
		"text":         {"\uFEFF" + site + "/a\r\n\r\n# note\r" + site + "/b\t2024\n" + site + "/c", pages("/a", "/b", "/c")},
	} {
		got, err := read(c.file)
		if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
			t.Errorf("%s: error %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestOtherFilesAreNotSitemaps(t *testing.T) {
	t.Parallel()
	for _, file := range []string{
		"", "Not Found", `{"url":"https://example.com/"}`, "<Error><Code>NoSuchKey</Code></Error>", "\x89PNG\r\n\x00",
		"<!DOCTYPE html><html><body>\n" + site + "/a\n<urlset><url><loc>/a</loc></url></urlset>",
		"<h1>Gone</h1>\n" + site + "\n", zip(zip(zip(site))),
	} {
		if entries, err := read(file); len(entries) > 0 || !errors.Is(err, ErrNotSitemap) {
			t.Errorf("%.40q gives %v, %v", file, entries, err)
		}
	}
}

func TestErrorsFollowTheEntriesSoFar(t *testing.T) {
	t.Parallel()
	const (
		line = site + "/a\n"
		url  = "<url><loc>" + site + "/a</loc></url>"
	)
	broken := errors.New("connection reset")
	small := limits{bytes: 1 << 20, entries: 3, token: 1 << 10}
	for name, c := range map[string]struct {
		file    string
		then    error
		entries int
		want    error
	}{
		"at the limit":    {strings.Repeat(line, 3), io.EOF, 3, nil},
		"entries":         {strings.Repeat(line, 4), io.EOF, 3, ErrTooLarge},
		"a bomb":          {zip(zip("<urlset>" + url + strings.Repeat("<a/>", 1<<19))), io.EOF, 1, ErrTooLarge},
		"a long text":     {"<urlset>" + url + strings.Repeat("a", 1<<11), io.EOF, 1, ErrTooLarge},
		"a long line":     {line + strings.Repeat("a", 1<<11), io.EOF, 1, ErrTooLarge},
		"cut XML":         {"<urlset>" + url + "<url><loc>" + site, io.EOF, 1, ErrTruncated},
		"broken XML":      {"<urlset>" + url + "<url><loc>" + site, broken, 1, broken},
		"broken text":     {line + site, broken, 1, broken},
		"broken at first": {"<?xm", broken, 0, broken},
		"cut gzip":        {zip(line)[:12], io.EOF, 0, io.ErrUnexpectedEOF},
	} {
		entries, err := collect(small.read(io.MultiReader(strings.NewReader(c.file), iotest.ErrReader(c.then)), weburl.Base{}))
		if len(entries) != c.entries || !errors.Is(err, c.want) {
			t.Errorf("%s: %d entries, %v; want %d, %v", name, len(entries), err, c.entries, c.want)
		}
	}
}

func TestReadStreams(t *testing.T) {
	t.Parallel()
	file := strings.NewReader("<urlset>" + strings.Repeat("<url><loc>"+site+"</loc></url>", 100_000))
	for _, err := range Read(file, weburl.Base{}) {
		if err != nil {
			t.Fatal(err)
		}
		break
	}
	if taken := file.Size() - int64(file.Len()); taken > 2*headBytes {
		t.Errorf("the first entry took %d bytes", taken)
	}
}

func TestEveryWrappingGivesTheSameEntries(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 1))
	layouts := [][3]string{
		{"", "%s\n", ""},
		{"<urlset>", "<url><loc>%s</loc></url>", "</urlset>"},
		{"<rss><channel>", "<item><link>\n%s\n</link></item>", "</channel></rss>"},
		{"<feed>", `<entry><link href="%s"/></entry>`, "</feed>"},
	}
	for range 200 {
		layout := layouts[rng.IntN(len(layouts))]
		file, escape := layout[0], layout[0] != "" && rng.IntN(2) == 0
		var want []Entry
		for range 1 + rng.IntN(50) {
			url := fmt.Sprintf("%s/%d?a=1&reg=%d", site, rng.Int(), rng.Int())
			want = append(want, Entry{URL: url})
			if escape {
				url = html.EscapeString(url)
			}
			file += fmt.Sprintf(layout[1], url)
		}
		file += layout[2]
		if rng.IntN(2) == 0 {
			file, _ = unicode.UTF16(rng.IntN(2) == 0, unicode.BOMPolicy(rng.IntN(2))).NewEncoder().String(file)
		}
		for range rng.IntN(3) {
			file = zip(file)
		}
		got, err := collect(Read(iotest.HalfReader(strings.NewReader(file)), weburl.Base{}))
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Fatalf("%.80q: error %v (-want +got):\n%s", file, err, diff)
		}
	}
}

func TestCorpusCounts(t *testing.T) {
	t.Parallel()
	dir := corpora.Dir(t, "sitemaps")
	expected, err := os.ReadFile(filepath.Join(dir, "expected.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(expected) {
		var c struct {
			File, Kind string
			Count      int
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		file, err := os.ReadFile(filepath.Join(dir, c.File))
		if err != nil {
			t.Fatal(err)
		}
		entries, err := read(string(file))
		if err != nil || len(entries) != c.Count || slices.ContainsFunc(entries, func(e Entry) bool { return e.Sitemap != (c.Kind == "index") }) {
			t.Errorf("%s: want %d entries of an %s, got %v, %v", c.File, c.Count, c.Kind, entries, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`<?xml encoding="latin1"?><urlset><url><loc>/a&amp;<![CDATA[b]]></loc></url></urlset>`)
	f.Add(`<feed><entry><title>a</title><link href="/a"/></entry></feed>`)
	f.Add(zip(site + "/a\n"))
	f.Fuzz(func(t *testing.T, file string) {
		entries, err := read(file)
		if len(entries) > 0 && errors.Is(err, ErrNotSitemap) {
			t.Errorf("%v came from what is not a sitemap", entries)
		}
		for _, entry := range entries {
			if !strings.HasPrefix(entry.URL, "http") || len(entry.URL) > weburl.MaxLength*3 {
				t.Errorf("%q is not a URL", entry.URL)
			}
		}
	})
}
