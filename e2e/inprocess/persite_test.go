package inprocess

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/companies"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// readContacts is a script that reads lines like "phone: 1", and follows the links whose text begins with "See".
func readContacts(r *testkit.Request) testkit.Answer {
	data := map[string]any{}
	for _, field := range []string{"email", "phone"} {
		if value := r.Find(`(?m)^` + field + `: (.*)$`); value != "" {
			data[field] = value
		}
	}
	var next []int
	for _, link := range regexp.MustCompile(`(?m)^(\d+)\. \[See`).FindAllStringSubmatch(r.Last(), -1) {
		next = append(next, testkit.Must(strconv.Atoi(link[1])))
	}
	return testkit.SitePage(data, r.Shows("for sale"), next...)
}

// see returns links that readContacts follows in this order, if there are at most two.
func see(targets ...string) (html string) {
	for _, target := range targets {
		html += fmt.Sprintf(`<p><a href=%q>See more</a>`, target)
	}
	return html
}

func newSiteUser(t *testing.T) (*user, *testkit.Model) {
	t.Helper()
	model := testkit.NewModel(t, readContacts)
	return newUser(t).withModel(model).with("TRAWL_ALLOW_PRIVATE", "127.0.0.0/8"), model
}

func perSite(args ...string) []string {
	return append([]string{"crawl", "--per", "site", "--fields", "email,phone"}, args...)
}

func TestAListOfCompaniesComesBackFilledIn(t *testing.T) {
	t.Parallel()
	testkit.NewSiteAt(t, "127.251.0.1", testkit.Pages{}) // which says what to do on a system that lacks the sites' addresses
	web := testkit.Must(companies.Serve(t.Context(), 16))
	t.Cleanup(web.Close)
	model := testkit.NewModel(t, companies.Model)
	u, out := newUser(t).withModel(model).with("TRAWL_ALLOW_PRIVATE", "127.0.0.0/8"), filepath.Join(t.TempDir(), "filled.csv")

	u.run(3, "crawl", "--rows", u.file("companies.csv", web.CSV()), "--per", "site", "--fields", "email,phone,address",
		"--site-patience", "0s", "-o", out)
	score, err := web.Score(string(testkit.Must(os.ReadFile(out))))
	testkit.Check(t, err)
	testkit.Equal(t, "score", score, companies.Score{Exist: score.Exist, Found: score.Exist})
	if sites := len(web.Companies); web.Requests() > 5*sites || len(model.Requests()) > 4*sites {
		t.Errorf("%d sites took %d pages and %d model calls", sites, web.Requests(), len(model.Requests()))
	}
}

func TestASitesPagesGiveOneRecord(t *testing.T) {
	t.Parallel()
	elsewhere := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{"/": "<p>email: stranger@b.example"})
	site := testkit.NewSite(t, testkit.Pages{
		"/":     "<title>Acme</title><p>phone: 111" + see("/gone", elsewhere.URL, "/logo.png", "/private", "/back") + testkit.Links("/shop"),
		"/back": "-> /",
		"/shop": "<p>email: shop@a.example",
	})
	u, _ := newSiteUser(t)
	r := u.job(0, perSite(site.URL, "--exclude", "/private")...).Results[0]
	testkit.Equal(t, "what the site lacks is null", []any{string(r.Data), r.Partial}, []any{`{"email":null,"phone":"111"}`, (*tasks.Partial)(nil)})
	testkit.Equal(t, "requests", []any{site.Counts(), len(elsewhere.AllHits())}, []any{map[string]int{"/": 2, "/gone": 1, "/back": 1}, 0})

	site = testkit.NewSite(t, testkit.Pages{
		"/":  "<title>Acme</title><p>phone: 111" + see("/a", "/c"),
		"/a": "<p>phone: 222" + `<p><a href="/b">See the map</a>`,
		"/b": "<p>phone: 1 11<p>email: hi@a.example",
		"/c": "<p>A page for sale<p>email: dealer@b.example" + see("/d"),
		"/d": "<p>email: never@a.example",
	})
	feed := u.job(0, perSite(site.URL)...)
	r = feed.Results[0]
	testkit.Equal(t, "the record", []any{len(feed.Results), r.URL, r.Title, string(r.Data)},
		[]any{1, site.URL + "/", "Acme", `{"email":"hi@a.example","phone":"111"}`})
	testkit.Equal(t, "evidence", []string{r.Evidence["/phone"].URL, r.Evidence["/email"].URL}, []string{site.URL + "/", site.URL + "/b"})
	testkit.Equal(t, "conflicts", r.Conflicts, map[string][]tasks.Conflict{"/phone": {{Value: json.RawMessage(`"222"`), URL: site.URL + "/a"}}})
	testkit.Equal(t, "requests", site.Counts(), map[string]int{"/": 1, "/a": 1, "/c": 1, "/b": 1})
	testkit.Equal(t, "the summary", []any{feed.Summary.Tasks, feed.Summary.PagesVisited, feed.Summary.Usage.Calls}, []any{1, 4, int64(4)})

	c := u.run(0, perSite(site.URL, "--limit", "2")...)
	testkit.Contains(t, c.stderr.String(), "partial: ", "raise limit", `conflicts: `, `/phone is "222"`, "Pages visited: 2")
	testkit.Equal(t, "where", u.job(1, perSite(site.URL, "--where", `phone == "222"`)...).Outcomes(site.URL)["/"], "no_match")
}

