package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/trawlfleet/trawl/internal/testkit/swde"
)

// smallSite is the most pages of a site that is scored with the others of its size.
const smallSite = 10

type siteScore struct {
	f1, recipeF1    float64
	calls, byRecipe int
}

func (b *bench) loadSites() ([]swde.Site, error) {
	sites, err := swde.Load(filepath.Join(b.corpora, "sites"))
	if err != nil {
		return nil, fmt.Errorf("%w; set TRAWL_CORPORA to the folder that holds them", err)
	}
	return sites, nil
}

// loadPages returns each page's HTML and the stand-in's answer for it, by its path.
func loadPages(site swde.Site) (bodies map[string][]byte, answers map[string]any, err error) {
	bodies, answers = map[string][]byte{}, map[string]any{}
	for _, p := range site.Pages {
		bodies[p.Path()], err = p.HTML()
		if err != nil {
			return nil, nil, err
		}
		answers[p.Path()] = p.Answer()
	}
	return bodies, answers, nil
}

func (b *bench) sites(ctx context.Context) error {
	sites, err := b.loadSites()
	if err != nil {
		return err
	}
	fmt.Fprintf(b.Out, "%-24s %6s %6s %6s %10s %12s\n", "site", "pages", "F1", "calls", "by recipe", "F1 of those")
	var pages, byRecipe int
	var sum, scored float64
	for _, site := range sites {
		s, err := b.scoreSite(ctx, site)
		if err != nil {
			return fmt.Errorf("%s: %w", site.Name, err)
		}
		n := len(site.Pages)
		fmt.Fprintf(b.Out, "%-24s %6d %6.3f %6d %9.0f%% %12.3f\n", site.Name, n, s.f1, s.calls, percent(s.byRecipe, n), s.recipeF1)
		if n > smallSite {
			b.Want(s.f1 >= 0.97 && s.calls <= 20, "%s should have F1 0.97 with at most 20 calls", site.Name)
			continue
		}
		pages, byRecipe = pages+n, byRecipe+s.byRecipe
		if s.byRecipe > 0 {
			sum, scored = sum+s.recipeF1, scored+1
		}
	}
	share, f1 := percent(byRecipe, pages), sum/max(scored, 1)
	fmt.Fprintf(b.Out, "On the small sites, recipes read %.0f%% of %d pages, with a mean F1 of %.3f.\n", share, pages, f1)
	b.Want(share >= 30 && f1 >= 0.95, "recipes should read 30%% of the small sites, with F1 0.95")
	return nil
}

func (b *bench) scoreSite(ctx context.Context, site swde.Site) (siteScore, error) {
	bodies, answers, err := loadPages(site)
	if err != nil {
		return siteScore{}, err
	}
	r, err := b.newRig(serveSaved(bodies), site.Schema(), func(path string) any { return answers[path] })
	if err != nil {
		return siteScore{}, err
	}
	defer r.close()

	// Saved pages point at live hosts, which a browser must not reach.
	args := []string{"scrape", "--allow", "127.0.0.1"}
	for _, p := range site.Pages {
		args = append(args, r.site.URL+p.Path())
	}
	j, err := r.run(ctx, args...)
	if err != nil {
		return siteScore{}, err
	}
	data := map[string]json.RawMessage{}
	for path, res := range j.results {
		data[path] = res.Data
	}
	read := slices.DeleteFunc(slices.Clone(site.Pages), func(p swde.Page) bool { return j.results[p.Path()].Via != "recipe" })
	return siteScore{swde.F1(site.Pages, data), swde.F1(read, data), j.calls, len(read)}, nil
}

func serveSaved(bodies map[string][]byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, ok := bodies[r.URL.RequestURI()]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(body) // the client has gone
	}
}
