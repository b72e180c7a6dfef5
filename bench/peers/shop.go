//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
)

// extractShop has Trawl learn a shop's recipes from nothing and apply them,
// beside a spider for which somebody has written the selectors.
func (b *bench) extractShop(ctx context.Context) error {
	s := shop.New(shop.Config{Pages: 5000, Seed: 1})
	site := httptest.NewServer(prerendered(ctx, s))
	defer site.Close()
	model := harness.NewModel(func(r *testkit.Request) testkit.Answer {
		if product := s.Answer(strings.TrimPrefix(r.URL(), site.URL)); product != nil {
			return testkit.Found(product)
		}
		return testkit.NotFound()
	})
	defer model.Close()

	trawl := b.trawlWith("crawl", site.URL+"/", "--schema", shop.Schema, "--limit", "0", "--concurrency", concurrency)
	trawl.env = []string{"LLM_BASE_URL=" + model.URL}
	scrapy := contender{name: "Scrapy", install: b.python("scrapy", "scrapy_shop.py"), command: []string{site.URL + "/"}}
	check := func(_ string, output []byte) error { return checkProducts(s, site.URL, output) }
	standings, err := b.race(ctx, "a shop of 5,000 pages", check, trawl, scrapy)
	if err == nil {
		b.Say("Each got every value of every product right.")
		b.wantLead(standings, "Scrapy", cpuTime, 5)
	}
	return err
}

// prerendered serves a shop from memory, since its templates would take more time than a crawler.
func prerendered(ctx context.Context, s *shop.Shop) http.Handler {
	m := &manual{files: map[string][]byte{}}
	for _, path := range s.Paths() {
		page := httptest.NewRecorder()
		s.ServeHTTP(page, httptest.NewRequestWithContext(ctx, http.MethodGet, path, nil))
		m.files[path] = page.Body.Bytes()
	}
	return m
}

func checkProducts(s *shop.Shop, site string, output []byte) error {
	got := map[string]shop.Product{}
	for line := range bytes.Lines(output) {
		var result struct {
			URL  string
			Data shop.Product
		}
		if err := json.Unmarshal(line, &result); err != nil {
			return fmt.Errorf("it printed %.200q: %w", line, err)
		}
		got[strings.TrimPrefix(result.URL, site)] = result.Data
	}
	for _, path := range s.Paths() {
		if want, _ := s.Truth(path); !reflect.DeepEqual(got[path], want) {
			return fmt.Errorf("for %s it gave %+v, and not %+v", path, got[path], want)
		}
	}
	return nil
}
