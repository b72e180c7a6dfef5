package profile_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	shop     = "https://www.shop.example/"
	firstKey = "0123456789abcdefghijklmnopqrstuv"
)

func withKeys(cfg profile.Config, keys string) profile.Config {
	cfg.Keys = func() (profile.Keys, error) { return profile.ParseKeys(keys) }
	return cfg
}

func inFiles(t *testing.T) profile.Config {
	t.Helper()
	return withKeys(profile.Config{Profiles: docstore.Dir(t.TempDir()), Leases: docstore.Dir(t.TempDir())}, firstKey)
}

// A process is one worker's or command's store.
type process struct {
	*profile.Store
	t *testing.T
}

func start(t *testing.T, cfg profile.Config) process {
	t.Helper()
	s := profile.New(cfg)
	t.Cleanup(s.Close)
	return process{s, t}
}

func (p process) put(lifetime time.Duration, state browserfleet.State) *profile.Info {
	p.t.Helper()
	state.Cookies = append(state.Cookies, browserfleet.Cookie{Name: "sid", Value: "first-1234", Domain: "www.shop.example", Path: "/"})
	info, err := p.Put(p.t.Context(), "shop", func(profile.Contents) (profile.Contents, error) {
		return profile.Contents{Domains: []string{"shop.example"}, Lifetime: lifetime, State: state}, nil
	})
	testkit.Check(p.t, err)
	return info
}

func (p process) tryAcquire(id string, kind tasks.Kind) (*profile.Handle, error) {
	return p.Acquire(p.t.Context(), &tasks.Job{ID: id, Kind: kind, Profile: "shop"}, shop, func(string) {})
}

func (p process) borrow(id string, kind tasks.Kind) jar {
	p.t.Helper()
	loan, err := p.tryAcquire(id, kind)
	testkit.Check(p.t, err)
	return jar{loan, p.t}
}

type jar struct {
	*profile.Handle
	t *testing.T
}

func (j jar) set(from string, lines ...string) {
	j.SetCookies(j.t.Context(), testkit.Must(url.Parse(from)), lines)
}

func (j jar) get(to string) string {
	return testkit.Must(j.CookieHeader(j.t.Context(), testkit.Must(url.Parse(to))))
}

func TestCookiesGoWhereABrowserWouldSendThem(t *testing.T) {
	t.Parallel()
	p := start(t, inFiles(t))
	p.put(0, browserfleet.State{})
	j := p.borrow("a", tasks.KindCrawl)
	j.set(shop+"cart/view",
		"sid=; Path=/; Expires=Thu, 01-Jan-70 00:00:01 GMT", `json={"a":"b c"}; Path=/`, "below=1", "wide=1; Domain=.Shop.example; Path=/; Secure",
		"suffix=1; Domain=example; Path=/", "foreign=1; Domain=other.example; Path=/", "__Host-bad=1; Path=/", "gone=1; Max-Age=0; Path=/")
	j.set("http://www.shop.example/", "forged=1; Secure")
	j.set("https://sso.example/", "stray=1")

	for to, want := range map[string]string{
		shop:                        `json={"a":"b c"}; wide=1`,
		shop + "cart/1":             `below=1; json={"a":"b c"}; wide=1`,
		shop + "cartel":             `json={"a":"b c"}; wide=1`,
		"http://www.shop.example/":  `json={"a":"b c"}`,
		"https://api.shop.example/": "wide=1",
		"https://notshop.example/":  "",
		"https://other.example/":    "",
		"https://sso.example/":      "stray=1",
	} {
		testkit.Equal(t, to, j.get(to), want)
	}
	testkit.Equal(t, "another site's cookie in the next task", p.borrow("a", tasks.KindCrawl).get("https://sso.example/"), "")
}

func TestTheChangesOfAJobsTasksMerge(t *testing.T) {
	t.Parallel()
	q := testkit.Must(store.Open(t.Context(), streams.Config{URL: testkit.NATS(t)}, nil))
	t.Cleanup(q.Close)
	inKV := withKeys(profile.Config{Profiles: q.DocumentsWithoutHistory("profiles"), Leases: q.DocumentsWithoutHistory("leases")}, firstKey)
	for _, cfg := range []profile.Config{inFiles(t), inKV} {
		workers := []process{start(t, cfg), start(t, cfg)}
		var running sync.WaitGroup
		for i := range 8 { // and between them they make the profile
			j := workers[i%2].borrow("a", tasks.KindAgent)
			running.Go(func() { j.set(shop, fmt.Sprintf("c%d=value-%[1]d", i)) })
		}
		running.Wait()
		testkit.Equal(t, "cookies", strings.Count(workers[0].borrow("a", tasks.KindAgent).get(shop), "=value-"), 8)
	}
}

