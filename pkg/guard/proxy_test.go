package guard_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/guard"
)

// through returns a function that gets a URL through a proxy on g, and the hosts that the proxy reports.
func through(t *testing.T, g *guard.Guard, transport *http.Transport) (get func(string) string, reported chan string) {
	t.Helper()
	reported = make(chan string, 10)
	proxy := testkit.Must(g.StartProxy(t.Context(), func(host string, _ error) { reported <- host }))
	t.Cleanup(proxy.Close)
	transport.Proxy = http.ProxyURL(testkit.Must(url.Parse(proxy.URL())))
	t.Cleanup(transport.CloseIdleConnections)

	return func(target string) string {
		resp, err := transport.RoundTrip(testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, target, nil)))
		if err != nil {
			return err.Error()
		}
		defer resp.Body.Close()
		return string(testkit.Must(io.ReadAll(resp.Body)))
	}, reported
}

func TestProxyCarriesWhatIsAdmitted(t *testing.T) {
	t.Parallel()
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.RequestURI+r.Header.Get("X-Forwarded-For"))
	})
	plain, secure := testkit.NewSite(t, echo), httptest.NewTLSServer(echo)
	t.Cleanup(secure.Close)

	g := testkit.Must(guard.New(guard.Config{AllowPrivate: []string{"127.0.0.1"}}))
	get, reported := through(t, g, secure.Client().Transport.(*http.Transport))
	testkit.Equal(t, "over HTTP", get(plain.URL+"/a?x=1;y=%zz"), "/a?x=1;y=%zz")
	testkit.Equal(t, "over HTTPS", get(secure.URL+"/b"), "/b")
	testkit.Equal(t, "reports", len(reported), 0)
}

func TestProxyRefusesAndReports(t *testing.T) {
	t.Parallel()
	n := &network{answers: []string{"169.254.169.254"}}
	get, reported := through(t, n.guard(guard.Config{}).ForJob(guard.Lists{Block: []string{"ads.example"}}), &http.Transport{})
	for _, scheme := range []string{"http://", "https://"} {
		for _, host := range []string{"ads.example", "inside.example", "10.0.0.1"} {
			reply := get(scheme + host)
			testkit.Contains(t, reply, "Forbidden")
			testkit.Lacks(t, reply, "169.254")
			testkit.Equal(t, "reported", testkit.Receive(t, "a report", reported), host)
		}
	}
	testkit.Equal(t, "dialed", n.dialed, nil)
}
