package robots

import (
	"bytes"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/temoto/robotstxt"

	"github.com/trawlfleet/trawl/internal/testkit/corpora"
	"github.com/trawlfleet/trawl/internal/testkit/cputime"
)

type corpusCase struct {
	Robots                     []byte
	UserAgent, URL, Kind, File string
	Allowed                    bool
	parsed                     *url.URL
}

func standardCases(tb testing.TB) (cases []corpusCase) {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join(corpora.Dir(tb, "robots"), "cases.jsonl"))
	if err != nil {
		tb.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var c corpusCase
		if err := json.Unmarshal(line, &c); err != nil {
			tb.Fatal(err)
		}
		if c.Kind != "standard" {
			continue
		}
		c.parsed, err = url.Parse(c.URL)
		if err != nil {
			tb.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

// BenchmarkBesideLibrary parses and decides every standard case in each iteration, and counts the right answers.
func BenchmarkBesideLibrary(b *testing.B) {
	cases := standardCases(b)
	for name, allows := range map[string]func(corpusCase) bool{
		"trawl": func(c corpusCase) bool { return Parse(c.Robots, c.UserAgent).Allows(c.parsed) },
		"temoto": func(c corpusCase) bool {
			rules, err := robotstxt.FromBytes(c.Robots)
			return err != nil || rules.TestAgent(c.parsed.RequestURI(), c.UserAgent)
		},
	} {
		b.Run(name, func(b *testing.B) {
			right := 0
			defer cputime.Report(b)()
			for b.Loop() {
				for _, c := range cases {
					if allows(c) == c.Allowed {
						right++
					}
				}
			}
			b.ReportMetric(float64(right)/float64(b.N), "right")
		})
	}
}

func TestStandardCases(t *testing.T) {
	t.Parallel()
	counts := map[string]int{}
	for _, c := range standardCases(t) {
		switch got := Parse(c.Robots, c.UserAgent).Allows(c.parsed); {
		case got == c.Allowed:
			counts["pass"]++
		case got && c.parsed.Path == "/robots.txt":
			counts["exception, RFC 9309 allows /robots.txt"]++
		case got && strings.ContainsFunc(c.URL, func(r rune) bool { return r > unicode.MaxASCII }):
			// The case expects a URL to differ from its own escaped form, which is what is sent.
			counts["exception, the URL is not escaped"]++
		default:
			t.Errorf("%s: %s on %s = %v\n%s", c.File, c.UserAgent, c.URL, got, c.Robots)
		}
	}
	t.Log(counts)
	if counts["pass"] < 372 {
		t.Errorf("%d cases pass, down from 372", counts["pass"])
	}
}
