package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
)

// A rig is a fresh `trawl serve`, a shop, and a stand-in model that knows the shop's values.
type rig struct {
	shop       *shop.Shop
	products   []string // their paths
	site, api  string
	http       *http.Client
	server     *process.Process
	modelCalls atomic.Int64
	// gate keeps the shop from answering while it is locked.
	gate sync.RWMutex
}

// withRig returns a part that runs measure on a rig of its own.
func (b *bench) withRig(measure func(context.Context, *rig) error) func(context.Context) error {
	return func(ctx context.Context) error {
		r := &rig{shop: shop.New(shop.Config{Pages: 1100, Seed: 1})}
		r.http = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}
		for _, path := range r.shop.Paths() {
			if _, isProduct := r.shop.Truth(path); isProduct {
				r.products = append(r.products, path)
			}
		}
		site := httptest.NewServer(http.HandlerFunc(r.serveShop))
		defer site.Close()
		model := harness.NewModel(r.standIn)
		defer model.Close()
		r.site = site.URL

		stop, err := b.serve(ctx, r, model.URL)
		if err != nil {
			return err
		}
		defer stop()
		return measure(ctx, r)
	}
}

func (r *rig) serveShop(w http.ResponseWriter, req *http.Request) {
	r.gate.RLock()
	defer r.gate.RUnlock()
	r.shop.ServeHTTP(w, req)
}

func (r *rig) standIn(req *testkit.Request) testkit.Answer {
	r.modelCalls.Add(1)
	product, _ := r.shop.Truth(strings.TrimPrefix(req.URL(), r.site))
	return testkit.Found(product.Offer)
}

// serve starts the rig's server, and waits until it is ready.
func (b *bench) serve(ctx context.Context, r *rig, modelURL string) (stop func(), err error) {
	dir, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r.api = "http://" + listener.Addr().String()
	_ = listener.Close() // it has only found a free port

	cmd := exec.CommandContext(ctx, b.trawl, "serve", "--http", listener.Addr().String(), "--nats-listen", "127.0.0.1:0",
		"--rate", "0", "--allow-private", "127.0.0.1", "--data-dir", dir)
	cmd.Env, cmd.Stderr = harness.Environ("LLM_BASE_URL="+modelURL+"/v1"), log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		_ = cmd.Process.Signal(os.Interrupt) // or it has ended
		_ = cmd.Wait()
	}
	r.server, err = process.NewProcessWithContext(ctx, int32(cmd.Process.Pid))
	if err = errors.Join(err, r.awaitReady(ctx)); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

func (r *rig) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		if _, err := r.get(ctx, r.api+"/readyz"); err == nil {
			return nil
		}
		if err := stopwatch.Sleep(ctx, 50*time.Millisecond); err != nil {
			return fmt.Errorf("wait for trawl serve: %w", err)
		}
	}
}

// get returns how long it takes to read the body at a URL.
func (r *rig) get(ctx context.Context, url string) (took time.Duration, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	resp, err := r.http.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s: %.200s", url, resp.Status, body)
	}
	return time.Since(began), err
}

// A reply is what is read of an answer of /v2/scrape.
type reply struct {
	status     int
	retryAfter string
	took       time.Duration

	Error string
	Data  struct {
		Markdown string
		JSON     shop.Offer
	}
}

// scrape asks for the nth product, and starts again after the last. formats may be nil.
func (r *rig) scrape(ctx context.Context, nth int, formats ...any) (*reply, error) {
	body, err := json.Marshal(map[string]any{"url": r.site + r.path(nth), "formats": formats})
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.api+"/v2/scrape", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	began := time.Now()
	resp, err := r.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(resp.Body)
	got := &reply{status: resp.StatusCode, retryAfter: resp.Header.Get("Retry-After"), took: time.Since(began)}
	return got, errors.Join(err, json.Unmarshal(body, got))
}

// scrapePage is scrape for Markdown, which must be that of the right product.
func (r *rig) scrapePage(ctx context.Context, nth int) (*reply, error) {
	got, err := r.scrape(ctx, nth)
	if err == nil && !r.isPage(got, nth) {
		err = fmt.Errorf("%s came back as %d %s %.200q", r.path(nth), got.status, got.Error, got.Data.Markdown)
	}
	return got, err
}

func (r *rig) path(nth int) string { return r.products[nth%len(r.products)] }

func (r *rig) isPage(got *reply, nth int) bool {
	product, _ := r.shop.Truth(r.path(nth))
	return got.status == http.StatusOK && strings.Contains(got.Data.Markdown, product.Name)
}

// cpu returns the processor time that the server has used.
func (r *rig) cpu(ctx context.Context) (time.Duration, error) {
	times, err := r.server.TimesWithContext(ctx)
	if err != nil {
		return 0, err
	}
	return time.Duration((times.User + times.System) * float64(time.Second)), nil
}

// memory returns the bytes that the server has resident.
func (r *rig) memory(ctx context.Context) (float64, error) {
	info, err := r.server.MemoryInfoWithContext(ctx)
	if err != nil {
		return 0, err
	}
	return float64(info.RSS), nil
}
