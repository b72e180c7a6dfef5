package main

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/trawlfleet/trawl/bench/miniwob/solver"
)

//go:embed episode.js
var episodeJS string

// listFamilies returns the names of the task pages, in order.
func listFamilies(pages fs.FS) ([]string, error) {
	entries, err := fs.ReadDir(pages, "miniwob")
	if err != nil {
		return nil, err
	}
	var families []string
	for _, entry := range entries {
		if family, isPage := strings.CutSuffix(entry.Name(), ".html"); isPage {
			families = append(families, family)
		}
	}
	return families, nil
}

// An episode is one problem of a family.
type episode struct {
	family string
	seed   int
	// token stands for the episode in its URL, from which the seed cannot be told.
	token string

	// These are set once it has run. failure is empty if it has passed.
	failure string
	steps   int
}

func newEpisode(family string, seed int) *episode {
	return &episode{family: family, seed: seed, token: rand.Text()[:10]}
}

func (e *episode) path() string { return "/miniwob/" + e.family + ".html?episode=" + e.token }

// newSite serves the pages, and adds to each episode's the script that runs it.
func newSite(pages fs.FS, episodes []*episode) http.Handler {
	byPath := map[string]*episode{}
	for _, e := range episodes {
		byPath[e.path()] = e
	}
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(pages))
	mux.HandleFunc("GET /miniwob/", func(w http.ResponseWriter, r *http.Request) {
		e := byPath[r.URL.RequestURI()]
		if e == nil {
			http.NotFound(w, r)
			return
		}
		html, err := fs.ReadFile(pages, "miniwob/"+e.family+".html")
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprintf(w, `%s<script data-seed="%d" data-over="%s">%s</script>`, html, e.seed, solver.Over, episodeJS)
	})
	return mux
}
