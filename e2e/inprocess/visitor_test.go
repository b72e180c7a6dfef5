package inprocess

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// expectInOrder checks that text has each of parts, once, in that order.
func expectInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var isFound bool
		_, rest, isFound = strings.Cut(rest, part)
		if !isFound || strings.Count(text, part) != 1 {
			t.Fatalf("%q is missing, repeated or out of order in:\n%s", part, text)
		}
	}
}

func TestShadowRootsAndFramesStandInTheirPlaces(t *testing.T) {
	t.Parallel()
	other := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{"/": "<p>Of another site"})
	component := func(mode string) string {
		return `<tide-card><b slot="port">Falmouth</b><i slot="none">Unslotted</i></tide-card><script>
			customElements.define("tide-card", class extends HTMLElement { connectedCallback() {
				this.attachShadow({mode: "` + mode + `"}).innerHTML = "<p>High water at <slot name=port></slot> is at noon.</p>" }})</script>`
	}
	for name, c := range map[string]struct {
		body string
		want []string
	}{
		"open":        {component("open"), []string{"High water at **Falmouth** is at noon."}},
		"closed":      {component("closed"), []string{"High water at **Falmouth** is at noon."}},
		"declarative": {`<div><template shadowrootmode="open"><p>Neap <slot></slot></p></template>tide</div>`, []string{"Neap tide"}},
		"frames": {
			`<iframe src="/inner/a"></iframe><iframe srcdoc="<p>Given by the page"></iframe>`,
			[]string{"In the frame", "/inner/chart)", "In the frame's frame", "Given by the page"},
		},
		"a lazy frame": {`<div style="height:1900px"></div><div style="margin-top:9000px"><iframe loading="lazy" src="/inner/b"></iframe></div>`,
			[]string{"In the frame's frame"}},
		"another site's frame": {`<iframe title="Harbour map" src="` + other.URL + `/"></iframe>`, []string{"[Harbour map](" + other.URL + "/)"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := testkit.NewSite(t, testkit.Pages{
				"/":        "<main><h1>Tides</h1>" + blurb + "<p>Before it</p>" + c.body + "<p>After it</p></main>",
				"/inner/a": `<p>In the frame is <a href="chart">a chart</a>.</p><iframe src="b"></iframe>`,
				"/inner/b": "<p>In the frame's frame",
			})
			result := newUser(t).withBrowser().job(0, "scrape", site.URL+"/", "--allow-private", "127.0.0.0/8").Result(t, site.URL+"/")
			markdown := strings.Replace(*result.Markdown, "In the frame's", "In its inner", 1)
			want := strings.Split(strings.Replace("Before it|"+strings.Join(c.want, "|")+"|After it", "In the frame's", "In its inner", 1), "|")
			expectInOrder(t, markdown, want...)
			testkit.Lacks(t, markdown, "Unslotted", "Of another site")
		})
	}
}

func TestAFramesetIsOnePage(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{
		"/": `<frameset cols="30%,70%"><frame src="/left"><frame src="/right"></frameset>`, "/left": "<p>Port", "/right": "<p>Starboard",
	})
	result := newUser(t).withBrowser().job(0, "scrape", site.URL+"/").Result(t, site.URL+"/")
	expectInOrder(t, *result.Markdown, "Port", "Starboard")
}

func TestAConsentDialogIsDeclined(t *testing.T) {
	t.Parallel()
	const cover = `style="position:fixed;inset:0;background:white"`
	const answer = `<script>function answer(how) { fetch("/" + how); document.querySelector("body > div").remove()
		document.querySelector("main").innerHTML = "<h1>The almanac</h1>" }</script>`
	for name, c := range map[string]struct {
		dialog  string
		answers int
		reason  tasks.PartialReason
	}{
		"by autoconsent's rule": {`<div id="cookie-law-info-bar" ` + cover + `>Evästeet
			<a id="cookie_action_close_header" onclick="answer('yes')">Kyllä</a>
			<a id="cookie_action_close_header_reject" onclick="answer('no')">Ei</a></div>`, 1, ""},
		"by its markup": {`<div class="consent" ` + cover + `>Evästeet <button class="accept" onclick="answer('yes')">Kyllä</button>
			<button class="decline" onclick="answer('no')">Ei</button></div>`, 1, ""},
		"not by its words": {`<div class="consent" ` + cover + `>Evästeet <button onclick="answer('yes')">Reject all</button>
			<button onclick="answer('no')">Ei</button></div>`, 0, tasks.PartialConsent},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := testkit.NewSite(t, testkit.Pages{"/": "<!doctype html><body>" + c.dialog + "<main></main>" + answer, "/yes": "", "/no": ""})
			result := newUser(t).withBrowser().job(0, "scrape", site.URL+"/").Result(t, site.URL+"/")
			testkit.Equal(t, "answers", [2]int{site.Counts()["/yes"], site.Counts()["/no"]}, [2]int{0, c.answers})
			testkit.Equal(t, "the page was read", strings.Contains(*result.Markdown, "The almanac"), c.answers == 1)
			testkit.Equal(t, "reason", partialReason(result), c.reason)
		})
	}
}

