package inprocess

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// blurb keeps a page from passing for a shell.
var blurb = strings.Repeat("<p>Every kettle here is boiled once, dried and weighed before it leaves the workshop for your kitchen.</p>", 12)

// A shelf is a site whose list of kettles loads in batches from /rows?after=N, by any method.
type shelf struct {
	total int // 0 is endless
	// page has the list's place marked with ROWS.
	page string
	// row is the format of one, which takes its number twice.
	row    string
	writes atomic.Int32
	// failAfter is a value of after for which the site answers 500.
	failAfter int
}

const shelfBatch = 6

func (s *shelf) rows(after int) string {
	var out strings.Builder
	for n := after + 1; n <= after+shelfBatch && (n <= s.total || s.total == 0); n++ {
		fmt.Fprintf(&out, cmp.Or(s.row, `<li style="height:160px"><a href="/kettle/%d">Kettle %d</a></li>`), n, n)
	}
	return out.String()
}

func (s *shelf) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		s.writes.Add(1)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	after, _ := strconv.Atoi(r.FormValue("after"))
	switch {
	case r.URL.Path == "/rows" && after == s.failAfter:
		w.WriteHeader(http.StatusInternalServerError)
	case r.URL.Path == "/rows":
		_, _ = io.WriteString(w, s.rows(after))
	case r.URL.Path == "/":
		const load = `<script>
			const fetchRows = (method) => fetch("/rows?after=" + document.querySelectorAll("[href^='/kettle/']").length, {method})
				.then(r => r.ok ? r.text() : "")
			const load = async (method = "GET") => list.insertAdjacentHTML("beforeend", await fetchRows(method))</script>`
		fmt.Fprintf(w, "<!doctype html><title>Kettles</title>%s<main><h1>Kettles</h1>%s%s</main>", load, blurb,
			strings.Replace(s.page, "ROWS", s.rows(0), 1))
	case strings.HasPrefix(r.URL.Path, "/kettle/"):
		fmt.Fprintf(w, "<h1>%s</h1>", r.URL.Path)
	default:
		http.NotFound(w, r)
	}
}

var kettleNumber = regexp.MustCompile(`Kettle (\d+)`)

// expectKettles checks that a result has the kettles from 1 to n, in order and once each.
func expectKettles(t *testing.T, r *tasks.Result, n int) {
	t.Helper()
	var got, want []string
	for _, match := range kettleNumber.FindAllStringSubmatch(*r.Markdown, -1) {
		got = append(got, match[1])
	}
	for i := range n {
		want = append(want, strconv.Itoa(i+1))
	}
	testkit.Equal(t, "the kettles", got, want)
}

func partialReason(r *tasks.Result) tasks.PartialReason {
	if r.Partial == nil {
		return ""
	}
	return r.Partial.Reason
}

const (
	loadsByButton = `<ul id="list">ROWS</ul><button onclick="load()">Lisää</button>`
	loadsByPost   = `<ul id="list">ROWS</ul><div><button type="button" onclick="load('POST')">もっと見る</button></div>`
	loadsInView   = `<ul id="list">ROWS</ul><div id="tail"></div>
		<script>new IntersectionObserver(([e]) => e.isIntersecting && load()).observe(tail)</script>`
)

// virtualList draws only the rows in view of 120, which draw makes of first and last.
func virtualList(draw string) string {
	return `<div id="box" style="height:400px;overflow:auto"><div id="room" style="position:relative;height:4800px"></div></div>
		<script>const numbers = (a, b) => Array.from({length: Math.min(b, 120) - a}, (_, i) => a + i);
		(box.onscroll = () => { const first = Math.floor(box.scrollTop / 40), last = first + 11; ` + draw + ` })()</script>`
}