func TestALeaseLastsAsLongAsItsJobOrItsWorkers(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		cfg := inFiles(t)
		var hasEnded atomic.Bool
		frozen := make(chan struct{})
		cfg.Ended = func(ctx context.Context, job string) bool {
			if job == "b" {
				select {
				case <-frozen:
				case <-ctx.Done():
				}
			}
			return job == "a" && hasEnded.Load()
		}
		one, other := start(t, cfg), start(t, cfg)
		one.put(0, browserfleet.State{})
		isBusy := func(p process, job string) bool {
			_, err := p.tryAcquire(job, tasks.KindCrawl)
			return errors.As(err, new(*profile.BusyError))
		}

		one.borrow("a", tasks.KindCrawl)
		time.Sleep(10 * profile.LeaseTerm)
		testkit.Equal(t, "busy between a's tasks", isBusy(other, "b"), true)
		hasEnded.Store(true)
		time.Sleep(time.Second)

		late := other.borrow("b", tasks.KindCrawl)
		ctx, cancel := late.Bind(t.Context())
		defer cancel()
		time.Sleep(profile.LeaseTerm - time.Second)
		testkit.Equal(t, "busy within a frozen holder's term", isBusy(one, "c"), true)
		time.Sleep(2 * time.Second)
		next := one.borrow("c", tasks.KindCrawl)

		close(frozen)
		<-ctx.Done()
		testkit.Equal(t, "what the frozen task hears", tasks.AsError(context.Cause(ctx)).Code, tasks.CodeProfileLost)
		late.set(shop, "sid=stale")
		testkit.Equal(t, "cookies", next.get(shop), "sid=first-1234")
	})
}

func TestAnExpiredProfileIsErasedAndAnAgentBeginsItAgain(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		p := start(t, inFiles(t))
		p.put(time.Minute, browserfleet.State{})
		running := p.borrow("a", tasks.KindCrawl)
		time.Sleep(time.Minute)
		testkit.Equal(t, "cookies of a running task", running.get(shop), "")
		_, err := p.tryAcquire("a", tasks.KindCrawl)
		testkit.Fails(t, err, "expired")
		testkit.Equal(t, "cookies left", testkit.Must(p.List(t.Context()))[0].Cookies, 0)

		agent := p.borrow("a", tasks.KindAgent)
		agent.set(shop, "new=1")
		testkit.Equal(t, "the agent's cookies", agent.get(shop), "new=1")
		testkit.Equal(t, "its time left", time.Until(testkit.Must(p.List(t.Context()))[0].Expires), time.Minute)
	})
}

func TestARunningTaskDoesNotBringBackARemovedProfile(t *testing.T) {
	t.Parallel()
	p := start(t, inFiles(t))
	p.put(0, browserfleet.State{})
	j := p.borrow("a", tasks.KindAgent)
	testkit.Check(t, p.Remove(t.Context(), "shop"))
	j.set(shop, "sid=second")
	testkit.Equal(t, "cookies", j.get(shop), "")
	testkit.Equal(t, "profiles", len(testkit.Must(p.List(t.Context()))), 0)
}

func TestTheSeal(t *testing.T) {
	t.Parallel()
	cfg := inFiles(t)
	start(t, cfg).put(time.Hour, browserfleet.State{})
	stored := testkit.Must(cfg.Profiles.Get(t.Context(), "shop"))
	testkit.Lacks(t, string(stored), "first-1234", `"sid"`)

	for want, edit := range map[string][2]string{
		"is damaged":     {`["shop.example"]`, `["evil.example","shop.example"]`},
		"been changed":   {`"expires":"2`, `"expires":"3`},
		"sign in again":  {`}`, ``},
		"is in format 2": {`"format":1`, `"format":2`},
	} {
		edited := inFiles(t)
		testkit.Check(t, edited.Profiles.Update(t.Context(), "shop", func([]byte) ([]byte, error) {
			return bytes.Replace(stored, []byte(edit[0]), []byte(edit[1]), 1), nil
		}))
		_, err := start(t, edited).tryAcquire("a", tasks.KindAgent)
		testkit.Fails(t, err, want)
	}

	newKey := rand.Text() + rand.Text()
	_, err := start(t, withKeys(cfg, newKey)).tryAcquire("a", tasks.KindAgent)
	testkit.Fails(t, err, "another key")
	start(t, withKeys(cfg, newKey+","+firstKey)).borrow("a", tasks.KindCrawl).set(shop, "b=2")
	testkit.Equal(t, "cookies under the new key", start(t, withKeys(cfg, newKey)).borrow("a", tasks.KindCrawl).get(shop), "sid=first-1234; b=2")
}

func TestALargeProfileKeepsItsSmallEntries(t *testing.T) {
	t.Parallel()
	cfg := inFiles(t)
	state := browserfleet.State{Items: []browserfleet.StorageItem{{Origin: "https://shop.example", Area: browserfleet.LocalStorage, Name: "token", Value: "t"}}}
	for i := range 3 {
		var noise strings.Builder
		for noise.Len() < 600<<10 {
			noise.WriteString(rand.Text())
		}
		state.Items = append(state.Items, browserfleet.StorageItem{Origin: "https://shop.example", Area: browserfleet.LocalStorage, Name: fmt.Sprint(i), Value: noise.String()})
	}
	info := start(t, cfg).put(0, state)
	testkit.Equal(t, "cookies and items", [2]int{info.Cookies, info.Items}, [2]int{1, 2})
	testkit.Equal(t, "it fits a NATS message", len(testkit.Must(cfg.Profiles.Get(t.Context(), "shop"))) < 1<<20, true)
}

