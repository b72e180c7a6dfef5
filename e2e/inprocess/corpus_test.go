package inprocess

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func pumpManual(sections int) string {
	var html strings.Builder
	html.WriteString("<h1>Pumps</h1>")
	for section := range sections {
		fmt.Fprintf(&html, `<h2 id="s%d">Model %[1]d</h2>`, section)
		for step := range 30 {
			fmt.Fprintf(&html, "<p>Step %d.%d: %s", section, step, strings.Repeat("Open the valve, and wait for the water. ", 1+step%5))
		}
	}
	return html.String()
}

func resultAt(t *testing.T, feed *testkit.Feed, url string) *tasks.Result {
	t.Helper()
	for _, r := range feed.Results {
		if r.URL == url {
			return r
		}
	}
	t.Fatalf("%s has no result", url)
	return nil
}

func filesIn(t *testing.T, dir string) map[string]fs.FileInfo {
	t.Helper()
	files := map[string]fs.FileInfo{}
	testkit.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = entry.Info()
		}
		return err
	}))
	return files
}

func TestACorpusStaysInStepWithItsSite(t *testing.T) {
	t.Parallel()
	manual := pumpManual(70) // its chunks are too large for a message
	pages := &changingSite{pages: testkit.Pages{
		"/": testkit.Links("/manual", "/etag", "/old"), "/manual": manual, "/etag": "Tagged", "/old": "Old",
	}}
	site, u, dir := testkit.NewSite(t, pages), newUser(t), t.TempDir()
	var rewritten []string
	recrawl := func() *testkit.Feed {
		before := filesIn(t, dir)
		feed := u.job(0, "crawl", site.URL, "--name", "docs", "--since", "last", "--formats", "markdown,chunks", "-o", dir, "--prune")
		rewritten = nil
		for path, info := range filesIn(t, dir) {
			if !os.SameFile(info, before[path]) {
				rewritten = append(rewritten, filepath.Base(path))
			}
		}
		return feed
	}
	first := recrawl()
	before := resultAt(t, first, site.URL+"/manual").Chunks
	last := before[len(before)-1]
	testkit.Equal(t, "the last chunk's place", []any{last.URL, last.Headings},
		[]any{site.URL + "/manual#s69", []string{"Pumps", "Model 69"}})

	pages.edit(testkit.Pages{"/manual": strings.Replace(manual, "Step 3.7:", "First shut the tank. Step 3.7:", 1), "/etag": "Tagged"})
	edited := resultAt(t, recrawl(), site.URL+"/manual")
	testkit.Equal(t, "removed chunks", len(edited.RemovedChunks), 1)
	if added := len(edited.Chunks) - len(before) + 1; added > 2 {
		t.Errorf("the edit added %d chunks", added)
	}
	testkit.Equal(t, "files that the edit changed", rewritten, []string{"manual.md"})

	pages.edit(testkit.Pages{"/etag": "Tagged anew", "/old": ""})
	third := recrawl()
	for _, url := range []string{site.URL + "/etag", site.URL + "/old"} {
		testkit.Equal(t, url, resultAt(t, third, url).RemovedChunks, []string{resultAt(t, first, url).Chunks[0].ID})
	}
	testkit.Lacks(t, testkit.ReadTree(t, dir), "old.md", "\nOld\n")

	same := resultAt(t, recrawl(), site.URL+"/etag")
	testkit.Equal(t, "after a 304", []any{same.HTTPStatus, same.Chunks, len(same.RemovedChunks), len(rewritten)},
		[]any{304, resultAt(t, third, site.URL+"/etag").Chunks, 0, 0})
}

func TestPruningWithoutSince(t *testing.T) {
	t.Parallel()
	pages := &changingSite{pages: testkit.Pages{"/": testkit.Links("/a", "/b", "/c", "/d"), "/a": "a", "/b": "b", "/c": "c", "/d": "d"}}
	site, u, dir := testkit.NewSite(t, pages), newUser(t), t.TempDir()
	crawl := func(flags ...string) string {
		return u.run(0, append([]string{"crawl", site.URL, "-o", dir, "--prune"}, flags...)...).stderr.String()
	}
	crawl("--id", "first")
	pages.edit(testkit.Pages{"/": testkit.Links("/a", "/b", "/c", "/new"), "/c": "", "/d": "", "/new": "new"})
	testkit.Lacks(t, crawl("--exclude", "/a"), "pruned:")
	testkit.Contains(t, crawl("--limit", "2"), "limit cut the crawl short")
	testkit.Contains(t, crawl(), "c.md\n", "d.md\n")
	testkit.Equal(t, "pages", len(testkit.Must(filepath.Glob(filepath.Join(dir, "*", "*.md")))), 4)
	testkit.Lacks(t, u.run(0, "results", "first", "-o", dir, "--prune").stderr.String(), "pruned:")
	testkit.Contains(t, u.run(2, "crawl", site.URL, "--prune").stderr.String(), "add -o DIR/")
}

func TestAFileOfChunks(t *testing.T) {
	t.Parallel()
	site, u := testkit.NewSite(t, testkit.Pages{"/": pumpManual(2)}), newUser(t)
	path := filepath.Join(t.TempDir(), "pumps.chunks.jsonl")
	r := u.job(0, "scrape", site.URL, "--chunk-tokens", "100", "-o", path).Results[0]
	var saved []tasks.Chunk
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(path)))) {
		var c tasks.Chunk
		testkit.Check(t, json.Unmarshal([]byte(line), &c))
		if c.Tokens > 100 {
			t.Errorf("a chunk has %d tokens", c.Tokens)
		}
		saved = append(saved, c)
	}
	testkit.Equal(t, "saved chunks", saved, r.Chunks)
	testkit.Contains(t, u.run(0, "results", r.Job).stdout.String(), "--- chunk "+saved[0].ID, "#s0 Pumps > Model 0\n# Pumps")
	testkit.Contains(t, u.run(2, "scrape", site.URL, "--formats", "text", "-o", path).stderr.String(), "add chunks to its formats")
	testkit.Contains(t, u.run(2, "scrape", site.URL, "--chunk-tokens", "100").stderr.String(), "applies only to the format chunks")
}
