package main

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/trawlfleet/trawl/internal/testkit/shop"
)

// redesignPages is the size of the shop for each kind of redesign.
const redesignPages = 300

type shopScore struct {
	pages, calls, byRecipe int
	wrong                  int
}

// crawl counts a product that is missing, and data for a page that has none, as wrong.
func (r *rig) crawl(ctx context.Context, s *shop.Shop, name string) (shopScore, error) {
	j, err := r.run(ctx, "crawl", r.site.URL, "--limit", "0")
	if err != nil {
		return shopScore{}, err
	}
	score := shopScore{pages: len(j.results), calls: j.calls}
	for _, path := range s.Paths() {
		res := j.results[path]
		if res.Via == "recipe" {
			score.byRecipe++
		}
		var got shop.Product
		_ = json.Unmarshal(res.Data, &got) // no data is no product
		if want, _ := s.Truth(path); !reflect.DeepEqual(got, want) {
			score.wrong++
		}
	}
	fmt.Fprintf(r.Out, "%-32s %6d %6d %8.2f%% %9.0f%% %6d\n",
		name, score.pages, score.calls, percent(score.calls, score.pages), percent(score.byRecipe, score.pages), score.wrong)
	return score, nil
}

func (b *bench) shopHeading(name string) {
	fmt.Fprintf(b.Out, "%-32s %6s %6s %9s %10s %6s\n", name, "pages", "calls", "of pages", "by recipe", "wrong")
}

func (b *bench) shop(ctx context.Context) error {
	s := shop.New(shop.Config{Pages: max(b.pages, 3), Seed: 1})
	r, err := b.newRig(s, []byte(shop.Schema), s.Answer)
	if err != nil {
		return err
	}
	defer r.close()
	b.shopHeading("shop")
	for i, limit := range []float64{0.7, 0.3} {
		name := fmt.Sprint("job ", i+1)
		score, err := r.crawl(ctx, s, name)
		if err != nil {
			return err
		}
		b.Want(percent(score.calls, score.pages) <= limit && score.wrong == 0,
			"%s of the shop should be right, with calls for at most %v%% of pages", name, limit)
	}
	return nil
}

func (b *bench) redesign(ctx context.Context) error {
	b.shopHeading("redesign")
	for i, strike := range shop.Strikes() {
		cfg := shop.Config{Pages: redesignPages, Seed: uint64(i), JSONLD: i%3 == 0}
		if err := b.scoreRedesign(ctx, cfg, shop.Redesign{Strike: strike, Share: []float64{1, 0.2}[i%2]}); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) scoreRedesign(ctx context.Context, cfg shop.Config, redesign shop.Redesign) error {
	s := shop.New(cfg)
	r, err := b.newRig(s, []byte(shop.Schema), s.Answer)
	if err != nil {
		return err
	}
	defer r.close()
	if _, err := r.run(ctx, "crawl", r.site.URL, "--limit", "0"); err != nil {
		return err
	}
	s.Redesign(redesign)
	name := fmt.Sprintf("%s on %.0f%%", redesign.Strike, 100*redesign.Share)
	if cfg.JSONLD {
		name += ", with JSON-LD"
	}
	score, err := r.crawl(ctx, s, name)
	b.Want(score.wrong == 0, "%s should let no wrong result out", name)
	return err
}
