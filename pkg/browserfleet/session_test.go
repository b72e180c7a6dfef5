package browserfleet_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/guard"
)

func newPool(t *testing.T, cfg browserfleet.Config) *browserfleet.Pool {
	t.Helper()
	cfg.Bin = testkit.Browser(t)
	pool := browserfleet.NewPool(cfg)
	t.Cleanup(pool.Close)
	return pool
}

// fenced adds a proxy that admits only this machine to opts.
func fenced(t *testing.T, opts browserfleet.SessionOptions) browserfleet.SessionOptions {
	t.Helper()
	g := testkit.Must(guard.New(guard.Config{AllowPrivate: []string{"127.0.0.1", "localhost"}}))
	proxy := testkit.Must(g.StartProxy(t.Context(), nil))
	t.Cleanup(proxy.Close)
	opts.Proxy, opts.Timeout = proxy.URL(), cmp.Or(opts.Timeout, testkit.Timeout)
	return opts
}

// A tab is a session with what tests do to it.
type tab struct {
	*browserfleet.Session
	t *testing.T
}

func open(t *testing.T, pool *browserfleet.Pool, url string, opts browserfleet.SessionOptions) tab {
	t.Helper()
	opts.Interactive = true
	s, err := pool.Acquire(t.Context(), fenced(t, opts))
	testkit.Check(t, err)
	t.Cleanup(s.Close)
	testkit.Check(t, s.Navigate(t.Context(), url))
	return tab{s, t}
}

func (tab tab) snapshot() *browserfleet.Snapshot {
	tab.t.Helper()
	snapshot, err := tab.Snapshot(tab.t.Context())
	testkit.Check(tab.t, err)
	return snapshot
}

func (tab tab) text() string {
	tab.t.Helper()
	return tab.snapshot().View().Text
}

func (tab tab) ref(name string) string {
	tab.t.Helper()
	text := tab.text()
	m := regexp.MustCompile(regexp.QuoteMeta(`"`+name+`"`) + ` \[ref=(e\d+)\]`).FindStringSubmatch(text)
	if m == nil {
		tab.t.Fatalf("no element %q in:\n%s", name, text)
	}
	return m[1]
}

func (tab tab) click(name string) {
	tab.t.Helper()
	testkit.Check(tab.t, tab.Click(tab.t.Context(), tab.ref(name)))
}

func (tab tab) waitFor(text string) {
	tab.t.Helper()
	if err := tab.WaitForText(tab.t.Context(), text, testkit.Timeout); err != nil {
		tab.t.Fatalf("%q: %v\n%s", text, err, tab.text())
	}
}

func formSite(t *testing.T) *testkit.Site {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir("testdata")))
	mux.HandleFunc("/sent", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<p>Got %s</p><a href=/form.html>Back</a>", r.URL.Query())
	})
	mux.HandleFunc("/slow", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(600 * time.Millisecond) // longer than a quiet page is watched for
		_, _ = io.WriteString(w, "loaded late")
	})
	return testkit.NewSite(t, mux)
}

