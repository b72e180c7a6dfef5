package inprocess

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestEveryFormat(t *testing.T) {
	t.Parallel()
	const html = `<title>Tides</title><meta property="og:type" content="article"><nav><a href="/home">Home</a></nav>` +
		`<article style="height: 2000px"><h1>Tides</h1><p>They come and go.</p></article>`
	site, u := testkit.NewSite(t, testkit.Pages{"/": html}), newUser(t).withBrowser()

	r := u.job(0, "scrape", site.URL, "--formats", "markdown,text,html,links,metadata").Results[0]
	testkit.Equal(t, "over HTTP", []any{*r.Markdown, *r.Text, *r.HTML, r.Links, r.Metadata["opengraph"], r.Tier},
		[]any{"# Tides\n\nThey come and go.", "Tides\nThey come and go.", html, []string{site.URL + "/home"}, map[string]any{"type": "article"}, tasks.TierHTTP})
	testkit.Contains(t, *u.job(0, "scrape", site.URL, "--main-content=false").Results[0].Markdown, "Home")

	dir := t.TempDir()
	r = u.job(0, "scrape", site.URL, "--formats", "screenshot,pdf", "--screenshot-quality", "20", "-o", dir).Results[0]
	if shot := testkit.Must(jpeg.DecodeConfig(bytes.NewReader(r.Screenshot))); shot.Height < 2000 || !bytes.HasPrefix(r.PDF, []byte("%PDF")) {
		t.Errorf("a screenshot of %d pixels, and a PDF that starts %.8q", shot.Height, r.PDF)
	}
	testkit.Equal(t, "saved files", len(testkit.Must(filepath.Glob(filepath.Join(dir, "*", "index.md*")))), 3)
}

func TestOtherFilesAreNotDownloaded(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/data":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"a":1}`)
		case "/film":
			w.Header().Set("Content-Type", "video/mp4")
			for r.Context().Err() == nil { // downloading it would hit the limit on size
				_, _ = w.Write(make([]byte, 4096))
			}
		}
	}))
	feed := newUser(t).job(0, "scrape", site.URL+"/data", site.URL+"/film", "--formats", "text")
	testkit.Equal(t, "outcomes", feed.Outcomes(site.URL), outcomes{"/data": "done", "/film": "unsupported_type"})
	testkit.Equal(t, "text", *feed.Result(t, site.URL+"/data").Text, `{"a":1}`)
}

func TestFilesInAndOut(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/a": "<title>=1+1</title>A", "/b": "B"})
	u, dir := newUser(t).with("TRAWL_ALLOW_PRIVATE", "127.0.0.1"), t.TempDir()
	list := u.file("list.csv", strings.ReplaceAll("\uFEFFMy pages\r\nname;url\r\nOne;SITE/a\r\n\r\nTwo;SITE/b\r\n", "SITE", site.URL))
	read := func(name string) string { return string(testkit.Must(os.ReadFile(filepath.Join(dir, name)))) }

	c := u.run(0, "scrape", "--urls-file", list, "--id", "both", "-o", filepath.Join(dir, "out.csv"))
	testkit.Equal(t, "stdout", c.stdout.String(), "")
	testkit.Contains(t, read("out.csv"), "url,status,title,markdown,error,fetched_at\n", site.URL+"/a,done,'=1+1,A,", site.URL+"/b,done,,B,")
	u.run(0, "results", "both", "-o", filepath.Join(dir, "out.jsonl"))
	testkit.Equal(t, "lines", strings.Count(read("out.jsonl"), "\n"), 2)

	testkit.Contains(t, u.run(2, "scrape", site.URL, "-o", filepath.Join(dir, "out.xls")).stderr.String(), "must end in .jsonl")
	testkit.Contains(t, u.run(2, "scrape", "--urls-file", u.file("bad.txt", site.URL+"\nftp://a.example/\n")).stderr.String(), "bad.txt", "line 2")
	u.run(2, "scrape", site.URL, "--prompt", "with no model", "-o", filepath.Join(dir, "out.csv"))
	testkit.Contains(t, read("out.csv"), "/a,done")
	testkit.Equal(t, "files", len(testkit.Must(os.ReadDir(dir))), 2)

	job := "```json\n{\n  // One page\n  \"kind\": \"map\", \"limit\": 1.0, \"url\": \"" + site.URL + "/b\",\n}\n```\n"
	testkit.Equal(t, "a job as people write it", u.job(0, "submit", u.file("job.json", job)).Summary.Tasks, 1)
}
