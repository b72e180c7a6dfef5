//go:build linux

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A web is some hosts on loopback, each a domain of its own, that have pages /0, /1 and so on.
type web struct {
	hosts  []string
	server *http.Server
	served atomic.Int64

	latency time.Duration // every answer waits this long
	linked  int           // if not 0, that many pages of each host link to one another as a tree
	fanOut  int           // how many links a page of that tree has
	text    int           // about how many bytes of text a page has, beyond its first paragraph
	timed   bool          // the time of each request is kept
	mu      sync.Mutex
	times   map[string][]time.Time // when each host was asked
}

// listen starts n hosts.
func (w *web) listen(ctx context.Context, n int) error {
	w.server, w.times = &http.Server{Handler: w, ReadHeaderTimeout: time.Minute}, map[string][]time.Time{}
	for i := range n {
		l, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.77.%d.%d:0", i/250, 1+i%250))
		if err != nil {
			w.close()
			return err
		}
		w.hosts = append(w.hosts, l.Addr().String())
		go func() { _ = w.server.Serve(l) }() // until close
	}
	return nil
}

func (w *web) close() { _ = w.server.Close() }

// urls lists the first pages of some hosts, a page of each in turn.
func urls(hosts []string, pages int) (all []string) {
	for page := range pages {
		for _, host := range hosts {
			all = append(all, fmt.Sprintf("http://%s/%d", host, page))
		}
	}
	return all
}

func (w *web) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	time.Sleep(w.latency)
	page, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/"))
	if err != nil {
		http.NotFound(out, r)
		return
	}
	w.served.Add(1)
	if w.timed {
		w.mu.Lock()
		w.times[r.Host] = append(w.times[r.Host], time.Now())
		w.mu.Unlock()
	}
	out.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintf(out, "<title>Page %d</title><h1>Page %[1]d</h1>"+
		"<p>A short paragraph, so that the page has something to read and to store.", page)
	if w.text > 0 {
		_, _ = out.Write(prose(page, w.text)) // or the client has gone
	}
	for next := page*w.fanOut + 1; next <= (page+1)*w.fanOut && next < w.linked; next++ {
		fmt.Fprintf(out, `<p><a href="/%d">Page %[1]d</a>`, next)
	}
}

// prose returns paragraphs of made-up words, which differ from page to page and compress about as well as real ones.
func prose(page, size int) (text []byte) {
	random := rand.New(rand.NewPCG(uint64(page), 0))
	for len(text) < size {
		text = append(text, "<p>"...)
		for range 80 {
			const letters, vocabulary = 26, 20_000
			for word := 30 + random.IntN(1+random.IntN(vocabulary))*7919; word > 0; word /= letters {
				text = append(text, byte('a'+word%letters))
			}
			text = append(text, ' ')
		}
	}
	return text
}
