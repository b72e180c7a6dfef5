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

	"github.com/trawlfleet/trawl/internal/testkit/corpora"
)

func TestStandardCases(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(filepath.Join(corpora.Dir(t, "robots"), "cases.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for line := range bytes.Lines(data) {
		var c struct {
			Robots                     []byte
			UserAgent, URL, Kind, File string
			Allowed                    bool
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		if c.Kind != "standard" {
			continue
		}
		u, err := url.Parse(c.URL)
		if err != nil {
			t.Fatal(err)
		}
		switch got := Parse(c.Robots, c.UserAgent).Allows(u); {
		case got == c.Allowed:
			counts["pass"]++
		case got && u.Path == "/robots.txt":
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