func TestASiteThatCannotBeReadGivesNoNulls(t *testing.T) {
	t.Parallel()
	const robots = "User-agent: *\nDisallow: /contact"
	for want, pages := range map[string]testkit.Pages{
		"http_status":    {},
		"unrelated_site": {"/": "<p>This domain is for sale<p>phone: 999"},
		"robots":         {"/robots.txt": robots, "/": see("/contact"), "/contact": "<p>phone: 111"},
	} {
		site := testkit.NewSite(t, pages)
		u, _ := newSiteUser(t)
		r := u.job(1, perSite(site.URL)...).Results[0]
		testkit.Equal(t, want, []any{string(r.Error.Code), string(r.Data), site.Counts()["/contact"]}, []any{want, "", 0})
	}

	site := testkit.NewSite(t, testkit.Pages{"/robots.txt": robots, "/": "<p>phone: 111" + see("/contact")})
	u, _ := newSiteUser(t)
	r := u.job(0, perSite(site.URL)...).Results[0]
	testkit.Equal(t, "with some values", []any{r.Partial.Reason, r.Pages[1].Error.Code}, []any{tasks.PartialLoadFailed, tasks.CodeRobots})
}

func TestASiteThatGoesDownIsAnErrorUntilItIsRetried(t *testing.T) {
	t.Parallel()
	var isMended atomic.Bool
	pages := testkit.Pages{"/": "<p>phone: 111" + see("/contact"), "/contact": "<p>email: hi@a.example"}
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/contact" && !isMended.Load() {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		pages.ServeHTTP(w, r)
	}))
	u, _ := newSiteUser(t)
	r := u.job(1, perSite(site.URL, "--id", "first")...).Results[0]
	testkit.Equal(t, "down", []any{r.Error.Outage, string(r.Data), r.Usage.Calls}, []any{true, "", int64(1)})

	isMended.Store(true)
	testkit.Equal(t, "retried", string(u.job(0, "retry", "first").Results[0].Data), `{"email":"hi@a.example","phone":"111"}`)
}

func TestAFewDeadSitesLeaveAJobComplete(t *testing.T) {
	t.Parallel()
	dead := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	alive := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{"/a": "<p>phone: 111", "/b": "<p>phone: 222"})
	u, _ := newSiteUser(t)
	isComplete := func(urls ...string) bool {
		return u.job(3, perSite(append(urls, "--site-patience", "0s")...)...).Summary.Complete
	}
	testkit.Equal(t, "one of three", isComplete(dead.URL, alive.URL+"/a", alive.URL+"/b"), true)
	testkit.Equal(t, "one of two", isComplete(dead.URL, alive.URL+"/a"), false)
}

