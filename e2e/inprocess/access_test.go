package inprocess

import (
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/trawlfleet/trawl/internal/fleet/doctor"
	"github.com/trawlfleet/trawl/internal/testkit"
)

// These hold what a URL must escape, and what a shell or a config file might trip on.
const rightSecret, wrongSecret = "r1ght/@:,# $ecret", "wr0ng/@:,# $ecret"

// withAll is with for names and values in turn.
func (u *user) withAll(pairs ...string) *user {
	for i := 0; i < len(pairs); i += 2 {
		u = u.with(pairs[i], pairs[i+1])
	}
	return u.with("TRAWL_LOG_LEVEL", "debug")
}

func (c *command) output() string { return c.stdout.String() + c.stderr.String() }

func newNKey(create func() (nkeys.KeyPair, error)) (pair nkeys.KeyPair, public, seed string) {
	pair = testkit.Must(create())
	return pair, testkit.Must(pair.PublicKey()), string(testkit.Must(pair.Seed()))
}

// operatorMode returns a server's options, the credentials of its user, and a stranger's.
func operatorMode(t *testing.T) (opts *server.Options, right, wrong string) {
	t.Helper()
	operator, operatorID, _ := newNKey(nkeys.CreateOperator)
	resolver := &server.MemAccResolver{}
	newAccount := func(storage int64) (nkeys.KeyPair, string) {
		pair, id, _ := newNKey(nkeys.CreateAccount)
		claims := jwt.NewAccountClaims(id)
		claims.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: storage, MemoryStorage: storage}
		testkit.Check(t, resolver.Store(id, testkit.Must(claims.Encode(operator))))
		return pair, id
	}
	credsFrom := func(account nkeys.KeyPair) string {
		_, id, seed := newNKey(nkeys.CreateUser)
		return string(testkit.Must(jwt.FormatUserConfig(testkit.Must(jwt.NewUserClaims(id).Encode(account)), []byte(seed))))
	}
	account, _ := newAccount(-1)
	_, system := newAccount(0)
	opts = &server.Options{TrustedKeys: []string{operatorID}, AccountResolver: resolver, SystemAccount: system}
	return opts, credsFrom(account), credsFrom(testkit.Must(nkeys.CreateAccount()))
}

func TestEachWayIntoNATS(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	_, nkey, seed := newNKey(nkeys.CreateUser)
	_, _, wrongSeed := newNKey(nkeys.CreateUser)
	trusting, creds, wrongCreds := operatorMode(t)
	cert, key := testkit.Certificate(t)
	otherCert, otherKey := testkit.Certificate(t)
	secure := func(verify bool) *server.Options {
		config := testkit.Must(server.GenTLSConfig(&server.TLSConfigOpts{CertFile: cert, KeyFile: key, CaFile: cert, Verify: verify}))
		return &server.Options{TLSConfig: config, TLSVerify: verify, TLSTimeout: 60}
	}

	for name, c := range map[string]struct {
		server       *server.Options
		right, wrong []string
		advice       string
	}{
		"password": {
			&server.Options{Username: "ann", Password: rightSecret},
			[]string{"NATS_USER", "ann", "NATS_PASSWORD_FILE", u.file("password", "\uFEFF"+rightSecret+"\r\n")},
			[]string{"NATS_USER", "ann", "NATS_PASSWORD", wrongSecret}, "NATS_PASSWORD",
		},
		"token": {&server.Options{Authorization: rightSecret}, []string{"NATS_TOKEN", rightSecret}, []string{"NATS_TOKEN", wrongSecret}, "NATS_TOKEN"},
		"nkey": {
			&server.Options{Nkeys: []*server.NkeyUser{{Nkey: nkey}}},
			[]string{"NATS_NKEY", u.file("seed", seed+"\n")}, []string{"NATS_NKEY", u.file("seed", wrongSeed)}, "NATS_NKEY",
		},
		"creds":     {trusting, []string{"NATS_CREDS", u.file("creds", creds)}, []string{"NATS_CREDS", u.file("creds", wrongCreds)}, "NATS_CREDS"},
		"authority": {secure(false), []string{"NATS_CA", cert}, []string{"NATS_CA", otherCert}, "NATS_CA"},
		"certificate": {
			secure(true), []string{"NATS_CA", cert, "NATS_CERT", cert, "NATS_KEY", key},
			[]string{"NATS_CA", cert, "NATS_CERT", otherCert, "NATS_KEY", otherKey}, "NATS_",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.server.AuthTimeout = 60
			u := newUser(t).with("NATS_URL", "nats://"+testkit.StartNATS(t, c.server).Addr().String())
			said := u.withAll(c.right...).run(0, "domains", "block", "a.example").output()
			testkit.Contains(t, u.withAll(c.right...).run(0, "domains").stdout.String(), "a.example")
			refused := u.withAll(c.wrong...).run(1, "domains").output()
			testkit.Contains(t, refused, "connect to NATS", c.advice)
			testkit.Lacks(t, said+refused+u.run(1, "domains").output(), "ecret", seed, wrongSeed)
		})
	}
}

