package recipe_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/corpora"
	"github.com/trawlfleet/trawl/internal/testkit/swde"
)

var orders = flag.Int("orders", 1, "how many orders of the corpus's pages to try; the first is its own")

// The model here answers with the labels, so this measures how well recipes
// generalise from right examples, and not how well a model reads.
func TestRealSites(t *testing.T) {
	t.Parallel()
	sites := testkit.Must(swde.Load(corpora.Dir(t, "sites")))
	pages, byRecipe, scored, sum := make([]int, *orders), make([]int, *orders), make([]int, *orders), make([]float64, *orders)
	for _, site := range sites {
		parsed, labelled := map[string]*page.Page{}, map[string]swde.Page{}
		var paths []string
		for _, p := range site.Pages {
			source := &page.Source{URL: origin + p.Path(), Header: http.Header{"Content-Type": {"text/html; charset=utf-8"}}, Body: testkit.Must(p.HTML())}
			parsed[p.Path()], labelled[p.Path()], paths = testkit.Must(page.Parse(source)), p, append(paths, p.Path())
		}
		for order := range *orders {
			t.Run(fmt.Sprint(site.Name, "/", order), func(t *testing.T) {
				f := newFleet(t, string(site.Schema()), []int{8, 32}[order%2])
				f.fetch = func(path string) *page.Page { return parsed[path] }
				f.model = func(path string) any { return labelled[path].Answer() }
				j := f.run(paths)

				read := slices.DeleteFunc(slices.Clone(site.Pages), func(p swde.Page) bool { return j.byRecipe[p.Path()].Recipe == "" })
				f1 := swde.F1(site.Pages, j.data)
				t.Logf("%s: F1 %.3f, %d calls, %d by recipe with F1 %.3f", t.Name(), f1, j.calls, len(read), swde.F1(read, j.data))
				if len(paths) > 10 {
					if f1 < 0.97 || j.calls > 20 {
						t.Errorf("got F1 %.3f with %d calls, want 0.97 with at most 20", f1, j.calls)
					}
					return
				}
				pages[order], byRecipe[order] = pages[order]+len(paths), byRecipe[order]+len(read)
				if len(read) > 0 {
					sum[order], scored[order] = sum[order]+swde.F1(read, j.data), scored[order]+1
				}
			})
			rand.New(rand.NewPCG(1, uint64(order))).Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
		}
	}
	for order := range *orders {
		share, f1 := float64(byRecipe[order])/float64(pages[order]), sum[order]/float64(scored[order])
		t.Logf("small sites, order %d: recipes read %.0f%% with F1 %.3f", order, 100*share, f1)
		if share < 0.3 || f1 < 0.95 {
			t.Errorf("small sites, order %d: want at least 30%% with F1 0.95", order)
		}
	}
}
