package weburl

import (
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit/corpora"
)

type wptCase struct {
	Input, Base, Href, Protocol string
	Failure                     bool
}

func (c wptCase) resolve() (*url.URL, error) {
	if c.Base == "" {
		return Parse(c.Input)
	}
	base, err := NewBase(c.Base)
	if err != nil {
		return nil, err
	}
	return base.Resolve(c.Input)
}

func TestWebPlatformCases(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(filepath.Join(corpora.Dir(t, "wpt-url"), "urltestdata.json"))
	if err != nil {
		t.Fatal(err)
	}
	var entries []json.RawMessage
	if err := json.Unmarshal(data, &entries); err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for _, entry := range entries {
		var c wptCase
		if json.Unmarshal(entry, &c) != nil {
			continue // a comment
		}
		u, err := c.resolve()
		verdict := judge(c, u, err)
		counts[verdict]++
		switch {
		case verdict == "":
			t.Errorf("%q against %q = %v, %v; want %q", c.Input, c.Base, u, err, c.Href)
		case strings.HasPrefix(verdict, "exception"):
			t.Logf("%s: %q = %v, not %q", verdict, c.Input, u, c.Href)
		}
	}
	t.Log(counts)
	if counts["exact"] < 226 {
		t.Errorf("%d cases are exact, down from 226", counts["exact"])
	}
}

// judge names the way in which a case passes, or is a known exception.
func judge(c wptCase, u *url.URL, err error) string {
	switch web := c.Protocol == "http:" || c.Protocol == "https:"; {
	case c.Failure && err != nil:
		return "invalid and refused"
	case !c.Failure && !web && err != nil:
		return "other scheme and refused"
	case !web:
		return ""
	case errors.Is(err, errMalformed) && strings.Contains(c.Href, "`{}"):
		return "exception, net/url refuses the host"
	case errors.Is(err, errMalformed) && strings.Contains(strings.ToLower(c.Input), "xn--") && isPlainText(c.Input):
		return "exception, the parser refuses a label that is not valid Punycode"
	case err != nil:
		return ""
	case u.String() == c.Href:
		return "exact"
	case u.String()+"#" == c.Href:
		return "exception, an empty fragment is dropped"
	case unescaped(u.String()) == unescaped(c.Href):
		return "exception, net/url needs other escapes"
	}
	return ""
}

func unescaped(s string) string { return Respell(s, func(byte, bool) bool { return true }) }
