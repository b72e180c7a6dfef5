package secret_test

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func fileOf(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secrets.json")
	testkit.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func keyringOf(t *testing.T, content string, names ...string) *secret.Keyring {
	t.Helper()
	return testkit.Must(testkit.Must(secret.Open(fileOf(t, content))).Keyring(&tasks.Job{Secrets: names}))
}

func at(raw string) *url.URL { return testkit.Must(url.Parse(raw)) }

func TestABadFileIsRefusedWithoutQuotingIt(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		"{\n\"A\": hunter2}":        "line 2 is not JSON",
		`["hunter2"]`:               "must be an object",
		`{"A":"hunter2"}`:           "the secret A must be like",
		`{"A":{"hunter2":"x"}}`:     "the secret A must be like",
		`{"A=hunter2":{}}`:          "a secret's name",
		`{"A":{"value":"hunter2"}}`: `must have "domains"`,

		`{"A":{"domains":["a.example"]}}`:                              `either "value" or "totp"`,
		`{"A":{"totp":"hunter2","domains":["a.example"]}}`:             "not a seed",
		`{"A":{"value":"hunter2","domains":["*"]}}`:                    "not like example.com",
		`{"A":{"value":"hunter2","domains":["a.example/~me"]}}`:        "not like example.com",
		`{"A":{"value":"hunter2","domains":["github.io"]}}`:            "anyone can have a site",
		`{"A":{"value":"hunter2","domains":["a.example, b.example"]}}`: "not like example.com",
	} {
		_, err := secret.Open(fileOf(t, content))
		testkit.Fails(t, err, want)
		if err != nil {
			testkit.Lacks(t, err.Error(), "hunter2")
		}
	}
}

func TestASecretGoesOnlyToItsDomainsOverHTTPS(t *testing.T) {
	t.Parallel()
	k := keyringOf(t, `{"A":{"value":1234,"domains":["Bank.example","http://127.0.0.1:8080/","localhost"]}}`, "A")
	for origin, admitted := range map[string]bool{
		"https://bank.example": true, "https://login.bank.example:8443": true, "http://127.0.0.1:8080": true, "http://localhost:1": true,
		"http://bank.example": false, "https://mybank.example": false, "https://bank.example.evil.example": false,
		"http://127.0.0.1:8081": false, "null": false, "ftp://localhost": false,
	} {
		filled, err := k.Fill("pin {{ secret: A }}", at(origin))
		testkit.Equal(t, origin, []bool{err == nil, filled == "pin 1234"}, []bool{admitted, admitted})
	}
	_, err := k.Fill("{{secret:B}}", at("https://bank.example"))
	testkit.Fails(t, err, `no secret "B"`)
}

func TestASecretIsOnlyForTheJobsThatItNames(t *testing.T) {
	t.Parallel()
	vault := testkit.Must(secret.Open(fileOf(t, `{"A":{"value":"hunter2","domains":"a.example","jobs":["payroll","audit"]}}`)))
	testkit.Must(vault.Keyring(&tasks.Job{Name: "audit", Secrets: []string{"A"}}))
	for _, name := range []string{"", "Audit", "audit-2"} {
		_, err := vault.Keyring(&tasks.Job{Name: name, Secrets: []string{"A"}})
		testkit.Fails(t, err, "only for jobs of certain names")
		if err != nil {
			testkit.Lacks(t, err.Error(), "payroll")
		}
	}
	for _, jobs := range []string{`[]`, `""`, `["audit",""]`, `7`} {
		_, err := secret.Open(fileOf(t, `{"A":{"value":"hunter2","domains":"a.example","jobs":`+jobs+`}}`))
		testkit.Fails(t, err, `"jobs"`)
	}
}

func TestATypedSecretIsKeptFromOtherHosts(t *testing.T) {
	t.Parallel()
	k := keyringOf(t, `{"A":{"value":"p@ss word1","domains":"bank.example"}}`, "A")
	testkit.Must(k.FillTyped("{{secret:A}}", at("https://bank.example")))
	testkit.Check(t, k.CheckRequest(at("https://api.bank.example/login"), "p=p%40ss+word1"))
	testkit.Check(t, k.CheckRequest(at("https://ads.example/"), "p=other"))
	testkit.Fails(t, k.CheckRequest(at("https://ads.example/"), "p=p%40ss+word1"), "--secrets A@ads.example")
	testkit.Fails(t, k.CheckRequest(at("http://bank.example/?p=p%40ss%20word1"), ""), "only over HTTPS")
}

func TestCodesAreComputedWhenTheyAreTyped(t *testing.T) {
	t.Parallel()
	// The seed, the time and the codes are from the test vectors of RFC 6238.
	k := keyringOf(t, `{"SIX":{"totp":"gezd gnbv gy3t qojq gezd gnbv gy3t qojq","domains":"a.example"},
		"EIGHT":{"totp":"otpauth://totp/me?secret=GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ&digits=8","domains":"a.example"}}`, "SIX", "EIGHT")
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Unix(1111111109, 0)))
		testkit.Equal(t, "codes", testkit.Must(k.Fill("{{secret:SIX}} {{secret:EIGHT}}", at("https://a.example"))), "081804 07081804")
	})
}

func TestAChangedFileIsReadAgain(t *testing.T) {
	t.Parallel()
	path := fileOf(t, `{}`)
	vault, job := testkit.Must(secret.Open(path)), &tasks.Job{Secrets: []string{"A"}, Proxy: "http://me:{{secret:A}}@proxy.example:3128"}
	_, err := vault.Keyring(job)
	testkit.Equal(t, "code", tasks.AsError(err).Code, tasks.CodeNoSecret)

	for _, content := range []string{`{"A":{"value":"a@b:/ c","domains":"proxy.example"}}`, `{"A":`} {
		testkit.Check(t, os.WriteFile(path, []byte(content), 0o600))
		password, _ := at(testkit.Must(testkit.Must(vault.Keyring(job)).FillProxy(job.Proxy))).User.Password()
		testkit.Equal(t, "password", password, "a@b:/ c")
	}
}

func TestAJobsOwnCredentialsAreMaskedButNotItsSettings(t *testing.T) {
	t.Parallel()
	k := testkit.Must(new(secret.Vault).Keyring(&tasks.Job{
		Headers: tasks.Pairs{"Authorization": "Bearer tok-12345", "Accept-Language": "en-US,en;q=0.9"},
		Cookies: tasks.Pairs{"session": "abc123def456", "lang": "en"}, Proxy: "me:pr0xy-pass@proxy.example:1",
	}))
	testkit.Equal(t, "masked", k.All.Text("tok-12345 abc123def456 pr0xy-pass en-US,en;q=0.9"), "*** *** *** en-US,en;q=0.9")
}
