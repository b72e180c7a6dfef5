package cookiejar

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

var (
	// credentialName is programmers' vocabulary, and only adds to what HttpOnly and a random look have masked.
	credentialName = regexp.MustCompile(`(?i)sess|sid\b|token|auth|jwt|secret|key|remember|ticket|bearer|credential`)
	// placeName and placeIDName are of an id that links hold too, and a masked link leads nowhere.
	// They match a whole word at the name's end, so that "shop_sitzung" and "vorgang" are none.
	placeName   = regexp.MustCompile(`(?i)(^|[_.-])` + place + `$`)
	placeIDName = regexp.MustCompile(`(?i)(last|current|selected|active)[_.-]?` + place + `$|` + place + `[_.-]?(id|uuid|slug)$`)

	// readable matches what a site keeps because it shows it: an address, a link, a date, or words.
	readable = regexp.MustCompile(`^[^@ ]+@[^@ ]+\.\pL+$|^(https?:/)?/|^\d{4}-\d\d-\d\d|^\pL[\pL .'/_]*$`)
	// encoded matches hexadecimal or base64, in either of its alphabets.
	encoded     = regexp.MustCompile(`^[\w+/=.|:-]+$`)
	onlyLetters = regexp.MustCompile(`^[A-Za-z]+$`)
	caseChange  = regexp.MustCompile(`[a-z][A-Z]`)
	digitInWord = regexp.MustCompile(`[A-Za-z]\d+[A-Za-z]`)
)

const place = `(org|organi[sz]ation|workspace|team|project|tenant|store|shop)`

// IsCredential reports whether a stored value could prove who someone is. To
// mask any other, such as a language or a user's name, would spoil the page.
func IsCredential(name, value string, httpOnly bool) bool {
	const shortest, long, longest = 8, 16, 4096
	switch {
	case len(value) < shortest || len(value) > longest:
		return false
	case credentialName.MatchString(name):
		return !readable.MatchString(value) || len(value) >= long && !strings.ContainsAny(value, " @:")
	case placeIDName.MatchString(name) || !httpOnly && placeName.MatchString(name):
		return false
	case len(value) >= long && (LooksRandom(value) || httpOnly && onlyLetters.MatchString(value)):
		return true
	case readable.MatchString(value):
		return false
	}
	return httpOnly || len(value) >= long && strings.ContainsFunc(value, unicode.IsDigit)
}

// LooksRandom reports whether a value mixes its cases, or its digits and letters, more than words do.
func LooksRandom(value string) bool {
	const fewestMixes = 3
	if !encoded.MatchString(value) || strings.Contains(value, "://") || strings.Count(value, "/")*8 > len(value) {
		return false
	}
	mixes := len(caseChange.FindAllString(value, -1)) + len(digitInWord.FindAllString(value, -1))
	return mixes >= fewestMixes
}

// HasCredentialName reports whether a cookie or an item of storage is named as a credential.
func HasCredentialName(name string) bool { return credentialName.MatchString(name) }

// PlainValue returns a cookie's value without its quotes and escapes, as a page would show it.
func PlainValue(c Cookie) string {
	value := strings.Trim(c.Value, `"`)
	if unescaped, err := url.PathUnescape(value); err == nil {
		return unescaped
	}
	return value
}

// incidentalName matches cookies that come and go beside a session's own. It is programmers' vocabulary.
var incidentalName = regexp.MustCompile(`(?i)csrf|xsrf|nonce|state|flash|message|^_*cf_|^_(ga|hj)`)

// sessionRank is the higher, the more signs a cookie has of holding a session. It is 0 for none.
func sessionRank(c Cookie) (rank int) {
	if c.Value == "" || incidentalName.MatchString(c.Name) {
		return 0
	}
	if credentialName.MatchString(c.Name) {
		rank += 4
	}
	if c.HTTPOnly {
		rank += 2
	}
	if IsCredential(c.Name, c.Value, c.HTTPOnly) {
		rank++
	}
	return rank
}

// ClearedSessions returns the cookies that have been removed or emptied, and
// that leave their host with none as likely to hold a session.
func ClearedSessions(before, after []Cookie) []Cookie {
	now := time.Now()
	return keep(before, func(old Cookie) bool {
		if Expired(old, now) || Holds(after, old) {
			return false
		}
		rank := sessionRank(old)
		return rank > 0 && !slices.ContainsFunc(after, func(other Cookie) bool {
			sharesHost := weburl.Within(old.Host(), other.Host()) || weburl.Within(other.Host(), old.Host())
			return sharesHost && sessionRank(other) >= rank
		})
	})
}

// Holds reports whether one of the cookies is c, with any value but the empty one.
func Holds(cookies []Cookie, c Cookie) bool {
	i := index(cookies, c)
	return i >= 0 && cookies[i].Value != ""
}
