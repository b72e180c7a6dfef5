//go:build linux

package main

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// tabs is how many pages each renders at once, which is Trawl's default.
const tabs = "4"

//go:embed app
var app embed.FS

// render has each contender read pages that are empty until a script has fetched
// their content, which is that of a manual's pages.
func (b *bench) render(ctx context.Context) error {
	playwright, err := b.node(ctx, "playwright.mjs")
	if err != nil {
		return err
	}
	browser, err := findBrowser()
	if err != nil {
		return err
	}
	m, err := b.serveManual(ctx, manuals[0])
	if err != nil {
		return err
	}
	m.Close()
	pages := slices.DeleteFunc(slices.Sorted(maps.Keys(m.files)), func(file string) bool { return path.Ext(file) != ".html" })
	pages = pages[len(pages)-b.pages:]
	site := httptest.NewServer(appOf(m.files))
	defer site.Close()
	list := filepath.Join(b.scratch, "urls.txt")
	if err := os.WriteFile(list, []byte(site.URL+strings.Join(pages, "\n"+site.URL)), 0o600); err != nil {
		return err
	}

	check := func(_ string, output []byte) error {
		for _, page := range pages {
			if !bytes.Contains(output, []byte(lastWords(page))) {
				return fmt.Errorf("it lacks the content of %s", page)
			}
		}
		return nil
	}
	const reusing = "Playwright, with tabs reused"
	s, err := b.race(ctx, fmt.Sprint(b.pages, " pages in ", filepath.Base(browser)), check,
		b.trawlWith("scrape", "--urls-file", list, "--allow-private", "127.0.0.1", "--concurrency", tabs),
		contender{name: "Playwright", command: slices.Concat(playwright, []string{browser, tabs, list}), once: true},
		contender{name: reusing, command: slices.Concat(playwright, []string{browser, tabs, list, "reuse"})})
	if err == nil {
		b.Say("Each read all of every page.")
		b.wantLead(s, "Playwright", wallTime, 1.5)
		b.wantLead(s, "Playwright", peakMemory, 1)
		b.wantLead(s, reusing, wallTime, 1.5)
	}
	return err
}

// findBrowser returns the browser that Trawl would use.
func findBrowser() (string, error) {
	found, err := browserfleet.Find(false)
	if named := os.Getenv("TRAWL_BROWSER_BIN"); named != "" {
		found, err = named, nil
	}
	return found, err
}

func lastWords(page string) string {
	return fmt.Sprintf("This is where the page named %s comes to its end.", strings.TrimSuffix(path.Base(page), ".html"))
}

// appOf serves one shell for every page, with the page's content at /content.
func appOf(files map[string][]byte) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /app/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		http.ServeFileFS(w, r, app, r.URL.Path)
	})
	mux.HandleFunc("GET /content/{page}", func(w http.ResponseWriter, r *http.Request) {
		_, body, _ := bytes.Cut(files["/"+r.PathValue("page")], []byte("<body"))
		_, body, _ = bytes.Cut(body, []byte(">"))
		body, _, _ = bytes.Cut(body, []byte(`</div><div class="navfooter">`))
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{ // only the connection can fail
			"title": r.PathValue("page"), "html": fmt.Sprintf("%s<p>%s</p></div>", body, lastWords(r.PathValue("page"))),
		})
	})
	mux.HandleFunc("GET /{page}", func(w http.ResponseWriter, r *http.Request) {
		if files[r.URL.Path] == nil || path.Ext(r.URL.Path) != ".html" {
			http.NotFound(w, r)
			return
		}
		http.ServeFileFS(w, r, app, "app/shell.html")
	})
	return mux
}