func TestAListIsReadToItsEnd(t *testing.T) {
	t.Parallel()
	for name, site := range map[string]*shelf{
		"a button":   {page: loadsByButton},
		"a POST":     {page: loadsByPost},
		"a sentinel": {page: loadsInView},
		"a sentinel that stays in view": {
			page: loadsInView + `<footer style="height:900px"></footer>`, row: `<li><a href="/kettle/%d">Kettle %d</a></li>`,
		},
		"the end of the page": {page: `<ul id="list">ROWS</ul>
			<script>onscroll = () => innerHeight + scrollY >= document.body.scrollHeight - 5 && load()</script>`},
		"an area of its own": {page: `<ul id="list" style="height:300px;overflow:auto">ROWS</ul>
			<script>list.onscroll = () => list.scrollTop + 305 >= list.scrollHeight && load()</script>`},
		"a timer": {page: `<ul id="list">ROWS</ul>
			<button onclick="this.disabled = true; setTimeout(() => load().then(() => this.disabled = false), 600)">Еще</button>`},
		"a button after another list": {
			page: `<ul id="list">ROWS</ul><ul><li>steel<li>copper<li>glass</ul><button onclick="load()">Altro</button>`, total: 10,
		},
		"a button before other lists": {page: `<ul id="list">ROWS</ul><button onclick="load().then(() => list.children[19] && this.remove())">Meer</button>
			<ul><li>steel<li>copper</ul><ul><li>glass<li>tin</ul><button onclick="this.previousElementSibling.innerHTML = '<li>iron<li>clay'">2</button>`},
		"a button whose label changes": {page: `<ul id="list">ROWS</ul><button onclick="load(); this.append('a')">Vis</button>`},
		"a button in a form":           {page: `<form method="post"><ul id="list">ROWS</ul><button onclick="load(); return false">Daha</button></form>`},
		"a grid's rows": {page: `<div class="row"><div>All</div></div><div class="row"><div><ul id="list">ROWS</ul></div></div>
			<div class="row"><div><button onclick="load()">Fler</button></div></div>`},
		"a POST between boxes": {
			row: `<article><a href="/kettle/%d">Kettle %d</a></article>`, page: `<div id="list">ROWS</div><div><button onclick="load('POST')">Più</button></div>`,
		},
		"a handler that waits for scrolling to end": {page: `<ul id="list">ROWS</ul><script>let timer
			onscroll = () => { clearTimeout(timer); timer = setTimeout(() => scrollY + innerHeight + 5 >= document.body.scrollHeight && load(), 400) }</script>`},
		"a link": {page: `<ul id="list">ROWS</ul><a class="load-more" href="?page=2" onclick="load(); return false">Plus</a>`},
		"the last row of a table": {
			row: `<tr><td><a href="/kettle/%d">Kettle %d</a><td>steel`,
			page: `<table><tbody>ROWS<tr id="last"><td colspan="2">
				<button onclick="fetchRows().then(rows => last.insertAdjacentHTML('beforebegin', rows))">Mehr</button></table>`,
		},
		"a container for each load": {
			row: `<div class="card"><a href="/kettle/%d">Kettle %d</a></div>`,
			page: `<section class="grid">ROWS</section><button onclick="fetchRows().then(rows =>
				rows && this.insertAdjacentHTML('beforebegin', '<section class=grid>' + rows + '</section>'))">المزيد</button>`,
		},
		"a list that is drawn anew": {page: `<div id="whole"><ul>ROWS</ul></div>
			<button onclick="fetchRows().then(rows => whole.innerHTML = '<ul>' + whole.firstChild.innerHTML + rows + '</ul>')">Más</button>`},
		"a virtual list": {total: 120, page: virtualList(`room.innerHTML = numbers(first, last).map(n =>
			'<div style="position:absolute;height:40px;top:' + n * 40 + 'px">Kettle ' + (n + 1) + '</div>').join("")`)},
		"a virtual list that uses its rows again": {total: 120, page: virtualList(`for (const n of numbers(first, last)) {
			const row = room.children[n % 11] ?? room.appendChild(document.createElement("div"))
			row.style = "position:absolute;height:40px;transform:translateY(" + n * 40 + "px)"; row.textContent = "Kettle " + (n + 1) }`)},
		"a virtual list with a spacer": {total: 120, page: virtualList(`room.innerHTML = '<div style="height:' + first * 40 + 'px"></div>' +
			numbers(first, last).map(n => '<div class="row" style="height:40px">Kettle ' + (n + 1) + '</div>').join("")`)},
		"a virtual list with placeholders": {total: 120, page: virtualList(`const draw = (label) => room.innerHTML = numbers(first, last).map(n =>
			'<div style="position:absolute;height:40px;top:' + n * 40 + 'px">' + label(n) + '</div>').join("")
			if (first) draw(() => "…"); clearTimeout(window.timer); timer = setTimeout(draw, first ? 300 : 0, n => "Kettle " + (n + 1))`)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site.total, site.failAfter = cmp.Or(site.total, 20), -1
			url := testkit.NewSite(t, site).URL + "/"
			result := newUser(t).withBrowser().job(0, "scrape", url).Result(t, url)
			expectKettles(t, result, site.total)
			testkit.Equal(t, "partial", result.Partial, nil)
		})
	}
}