func TestOnlyCredentialsAreRevealedForMasking(t *testing.T) {
	t.Parallel()
	p := start(t, inFiles(t))
	p.put(0, browserfleet.State{})
	var revealed []string
	loan := testkit.Must(p.Acquire(t.Context(), &tasks.Job{ID: "a", Profile: "shop"}, "", func(value string) { revealed = append(revealed, value) }))
	jar{loan, t}.set(shop, "lang=en-GB", "user=ann%40shop.example; HttpOnly", "tz=Europe/Lisbon", "name=Ann Lee Smith", "last=/orders/12345678901",
		"lastActiveOrg=1b4e28ba-2fa1-11d2-883f", "_x=9f86d081884c7d65", "auth=s%3Aabcdefgh.ijk", "a=k3j4h5g6; HttpOnly", "session=supersecretcookievalue")
	jar{loan, t}.get(shop)
	testkit.Equal(t, "told", revealed, []string{"9f86d081884c7d65", "s:abcdefgh.ijk", "k3j4h5g6", "supersecretcookievalue", "first-1234"})
}

func TestCredentialsAreKnownWhateverTheyAreCalled(t *testing.T) {
	t.Parallel()
	const token = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.c2lnbmF0dXJl"
	p := start(t, inFiles(t))
	p.put(0, browserfleet.State{})
	var revealed []string
	loan := testkit.Must(p.Acquire(t.Context(), &tasks.Job{ID: "a", Profile: "shop"}, "", func(value string) { revealed = append(revealed, value) }))
	jar{loan, t}.set(shop, "istunto=qhzvkwplxnrtbdmc; HttpOnly", "shop_sitzung=7c1d9e2b4a6f8035", "vorgang=5e8a1c7d; HttpOnly", "shop=0b7e4c9a2d5f1836; HttpOnly",
		"ninsho=kQzRwPxLmVtBnHcJ", "kieli=suomi; HttpOnly", "ort=Donaueschingen", "shop_id=4f2a9c1e7b3d5068; HttpOnly", "team=9d3b7f1a5c8e2046")
	testkit.Equal(t, "cookies", revealed, []string{"qhzvkwplxnrtbdmc", "7c1d9e2b4a6f8035", "5e8a1c7d", "0b7e4c9a2d5f1836", "kQzRwPxLmVtBnHcJ"})

	for value, want := range map[string][]string{
		"7c1d9e2b4a6f80355e8a1c7d":                        {"7c1d9e2b4a6f80355e8a1c7d"},
		`{"tunniste":"7c1d9e2b4a6f80355e8a1c7d0b7e4c9a"}`: {"7c1d9e2b4a6f80355e8a1c7d0b7e4c9a"},
		`["` + token + `"]`:                               {token},
		"1b4e28ba-2fa1-41d2-883f-0a1b2c3d4e5f":            nil,
		"/berichte/2026/umsatz-nach-region":               nil,
		`{"nimi":"Maija Meikäläinen","sivu":"tilaukset"}`: nil,
	} {
		testkit.Equal(t, value, profile.StoredTokens(browserfleet.StorageItem{Name: "zugang", Value: value}), want)
	}
}

func TestOnlyTheLossOfASessionsCookieSignsOut(t *testing.T) {
	t.Parallel()
	const session, cleared = "istunto=7c1d9e2b4a6f8035; HttpOnly", "istunto=; Max-Age=0"
	for name, c := range map[string]struct {
		kind      tasks.Kind
		replies   []string
		signedOut bool
		saved     string
	}{
		"it is removed":              {tasks.KindCrawl, []string{cleared}, true, "istunto=7c1d9e2b4a6f8035"},
		"it is emptied":              {tasks.KindCrawl, []string{"istunto=", "kieli=fi"}, true, "istunto=7c1d9e2b4a6f8035; kieli=fi"},
		"a later redirect renews it": {tasks.KindCrawl, []string{cleared, "istunto=5e8a1c7d0b7e4c9a; HttpOnly"}, false, "istunto=5e8a1c7d0b7e4c9a"},
		"a notice comes and goes":    {tasks.KindCrawl, []string{"viesti=4f2a9c1e7b3d5068; HttpOnly", "viesti=; Max-Age=0"}, false, "istunto=7c1d9e2b4a6f8035"},
		"an agent signs out":         {tasks.KindAgent, []string{cleared}, false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const site = "https://kauppa.shop.example/"
			p := start(t, inFiles(t))
			p.put(0, browserfleet.State{})
			task := p.borrow("a", c.kind)
			for _, line := range append([]string{session}, c.replies...) {
				task.set(site, line)
			}
			testkit.Equal(t, "signed out", task.CheckSession(site) != nil, c.signedOut)
			testkit.Equal(t, "the next task's cookies", p.borrow("a", c.kind).get(site), c.saved)
		})
	}
}
