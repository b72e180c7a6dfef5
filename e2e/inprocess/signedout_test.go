package inprocess

import (
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const passwordForm = `<title>Entrar</title><form><input name=u><input name=s type=password></form>`

func TestACrawlWhoseSessionEndsIsIncomplete(t *testing.T) {
	t.Parallel()
	redirect := func(to string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, to, http.StatusFound) }
	}
	withWayBack := func(to string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { redirect(to+"?n="+url.QueryEscape(r.URL.Path))(w, r) }
	}
	for name, turnAway := range map[string]http.HandlerFunc{
		"a redirect":            redirect("/form"),
		"a redirect to a shell": redirect("/shell"),
		"a script": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `<div id="app"></div><script>location = "/form"</script>`)
		},
		"a page that robots.txt disallows": withWayBack("/private"),
		"another site":                     withWayBack("http://" + testkit.OwnLoopback(t) + "/sso"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var hasEnded atomic.Bool
			hasEnded.Store(true)
			mux := http.NewServeMux()
			mux.Handle("/", testkit.Pages{
				"/": testkit.Links("/form", "/orders/1", "/orders/2", "/moved"), "/new": "page", "/robots.txt": "User-agent: *\nDisallow: /private",
				"/form": passwordForm, "/shell": fmt.Sprintf(`<div id="app"></div><script>app.innerHTML = %q</script>`, "Entrar"+passwordForm),
			})
			mux.Handle("/moved", redirect("/new"))
			mux.HandleFunc("/orders/", func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "text/html")
				if hasEnded.Load() {
					turnAway(w, r)
					return
				}
				fmt.Fprint(w, "<p>The order at ", r.URL.Path)
			})
			site := testkit.NewSite(t, mux)
			u := newUser(t).withBrowser().with("TRAWL_ALLOW_PRIVATE", "127.0.0.0/8")
			u.run(0, "profiles", "import", "shop", u.file("cookies.txt", "# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\t1\n"))

			feed := u.job(3, "crawl", site.URL, "--profile", "shop", "--id", "night")
			testkit.Equal(t, "outcomes", feed.Outcomes(site.URL),
				outcomes{"/": "done", "/form": "done", "/moved": "done", "/orders/1": "signed_out", "/orders/2": "signed_out"})
			testkit.Equal(t, "the cause", feed.Summary.Incomplete.Code, tasks.CodeSignedOut)
			testkit.Contains(t, feed.Summary.Incomplete.Message, "trawl login shop")

			hasEnded.Store(false)
			testkit.Equal(t, "the retry", u.job(0, "retry", "night").Outcomes(site.URL), outcomes{"/orders/1": "done", "/orders/2": "done"})
		})
	}
}

func TestALinkThatSignsOutInAnyLanguageStopsTheCrawl(t *testing.T) {
	t.Parallel()
	const session = "7c1d9e2b4a6f8035"
	for name, signOut := range map[string]http.HandlerFunc{
		"a header": func(w http.ResponseWriter, _ *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: "istunto", Path: "/", MaxAge: -1})
			fmt.Fprint(w, "<p>Näkemiin")
		},
		"a script": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `<div id="app"></div><script>document.cookie = "istunto=; path=/; max-age=0"; app.innerHTML = "<h1>Näkemiin</h1>"</script>`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mux := http.NewServeMux()
			mux.Handle("/", testkit.Pages{"/": `<a href="/ulos">Kirjaudu ulos</a>`})
			mux.HandleFunc("/ulos", func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "text/html; charset=utf-8")
				signOut(w, r)
			})
			site := testkit.NewSite(t, mux)
			u := newUser(t).withBrowser()
			u.run(0, "profiles", "import", "shop", u.file("cookies.txt", "# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t0\tistunto\t"+session+"\n"))

			feed := u.job(3, "crawl", site.URL, "--profile", "shop")
			testkit.Equal(t, "outcomes", feed.Outcomes(site.URL), outcomes{"/": "done", "/ulos": "signed_out"})
			testkit.Equal(t, "what stopped the job", feed.Summary.Error.Code, tasks.CodeSignedOut)
			testkit.Contains(t, feed.Summary.Incomplete.Message, "/ulos cleared the cookie istunto")

			u.job(0, "scrape", site.URL, "--profile", "shop")
			hits := site.AllHits()
			testkit.Contains(t, hits[len(hits)-1].Header.Get("Cookie"), session)
		})
	}
}

func TestOnlyAJobWithCredentialsCanBeSignedOut(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	mux.Handle("/", testkit.Pages{"/form/": passwordForm})
	mux.Handle("/account", http.RedirectHandler("/form/", http.StatusFound))
	mux.Handle("/form", http.RedirectHandler("/form/", http.StatusFound))
	site := testkit.NewSite(t, mux)
	for _, test := range []struct {
		path, flag, value, want string
	}{
		{"/account", "--cookies", "sid=1", "signed_out"},
		{"/account", "--headers", "authorization=Bearer 1", "signed_out"},
		{"/account", "--headers", "Accept-Language=pt", "done"},
		{"/form", "--cookies", "sid=1", "done"},
	} {
		exit := 1
		if test.want == "done" {
			exit = 0
		}
		feed := newUser(t).job(exit, "scrape", site.URL+test.path, test.flag, test.value)
		testkit.Equal(t, test.value, feed.Outcomes(site.URL), outcomes{test.path: test.want})
	}
}
