package main

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/evidence"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit/swde"
)

// crawlSites does a data engineer's usual job on each large site: a crawl with --fields, to a CSV file.
func (b *bench) crawlSites(ctx context.Context) error {
	sites, err := b.loadSites()
	if err != nil {
		return err
	}
	for _, site := range sites {
		if len(site.Pages) <= smallSite {
			continue
		}
		var scores []float64
		var calls []int
		for order := range b.orders {
			f1, n, err := b.crawlSite(ctx, site, uint64(order))
			if err != nil {
				return fmt.Errorf("%s: %w", site.Name, err)
			}
			scores, calls = append(scores, f1), append(calls, n)
		}
		b.Say("%s: F1 %.3f, calls %d", site.Name, scores, calls)
		b.Want(slices.Min(scores) >= 0.99, "%s has a lowest F1 of %.3f, with a median of %d calls; the target is 0.99",
			site.Name, slices.Min(scores), harness.Median(calls))
	}
	return nil
}

func (b *bench) crawlSite(ctx context.Context, site swde.Site, seed uint64) (f1 float64, calls int, err error) {
	bodies, answers, err := loadPages(site)
	if err != nil {
		return 0, 0, err
	}
	var index []byte
	for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(site.Pages)) {
		index = fmt.Appendf(index, `<li><a href="%s">Page %d</a>`, html.EscapeString(site.Pages[i].Path()), i)
	}
	bodies["/"] = index
	r, err := b.newRig(serveSaved(bodies), nil, func(path string) any { return answers[path] })
	if err != nil {
		return 0, 0, err
	}
	defer r.close()

	// Saved pages point at live hosts, which a browser must not reach.
	fields := strings.Join(slices.Sorted(maps.Keys(site.Pages[0].Fields)), ",")
	rows, err := r.crawlToCSV(ctx, "--fields", fields, "--depth", "1", "--allow", "127.0.0.1")
	data := map[string]json.RawMessage{}
	for path, row := range rows {
		data[path], _ = json.Marshal(row) // strings always encode
	}
	return swde.F1(site.Pages, data), int(r.calls.Load()), err
}

// labels counts the right values that would be made null, because code cannot find them on their page.
func (b *bench) labels(context.Context) error {
	sites, err := b.loadSites()
	if err != nil {
		return err
	}
	var all, unfound int
	for _, site := range sites {
		for _, saved := range site.Pages {
			body, err := saved.HTML()
			if err != nil {
				return err
			}
			p, err := page.Parse(page.Rendered(saved.URL, http.StatusOK, string(body)))
			if err != nil {
				return err
			}
			finder := evidence.NewFinder(dom.New(p))
			for _, label := range slices.Concat(slices.Collect(maps.Values(saved.Fields))...) {
				all++
				if len(finder.Find(label)) == 0 {
					unfound++
					b.Say("%s: %q", site.Name, label)
				}
			}
		}
	}
	share := percent(unfound, all)
	b.Want(share < 0.5, "%d of %d labels would be made null, or %.2f%%; the target is under 0.5%%", unfound, all, share)
	return nil
}
