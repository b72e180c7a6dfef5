//go:build warc

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// tool runs a program of `make test-warc` in a directory, and returns what it has printed.
func tool(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return string(out)
}

func TestWarcioChecksAndPywbReplaysTheWARCFiles(t *testing.T) {
	t.Parallel()
	pages := testkit.Pages{
		"/": "<h1>The shop</h1>" + testkit.Links("/tagged", "/old", "/app", "/gone"), "/tagged": "It has a tag.", "/old": "-> /new",
		"/new": "It has moved here.", "/app": `<div id="root"></div><script>root.append("Made by a script. ".repeat(20))</script>`,
	}
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/tagged" {
			w.Header().Set("ETag", `"1"`)
		}
		if r.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		pages.ServeHTTP(w, r)
	}))
	f, dir := newMachine(t), t.TempDir()
	for _, name := range []string{"first.warc.gz", "second.warc.gz"} {
		f.start("trawl", "crawl", site.URL, "--name", "shop", "--since", "last", "-o", filepath.Join(dir, name)).exits(0)
		report := tool(t, dir, "warcio", "check", "--verbose", name)
		testkit.Contains(t, report, "> conversion", "digest pass")
		testkit.Lacks(t, report, "fail", "no digest to check")
	}
	testkit.Contains(t, tool(t, dir, "warcio", "index", "second.warc.gz"), `"revisit"`)

	tool(t, dir, "wb-manager", "init", "shop")
	tool(t, dir, "wb-manager", "add", "shop", "first.warc.gz", "second.warc.gz")
	replay := startPywb(t, dir)
	for _, year := range []string{"2000", "2999"} { // the nearest are the responses, and then the revisits
		for path, want := range map[string]string{"/": "The shop", "/tagged": "It has a tag.", "/old": "It has moved here."} {
			testkit.Contains(t, bodyAt(t, fmt.Sprintf("%s/shop/%smp_/%s%s", replay, year, site.URL, path)), want)
		}
	}
}

// startPywb serves the collections in a directory, and returns its address.
func startPywb(t *testing.T, dir string) string {
	t.Helper()
	listener := testkit.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	_, port, _ := strings.Cut(listener.Addr().String(), ":")
	testkit.Check(t, listener.Close())
	pywb := exec.CommandContext(t.Context(), "wayback", "--bind", "127.0.0.1", "--port", port, "--directory", dir)
	testkit.Check(t, pywb.Start())
	t.Cleanup(func() { _ = pywb.Wait() }) // the test's end kills it
	address := "http://127.0.0.1:" + port
	testkit.Eventually(t, "pywb answers", func() bool { return bodyAt(t, address) != "" })
	return address
}

// bodyAt returns "" if there is no answer.
func bodyAt(t *testing.T, address string) string {
	t.Helper()
	resp, err := http.DefaultClient.Do(testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)))
	if err != nil {
		return ""
	}
	defer resp.Body.Close()
	return string(testkit.Must(io.ReadAll(resp.Body)))
}

func TestAWARCByWgetGivesTheMarkdownOfACrawl(t *testing.T) {
	t.Parallel()
	f, dir, site := newMachine(t), t.TempDir(), testkit.NewSite(t, chandlery())
	markdownOf := func(args ...string) map[string]string {
		pages := map[string]string{}
		for _, r := range f.start("trawl", append(args, "--json")...).exits(0).feed().Results {
			if r.Status == tasks.StatusDone {
				pages[r.URL] = *r.Markdown
			}
		}
		return pages
	}
	want := markdownOf("crawl", site.URL, "--rate", "0")
	testkit.Equal(t, "whether the crawl has read the shop", len(want) > 48, true)
	wget := []string{"--no-proxy", "--quiet", "--recursive", "--level=inf", "--delete-after", site.URL + "/"}
	tool(t, dir, "wget", append(wget, "--warc-file=packed", "--compression=gzip")...)
	tool(t, dir, "wget", append(wget, "--warc-file=plain", "--no-warc-compression")...)

	requests := len(site.AllHits())
	for _, name := range []string{"packed.warc.gz", "plain.warc"} {
		file := filepath.Join(dir, name)
		testkit.Equal(t, "every page of "+name, markdownOf("scrape", "--from", file), want)
		testkit.Equal(t, "a crawl of "+name, markdownOf("crawl", site.URL, "--from", file), want)
	}
	testkit.Equal(t, "requests since wget's", len(site.AllHits()), requests)
}

func TestAJobAndItsWARCGiveTheLiveValuesWithTheSiteOff(t *testing.T) {
	t.Parallel()
	pages := chandlery()
	pages["/"] += testkit.Links("/app")
	pages["/app"] = `<div id="root"></div><script>root.innerHTML =
		"<h1>Scripted lamp</h1><table><tr><th>Price<td>$9.50</table><p>" + "It is bright. ".repeat(20)</script>`
	site := httptest.NewServer(pages)
	defer site.Close()
	f, file := newMachine(t), filepath.Join(t.TempDir(), "shop.warc.gz")
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, testkit.ReadProduct).URL)
	valuesOf := func(args ...string) map[string]string {
		values := map[string]string{}
		for _, r := range f.start("trawl", append(args, "--schema", productSchema, "--json")...).exits(0).feed().Results {
			if r.Status == tasks.StatusDone {
				var data any // decoded, since the model writes 82.50 where a recipe writes 82.5
				testkit.Check(t, json.Unmarshal(r.Data, &data))
				values[r.URL] = fmt.Sprint(r.Tier, " ", data)
			}
		}
		return values
	}
	want := valuesOf("crawl", site.URL, "--rate", "0", "--id", "live", "-o", file)
	testkit.Contains(t, want[site.URL+"/app"], "browser", "Scripted lamp")
	testkit.Equal(t, "products", len(want), 48+1)

	site.Close()
	for _, from := range []string{"live", file} {
		testkit.Equal(t, "every page of "+from, valuesOf("scrape", "--from", from), want)
		testkit.Equal(t, "a crawl of "+from, valuesOf("crawl", site.URL, "--from", from, "--learn=false"), want)
	}
}
