//go:build unix

package destination_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/trawlfleet/trawl/internal/output/destination"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A network has made-up names and addresses. Whatever is dialled in it leads to one listener on loopback.
type network struct {
	listener string

	mu      sync.Mutex
	dialled []string
}

const publicAddress = "93.184.216.34"

func (*network) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if strings.HasPrefix(host, "inside.") {
		return []netip.Addr{netip.MustParseAddr("10.1.2.3")}, nil
	}
	return []netip.Addr{netip.MustParseAddr(publicAddress)}, nil
}

func (n *network) dial(ctx context.Context, _, address string) (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	host, _, _ := net.SplitHostPort(address)
	n.dialled = slices.Compact(append(n.dialled, host))
	if n.listener == "" {
		return nil, errors.New("nobody listens")
	}
	return new(net.Dialer).DialContext(ctx, "tcp", n.listener)
}

// deliver sends a job without results, with the secrets bound to a domain.
func (n *network) deliver(t *testing.T, domain string, to tasks.Destination, allowPrivate ...string) error {
	t.Helper()
	fence := testkit.Must(guard.New(guard.Config{Resolver: n, Dial: n.dial, AllowPrivate: allowPrivate}))
	r := newRun(1, product)
	s, err := destination.Opener{Guard: fence, Secrets: vaultFor(t, domain)}.Open(t.Context(), r.delivery(to))
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Finish(t.Context(), r.summary())
}

func networkWith(t *testing.T, handler http.Handler) *network {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &network{listener: server.Listener.Addr().String()}
}

// eachKindAt returns a table, a bucket and a webhook.
func eachKindAt(host string) []tasks.Destination {
	return []tasks.Destination{
		{To: "postgres://etl:{{secret:PG}}@" + host + "/shop?table=prices"},
		{To: "s3://id:{{secret:S3}}@lake/prices.csv?endpoint=http://" + host},
		{To: "http://" + host + "/prices", Secret: "HOOK"},
	}
}

func TestADestinationAtAPrivateAddressIsRefused(t *testing.T) {
	t.Parallel()
	for _, host := range []string{"inside.corp.example", "192.168.0.7"} {
		for _, to := range eachKindAt(host) {
			n := &network{}
			isRefused(t, n.deliver(t, host, to), tasks.CodePrivateAddress, "refused "+host)
			testkit.Equal(t, "dialled", n.dialled, nil)
		}
	}
}

func TestEveryConnectionGoesToTheAddressThatWasChecked(t *testing.T) {
	t.Parallel()
	amazon := tasks.Destination{To: "s3://id:{{secret:S3}}@lake/prices.csv"}
	for _, to := range append(eachKindAt("db.corp.example"), amazon) {
		n := &network{}
		isDown(t, n.deliver(t, to.Host(), to), "nobody listens")
		testkit.Equal(t, "dialled", n.dialled, []string{publicAddress})
	}
}

func TestASecretGoesOnlyToItsHost(t *testing.T) {
	t.Parallel()
	n := &network{}
	inPath := tasks.Destination{To: "https://other.example/{{secret:WRONG}}"}
	for _, to := range append(eachKindAt("other.example"), inPath) {
		isRefused(t, n.deliver(t, "corp.example", to), tasks.CodeSecretDomain, "the secret "+to.SecretNames()[0]+" is not for other.example")
	}
	isRefused(t, n.deliver(t, "corp.example", tasks.Destination{To: "http://corp.example/{{secret:WRONG}}"}), tasks.CodeSecretDomain, "HTTPS")
	isRefused(t, n.deliver(t, "corp.example", tasks.Destination{To: "https://corp.example/", Secret: "NONE"}), tasks.CodeNoSecret, "NONE")
	testkit.Equal(t, "dialled", n.dialled, nil)
}