func TestAnInterruptedSiteGoesOnFromItsLastPage(t *testing.T) {
	t.Parallel()
	var isMended atomic.Bool
	pages := testkit.Pages{"/": see("/a"), "/a": "<p>phone: 111" + see("/b"), "/b": "<p>email: hi@a.example"}
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/b" && !isMended.Load() {
			<-r.Context().Done()
		}
		pages.ServeHTTP(w, r)
	}))
	u, model := newSiteUser(t)
	args := perSite(site.URL, "--id", "acme", "--nav-timeout", "1h")
	first := u.start(args...)
	awaitRequest(t, site, "/b")
	first.interrupt()
	first.exits(130)

	isMended.Store(true)
	r := u.job(0, args...).Results[0]
	testkit.Equal(t, "the record", []any{string(r.Data), r.Usage.Calls}, []any{`{"email":"hi@a.example","phone":"111"}`, int64(3)})
	testkit.Equal(t, "work", []any{site.Counts(), len(model.Requests())}, []any{map[string]int{"/": 1, "/a": 1, "/b": 2}, 3})
}

func TestASitesRecordIsComparedWithAnEarlierOne(t *testing.T) {
	t.Parallel()
	var phone atomic.Int64
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testkit.Pages{"/": see("/gone", "/a"), "/a": fmt.Sprint("<p>phone: 11", phone.Load())}.ServeHTTP(w, r)
	}))
	u, _ := newSiteUser(t)
	run := func() *tasks.Result {
		return u.job(0, perSite(site.URL, "--name", "acme", "--since", "last")...).Results[0]
	}
	testkit.Equal(t, "changes", []tasks.Change{run().Change, run().Change}, []tasks.Change{tasks.ChangeNew, tasks.ChangeSame})
	phone.Store(1)
	testkit.Equal(t, "diff", string(run().Diff), `{"/phone":{"from":"110","to":"111"}}`)
}

func TestASitesPagesGetABrowserIfTheyNeedOne(t *testing.T) {
	t.Parallel()
	prose := "<p>" + strings.Repeat("We make pumps and valves. ", 30)
	site := testkit.NewSite(t, testkit.Pages{
		"/":        `<div id="root"></div><script>root.innerHTML = '<p>phone: 111<p><a href="/contact">See us</a>'</script>`,
		"/contact": prose + `<p id="mail">Mail</p><script>mail.textContent = 'email: hi' + '@a.example'</script>`,
	})
	u, _ := newSiteUser(t)
	r := u.withBrowser().job(0, perSite(site.URL)...).Results[0]
	testkit.Equal(t, "the record", []any{string(r.Data), r.Tier}, []any{`{"email":"hi@a.example","phone":"111"}`, tasks.TierBrowser})
	testkit.Equal(t, "requests", site.Counts(), map[string]int{"/": 1, "/contact": 1})
	testkit.Equal(t, "without one", u.job(0, perSite(site.URL, "--render", "never")...).Results[0].Partial.Reason, tasks.PartialNeedsBrowser)
}

func TestASitesLinksAreOfferedFromItsMenusFirst(t *testing.T) {
	t.Parallel()
	var products []string
	for i := range 400 {
		products = append(products, fmt.Sprint("/p", i))
	}
	site := testkit.NewSite(t, testkit.Pages{
		"/":                   testkit.Links(products...) + see("/de/firma/impressum") + testkit.Links("/x", "/y", "/z"),
		"/de/firma/impressum": "<p>phone: 111",
	})
	u, model := newSiteUser(t)
	testkit.Equal(t, "the record", string(u.job(0, perSite(site.URL)...).Results[0].Data), `{"email":null,"phone":"111"}`)
	testkit.Lacks(t, model.Requests()[0].Last(), "\n151. [")
}

func TestASecretIsNotStoredBetweenASitesPages(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{
		"/":  `<title>tok_12345</title><p>phone: 111<p><a href="/x?t=tok_12345">tok_12345</a>` + see("/a"),
		"/a": "<p>phone: tok_12345",
	})
	u, _ := newSiteUser(t)
	u = u.withBrowser().with("TOKEN", "tok_12345")
	c := u.run(0, perSite(site.URL, "--render", "always", "--secrets", "TOKEN", "--headers", "X-Key={{secret:TOKEN}}", "--json")...)
	testkit.Equal(t, "pages", len(c.feed().Results[0].Pages), 2)
	testkit.Lacks(t, c.stdout.String()+c.stderr.String()+testkit.ReadTree(t, u.env["TRAWL_DATA_DIR"]), "tok_12345")
}

