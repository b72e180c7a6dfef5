package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/guard"
)

// ownScript is the nonce of a script that may run.
const ownScript = "trawl"

// visit serves a saved page on loopback, and opens it behind a guard that allows no other host.
func visit(ctx context.Context, pool *browserfleet.Pool, html []byte, use func(*browserfleet.Session) error) error {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		// Its scripts have already run, and without their hosts would only do harm.
		w.Header().Set("Content-Security-Policy", "script-src 'nonce-"+ownScript+"'")
		_, _ = w.Write(html)
	}))
	defer site.Close()

	loopback := []string{"127.0.0.1"}
	fence, err := guard.New(guard.Config{AllowPrivate: loopback})
	if err != nil {
		return err
	}
	proxy, err := fence.ForJob(guard.Lists{Allow: loopback}).StartProxy(ctx, func(string, error) {})
	if err != nil {
		return err
	}
	defer proxy.Close()
	s, err := pool.Acquire(ctx, browserfleet.SessionOptions{Proxy: proxy.URL(), Interactive: true, Timeout: time.Minute})
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.Navigate(ctx, site.URL); err != nil {
		return err
	}
	return use(s)
}