func TestTheLinksOfAnExpandedListJoinTheCrawl(t *testing.T) {
	t.Parallel()
	url := testkit.NewSite(t, &shelf{total: 15, page: loadsByButton}).URL + "/"
	testkit.Equal(t, "pages", newUser(t).withBrowser().job(0, "map", url).Summary.Counts[tasks.StatusDone], 16)
	testkit.Equal(t, "pages", newUser(t).job(0, "map", url, "--expand", "never").Summary.Counts[tasks.StatusDone], 7)
}

func TestAListThatIsCutShortIsPartial(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		site    *shelf
		flags   []string
		kettles int
		reason  tasks.PartialReason
	}{
		"endless by button":    {&shelf{page: loadsByButton}, []string{"--max-scrolls", "3"}, 24, tasks.PartialMaxScrolls},
		"endless by sentinel":  {&shelf{page: loadsInView}, []string{"--max-scrolls", "3"}, 24, tasks.PartialMaxScrolls},
		"a load fails":         {&shelf{page: loadsByButton, failAfter: 12}, nil, 12, tasks.PartialLoadFailed},
		"the first load fails": {&shelf{page: loadsByButton, failAfter: 6}, nil, 6, tasks.PartialLoadFailed},
		"render is never":      {&shelf{page: loadsByButton}, []string{"--render", "never"}, 6, tasks.PartialNeedsBrowser},
		"there is no browser":  {&shelf{page: loadsByButton}, []string{"--browser-bin", "/no/such/browser"}, 6, tasks.PartialNeedsBrowser},
		"a POST after actions": {&shelf{page: loadsByPost}, []string{"--actions", `{"do":"wait","ms":1}`}, 6, tasks.PartialApprovalNeeded},
		"a form":               {&shelf{page: `<ul>ROWS</ul><form method="post"><button class="load-more">Mer</button></form>`}, nil, 6, tasks.PartialApprovalNeeded},
		"a POST with a login":  {&shelf{page: loadsByPost}, []string{"--cookies", "id=7"}, 6, tasks.PartialApprovalNeeded},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := testkit.NewSite(t, c.site).URL + "/"
			feed := newUser(t).withBrowser().job(0, append([]string{"scrape", url}, c.flags...)...)
			expectKettles(t, feed.Result(t, url), c.kettles)
			testkit.Equal(t, "reason", partialReason(feed.Result(t, url)), c.reason)
			testkit.Equal(t, "partial results", feed.Summary.Partial, 1)
			testkit.Equal(t, "writes", c.site.writes.Load(), 0)
		})
	}
}