func TestAMovedSiteIsFollowedUnlessTheJobHasALoginOrAFence(t *testing.T) {
	t.Parallel()
	pages := testkit.Pages{"/": see("/contact"), "/contact": "<p>phone: 111"}
	agent := inTurn(clickOn("link", "See more"), always(testkit.Done("answer", "111")))
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if len(r.Tools) > 0 {
			return agent(r)
		}
		return readContacts(r)
	})
	for kind, args := range map[string][]string{"crawl": perSite(), "agent": {"agent", "--prompt", "Find the phone", "--verify", "text=111"}} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			moved := testkit.NewSiteAt(t, "127.0.0.2", maps.Clone(pages))
			old := testkit.NewSite(t, testkit.Pages{"/": "-> " + moved.URL})
			u := newUser(t).withModel(model).withBrowser().with("TRAWL_ALLOW_PRIVATE", "127.0.0.0/8").with("TOKEN", "tok_12345")
			code := func(more ...string) string {
				c := u.start(append(append(args, old.URL, "--json"), more...)...)
				testkit.Receive(t, "the command to end", c.ended)
				return c.feed().Outcomes(old.URL)["/"]
			}

			testkit.Equal(t, "with a secret", code("--secrets", "TOKEN", "--headers", "X-Key={{secret:TOKEN}}"), "out_of_scope")
			testkit.Equal(t, "with the job's fence", code("--allow", "127.0.0.1"), "not_allowed")
			u.run(0, "domains", "allow", "127.0.0.1")
			testkit.Equal(t, "with the operator's", code(), "not_allowed")
			testkit.Equal(t, "requests so far", len(moved.AllHits()), 0)

			u.run(0, "domains", "remove", "127.0.0.1")
			testkit.Equal(t, "otherwise", []any{code(), moved.Counts()["/contact"]}, []any{"done", 1})
			if kind == "agent" {
				testkit.Equal(t, "the next run", u.job(0, append(args, old.URL)...).Results[0].Via, tasks.ViaFlow)
			}
		})
	}
}

func TestARowsValueCannotSteerAMovedSite(t *testing.T) {
	t.Parallel()
	other := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{"/": "<p>phone: 111"})
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testkit.Pages{"/go": "-> " + r.URL.Query().Get("to")}.ServeHTTP(w, r)
	}))
	u, _ := newSiteUser(t)
	job := fmt.Sprintf(`{"kind":"crawl","per":"site","prompt":"The phone","url":"%s/go?to={{to}}","rows":[{"to":%q}]}`, site.URL, other.URL)
	r := u.job(1, "submit", u.file("job.json", job)).Results[0]
	testkit.Equal(t, "outcome and requests", []any{r.Error.Code, len(other.AllHits())}, []any{tasks.CodeOutOfScope, 0})
}

func TestAJobPerSiteRefusesWhatItWouldIgnore(t *testing.T) {
	t.Parallel()
	u, _ := newSiteUser(t)
	const url = "http://127.0.0.1:1/"
	for want, args := range map[string][]string{
		"per: \"host\" is not one of":  {"crawl", url, "--per", "host"},
		"per: site needs to know":      {"crawl", url, "--per", "site"},
		"per: site applies only to a":  {"scrape", url, "--per", "site", "--fields", "a"},
		"limit: must be from 1 to 100": perSite(url, "--limit", "0"),
		"formats: has no place":        perSite(url, "--formats", "markdown"),
		"include: has no effect":       perSite(url, "--include", "/a"),
		"sitemap: has no effect":       perSite(url, "--sitemap", "only"),
		"an estimate cannot":           perSite(url, "--estimate"),
	} {
		testkit.Contains(t, u.run(2, args...).stderr.String(), want)
	}
}