func TestBadSettingsAreNamedAndNotQuoted(t *testing.T) {
	t.Parallel()
	u := newUser(t).with("NATS_URL", "nats://127.0.0.1:1")
	cert, _ := testkit.Certificate(t)
	_, otherKey := testkit.Certificate(t)
	for _, c := range [][]string{ // what is said, and then the settings
		{"NATS_URL: it is not", "NATS_URL", "nats://ann:" + rightSecret + "@127.0.0.1:1"},
		{"NATS_URL: it is not", "NATS_URL", "nats://localhost:1/$ecret@127.0.0.1:1"},
		{"it needs NATS_USER", "NATS_PASSWORD", rightSecret},
		{"NATS_NKEY: the file that it names cannot be read", "NATS_NKEY", rightSecret},
		{"NATS_TOKEN_FILE: the file that it names cannot be read", "NATS_TOKEN_FILE", rightSecret},
		{"set one of the two", "NATS_NKEY", cert, "NATS_CREDS", cert},
		{"no certificate in PEM", "NATS_CA", u.file("ca", rightSecret)},
		{"set both or neither", "NATS_CERT", cert},
		{"does not match", "NATS_CERT", cert, "NATS_KEY", otherKey},
		{"without wildcards", "NATS_INBOX", "_INBOX.>"},
		{"REDIS_URL: it is not", "NATS_URL", "", "REDIS_URL", "redis://:" + rightSecret + "@127.0.0.1:1"},
		{"LLM_BASE_URL: it is not", "NATS_URL", "", "LLM_BASE_URL", rightSecret},
		{"must be on loopback", "TRAWL_BROWSER_CDP_URL", "wss://browsers.invalid/?token=$ecret"},
	} {
		args := []string{"scrape", "127.0.0.1:1"}
		if strings.HasPrefix(c[0], "REDIS") {
			args = []string{"serve", "--nats-listen", "127.0.0.1:0", "--http", "off"}
		}
		said := u.withAll(c[1:]...).run(2, args...).output()
		testkit.Contains(t, said, c[0])
		testkit.Lacks(t, said, "ecret", "r1ght")
	}
}

func TestRedisWithAPasswordAndTLS(t *testing.T) {
	t.Parallel()
	cert, key := testkit.Certificate(t)
	otherCert, _ := testkit.Certificate(t)
	address := testkit.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	if out, _ := exec.CommandContext(t.Context(), "redis-server", "--tls-port", "0", "--port", "x").CombinedOutput(); strings.Contains(string(out), "tls-port") {
		t.Skip("this redis-server was built without TLS")
	}
	testkit.StartRedis(t, "--bind", "127.0.0.1", "--tls-port", port, "--requirepass", rightSecret,
		"--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", cert)
	u := newUser(t).withAll("REDIS_URL", "rediss://"+address+"?dial_timeout=60s&read_timeout=60s", "REDIS_CA", cert, "REDIS_CERT", cert, "REDIS_KEY", key, "TRAWL_BROWSER_BIN", "none")
	u = u.with("REDIS_PASSWORD_FILE", u.file("password", rightSecret+"\n"))

	site := testkit.NewSite(t, testkit.Pages{"/": "page"})
	testkit.Equal(t, "a page that needs a turn", u.serve("--rate", "1").job(0, "scrape", site.URL).Summary.Tasks, 1)
	testkit.Equal(t, "doctor", u.diagnose("redis").Health, doctor.HealthOK)
	testkit.Contains(t, u.with("REDIS_PASSWORD", wrongSecret).diagnose("redis").Fix, "REDIS_PASSWORD")
	testkit.Contains(t, u.with("REDIS_CA", otherCert).diagnose("redis").Fix, "REDIS_CA")
}
