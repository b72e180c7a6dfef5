package weburl

import (
	"errors"
	"net/url"
	"strings"
	"testing"
)

// parse reads raw against https://example.com/.
func parse(tb testing.TB, raw string) *url.URL {
	tb.Helper()
	if strings.HasPrefix(raw, "/") {
		raw = "https://example.com" + raw
	}
	u, err := Parse(raw)
	if err != nil {
		tb.Fatalf("Parse(%q): %v", raw, err)
	}
	return u
}

// checkPredicate runs is over the URLs for which it must hold, and those for which it must not.
func checkPredicate(t *testing.T, is func(*url.URL) bool, yes, no []string) {
	t.Helper()
	for want, urls := range map[bool][]string{true: yes, false: no} {
		for _, raw := range urls {
			if got := is(parse(t, raw)); got != want {
				t.Errorf("%s: got %v, want %v", raw, got, want)
			}
		}
	}
}

func TestParseTyped(t *testing.T) {
	t.Parallel()
	for raw, want := range map[string]string{
		"\tExample.COM/a b\n":       "https://example.com/a%20b",
		"example.com:8443":          "https://example.com:8443/",
		"HTTP://example.com:80/../": "http://example.com/",
		"localhost:3000/x":          "http://localhost:3000/x",
		"app.localhost":             "http://app.localhost/",
		"127.0.0.1:443":             "https://127.0.0.1/",
		"[::1]:8080":                "http://[::1]:8080/",
		"http://0x7f.1":             "http://127.0.0.1/",
		"bücher.example":            "https://xn--bcher-kva.example/",
		`example.com\@other.test`:   "https://example.com/@other.test",
		"example.com/a%2Fb|c":       "https://example.com/a%2Fb%7Cc",
		"example.com/50%?a=5%#5%":   "https://example.com/50%25?a=5%#5%25",
		"http://me:5%@example.com":  "http://me:5%25@example.com/",
	} {
		if u, err := ParseTyped(raw); err != nil || u.String() != want {
			t.Errorf("ParseTyped(%q) = %v, %v; want %s", raw, u, err, want)
		}
	}
	for _, raw := range []string{"", "/path", "./file", "two words", "http://", "example.com:99999", "mailto:a@example.com"} {
		if u, err := ParseTyped(raw); err == nil {
			t.Errorf("ParseTyped(%q) = %v, want an error", raw, u)
		}
	}
}

func TestParseErrors(t *testing.T) {
	t.Parallel()
	for raw, want := range map[string]error{
		"ftp://example.com/": ErrScheme,
		"example.com":        errMalformed,
		"https://example.com/" + strings.Repeat("a", MaxLength):   ErrTooLong,
		"https://example.com/" + strings.Repeat("é", MaxLength/4): ErrTooLong,
	} {
		if _, err := Parse(raw); !errors.Is(err, want) {
			t.Errorf("Parse(%.40q) = %v, want %v", raw, err, want)
		}
	}
}

func TestHostAndDomain(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ raw, host, domain string }{
		{" WWW.Example.co.uk. ", "www.example.co.uk", "example.co.uk"},
		{"me.github.io", "me.github.io", "me.github.io"},
		{"a.bücher.example", "a.xn--bcher-kva.example", "xn--bcher-kva.example"},
		{"[::ffff:10.0.0.1]", "10.0.0.1", "10.0.0.1"},
		{"localhost", "localhost", "localhost"},
	} {
		if host, err := Host(c.raw); err != nil || host != c.host || Domain(host) != c.domain {
			t.Errorf("Host(%q) = %q in %q, %v; want %q in %q", c.raw, host, Domain(host), err, c.host, c.domain)
		}
	}
	for _, raw := range []string{"", ".example.com", "*.example.com", "example.com/a", "example.com:80", "a.test,b.test"} {
		if host, err := Host(raw); err == nil {
			t.Errorf("Host(%q) = %q, want an error", raw, host)
		}
	}
}

func TestWithin(t *testing.T) {
	t.Parallel()
	checkPredicate(t, func(u *url.URL) bool { return Within(u.Hostname(), "example.com") },
		[]string{"/", "http://a.b.example.com./"},
		[]string{"http://notexample.com", "http://example.com.test"})
}

func TestScope(t *testing.T) {
	t.Parallel()
	named, err := ParseScope([]string{"other.test", "example.com/docs/"})
	if err != nil {
		t.Fatal(err)
	}
	anywhere, err := ParseScope([]string{"*"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := ParseScope([]string{"*.example.com"}); err == nil {
		t.Error("a wildcard domain was accepted")
	}
	var empty Scope
	for name, c := range map[string]struct {
		scope   Scope
		in, out []string
	}{
		"zero":  {empty, nil, []string{"/"}},
		"any":   {anywhere, []string{"http://other.test:81/a"}, nil},
		"named": {named, []string{"http://a.other.test:81/", "/docs/a"}, []string{"/", "https://a.example.com/docs/"}},
		"root": {
			empty.WithDirectory(parse(t, "https://www.example.com/"), true),
			[]string{"/a", "http://blog.example.com/"}, []string{"https://example.com:8443/"},
		},
		"no subdomains": {
			empty.WithDirectory(parse(t, "/"), false),
			[]string{"https://www.example.com/"}, []string{"https://blog.example.com/"},
		},
		"directory": {
			empty.WithDirectory(parse(t, "/docs/intro"), true),
			[]string{"/docs/", "/docs/a/b"}, []string{"/docsify", "https://blog.example.com/docs/"},
		},
		"www as a name": {empty.WithDirectory(parse(t, "https://www.gov.uk/"), true), nil, []string{"https://other.gov.uk/"}},
		"domain":        {empty.WithDomain(parse(t, "https://a.example.com/x/")), []string{"http://b.example.com:81/"}, []string{"http://other.test"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkPredicate(t, c.scope.Contains, c.in, c.out)
		})
	}
}

func TestIsAsset(t *testing.T) {
	t.Parallel()
	checkPredicate(t, IsAsset,
		[]string{"/a.PNG", "/f/a.woff2?v=1", "/a.tar.gz", "/a.mp4#t=1", "/setup.exe", "/a.css;jsessionid=1", "/app.js"},
		[]string{"/", "/a.pdf", "/a.txt", "/a.json", "/a.xml", "/a.jsp", "/zip", "/chart.js/", "/view?f=a.png", "/wiki/File:Map.png"})
}