func TestNoRedirectIsFollowed(t *testing.T) {
	t.Parallel()
	for _, to := range eachKindAt("corp.example")[1:] {
		n := networkWith(t, http.RedirectHandler("http://inside.corp.example/8f3k", http.StatusTemporaryRedirect))
		isRefused(t, n.deliver(t, "corp.example", to), tasks.CodePrivateAddress, "redirects", "refused inside.corp.example")
		testkit.Equal(t, "dialled", n.dialled, []string{publicAddress})

		n = networkWith(t, http.RedirectHandler("https://other.example/8f3k", http.StatusFound))
		isRefused(t, n.deliver(t, "corp.example", to), tasks.CodeDestination, "redirect to https://other.example,")
	}
}

func TestAWebhookCannotReachTrawlsOwnServer(t *testing.T) {
	t.Parallel()
	n := networkWith(t, guard.Protect(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server has acted") })))
	to := tasks.Destination{To: "http://inside.corp.example/v1/jobs/other/cancel"}
	isRefused(t, n.deliver(t, "corp.example", to, "10.0.0.0/8"), tasks.CodePrivateAddress, "Trawl's own")
}

func TestAPasswordIsNotSentAsClearTextUnasked(t *testing.T) {
	t.Parallel()
	listener := testkit.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	var replies []pgproto3.FrontendMessage
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			backend := pgproto3.NewBackend(conn, conn)
			first, _ := backend.ReceiveStartupMessage()
			if _, isStartup := first.(*pgproto3.StartupMessage); isStartup {
				backend.Send(&pgproto3.AuthenticationCleartextPassword{})
				_ = backend.Flush()
				if reply, err := backend.Receive(); err == nil {
					replies = append(replies, reply)
				}
			}
			_ = conn.Close()
		}
	}()
	n := &network{listener: listener.Addr().String()}
	isRefused(t, n.deliver(t, "corp.example", eachKindAt("corp.example")[0]), tasks.CodeDestination, "clear text", "sslmode")
	testkit.Check(t, listener.Close())
	<-ended
	testkit.Equal(t, "replies", len(replies), 0)
}

func TestHTTPTakesNothingFromTheEnvironment(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "key")
	t.Setenv("HTTP_PROXY", "http://inside.proxy.example")
	n := networkWith(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testkit.Equal(t, "the authorization, and whether it is for a proxy", []any{r.Header.Get("Authorization"), r.URL.IsAbs()}, []any{"", false})
		w.WriteHeader(http.StatusForbidden)
	}))
	to := tasks.Destination{To: "s3://lake/prices.csv?endpoint=http://corp.example"}
	isRefused(t, n.deliver(t, "corp.example", to), tasks.CodeDestination, "it needs a key")
}

func TestATypedBucketHeedsTheUsersVariables(t *testing.T) {
	t.Parallel()
	var asked http.Header
	server := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked = r.Header
		w.WriteHeader(http.StatusForbidden) // as for a key that may only write
	}))
	variables := map[string]string{
		"AWS_ACCESS_KEY_ID": "mine", "AWS_SECRET_ACCESS_KEY": "key", "AWS_SESSION_TOKEN": "token",
		"AWS_ENDPOINT_URL": server.URL, "AWS_REGION": "north",
	}
	typed := destination.Typed{Variable: func(name string) string { return variables[name] }}
	for to, want := range map[string][3]string{
		"s3://lake/a.csv":                        {"Credential=mine/", "/north/", "token"},
		"s3://other:key@lake/a.csv?region=south": {"Credential=other/", "/south/", ""},
	} {
		testkit.Must(typed.Open(t.Context(), newRun(1, product).delivery(tasks.Destination{To: to}))).Close()
		testkit.Contains(t, asked.Get("Authorization"), want[0], want[1])
		testkit.Equal(t, "the session token for "+to, asked.Get("X-Amz-Security-Token"), want[2])
	}
	delete(variables, "AWS_SECRET_ACCESS_KEY")
	_, err := typed.Open(t.Context(), newRun(1, product).delivery(tasks.Destination{To: "s3://lake/a.csv"}))
	isRefused(t, err, tasks.CodeDestination, "only one is set")
}
