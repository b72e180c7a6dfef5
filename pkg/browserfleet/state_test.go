package browserfleet_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

func TestStateMovesToAnotherSession(t *testing.T) {
	t.Parallel()
	ctx, pool := t.Context(), newPool(t, browserfleet.Config{})
	sites := []*testkit.Site{testkit.NewSite(t, http.FileServer(http.Dir("testdata"))), testkit.NewSite(t, http.FileServer(http.Dir("testdata")))}
	first := open(t, pool, sites[0].URL+"/storage.html?write", browserfleet.SessionOptions{})
	first.waitFor("end")
	testkit.Check(t, first.Navigate(ctx, sites[1].URL+"/storage.html?write"))
	first.waitFor("end")
	testkit.Equal(t, "origins", first.Origins(), []string{sites[0].URL, sites[1].URL})
	state := browserfleet.State{Cookies: testkit.Must(first.Cookies(ctx)), Items: testkit.Must(first.Storage(ctx, first.Origins()))}
	testkit.Equal(t, "items, of which one in each origin is too large", len(state.Items), 6)

	s := testkit.Must(pool.Acquire(ctx, fenced(t, browserfleet.SessionOptions{Interactive: true})))
	t.Cleanup(s.Close)
	second := tab{s, t}
	testkit.Check(t, second.Restore(ctx, state))
	testkit.Equal(t, "origins that restoring has shown", second.Origins(), nil)
	for i, site := range sites {
		port := site.URL[strings.LastIndex(site.URL, ":")+1:]
		testkit.Check(t, second.Navigate(ctx, site.URL+"/storage.html"))
		second.waitFor("end")
		testkit.Contains(t, second.text(), "local"+port+" session"+port+" 5 258 bigint end")
		testkit.Equal(t, "requests", site.Counts(), map[string]int{"/storage.html?write": 1, "/storage.html": 1})
		if i == 0 {
			testkit.Fails(t, second.Back(ctx), "no earlier page")
		}
	}
	byName := func(cookies []browserfleet.Cookie) []browserfleet.Cookie {
		return slices.SortedFunc(slices.Values(cookies), func(a, b browserfleet.Cookie) int { return strings.Compare(a.Name, b.Name) })
	}
	testkit.Equal(t, "cookies", byName(testkit.Must(second.Cookies(ctx))), byName(state.Cookies))
	testkit.Contains(t, sites[0].Hits()[1].Header.Get("Cookie"), `plain=a b,{"c":1}`, "__Host-strict=1")
}