func TestLocaleAndDeviceAreTheSameOnBothTiers(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{
		"/": `<meta name="viewport" content="width=device-width"><script src="/app.js"></script><div id="app"></div>`,
		"/app.js": `addEventListener("DOMContentLoaded", () => app.textContent = [navigator.language, navigator.languages, (1234.5).toLocaleString(),
			Intl.DateTimeFormat().resolvedOptions().timeZone, innerWidth].join(" "))`,
	})
	flags := []string{"scrape", site.URL + "/", "--locale", "pt_br", "--timezone", "Asia/Tokyo", "--device", "mobile", "--formats", "text"}
	result := newUser(t).withBrowser().job(0, flags...).Result(t, site.URL+"/")
	testkit.Equal(t, "what scripts see", *result.Text, "pt-BR pt-BR,pt 1.234,5 Asia/Tokyo 412")
	testkit.Equal(t, "requests", site.Counts(), map[string]int{"/": 1, "/app.js": 1})
	for _, hit := range site.Hits() {
		testkit.Equal(t, "the language of "+hit.Target, hit.Header.Get("Accept-Language"), "pt-BR,pt;q=0.9")
		testkit.Contains(t, hit.Header.Get("User-Agent"), "Android", "Mobile Safari")
	}
}

func TestResponsesHoldTheJSONThatAPageFetched(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		bodies := map[string][2]string{
			"/":      {"text/html", `<p>Tides<script>(async () => { for (const to of ["/a?api_key=k1", "/b", "/c", "/large"]) await (await fetch(to)).text() })()</script>`},
			"/a":     {"application/json", `{"port":"Fowey","auth":{"access_token":"eyJ0"},"next_token":"p2"}`},
			"/b":     {"text/plain", `[1, 2]`},
			"/c":     {"text/html", `<p>No JSON`},
			"/large": {"application/json", `"` + strings.Repeat("x", 5<<20) + `"`},
		}
		w.Header().Set("Content-Type", bodies[r.URL.Path][0])
		_, _ = io.WriteString(w, bodies[r.URL.Path][1])
	}))
	result := newUser(t).withBrowser().job(0, "scrape", site.URL+"/", "--formats", "responses").Result(t, site.URL+"/")
	var got []string
	for _, r := range result.Responses {
		omitted := strings.Replace(r.Omitted, "empty, unfinished, or ", "", 1) // a slow browser has not finished the large one
		got = append(got, fmt.Sprintf("%s %d %s%s", strings.TrimPrefix(r.URL, site.URL), r.Status, r.Body, omitted))
	}
	testkit.Equal(t, "responses", got, []string{
		`/a?api_key=*** 200 {"port":"Fowey","auth":{"access_token":"***"},"next_token":"p2"}`, `/b 200 [1,2]`,
		`/large 200 it is larger than the limit of 4 MiB`,
	})
}

func TestTagsNarrowWhatIsReadAndDownloaded(t *testing.T) {
	t.Parallel()
	files := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{"/chart.png": "a chart"})
	const body = `<nav><a href="/second">Next</a><a href="/files/menu.csv">Menu</a></nav><article><h1>%s</h1><p class="ad x">Buy a boat</p>
		<a href="/files/tides.csv">Table</a><img alt="Chart" src="%s/chart.png">%s</article>`
	site := testkit.NewSite(t, testkit.Pages{
		"/": fmt.Sprintf(body, "First", files.URL, ""), "/second": fmt.Sprintf(body, "Second", files.URL, `<a href="/files/gone.csv">Gone</a>`),
		"/files/tides.csv": "high,low",
	})
	dir := t.TempDir()
	feed := newUser(t).job(0, "crawl", site.URL+"/", "--allow-private", "127.0.0.0/8", "--exclude", "/files/**", "--formats", "text,images",
		"--include-tags", "body > article", "--exclude-tags", "p.ad, aside", "--download", "**.csv", "--download", "**.png", "--files", dir)

	first, second := feed.Result(t, site.URL+"/"), feed.Result(t, site.URL+"/second")
	testkit.Contains(t, *first.Text, "First", "Table")
	testkit.Lacks(t, *first.Text, "Next", "boat")
	testkit.Equal(t, "images", first.Images, []tasks.Image{{URL: files.URL + "/chart.png", Alt: "Chart"}})
	testkit.Equal(t, "reasons", [2]tasks.PartialReason{partialReason(first), partialReason(second)}, [2]tasks.PartialReason{"", tasks.PartialLoadFailed})
	testkit.Equal(t, "files of the second page", len(second.Files), 2)
	testkit.Equal(t, "requests for the table", site.Counts()["/files/tides.csv"], 1)
	testkit.Equal(t, "saved files", len(testkit.Must(os.ReadDir(dir))), 2)
	testkit.Equal(t, "the table", string(testkit.Must(os.ReadFile(filepath.Join(dir, "tides.csv")))), "high,low")
}

func TestAnAppAboutCookiesIsNoConsentDialog(t *testing.T) {
	t.Parallel()
	url := testkit.NewSite(t, testkit.Pages{"/": `<div style="position:fixed;inset:0"><h1>Oat cookies</h1><button>Print</button></div>`}).URL + "/"
	result := newUser(t).withBrowser().job(0, "scrape", url, "--render", "always").Result(t, url)
	testkit.Contains(t, *result.Markdown, "Oat cookies")
	testkit.Equal(t, "partial", result.Partial, nil)
}

func TestAFramesErrorPageIsNotContent(t *testing.T) {
	t.Parallel()
	url := testkit.NewSite(t, testkit.Pages{"/": `<h1>Tides</h1><iframe src="/gone"></iframe>`}).URL + "/"
	result := newUser(t).withBrowser().job(0, "scrape", url).Result(t, url)
	testkit.Lacks(t, *result.Markdown, "not found")
	testkit.Equal(t, "reason", partialReason(result), tasks.PartialLoadFailed)
}
