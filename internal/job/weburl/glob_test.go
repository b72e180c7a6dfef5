package weburl

import (
	"math/rand/v2"
	"net/url"
	"path"
	"strings"
	"testing"
)

func TestGlobs(t *testing.T) {
	t.Parallel()
	for glob, c := range map[string]struct{ yes, no []string }{
		"/p/**":           {[]string{"/p", "/p/", "/p/a/b?c", "/#/p/1"}, []string{"/pp", "/a/p/1", "/P/1", "/?/p/1"}},
		"/p/*":            {[]string{"/p/1", "/p/1/"}, []string{"/p/1/2"}},
		"/docs/":          {[]string{"/docs/", "/docs/a/b"}, []string{"/docsify"}},
		"/":               {[]string{"/"}, []string{"/a"}},
		"**":              {[]string{"/", "/a/b"}, nil},
		"*.pdf":           {[]string{"/a.pdf", "/a/b.pdf?c", "/a.pdf;jsessionid=1"}, []string{"/apdf", "/a.pdf.html"}},
		"tag/**":          {[]string{"/tag/a", "/blog/tag/a"}, []string{"/hashtag/a"}},
		"/a/**/z":         {[]string{"/a/z", "/a/b/c/z"}, []string{"/a/bz"}},
		"/v?/[a-c][!0-9]": {[]string{"/v1/ax", "/vé/bé"}, []string{"/v1/a1", "/v/ax", "/v1/dx"}},
		"/{en,de/**}":     {[]string{"/en", "/de", "/de/a"}, []string{"/en/a", "/fr"}},
		"/café/*":         {[]string{"/caf%c3%a9/a"}, []string{"/cafe/a"}},
		"/caf%C3%A9 %2A":  {[]string{"/café%20*"}, []string{"/café%20a"}},
		"/caf%E9":         {[]string{"/caf%E9"}, []string{"/cafe"}},
		`/a\[1](b)+,50%`:  {[]string{"/a[1](b)+,50%25"}, []string{"/a1"}},
		// A matcher that backtracks would not finish these.
		strings.Repeat("**a", 100) + "b":    {nil, []string{"/" + strings.Repeat("a", 500)}},
		strings.Repeat("{a,a}", 100) + "/b": {nil, []string{"/" + strings.Repeat("a", 100)}},
	} {
		t.Run(glob[:min(len(glob), 20)], func(t *testing.T) {
			t.Parallel()
			globs, err := ParseGlobs([]string{"/never", glob})
			if err != nil {
				t.Fatal(err)
			}
			checkPredicate(t, globs.Match, c.yes, c.no)
		})
	}
	if none := (Globs{}); !none.Empty() || none.Match(parse(t, "/")) {
		t.Error("the zero Globs is not empty")
	}
}

func TestGlobErrors(t *testing.T) {
	t.Parallel()
	for glob, want := range map[string]string{
		" ":                       "is empty",
		"https://example.com/a/*": "is a URL",
		"/search?q=*":             "has a query",
		"^/blog":                  "regular expression",
		"/blog/.*":                "regular expression",
		"/a[":                     "has a [",
		"/a[z-a]":                 "set of characters",
		"/{a,b":                   "never closed",
		strings.Repeat("a", 2000): "limit",
	} {
		if _, err := ParseGlobs([]string{glob}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseGlobs(%.20q) = %v, want %q", glob, err, want)
		}
	}
}

func TestGlobsAgreeWithPathMatch(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(3, 3))
	for range 3000 {
		glob := "/a" + randomText(rng, []string{"a", "b", "/a", "*b", "?", "[ab]"}, 4)
		u := parse(t, "/a"+randomText(rng, []string{"a", "b", "/a"}, 5))
		globs, err := ParseGlobs([]string{glob})
		if want, _ := path.Match(glob, u.Path); err != nil || globs.Match(u) != want {
			t.Fatalf("%s on %s: want %v (error %v)", glob, u.Path, want, err)
		}
	}
}

func FuzzGlobs(f *testing.F) {
	f.Add(`/{a,b/**}/[!x]?\*%C3*`, "/b/c/yz*")
	f.Fuzz(func(t *testing.T, glob, path string) {
		globs, err := ParseGlobs([]string{glob})
		if err == nil && globs.Match(&url.URL{Path: path}) && !strings.HasSuffix(path, "/") && !globs.Match(&url.URL{Path: path + "/"}) {
			t.Errorf("%q matches %q, but not with a final slash", glob, path)
		}
	})
}
