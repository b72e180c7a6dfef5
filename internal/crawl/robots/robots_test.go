package robots

import (
	"math/rand/v2"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

func allows(t *testing.T, rules *Rules, target string) bool {
	t.Helper()
	u, err := weburl.Parse("https://example.com" + target)
	if err != nil {
		t.Fatal(err)
	}
	return rules.Allows(u)
}

func TestAllows(t *testing.T) {
	t.Parallel()
	const all = "User-agent: *\n"
	padding := "#" + strings.Repeat("-", MaxBytes-len(all+"Disallow: /\n#\nAllow: /")) + "\n"
	for name, c := range map[string]struct{ body, allowed, refused string }{
		"empty":            {"", "/", ""},
		"a page":           {"<html><body>Disallow: /</body></html>", "/", ""},
		"everything":       {all + "Disallow: /", "/robots.txt", "/ /a"},
		"byte order mark":  {"\uFEFF" + all + "Disallow: /a", "/b", "/a"},
		"UTF-16":           {strings.Join(strings.Split(all+"Disallow: /a\n", ""), "\x00") + "\x00", "/b", "/a"},
		"carriage returns": {"USER-AGENT : *\rdisallow:/a # b\r", "/b", "/a"},
		"slips":            {"User agent: *\nDisallow /a\nDisalow: /b", "/c", "/a /b"},
		"our groups merge": {all + "Disallow: /\nUser-agent: Trawl/1.0\nDisallow: /a\nUser-agent: b\nUser-agent: trawl\nDisallow: /b", "/c", "/a /b"},
		"our empty group":  {"User-agent: trawl\nDisallow:\n" + all + "Disallow: /", "/", ""},
		"a longer name":    {"User-agent: trawler\nDisallow: /", "/", ""},
		"longest wins":     {all + "Allow: /a/b\nDisallow: /a\nDisallow: /a/b/c\nDisallow: /t\nAllow: /t", "/a/b /t", "/a /a/b/c"},
		"wildcards":        {all + "Disallow: /*.pdf$\nDisallow: /*?*sort=", "/a.pdf?b /sort=", "/a.pdf.pdf /a.pdf#b /?a&sort=1"},
		"an empty query":   {all + "Disallow: /*?", "/a", "/a?"},
		"escapes":          {all + "Disallow: /é\nDisallow: /%7ea\nDisallow: /b/c\nDisallow: /*?f[", "/b%2Fc", "/%c3%a9 /~a /%7Ea /%62/c /?f%5B0]"},
		"literal specials": {all + "Disallow: /a%2A\nDisallow: /b%24\nDisallow: /c$d", "/ab /b /c", "/a* /b$ /c$d"},
		"escaped Allow":    {all + "Disallow: /\nAllow: /%61\nAllow: /~b", "/%61 /%7Eb", "/a"},
		"past the limit":   {all + "Disallow: /\n" + padding + "Allow: /public\nAllow: /a\n", "", "/a /public"},
		"many wildcards":   {all + "Disallow: /" + strings.Repeat("*a", 500) + "b", "/" + strings.Repeat("a", 5000), ""},
	} {
		rules := Parse([]byte(c.body), "trawl")
		for want, targets := range map[bool]string{true: c.allowed, false: c.refused} {
			for target := range strings.FieldsSeq(targets) {
				if got := allows(t, rules, target); got != want {
					t.Errorf("%s: Allows(%.40s) = %v", name, target, got)
				}
			}
		}
	}
	if !allows(t, &Rules{}, "/") {
		t.Error("the zero Rules refuses")
	}
}

func TestCrawlDelay(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]time.Duration{
		"Crawl-delay: 5":                                                    0,
		"User-agent: *\nCrawl-delay: 0.5":                                   500 * time.Millisecond,
		"User-agent: *\nDisallow: /a\nCrawl-delay: 2 seconds":               2 * time.Second,
		"User-agent: *\nCrawl-delay: -1\nCrawl-delay: NaN":                  0,
		"User-agent: *\nCrawl-delay: " + strings.Repeat("9", 400):           MaxCrawlDelay,
		"User-agent: *\nCrawl-delay: 1\nUser-agent: other\nCrawl-delay: 30": time.Second,
		"User-agent: *\nCrawl-delay: 30\nUser-agent: trawl\nCrawl-delay: 1": time.Second,
	} {
		if got := Parse([]byte(body), "trawl").CrawlDelay(); got != want {
			t.Errorf("%.80q gives %v, want %v", body, got, want)
		}
	}
}

func TestSitemaps(t *testing.T) {
	t.Parallel()
	rules := Parse([]byte("Sitemap: https://example.com/a.xml\nUser-agent: other\nsitemap:/b.xml\nSitemap:\nSitemap: /b.xml"), "trawl")
	if diff := cmp.Diff([]string{"https://example.com/a.xml", "/b.xml"}, rules.Sitemaps()); diff != "" {
		t.Error(diff)
	}
}

func TestMatchingAgreesWithRegularExpressions(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 1))
	random := func(alphabet string) string {
		text := []byte{'/'}
		for range rng.IntN(7) {
			text = append(text, alphabet[rng.IntN(len(alphabet))])
		}
		return string(text)
	}
	for range 5000 {
		pattern, target := random("ab/**")+strings.Repeat("$", rng.IntN(2)), random("ab/")
		want := !regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*")).MatchString(target)
		if got := allows(t, Parse([]byte("User-agent: *\nDisallow: "+pattern), "trawl"), target); got != want {
			t.Fatalf("Disallow: %s allows %s: %v", pattern, target, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("\uFEFFUser-agent: *\nAllow: /a*%2f$\nDisallow: /\nCrawl-delay: 1.5\nSitemap: /s", "/ab/")
	f.Fuzz(func(t *testing.T, body, path string) {
		rules := Parse([]byte(body), "trawl")
		rules.Allows(&url.URL{Path: path})
		if delay := rules.CrawlDelay(); delay < 0 || delay > MaxCrawlDelay {
			t.Errorf("the delay is %v", delay)
		}
	})
}
