package profile_test

import (
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestSessionsWearAProfileAndMergeTheirChanges(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{
		"/one": `<script>localStorage.one = 1; delete localStorage.token; document.cookie = "one=1"</script>`,
		"/two": `<script>localStorage.two = 2; document.cookie = "two=2"</script>`,
		"/show": `<p id=p></p><script>indexedDB.open("app").onsuccess = ({target: {result: db}}) => {
			db.transaction("users").objectStore("users").getAll().onsuccess = ({target: {result: [a, b]}}) => p.textContent = ["Stored:",
				Object.keys(localStorage).sort(), document.cookie.split("; ").sort(), db.version, a.tags, +b.d, b.n === null, b.nan, typeof b.b, b.l, b.t, b.ab.byteLength].join(" ") }</script>`,
	})
	ctx, p := t.Context(), start(t, inFiles(t))
	imported, _, err := profile.Read(strings.NewReader(strings.Replace(fixture("state.json"), "https://www.shop.example", site.URL, 1)))
	testkit.Check(t, err)
	testkit.Must(p.Put(ctx, "shop", func(profile.Contents) (profile.Contents, error) {
		return profile.Contents{Domains: []string{"127.0.0.1"}, State: imported}, nil
	}))

	pool := browserfleet.NewPool(browserfleet.Config{Bin: testkit.Browser(t)})
	t.Cleanup(pool.Close)
	proxy := testkit.Must(testkit.Must(guard.New(guard.Config{AllowPrivate: []string{"127.0.0.1"}})).StartProxy(ctx, nil))
	t.Cleanup(proxy.Close)
	wear := func(path string) (*browserfleet.Session, func()) {
		session := testkit.Must(pool.Acquire(ctx, browserfleet.SessionOptions{Proxy: proxy.URL(), Timeout: testkit.Timeout}))
		t.Cleanup(session.Close)
		loan := testkit.Must(p.Acquire(ctx, &tasks.Job{ID: "a", Profile: "shop"}, site.URL, func(string) {}))
		finish := testkit.Must(loan.Apply(ctx, session, site.URL+path))
		return session, finish
	}

	one, takeOffOne := wear("/one")
	two, takeOffTwo := wear("/two")
	testkit.Check(t, one.Navigate(ctx, site.URL+"/one"))
	testkit.Eventually(t, "a running session's news is saved", func() bool { return testkit.Must(p.List(ctx))[0].Cookies == 1 })
	takeOffOne()
	testkit.Check(t, two.Navigate(ctx, site.URL+"/two"))
	takeOffTwo()

	third, finish := wear("/show")
	defer finish()
	testkit.Check(t, third.Navigate(ctx, site.URL+"/show"))
	testkit.Check(t, third.WaitForText(ctx, "Stored:", testkit.Timeout))
	testkit.Contains(t, testkit.Must(third.Document(ctx, 1<<20)).HTML, "Stored: one,two one=1,two=2 2 x 5 true NaN bigint 1 1,2 1<")
}