func TestAControlThatMayWriteIsPressedOnce(t *testing.T) {
	t.Parallel()
	for name, site := range map[string]*shelf{
		"it adds a row": {page: `<ul id="list">ROWS</ul>
			<button onclick="fetchRows('POST').then(() => list.insertAdjacentHTML('beforeend', '<li>Kettle 99'))">Uusi</button>`},
		"it fails": {page: loadsByPost, failAfter: shelfBatch},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := testkit.NewSite(t, site).URL + "/"
			result := newUser(t).withBrowser().job(0, "scrape", url).Result(t, url)
			testkit.Equal(t, "writes", site.writes.Load(), 1)
			testkit.Equal(t, "reason", partialReason(result), tasks.PartialLoadFailed)
		})
	}
}

func TestAListInAFrameIsExpanded(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	mux.Handle("/", &shelf{total: 15, page: loadsByButton})
	mux.Handle("/outer", testkit.Pages{"/outer": `<h1>Shop</h1><iframe src="/" width="800" height="600"></iframe>`})
	url := testkit.NewSite(t, mux).URL + "/outer"
	expectKettles(t, newUser(t).withBrowser().job(0, "scrape", url).Result(t, url), 15)
}

func TestAnApprovedPOSTLoadsMoreWithALogin(t *testing.T) {
	t.Parallel()
	url := testkit.NewSite(t, &shelf{total: 15, page: loadsByPost}).URL + "/"
	result := newUser(t).withBrowser().job(0, "scrape", url, "--cookies", "id=7", "--approve", "none").Result(t, url)
	expectKettles(t, result, 15)
	testkit.Equal(t, "committed", result.Committed, true)
}

func TestAControlThatDoesSomethingElseChangesNothing(t *testing.T) {
	t.Parallel()
	for name, control := range map[string]string{
		"a form":            `<form method="post" action="/rows"><button>Weiter</button></form>`,
		"a scripted form":   `<form id="f" method="post" action="/rows"></form><button onclick="f.submit()">Weiter</button>`,
		"a DELETE":          `<button onclick="fetch('/rows', {method: 'DELETE'})">Tyhjennä</button>`,
		"a cart":            `<button onclick="fetch('/cart/add', {method: 'POST'})">Osta</button>`,
		"words of deleting": `<button onclick="load('POST')">Alle löschen</button>`,
		"another page":      `<button onclick="location = '/kettle/1'">Weiter</button>`,
		"the next page":     `<button onclick="fetchRows().then(rows => list.innerHTML = rows)">Weiter</button>`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := &shelf{total: 20, page: `<ul id="list">ROWS</ul>` + control}
			url := testkit.NewSite(t, site).URL + "/"
			result := newUser(t).withBrowser().job(0, "scrape", url, "--render", "always").Result(t, url)
			expectKettles(t, result, shelfBatch)
			testkit.Equal(t, "final URL", result.FinalURL, url)
			testkit.Equal(t, "writes", site.writes.Load(), 0)
		})
	}
}

func TestTheFleetRemembersATemplateThatHasNoMore(t *testing.T) {
	t.Parallel()
	const pages = 30
	site := testkit.Pages{"/app.js": ""}
	for n := range pages {
		site["/"] += testkit.Links(fmt.Sprint("/", n))
		site[fmt.Sprint("/", n)] = fmt.Sprintf(`<script src="/app.js"></script><h1>Page %d</h1>%s
			<ul><li>one<li>two<li>three</ul><button>Nichts</button>`, n, blurb)
	}
	server := testkit.NewSite(t, site)
	u := newUser(t).withBrowser()
	crawl := func() (rendered int) {
		before := server.Counts()["/app.js"]
		feed := u.job(0, "crawl", server.URL, "--slots", "1")
		testkit.Equal(t, "pages", feed.Summary.Counts, map[tasks.Status]int{tasks.StatusDone: pages + 1})
		for _, r := range feed.Results {
			testkit.Equal(t, "the tier of "+r.URL, r.Tier, tasks.TierHTTP)
		}
		return server.Counts()["/app.js"] - before
	}
	if rendered := crawl(); rendered < 1 || rendered > 3 {
		t.Errorf("%d pages were rendered, and three are enough", rendered)
	}
	testkit.Equal(t, "pages rendered by the next job", crawl(), 0)
}
