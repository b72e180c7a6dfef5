package testkit

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// A Site is a web server that logs what reaches it.
type Site struct {
	URL string

	connections atomic.Int64
	hits        syncList[Hit]
}

// A Hit is one request for a page or an asset.
type Hit struct {
	Time   time.Time
	Target string // the path and query
	Header http.Header
}

// NewSite serves handler on 127.0.0.1.
func NewSite(t *testing.T, handler http.Handler) *Site {
	t.Helper()
	return NewSiteAt(t, "127.0.0.1", handler)
}

// NewSiteAt serves handler on another loopback address, which is another domain.
func NewSiteAt(t *testing.T, host string, handler http.Handler) *Site {
	t.Helper()
	return NewSiteOnPort(t, host, "0", handler)
}

// NewSiteOnPort is NewSiteAt for a site whose URLs are in stored data. No other test may use the host.
func NewSiteOnPort(t *testing.T, host, port string, handler http.Handler) *Site {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", host+":"+port)
	if err != nil {
		Missing(t, fmt.Errorf("%w; on macOS, run: sudo ifconfig lo0 alias %s", err, host))
	}
	s := &Site{}
	server := &httptest.Server{Listener: listener, Config: &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/favicon.ico" { // only some browsers ask for it
				s.hits.add(Hit{time.Now(), r.URL.RequestURI(), r.Header.Clone()})
			}
			handler.ServeHTTP(w, r)
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				s.connections.Add(1)
			}
		},
	}}
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Hits returns the requests so far, in order, but for those that any crawl makes.
func (s *Site) Hits() []Hit {
	return slices.DeleteFunc(s.AllHits(), func(h Hit) bool { return h.Target == "/robots.txt" || strings.HasPrefix(h.Target, "/sitemap") })
}

// AllHits returns the requests so far, in order.
func (s *Site) AllHits() []Hit { return s.hits.all() }

// Counts returns how often each target was asked for.
func (s *Site) Counts() map[string]int {
	counts := map[string]int{}
	for _, hit := range s.Hits() {
		counts[hit.Target]++
	}
	return counts
}

// Connections returns how many connections were opened to the site.
func (s *Site) Connections() int { return int(s.connections.Load()) }

// Pages is a handler for a map of paths to HTML. A value of "-> URL" redirects,
// and one of "hang" never answers.
type Pages map[string]string

func (p Pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, ok := p[r.URL.Path]
	switch target, redirects := strings.CutPrefix(body, "-> "); {
	case !ok:
		http.NotFound(w, r)
	case redirects:
		w.Header().Set("Location", target)
		w.WriteHeader(http.StatusFound)
	case body == "hang":
		<-r.Context().Done()
	default:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, body)
	}
}

// Links returns HTML that links to each of refs.
func Links(refs ...string) string {
	var html strings.Builder
	for _, ref := range refs {
		fmt.Fprintf(&html, "<p><a href=%q>%s</a>", ref, ref)
	}
	return html.String()
}

// Star returns a site whose root links to n pages, /1 to /n, that have body.
// Each has a description of its own, so that none is a duplicate.
func Star(n int, body string) Pages {
	pages := Pages{}
	for i := 1; i <= n; i++ {
		path := fmt.Sprint("/", i)
		pages["/"] += Links(path)
		pages[path] = Distinct(path, body)
	}
	return pages
}

// Distinct returns a value for [Pages] that shows what body does, and is no duplicate of one with another name.
func Distinct(name, body string) string {
	if body == "hang" || strings.HasPrefix(body, "-> ") {
		return body
	}
	return fmt.Sprintf(`%s<meta name="description" content=%q>`, body, name)
}

// OwnLoopback returns a loopback address that no other test is likely to use,
// or 127.0.0.1 on a system that has no other.
func OwnLoopback(t *testing.T) string {
	t.Helper()
	host := fmt.Sprintf("127.%d.%d.%d", 1+rand.N(250), rand.N(250), 1+rand.N(250))
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", host+":0")
	if err != nil {
		return "127.0.0.1"
	}
	Check(t, listener.Close())
	return host
}
