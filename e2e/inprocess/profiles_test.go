package inprocess

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A club is a site for members. A session is a cookie, and its pages show a token that signing in has put in localStorage.
type club struct {
	*testkit.Site
	outside *testkit.Site // of another domain
	// visit, if set, hears of each member's request before it is answered.
	visit func(path string)

	mu       sync.Mutex
	sessions map[string]bool
	issued   []string
	logins   int
}

func newClub(t *testing.T) *club {
	t.Helper()
	c := &club{sessions: map[string]bool{}}
	c.outside = testkit.NewSiteAt(t, "127.0.0.2", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "outsider", Value: "1"})
		if next := r.FormValue("next"); next != "" {
			http.Redirect(w, r, next, http.StatusFound)
		}
	}))
	c.Site = testkit.NewSite(t, c)
	return c
}

func (c *club) issue() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := "s1" + rand.Text()
	c.sessions[id], c.issued = true, append(c.issued, id)
	return id
}

func (c *club) cookiesTxt() string {
	return "# Netscape HTTP Cookie File\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\t" + c.issue() + "\n"
}

func (c *club) signOutAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.sessions)
}

func (c *club) countLogins() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.logins
}

func (c *club) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	sid := ""
	if cookie, err := r.Cookie("sid"); err == nil {
		sid = cookie.Value
	}
	c.mu.Lock()
	isMember := c.sessions[sid]
	c.mu.Unlock()
	switch path := r.URL.Path; {
	case path == "/robots.txt" || path == "/favicon.ico" || strings.HasPrefix(path, "/sitemap"):
		http.NotFound(w, r)
	case path == "/pointed":
	case path == "/login" && r.PostFormValue("password") == "open-sesame":
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: c.issue(), HttpOnly: true})
		c.mu.Lock()
		c.logins++
		c.mu.Unlock()
		fmt.Fprint(w, `<script>localStorage.card = "gold"; sessionStorage.seat = "window"; location.replace("/")</script>`)
	case path == "/login":
		fmt.Fprint(w, `<title>Sign in</title><form method=post><input aria-label=User autofocus> <input aria-label=Password name=password type=password>
			<button>Sign in</button></form><script>onmousemove = () => fetch("/pointed" + location.search)</script>`)
	case !isMember:
		http.Redirect(w, r, "/login", http.StatusFound)
	default:
		c.serveMember(w, r, sid)
	}
}

func (c *club) serveMember(w http.ResponseWriter, r *http.Request, sid string) {
	if c.visit != nil {
		c.visit(r.URL.Path)
	}
	switch r.URL.Path {
	case "/logout", "/bye":
		c.signOutAll()
	case "/leave":
		http.Redirect(w, r, "/logout", http.StatusFound)
	case "/renew":
		c.signOutAll()
		sid = c.issue()
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: sid, HttpOnly: true})
		fmt.Fprint(w, "<p>Renewed. Your session is ", sid)
	case "/echo":
		w.Header().Set("X-Session", sid)
		fmt.Fprintf(w, "<p>Your session is %s. <a href=/?from=%[1]s>Home</a>", sid)
	case "/":
		fmt.Fprintf(w, `<title>Members</title><p>Welcome to the club, of which you are a member.<img src=%q>
			<a href=/orders>Orders</a> <a href=/logout><img></a> <a href=/bye>Sign out</a> <a href=/leave>Leave</a>`, c.outside.URL)
	default:
		fmt.Fprint(w, `<title>Orders</title><p>Open orders: <b>7</b><p id=perks></p>
			<script>perks.textContent = "Perks: " + localStorage.card + " " + sessionStorage.seat</script>`)
	}
}

// checkSecret fails the test if a session is in any of the texts, or in a file of the user's.
func (c *club) checkSecret(u *user, texts ...string) {
	u.t.Helper()
	testkit.Check(u.t, filepath.WalkDir(u.env["TRAWL_DATA_DIR"], func(path string, entry fs.DirEntry, _ error) error {
		if data, err := os.ReadFile(path); err == nil && entry.Type().IsRegular() {
			texts = append(texts, path+": "+string(data))
		}
		return nil
	}))
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, text := range texts {
		testkit.Lacks(u.t, text, c.issued...)
	}
	for _, hit := range c.outside.AllHits() {
		testkit.Lacks(u.t, hit.Header.Get("Cookie"), "sid")
	}
}