func TestPage(t *testing.T) {
	t.Parallel()
	pool, site := newPool(t, browserfleet.Config{AcquireTimeout: time.Hour}), formSite(t)
	for name, test := range map[string]func(*testing.T, tab){
		"snapshot": func(t *testing.T, tab tab) {
			t.Helper()
			got := tab.snapshot()
			testkit.Equal(t, "text", got.View().Text+"\n", string(testkit.Must(os.ReadFile("testdata/form.txt"))))
			testkit.Equal(t, "location", got.Location, browserfleet.Location{URL: site.URL + "/form.html", Title: "Order form", Status: http.StatusOK})
			testkit.Equal(t, "refs stay", tab.text(), got.View().Text)
		},
		"filling in a form": func(t *testing.T, tab tab) {
			t.Helper()
			ctx, name := t.Context(), tab.ref("Name")
			testkit.Check(t, tab.Type(ctx, tab.ref("Day"), "2026-03-31", false))
			testkit.Check(t, tab.Type(ctx, tab.ref("Note"), "a\nb", false))
			testkit.Equal(t, "chosen", testkit.Must(tab.Select(ctx, tab.ref("Size"), "l")), "Large")
			tab.click("Gift")
			testkit.Check(t, tab.Type(ctx, name, "Zoë O'Neil ~1", true))
			tab.waitFor("Got map[day:[2026-03-31] gift:[on] name:[Zoë O'Neil ~1] note:[a b] size:[l]]")

			tab.click("Back")
			tab.ref("Name")
			testkit.Fails(t, tab.Click(ctx, name), "no element "+name)
		},
		"refusals say what to do": func(t *testing.T, tab tab) {
			t.Helper()
			ctx := t.Context()
			testkit.Fails(t, tab.Click(ctx, tab.ref("Under")), `covered by <div> "Cookie banner"`)
			testkit.Fails(t, tab.Click(ctx, tab.ref("Later")), "disabled")
			testkit.Fails(t, tab.Click(ctx, tab.ref("Size")), "use select")
			testkit.Fails(t, tab.Type(ctx, tab.ref("Send"), "x", false), "takes no text")
			testkit.Fails(t, tab.Type(ctx, tab.ref("Day"), "31/03/2026", false), "2026-03-31")
			testkit.Fails(t, tab.Press(ctx, "Any"), "not a key")
			testkit.Fails(t, tab.Navigate(ctx, "file:///etc/hostname"), "only http and https")
			testkit.Fails(t, tab.WaitForText(ctx, "folded away", time.Millisecond), "did not appear")
			_, err := tab.Select(ctx, tab.ref("Size"), "Huge")
			testkit.Fails(t, err, `it has "Small", "Large"`)
		},
		"shadow roots and frames": func(t *testing.T, tab tab) {
			t.Helper()
			tab.click("Shadow")
			tab.click("Frame")
			testkit.Contains(t, tab.text(), "Shadow clicked", "Frame clicked")
		},
		"hovering, and a link to a new tab": func(t *testing.T, tab tab) {
			t.Helper()
			testkit.Check(t, tab.Hover(t.Context(), tab.ref("Menu")))
			tab.click("Inside")
			tab.waitFor("Got map[from:[menu]]")
		},
		"dialogs": func(t *testing.T, tab tab) {
			t.Helper()
			tab.click("Delete")
			testkit.Equal(t, "notices", tab.Notices(), []string{`The page showed a dialog (confirm), which was dismissed: "Sure?"`})
			tab.OnDialog(func(d browserfleet.Dialog) bool { return d.Message == "Sure?" })
			tab.click("declined")
			tab.waitFor("agreed")
		},
		"tabs": func(t *testing.T, tab tab) {
			t.Helper()
			tab.click("Pop up")
			testkit.Equal(t, "tabs", tab.snapshot().Tabs, []string{site.URL + "/form.html", site.URL + "/sent"})
			testkit.Check(t, tab.SwitchTab(t.Context(), 1))
			tab.ref("Name")
			testkit.Fails(t, tab.SwitchTab(t.Context(), 3), "no tab 3")
			testkit.Fails(t, tab.Back(t.Context()), "no earlier page")
			testkit.Check(t, tab.SwitchTab(t.Context(), 2))
			testkit.Check(t, tab.Back(t.Context()))
			testkit.Equal(t, "tabs after going back from the popup", len(tab.snapshot().Tabs), 1)
		},
		"an action waits for the requests that it starts": func(t *testing.T, tab tab) {
			t.Helper()
			tab.click("Load")
			testkit.Contains(t, tab.text(), "loaded late")
		},
		"keys": func(t *testing.T, tab tab) {
			t.Helper()
			tab.click("Keys")
			for key, want := range map[string]string{"enter": "Enter", "Control+a": "^a", "ArrowDown": "ArrowDown"} {
				testkit.Check(t, tab.Press(t.Context(), key))
				tab.waitFor("pressed " + want)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t, pool, site.URL+"/form.html", browserfleet.SessionOptions{}))
		})
	}
}

func TestScrollingReachesAllOfALongPage(t *testing.T) {
	t.Parallel()
	const rows = 200
	var html strings.Builder
	for i := range rows {
		fmt.Fprintf(&html, "<p>Row %d, with enough words to fill a snapshot soon <button>Pick %[1]d</button>", i)
	}
	site := testkit.NewSite(t, testkit.Pages{"/": html.String()})
	tab := open(t, newPool(t, browserfleet.Config{}), site.URL, browserfleet.SessionOptions{})

	var seen strings.Builder
	for range 40 {
		s := tab.snapshot().View()
		seen.WriteString(s.Text)
		if len(s.Text) > browserfleet.MaxViewBytes {
			t.Fatalf("a snapshot has %d characters", len(s.Text))
		}
		if s.Below == 0 {
			break
		}
		testkit.Must(tab.Scroll(t.Context(), "", "down", s.ScrollBy))
	}
	for i := range rows {
		testkit.Contains(t, seen.String(), fmt.Sprintf("Row %d,", i), fmt.Sprintf(`"Pick %d"`, i))
	}
	testkit.Must(tab.Scroll(t.Context(), "", "top", 0))
	testkit.Equal(t, "lines above the top", tab.snapshot().View().Above, 0)
}

