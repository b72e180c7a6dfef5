// Package lampshop owns a small site, with a model and a search engine that know it, for the tests of Firecrawl's API.
package lampshop

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// A Shop is the site, and the URLs of its model and of its SearXNG.
type Shop struct {
	*testkit.Site
	Model  *testkit.Model
	Search *testkit.Site
}

// New starts a Shop. Besides the pages that its root leads to, it has:
//
//	/form     a field and a button, whose script greets the name that was typed
//	/late     a text that a script adds after 1.5 seconds
//	/echo     the query and the headers of the request
//	/visits   how often it has been asked for
//	/stall/   a link to a page that never answers
func New(t *testing.T) *Shop {
	t.Helper()
	s, mux := &Shop{}, http.NewServeMux()
	mux.Handle("/", pages())
	mux.HandleFunc("/robots.txt", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "User-agent: *\nDisallow: /staff")
	})
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<html><p>%s %s, %s, %s", r.URL.RawQuery, r.Header.Get("X-Customer"), r.Header.Get("Accept-Language"), r.UserAgent())
	})
	mux.HandleFunc("/visits", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<html><h1>Visitors</h1><p>Price: $%d</p>", s.Counts()[r.URL.RequestURI()])
	})
	s.Site = testkit.NewSite(t, mux)
	s.Model = testkit.NewModel(t, answer)
	s.Search = testkit.NewSite(t, http.HandlerFunc(s.search))
	return s
}

func pages() testkit.Pages {
	page := func(title, main string) string {
		return fmt.Sprintf(`<!doctype html><html lang="en"><head><title>%s</title><meta name="description" content="All about %[1]s">
			<meta property="og:site_name" content="Lumen"><script>window.shop = "Lumen"</script></head>
			<body><nav><a href="/">Home</a> <a href="/about">About us</a></nav><main><h1>%[1]s</h1>%s</main>
			<footer>Copyright Lumen</footer></body></html>`, title, main)
	}
	lamp := func(name, price string) string {
		return page(name, fmt.Sprintf(`<p class="price">Price: $%s</p><p class="pitch">The %s is made by hand in our own workshop, and comes
			with a bulb and five years of repairs.</p><img src="/%s.jpg" alt="%[2]s">`, price, name, strings.Fields(name)[0]))
	}
	return testkit.Pages{
		"/":            page("Lumen", "<p>We make lamps."+testkit.Links("/lamps/", "/staff", "/gone")),
		"/about":       page("About us", "<p>Lumen was founded in Porto."),
		"/staff":       page("Staff", "<p>Not for robots."),
		"/lamps/":      page("Lamps", "<p>Our range."+testkit.Links("/lamps/desk", "/lamps/floor")),
		"/lamps/desk":  lamp("Desk lamp", "49.5"),
		"/lamps/floor": lamp("Floor lamp", "120"),
		"/stall/":      page("Stall", "<p>The next page is slow."+testkit.Links("/stall/never")),
		"/stall/never": "hang",
		"/late": page("Late", `<p>Wait for it.</p>
			<script>setTimeout(() => document.querySelector("p").append(" Here it is."), 1500)</script>`),
		"/form": page("Form", `<input id="name"><button type="button" id="greet">Greet</button><p id="out">Nobody is here.</p>
			<div style="height: 3000px"></div>
			<script>greet.onclick = () => out.textContent = "Hello, " + document.querySelector("#name").value</script>`),
	}
}

// answer is the model, which summarizes a page or reads a lamp's name and price.
func answer(r *testkit.Request) testkit.Answer {
	name, price := r.Find(`(?m)^# (.*)$`), r.Find(`Price: \$([\d.]+)`)
	lamp := map[string]any{"name": name, "price": json.Number(price)}
	switch {
	case r.Shows("Request: Summarize"):
		return testkit.Say("A page about " + r.Find(`Title: (.*)`) + ".")
	case strings.Contains(r.Messages[0].Content, `"unrelated"`) && price == "":
		return testkit.SitePage(nil, false, 1, 2, 3)
	case strings.Contains(r.Messages[0].Content, `"unrelated"`):
		return testkit.SitePage(lamp, false)
	case price == "":
		return testkit.NotFound()
	case r.Shows(`"lamps"`):
		return testkit.Found(map[string]any{"lamps": []any{lamp}})
	}
	return testkit.Found(lamp)
}

// search answers as SearXNG does, with one hit on each of three pages.
func (s *Shop) search(w http.ResponseWriter, r *http.Request) {
	hits := map[string][]map[string]string{
		"1": {{"url": s.URL + "/lamps/desk", "title": "Desk lamp", "content": "A lamp for desks", "img_src": s.URL + "/Desk.jpg"}},
		"2": {{"url": s.URL + "/lamps/floor", "title": "Floor lamp", "content": "A lamp for floors"}},
		"3": {{"url": s.URL + "/gone", "title": "Old lamp", "content": "A lamp that is gone"}},
	}
	if r.URL.Path != "/search" || r.FormValue("format") != "json" {
		http.Error(w, "Forbidden", http.StatusForbidden)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"results": hits[r.FormValue("pageno")]}) // or the caller has gone
}