func workClub(r *testkit.Request) testkit.Answer {
	switch {
	case r.Ref("textbox", "User") != "" && !r.Shows(`value="ann"`):
		return testkit.Call("type", "ref", r.Ref("textbox", "User"), "text", "ann")
	case r.Ref("textbox", "Password") != "":
		return testkit.Call("type", "ref", r.Ref("textbox", "Password"), "text", "open-sesame", "submit", true)
	case r.Ref("link", "Orders") != "":
		return testkit.Call("click", "ref", r.Ref("link", "Orders"))
	}
	return testkit.Done("answer", r.Find(`Perks: (.*)`))
}

const clubPrompt = "As ann, with the password open-sesame, say what perks the orders page shows"

func TestASecondJobSkipsTheLogin(t *testing.T) {
	t.Parallel()
	c, model := newClub(t), testkit.NewModel(t, workClub)
	u := newUser(t).withBrowser()
	var printed []string
	run := func(u *user, wantLogins int, wantVia tasks.Via) {
		t.Helper()
		cmd := u.run(0, "agent", c.URL, clubPrompt, "--profile", "club", "--json", "--allow-private", "127.0.0.2", "--log-level", "debug")
		r := cmd.feed().Results[0]
		testkit.Equal(t, "data, logins so far, via", []any{string(r.Data), c.countLogins(), r.Via}, []any{`"gold window"`, wantLogins, wantVia})
		printed = append(printed, cmd.stdout.String(), cmd.stderr.String())
	}
	run(u.withModel(model), 1, tasks.ViaModel)
	run(u, 1, tasks.ViaFlow)
	c.signOutAll()
	run(u, 2, tasks.ViaFlow)

	// And the other way round: a flow that is recorded signed in learns to sign in.
	u.run(0, "flows", "forget", "127.0.0.1")
	run(u.withModel(model), 2, tasks.ViaModel)
	c.signOutAll()
	before := len(model.Requests())
	u.withModel(model).run(0, "agent", c.URL, clubPrompt, "--profile", "club")
	testkit.Equal(t, "calls, which only sign in", len(model.Requests())-before, 2)
	c.signOutAll()
	run(u, 4, tasks.ViaFlow)

	for _, r := range model.Requests() {
		testkit.Equal(t, "a request has tools, and so is no first try over HTTP", len(r.Tools) > 0, true)
		printed = append(printed, r.Conversation())
	}
	listing := u.run(0, "profiles").stdout.String()
	testkit.Contains(t, listing, "club", "127.0.0.1")
	testkit.Lacks(t, listing, "127.0.0.2")
	c.checkSecret(u, append(printed, listing)...)
	key := testkit.Must(os.Stat(filepath.Join(u.env["TRAWL_DATA_DIR"], "profile.key")))
	testkit.Equal(t, "the key's mode", key.Mode().Perm(), 0o600)
}

func TestACrawlUsesAProfileOnBothTiers(t *testing.T) {
	t.Parallel()
	for _, render := range []string{"never", "always"} {
		t.Run(render, func(t *testing.T) {
			t.Parallel()
			c, u := newClub(t), newUser(t).withBrowser().with("TRAWL_ALLOW_PRIVATE", "127.0.0.2")
			state := fmt.Sprintf(`{"cookies":[{"name":"sid","value":%q,"domain":"127.0.0.1","path":"/","expires":-1,"httpOnly":true}],
				"origins":[{"origin":%q,"localStorage":[{"name":"card","value":"silver"}]}]}`, c.issue(), c.URL)
			u.run(0, "profiles", "import", "club", u.file("state.json", state))

			renewed := u.run(0, "scrape", c.URL+"/renew", "--profile", "club", "--render", render)
			testkit.Contains(t, renewed.stdout.String(), "Renewed")
			crawl := u.run(0, "crawl", c.URL, "--profile", "club", "--render", render, "--json")
			feed := crawl.feed()
			testkit.Equal(t, "outcomes", feed.Outcomes(c.URL), outcomes{"/": "done", "/orders": "done", "/leave": "out_of_scope"})
			testkit.Equal(t, "links that sign out are counted", feed.Summary.Dropped[tasks.DropLogout] >= 2, true)
			orders := *feed.Result(t, c.URL+"/orders").Markdown
			testkit.Contains(t, orders, "Open orders")
			testkit.Equal(t, "the page has read its storage", strings.Contains(orders, "silver"), render == "always")
			c.checkSecret(u, crawl.stdout.String(), crawl.stderr.String())
		})
	}
}