func TestAdmitDecidesOnEveryNavigation(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{
		"/": `<a href="/no">Link</a> <a href="/hop">Redirect</a> <button onclick="location = '/no'">Script</button>
			<a href="/no" target="_blank">Tab</a> <button onclick="window.open('/no')">Popup</button>`, "/hop": "-> /no",
	})
	errNo := errors.New("no")
	tab := open(t, newPool(t, browserfleet.Config{}), site.URL, browserfleet.SessionOptions{Admit: func(_ context.Context, u *url.URL) error {
		if u.Path == "/no" {
			return errNo
		}
		return nil
	}})
	errs := []error{tab.Navigate(t.Context(), site.URL+"/no")}
	for _, name := range []string{"Link", "Redirect", "Script", "Tab", "Popup"} {
		errs = append(errs, tab.Click(t.Context(), tab.ref(name)))
	}
	for i, err := range errs {
		if !errors.Is(err, errNo) {
			t.Errorf("navigation %d: got %v, want Admit's error", i, err)
		}
	}
	testkit.Equal(t, "where the page is", tab.snapshot().URL, site.URL+"/")
	testkit.Equal(t, "requests", site.Counts(), map[string]int{"/": 1, "/hop": 1})
}

func TestAFetchedPageIsNotFetchedAgain(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "from the site", "/data": "with data"})
	tab := open(t, newPool(t, browserfleet.Config{}), site.URL, browserfleet.SessionOptions{Fetched: &browserfleet.FetchedPage{
		URL: site.URL + "/", Header: http.Header{"Content-Type": {"text/html"}},
		Body: []byte(`<body><script>fetch("/data").then((r) => r.text()).then((text) => document.body.append("handed over " + text))</script>`),
	}})
	tab.waitFor("handed over with data")
	testkit.Contains(t, testkit.Must(tab.Document(t.Context(), 1000)).HTML, "</script>handed over with data")
	testkit.Equal(t, "requests", site.Counts(), map[string]int{"/data": 1})

	testkit.Check(t, tab.Navigate(t.Context(), site.URL))
	tab.waitFor("from the site")
	if _, err := tab.Document(t.Context(), 10); !errors.Is(err, browserfleet.ErrTooLarge) {
		t.Errorf("got %v, want ErrTooLarge", err)
	}
}

func TestThePageSeesAnOrdinaryBrowser(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": `<body><script>document.write(
		"webdriver " + !!navigator.webdriver + ", plugins " + (navigator.plugins.length > 0) + ", ours " + typeof refOf + ", " + navigator.userAgent)</script>`})
	text := open(t, newPool(t, browserfleet.Config{}), site.URL, browserfleet.SessionOptions{}).text()
	testkit.Contains(t, text, "webdriver false, plugins true, ours undefined", "Chrome/")
	testkit.Lacks(t, text+fmt.Sprint(site.Hits()[0].Header), "Headless")
}

func TestAStuckPageCostsOnlyItsOwnSession(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "fine", "/spin": "<script>for (;;) {}</script>", "/silent": "hang"})
	pool := newPool(t, browserfleet.Config{})
	for _, path := range []string{"/spin", "/silent"} {
		s := testkit.Must(pool.Acquire(t.Context(), fenced(t, browserfleet.SessionOptions{Timeout: 500 * time.Millisecond})))
		if err := s.Navigate(t.Context(), site.URL+path); !errors.Is(err, browserfleet.ErrTimeout) {
			t.Errorf("%s: got %v, want ErrTimeout", path, err)
		}
		s.Close()
	}
	open(t, pool, site.URL, browserfleet.SessionOptions{}).waitFor("fine")
}

func TestADocumentHasTheLiveStateOfItsControls(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": `<input id=on type=checkbox><input id=off type=checkbox checked><input id=stock value=9>
		<select id=size><option selected>S<option>XL</select><select><option>Red<option>Blue</select><textarea id=note>old</textarea>
		<input id=pin type=password value=first-pin><input aria-label=Name oninput="defaultValue = value"><script>
		on.checked = true; off.checked = false; stock.value = 0; size.value = "XL"; note.value = "a <new> note"; pin.value = "second-pin"
		</script>`})
	tab := open(t, newPool(t, browserfleet.Config{}), site.URL, browserfleet.SessionOptions{})
	testkit.Check(t, tab.Type(t.Context(), tab.ref("Name"), "Typed words", false))
	shown := tab.text()

	html, _, _ := strings.Cut(testkit.Must(tab.Document(t.Context(), 1<<20)).HTML, "<script>")
	testkit.Contains(t, html, `<input id="on" type="checkbox" checked="">`, `<input id="off" type="checkbox">`, `<input id="stock" value="0">`,
		`<option>S</option><option selected="">XL</option>`, "<option>Red</option>", ">a &lt;new&gt; note</textarea>")
	testkit.Lacks(t, html, "-pin", "Typed words", "data-trawl-stale")
	testkit.Equal(t, "the page afterwards", tab.text(), shown)
}

func TestAFieldThatIsNamedLikeAPropertyHidesNothing(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": `<input name=nextSibling form=f><form id=f>before
		<input name=firstChild><input name=childNodes>within</form><p>after`})
	tab := open(t, newPool(t, browserfleet.Config{}), site.URL, browserfleet.SessionOptions{})
	testkit.Contains(t, testkit.Must(tab.Document(t.Context(), 1<<20)).HTML, "before", "within</form><p>after")
}
