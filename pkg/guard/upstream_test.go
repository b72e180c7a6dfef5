package guard_test

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/guard"
)

func TestAProxyIsAskedForTheAddressThatWasChecked(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"http", "socks5"} {
		proxy := testkit.NewProxy(t, scheme)
		g := testkit.Must(guard.New(guard.Config{AllowPrivate: []string{"127.0.0.1"}, Resolver: &network{answers: []string{"93.184.216.34", "10.0.0.1"}}}))
		via := g.ViaProxy(testkit.Must(url.Parse(proxy.URL)))
		testkit.Equal(t, "rules", []guard.Rule{try(t, via, "a.example"), try(t, via, "a.example")}, []guard.Rule{"", guard.RuleAddress})
		testkit.Equal(t, scheme, proxy.Asked(), []string{"93.184.216.34:80"}) // which the test's proxy never dials

		_, err := g.ViaProxy(testkit.Must(url.Parse(strings.Replace(proxy.URL, "ss@", "wrong@", 1)))).DialContext(t.Context(), "tcp", "127.0.0.1:80")
		if !errors.Is(err, guard.ErrProxyRefused) || strings.Contains(err.Error(), "wrong") {
			t.Errorf("%s with a wrong password: %v", scheme, err)
		}
	}
}

func TestOnlyTheOperatorsProxyIsAskedForAName(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"http", "socks5"} {
		own, jobs := testkit.NewProxy(t, scheme), testkit.NewProxy(t, scheme)
		g := testkit.Must(guard.New(guard.Config{
			AllowPrivate: []string{"127.0.0.1"}, Proxies: []*url.URL{testkit.Must(url.Parse(own.URL))}, ProxyByName: true,
			Resolver: &network{answers: []string{"93.184.216.34", "93.184.216.34", "10.0.0.1"}},
		}))
		via := g.ViaProxy(testkit.Must(url.Parse(jobs.URL)))
		testkit.Equal(t, "rules", []guard.Rule{try(t, g, "A.example"), try(t, via, "a.example"), try(t, g, "a.example")}, []guard.Rule{"", "", guard.RuleAddress})
		testkit.Equal(t, scheme, [][]string{own.Asked(), jobs.Asked()}, [][]string{{"a.example:80"}, {"93.184.216.34:80"}}) // which the test's proxies never dial
	}
}

func TestAJobsProxyIsFencedAndTheOperatorsIsNot(t *testing.T) {
	t.Parallel()
	n := &network{}
	testkit.Equal(t, "a job's", try(t, n.guard(guard.Config{}).ViaProxy(&url.URL{Scheme: "http", Host: "10.0.0.1:3128"}), "93.184.216.34"), guard.RuleAddress)
	testkit.Equal(t, "dialed", n.dialed, nil)

	own := testkit.Must(url.Parse(testkit.NewProxy(t, "http").URL))
	testkit.Equal(t, "the operator's", try(t, testkit.Must(guard.New(guard.Config{Proxies: []*url.URL{own}})), "93.184.216.34"), "")
}

func TestDomainsAreSpreadOverProxiesAndKeepToOne(t *testing.T) {
	t.Parallel()
	const domains = 60
	a, b := testkit.NewProxy(t, "http"), testkit.NewProxy(t, "socks5")
	dead := &url.URL{Scheme: "http", Host: "127.0.0.1:1"}
	for _, order := range [][]string{{a.URL, b.URL}, {b.URL, a.URL}} {
		g := testkit.Must(guard.New(guard.Config{Proxies: []*url.URL{testkit.Must(url.Parse(order[0])), dead, testkit.Must(url.Parse(order[1]))}}))
		for i := range domains {
			try(t, g, fmt.Sprint("93.184.216.", i))
		}
	}
	if n, m := len(a.Asked()), len(b.Asked()); n == 0 || m == 0 || n+m != domains {
		t.Errorf("the proxies served %d and %d of %d domains", n, m, domains)
	}
}
