package weburl

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestResolve(t *testing.T) {
	t.Parallel()
	base, err := NewBase("http://example.com:81/a/b/c?q#f")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		ref, want string
		plain     bool
	}{
		{"", "http://example.com:81/a/b/c?q", true},
		{"#g", "http://example.com:81/a/b/c?q#g", true},
		{"?r", "http://example.com:81/a/b/c?r", true},
		{"./d.html#g", "http://example.com:81/a/b/d.html#g", true},
		{"../../../d/", "http://example.com:81/d/", true},
		{"/caf%C3%A9?a=1&b", "http://example.com:81/caf%C3%A9?a=1&b", true},
		{"http://example.com:81/d", "http://example.com:81/d", true},
		{"https://other.test?a", "https://other.test/?a", true},
		{"//other.test", "http://other.test/", false},
		{"d/../e", "http://example.com:81/a/b/e", false},
		{"/d/%2E%2e/e", "http://example.com:81/e", false},
		{" \tcafé\n", "http://example.com:81/a/b/caf%C3%A9", false},
	} {
		if u, err := base.Resolve(c.ref); err != nil || u.String() != c.want {
			t.Errorf("Resolve(%q) = %v, %v; want %s", c.ref, u, err, c.want)
		}
		if _, plain := base.joinPlain(c.ref); plain != c.plain {
			t.Errorf("%q takes the fast path: %v, want %v", c.ref, plain, c.plain)
		}
	}
}

// checkFastPath reports whether ref took the fast path, which must agree with the parser.
func checkFastPath(t *testing.T, page, ref string) bool {
	t.Helper()
	base, _ := NewBase(page) // the zero Base is worth checking too
	if _, plain := base.joinPlain(ref); !plain {
		return false
	}
	got, gotErr := base.Resolve(ref)
	want, wantErr := base.resolveFully(ref)
	if diff := cmp.Diff(want, got); diff != "" || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
		t.Fatalf("%q against %q: error %v, want %v; (-want +got):\n%s", ref, page, gotErr, wantErr, diff)
	}
	if href := base.Href(ref); wantErr == nil && href != want.String() || wantErr != nil && href != "" {
		t.Fatalf("%q against %q: the text is %q, want %q", ref, page, href, want)
	}
	return true
}

func randomText(rng *rand.Rand, pieces []string, most int) string {
	var text strings.Builder
	for range rng.IntN(most + 1) {
		text.WriteString(pieces[rng.IntN(len(pieces))])
	}
	return text.String()
}

func TestFastPathAgreesWithTheParser(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 1))
	origins := []string{"", "https://example.com", "http://127.0.0.1:81", "http://[::1]", "http://me@example.com", "ftp://example.com", "about:"}
	starts := []string{"", "", "/", "../", "http://", "https://", "https://example.com", "http://127.0.0.1:81"}
	pieces := strings.Split(`a|b|Z|1|0x|-|/|/|.|..|../|./|?|#|:|:443|@|%|%2e|%2F|%41|xn--|;|'|(|\| |é|^|`+strings.Repeat("x", 130), "|")
	const rounds = 50_000
	plain := 0
	for range rounds {
		page := origins[rng.IntN(len(origins))] + "/" + randomText(rng, pieces, 5)
		if checkFastPath(t, page, starts[rng.IntN(len(starts))]+randomText(rng, pieces, 5)) {
			plain++
		}
	}
	if plain < rounds/10 {
		t.Errorf("only %d references took the fast path", plain)
	}
}

func TestFastPathAgreesOnAddressesAndPorts(t *testing.T) {
	t.Parallel()
	plain := 0
	for _, scheme := range []string{"http://", "https://"} {
		for _, host := range []string{"a.example", "a.example.", "127.0.0.1", "127.0.0.1.", "127.1", "127.0.0.01", "0x7f.0.0.1", "1.2.3.256", "a.1", ""} {
			for _, port := range []string{"", ":", ":0", ":80", ":443", ":8080", ":08080", ":65536", ":+1", ":1:2", ":1@b"} {
				if checkFastPath(t, "", scheme+host+port+"/a?b") {
					plain++
				}
			}
		}
	}
	if plain != 8 {
		t.Errorf("%d URLs took the fast path, want 8", plain)
	}
}

func FuzzResolve(f *testing.F) {
	for _, ref := range []string{"", "../a?b#c", "/a%20b", "https://other.test/a", "http://a-.b_c.0x1"} {
		f.Add("https://example.com/a/b?c", ref)
	}
	f.Fuzz(func(t *testing.T, page, ref string) { checkFastPath(t, page, ref) })
}

func BenchmarkResolve(b *testing.B) {
	base, err := NewBase("https://example.com/docs/15/index.html")
	if err != nil {
		b.Fatal(err)
	}
	const ref = "sql-select.html#SQL-FROM"
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			_, _ = base.Resolve(ref)
		}
	})
	b.Run("parser", func(b *testing.B) {
		for b.Loop() {
			_, _ = base.resolveFully(ref)
		}
	})
}
