package inprocess

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A framing writes a reply's last headers and its body.
type framing func(body string) string

func withNoColon(body string) string {
	return fmt.Sprintf("A line with no colon\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}

func chunkedTwice(body string) string {
	return fmt.Sprintf("Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(body)+1, body+"\n")
}

// framed serves what handler does, in bytes that net/http would not write.
func framed(handler http.Handler, frame framing) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, r)
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return // the client has gone
		}
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 %d Whatever\r\nConnection: close\r\n", reply.Code)
		_ = reply.Header().Write(conn)
		_, _ = io.WriteString(conn, frame(reply.Body.String()))
	}
}

func TestASiteWhoseEveryReplyIsMalformedIsCrawledByItsRules(t *testing.T) {
	t.Parallel()
	for name, frame := range map[string]framing{"no colon": withNoColon, "chunked twice": chunkedTwice} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outside := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{"/": "private"})
			pages := testkit.Pages{
				"/robots.txt": "User-agent: *\nDisallow: /private", "/private": "secret", "/sitemap.xml": urlset("/listed"), "/listed": "Listed",
				"/":    testkit.Links("/old", "/private", "/sneak", "/away", "/gone", "/drawn", "/record"),
				"/old": "-> /new", "/new": "<h1>Café</h1>", "/sneak": "-> /private?x", "/away": "-> " + outside.URL,
				"/drawn": `<div id="app"></div><script src="/app.js"></script>`, "/app.js": `app.innerHTML = "<h1>Drawn</h1>"`,
			}
			site := testkit.NewSite(t, framed(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/" {
					w.Header().Set("Set-Cookie", "sid=7")
				}
				served := maps.Clone(pages)
				served["/record"] = "For " + cookieOf(r, "sid") + " with " + r.Header.Get("X-Team")
				served.ServeHTTP(w, r)
			}), frame))
			feed := newUser(t).withBrowser().job(0, "crawl", site.URL, "--headers", "X-Team=blue")
			testkit.Equal(t, "outcomes", feed.Outcomes(site.URL), outcomes{
				"/": "done", "/old": "done", "/listed": "done", "/drawn": "done", "/record": "done",
				"/private": "robots", "/sneak": "robots", "/away": "out_of_scope", "/gone": "http_status",
			})
			for path, want := range map[string]string{"/old": "# Café", "/drawn": "# Drawn", "/record": "For 7 with blue"} {
				testkit.Equal(t, path, *feed.Result(t, site.URL+path).Markdown, want)
			}
			testkit.Equal(t, "forbidden requests", site.Counts()["/private"]+site.Counts()["/private?x"]+outside.Connections(), 0)
		})
	}
}

func TestAMalformedReplyToAPagesScriptReachesIt(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	mux.Handle("/", testkit.Pages{"/": `<div id="app"></div><script>fetch("/name").then(r => r.text()).then(name => app.innerHTML = name)</script>`})
	mux.Handle("/name", framed(testkit.Pages{"/name": "<h1>Lamp</h1>"}, withNoColon))
	testkit.Equal(t, "the page", *newUser(t).withBrowser().job(0, "scrape", testkit.NewSite(t, mux).URL).Results[0].Markdown, "# Lamp")
}

func TestAMalformedReplyIsNoWayPastAnyCheck(t *testing.T) {
	t.Parallel()
	text := testkit.Pages{"/short": strings.Repeat("<p>A line.", 100), "/own": "Trawl's own", "/plain": "Plain"}
	mux := http.NewServeMux()
	mux.Handle("/short", framed(text, func(body string) string { return withNoColon(body)[:500] }))
	mux.Handle("/own", framed(guard.Protect(text), withNoColon))
	mux.Handle("/plain", framed(text, withNoColon))
	site, u := testkit.NewSite(t, mux), newUser(t).withBrowser()
	testkit.Equal(t, "outcomes", u.job(3, "scrape", site.URL+"/plain", site.URL+"/short", site.URL+"/own").Outcomes(site.URL),
		outcomes{"/plain": "done", "/short": "network", "/own": "private_address"})
	testkit.Equal(t, "with no browser allowed", u.job(1, "scrape", site.URL+"/plain", "--render", "never").Results[0].Error.Code, tasks.CodeNeedsBrowser)
}

func TestSloppyRepliesThatNeedNoBrowser(t *testing.T) {
	t.Parallel()
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	fmt.Fprint(zipper, "<h1>Sale</h1>")
	testkit.Check(t, zipper.Close())
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const cart = `cart={"items":[1,2],"note":"a b"}`
		switch {
		case r.URL.Path == "/zipped":
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(zipped.Bytes()[:zipped.Len()-8])
		case r.URL.Path == "/cart" && r.Header.Get("Cookie") != cart:
			w.Header().Set("Set-Cookie", cart)
			http.Redirect(w, r, "/cart", http.StatusFound)
		default:
			testkit.Pages{"/percent": "-> /50%-off", "/50%-off": "<h1>Sale</h1>", "/cart": "<h1>Sale</h1>"}.ServeHTTP(w, r)
		}
	}))
	for _, session := range []string{"job", "page"} {
		feed := newUser(t).job(0, "scrape", site.URL+"/zipped", site.URL+"/cart", site.URL+"/percent", "--render", "never", "--session", session)
		for _, r := range feed.Results {
			testkit.Equal(t, r.URL, *r.Markdown, "# Sale")
		}
	}
}
