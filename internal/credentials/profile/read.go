package profile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/cookiejar"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// maxFileBytes is the size of the largest file that Read takes.
const maxFileBytes = 64 << 20

// startsAsJSON does not match a row whose domain is an IPv6 address in brackets.
var startsAsJSON = regexp.MustCompile(`^\s*(\{|\[[^:\w]|\[$)`)

// A reading gathers the content of a file.
type reading struct {
	state
	now   time.Time
	stale int // cookies that have expired
	notes []string
}

// Read reads Playwright's storage state, a JSON list of cookies as Puppeteer and
// browser extensions write one, or a Netscape cookies.txt. The notes say what it
// has passed over. Neither they nor the error quote the file.
func Read(in io.Reader) (_ browserfleet.State, notes []string, err error) {
	data, err := textfile.Read(in, maxFileBytes)
	if err != nil {
		return state{}, nil, err
	}
	r := &reading{now: time.Now()}
	if tidy := textfile.TidyJSON(data); startsAsJSON.Match(tidy) {
		err = r.readJSON(tidy)
	} else {
		err = r.readNetscape(string(data))
	}
	switch isEmpty := len(r.Cookies)+len(r.Items) == 0; {
	case err != nil:
		return state{}, nil, err
	case isEmpty && r.stale > 0:
		return state{}, nil, errors.New("all its cookies have expired; sign in, and export them again")
	case isEmpty:
		return state{}, nil, errors.New(strings.Join(append([]string{"it holds no cookies and no storage"}, r.notes...), "; "))
	case r.stale > 0:
		r.notes = append(r.notes, fmt.Sprintf("cookies that have expired, and are left out: %d", r.stale))
	}
	unique, _ := merge(state{}, state{}, r.state)
	return unique, r.notes, nil
}

func (r *reading) note(format string, args ...any) {
	const most = 10
	if len(r.notes) < most {
		r.notes = append(r.notes, fmt.Sprintf(format, args...))
	} else if len(r.notes) == most {
		r.notes = append(r.notes, "and more is left out")
	}
}

// addCookie completes c from a host and an expiry as files have them. where names its place in the file.
func (r *reading) addCookie(where string, c cookie, host string, withSubdomains bool, expires float64) {
	host = strings.TrimLeft(strings.TrimSpace(host), ".")
	canonical, err := weburl.Host(host)
	if u, urlErr := weburl.Parse("http://" + host); err != nil && urlErr == nil && u.Port() != "" { // wget adds the port
		canonical, err = weburl.Host(u.Hostname())
	}
	c.Domain, c.Path, c.Expires = cookiejar.Domain(canonical, withSubdomains), cmp.Or(c.Path, "/"), unixSeconds(expires)
	switch {
	case err != nil:
		r.note("%s is left out, since its domain is not one", where)
	case !cookiejar.IsSendable(c) || c.Path[0] != '/':
		r.note("%s is left out, since a browser would refuse its name, value or path", where)
	case cookiejar.Expired(c, r.now):
		r.stale++
	default:
		r.Cookies = append(r.Cookies, c)
	}
}

// unixSeconds reads a time that some exporters give in milliseconds, or as
// Chrome's microseconds since 1601. One that is not positive is no expiry.
func unixSeconds(t float64) int64 {
	const year5138, from1601To1970 = 1e11, 11_644_473_600
	switch {
	case t <= 0 || math.IsNaN(t):
		return 0
	case t > 1e16:
		t = t/1e6 - from1601To1970
	case t > 1e12:
		t /= 1e3
	}
	return int64(max(min(t, year5138), 1))
}
