package guard_test

import (
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/guard"
)

func TestADoorIsRefusedAtEveryAddressThatLeadsToIt(t *testing.T) {
	t.Parallel()
	thisMachine := []string{"127.0.0.1:81", "127.0.0.2:81", "[::1]:81", "0.0.0.0:81", "10.0.0.5:81", "localhost:81"}
	for name, c := range map[string]struct {
		door              guard.Door
		refused, admitted []string
	}{
		"bound to loopback": {
			guard.Door{Host: "127.0.0.1", Bound: true},
			[]string{"127.0.0.1:81", "127.0.0.1:081", "127.1:81", "app.localhost:81", "[::ffff:127.0.0.1]:81", "0.0.0.0:81", "[::]:81"},
			[]string{"127.0.0.1:82", "localhost:82", "127.0.0.2:81", "10.0.0.5:81"},
		},
		"bound to all":       {guard.Door{Host: "::", Bound: true}, thisMachine, []string{"10.0.0.5:82", "10.0.0.6:81"}},
		"somewhere local":    {guard.Door{Host: "LocalHost"}, thisMachine, []string{"127.0.0.1:82", "10.0.0.6:81"}},
		"on another machine": {guard.Door{Host: "nats"}, []string{"nats:81", "alias.example:81", "10.0.0.9:81"}, []string{"nats:82", "127.0.0.1:81"}},
	} {
		c.door.Name, c.door.Port = "NATS", 81
		n := &network{answers: []string{"10.0.0.9"}}
		g := n.guard(guard.Config{
			AllowPrivate: []string{"0.0.0.0/0", "::/0", "nats"},
			Doors:        func() []guard.Door { return []guard.Door{c.door} },
			Interfaces: func() ([]netip.Addr, error) {
				return []netip.Addr{netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("10.0.0.5")}, nil
			},
		})
		for _, address := range c.refused {
			_, err := g.DialContext(t.Context(), "tcp", address)
			testkit.Fails(t, err, "port 81 is Trawl's own NATS")
			testkit.Fails(t, g.CheckAddress(t.Context(), &url.URL{Scheme: "http", Host: address}), "Trawl's own NATS")
			_, err = g.ViaProxy(&url.URL{Scheme: "http", Host: address}).DialContext(t.Context(), "tcp", "site.example:80")
			testkit.Fails(t, err, "Trawl's own NATS")
		}
		testkit.Equal(t, "dialed for a door "+name, n.dialed, nil)
		for _, address := range c.admitted {
			testkit.Check(t, g.CheckAddress(t.Context(), &url.URL{Scheme: "http", Host: address}))
		}
	}
}

func TestADoorThatCannotBeLookedUpClosesItsPortAlone(t *testing.T) {
	t.Parallel()
	n := &network{}
	g := n.guard(guard.Config{Doors: func() []guard.Door { return []guard.Door{{Name: "Redis", Host: "redis", Port: 81}} }})
	_, err := g.DialContext(t.Context(), "tcp", "93.184.215.14:81")
	testkit.Fails(t, err, "Redis cannot be told")
	testkit.Equal(t, "a refusal, which is not tried again", errors.As(err, new(*guard.Refusal)), false)
	testkit.Equal(t, "another port", try(t, g, "93.184.215.14"), "")
}

func TestOnlyAPrivateAddressSeesAMark(t *testing.T) {
	t.Parallel()
	for addr, marks := range map[string]int{"10.0.0.9": 1, "93.184.215.14": 0} {
		g := (&network{answers: []string{addr}}).guard(guard.Config{AllowPrivate: []string{"10.0.0.0/8"}})
		testkit.Equal(t, addr, len(g.TunnelMark(t.Context(), &url.URL{Scheme: "https", Host: "site.example"})), marks)
	}
}

func TestAProtectedServerShowsABrowserNothingAndTakesNoWrite(t *testing.T) {
	t.Parallel()
	var writes atomic.Int64
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			writes.Add(1)
		}
		_, _ = io.WriteString(w, "the inbox")
	})
	door, site := testkit.NewSite(t, guard.Protect(handler)), testkit.NewSite(t, handler)
	transport := &http.Transport{}
	get, _ := through(t, testkit.Must(guard.New(guard.Config{AllowPrivate: []string{"127.0.0.1"}})), transport)
	post := func(target string) int {
		resp, err := transport.RoundTrip(testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, target, nil)))
		testkit.Check(t, err)
		defer resp.Body.Close()
		return resp.StatusCode
	}
	testkit.Equal(t, "a read", get(door.URL), "Forbidden\n")
	testkit.Equal(t, "a write", []int{post(door.URL), int(writes.Load())}, []int{http.StatusForbidden, 0})
	testkit.Equal(t, "a write to a site", []int{post(site.URL), int(writes.Load())}, []int{http.StatusOK, 1})
}