func TestALoginInStorageIsUsedByDefault(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": `<h1>Your account</h1><p id=who>Sign in to see what you have ordered, and when it will come.</p>
		<script>if (localStorage.card) who.textContent = "You have a " + localStorage.card + " card."</script>`})
	u := newUser(t).withBrowser()
	state := fmt.Sprintf(`{"cookies":[],"origins":[{"origin":%q,"localStorage":[{"name":"card","value":"silver"}]}]}`, site.URL)
	u.run(0, "profiles", "import", "club", u.file("state.json", state))
	testkit.Contains(t, u.run(0, "scrape", site.URL, "--profile", "club").stdout.String(), "silver card")
}

func TestACookieThatAPageRepeatsIsMasked(t *testing.T) {
	t.Parallel()
	c := newClub(t)
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if len(r.Tools) == 0 {
			return testkit.Found(r.Find(`(Your session is \S+)`))
		}
		if r.Ref("textbox", "Password") != "" {
			return workClub(r)
		}
		if r.Shows("Your session") {
			return testkit.Call("done", "data", r.Find(`(Your session is \S+)`))
		}
		return testkit.Call("goto", "url", c.URL+"/renew")
	})
	u := newUser(t).withBrowser().withModel(model)
	var printed []string
	for _, args := range [][]string{
		{"agent", c.URL, "As ann, with the password open-sesame, read the session"}, // which begins during the task
		{"crawl", c.URL + "/echo", "--formats", "markdown,html,links", "--depth", "1"},
		{"scrape", c.URL + "/echo", "--render", "always"},
		{"scrape", c.URL + "/echo", "--prompt", "The session"},
	} {
		cmd := u.run(0, append(args, "--profile", "club", "--json")...)
		testkit.Contains(t, cmd.stdout.String(), "Your session is")
		printed = append(printed, cmd.stdout.String(), cmd.stderr.String())
	}
	for _, r := range model.Requests() {
		printed = append(printed, r.Conversation())
	}
	c.checkSecret(u, printed...)
}

func TestJobsTakeTurnsWithAProfile(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"embedded", "fleet"} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			c, u := newClub(t), newUser(t).with("TRAWL_PROFILE_KEY", rand.Text()+rand.Text())
			if where == "fleet" {
				u = u.serve().with("TRAWL_PROFILE_KEY", u.env["TRAWL_PROFILE_KEY"])
			}
			arrived, proceed := make(chan string, 10), make(chan struct{})
			c.visit = func(path string) {
				arrived <- path
				if path == "/renew" {
					<-proceed
				}
			}
			u.run(0, "profiles", "import", "club", u.file("cookies.txt", c.cookiesTxt()))

			first := u.start("scrape", c.URL+"/renew", "--profile", "club", "--id", "first", "--nav-timeout", testkit.Timeout.String())
			testkit.Equal(t, "the first request", testkit.Receive(t, "a request", arrived), "/renew")
			second := u.start("scrape", c.URL+"/second", "--profile", "club")
			testkit.Eventually(t, "the second job waits", func() bool {
				return strings.Contains(second.stderr.String(), "in use by first")
			})
			testkit.Contains(t, u.run(0, "profiles", "--json").stdout.String(), `"used_by":"first"`)
			testkit.Equal(t, "requests meanwhile", len(arrived), 0)
			close(proceed)
			first.exits(0)
			testkit.Contains(t, second.exits(0).stdout.String(), "Open orders") // with the session that the first has renewed
		})
	}
}

func TestAProfileThatCannotBeUsedIsRefused(t *testing.T) {
	t.Parallel()
	c, u := newClub(t), newUser(t)
	file := u.file("cookies.txt", c.cookiesTxt())
	u.run(0, "profiles", "import", "club", file)
	u.run(0, "profiles", "import", "brief", file, "--expires", "1ns")
	for want, args := range map[string][]string{
		"is for 127.0.0.1, and not for 127.0.0.2": {"scrape", c.outside.URL, "--profile", "club"},
		"there is no profile nobody":              {"crawl", c.URL, "--profile", "nobody"},
		"the profile brief expired":               {"scrape", c.URL, "--profile", "brief"},
		"must be a profile's name":                {"scrape", c.URL, "--profile", "../club"},
		"no name for a profile":                   {"profiles", "import", "../club", file},
		"no storage for example.com":              {"profiles", "import", "club", file, "--domain", "www.example.com"},
		"not a time to expire after":              {"profiles", "expire", "club", "soon"},
		"line 1 is not a row":                     {"profiles", "import", "club", u.file("header.txt", "sid=1; a=2")},
	} {
		testkit.Contains(t, u.run(2, args...).stderr.String(), want)
	}
	testkit.Contains(t, u.with("TRAWL_PROFILE_KEY", "hunter2").run(2, "profiles").stderr.String(), "TRAWL_PROFILE_KEY", "32")
	stranger := u.with("TRAWL_PROFILE_KEY", rand.Text()+rand.Text())
	testkit.Contains(t, stranger.run(2, "scrape", c.URL, "--profile", "club").stderr.String(), "another key")
	testkit.Equal(t, "requests", len(c.AllHits())+len(c.outside.AllHits()), 0)

	fleet := u.serve()
	testkit.Contains(t, fleet.run(2, "profiles", "import", "club", file).stderr.String(), "TRAWL_PROFILE_KEY")
	beside := u.with("NATS_URL", fleet.env["NATS_URL"]) // who finds the key that serve uses
	testkit.Equal(t, "a missing profile", fleet.job(2, "scrape", c.URL, "--profile", "club").Summary.Error.Code, tasks.CodeProfile)
	beside.run(0, "profiles", "import", "club", file)
	feed := fleet.job(3, "scrape", c.URL, c.outside.URL, "--profile", "club")
	testkit.Equal(t, "outcomes", feed.Outcomes(""), outcomes{c.URL + "/": "done", c.outside.URL + "/": "profile_domain"})
	fleet.run(0, "profiles", "remove", "club")
	testkit.Equal(t, "the listing", fleet.run(0, "profiles", "list", "--json").stdout.String(), "")
	c.checkSecret(u)
}

func TestLogin(t *testing.T) {
	t.Parallel()
	desktop, c := testkit.NewDesktop(t), newClub(t)
	u := newUser(t).with("TRAWL_ALLOW_PRIVATE", "127.0.0.2")
	login := u.start("login", "club", c.URL, "--expires", "7d", "--json", "--browser-args="+desktop.Flag)
	testkit.Eventually(t, "the window is the person's", func() bool { return strings.Contains(login.stderr.String(), "Sign in in the window") })
	window := desktop.Window("Sign in")
	desktop.Point(window, 500, 500)
	visit := func(url string) {
		desktop.Press("ctrl+l")
		desktop.Type(url + "\n")
	}

	forbidden := testkit.NewSiteAt(t, "127.0.0.3", testkit.Pages{})
	visit(forbidden.URL)
	testkit.Eventually(t, "the guard refuses", func() bool { return strings.Contains(login.stderr.String(), "127.0.0.3") })
	testkit.Equal(t, "connections past the guard", forbidden.Connections(), 0)
	visit(c.outside.URL + "/sso")
	desktop.Window("/sso")
	visit(c.URL + "/login?again")
	x := 500
	testkit.Eventually(t, "the mouse reaches the page", func() bool {
		x ^= 1
		desktop.Point(window, x, 500)
		return c.Counts()["/pointed?again"] > 0
	})
	desktop.Click(window, 50, 110)
	desktop.Type("ann\topen-sesame\n")
	desktop.Window("Members")
	desktop.Press("ctrl+w")

	var saved struct {
		Domains  []string
		Cookies  int
		Lifetime string
	}
	testkit.Check(t, json.Unmarshal([]byte(login.exits(0).stdout.String()), &saved))
	testkit.Equal(t, "saved", fmt.Sprint(saved), "{[127.0.0.1] 1 168h0m0s}")
	testkit.Contains(t, login.stderr.String(), "--domain 127.0.0.2")
	orders := u.withBrowser().run(0, "scrape", c.URL+"/orders", "--profile", "club", "--render", "always")
	testkit.Contains(t, orders.stdout.String(), "Perks: gold")
	c.checkSecret(u, login.stdout.String(), login.stderr.String())
}
