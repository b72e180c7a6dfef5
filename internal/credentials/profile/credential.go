package profile

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

var (
	credentialName = regexp.MustCompile(`(?i)sess|sid\b|token|auth|jwt|secret|key|remember|ticket|bearer|credential`)
	// placeName is of an id that links hold too, and a masked link leads nowhere.
	placeName = regexp.MustCompile(`(?i)org|workspace|team|project|tenant|store|shop|last|current|selected`)
	// tokenMember finds one in JSON, as most libraries for signing in store theirs.
	tokenMember = regexp.MustCompile(`(?i)"(\w*(?:token|secret|jwt))"\s*:\s*"([^"\\]+)"`)
	// readable matches what a site keeps because it shows it: an address, a link, a date, or words.
	readable = regexp.MustCompile(`^[^@ ]+@[^@ ]+\.\pL+$|^(https?:/)?/|^\d{4}-\d\d-\d\d|^\pL[\pL .'/_]*$`)
)

// isCredential reports whether a stored value could prove who someone is. To
// mask any other, such as a language or a user's name, would spoil the page.
func isCredential(name, value string, httpOnly bool) bool {
	const shortest, long, longest = 8, 16, 4096
	switch {
	case len(value) < shortest || len(value) > longest:
		return false
	case credentialName.MatchString(name):
		return !readable.MatchString(value) || len(value) >= long && !strings.ContainsAny(value, " @:")
	case readable.MatchString(value) || placeName.MatchString(name):
		return false
	}
	return httpOnly || len(value) >= long && strings.ContainsFunc(value, unicode.IsDigit)
}

// maxTold bounds the values that one task masks, since each is searched for in every page.
const maxTold = 200

// tell passes on the credentials in content that are news.
func (l *Loan) tell(content state) {
	l.mu.Lock()
	defer l.mu.Unlock()
	offer := func(name, value string, httpOnly bool) {
		if !l.told[value] && len(l.told) < maxTold && isCredential(name, value, httpOnly) {
			l.told[value] = true
			l.reveal(value)
		}
	}
	for _, c := range content.Cookies {
		value := strings.Trim(c.Value, `"`)
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		offer(c.Name, value, c.HTTPOnly)
	}
	for _, i := range content.Items {
		if credentialName.MatchString(i.Name) && !strings.HasPrefix(i.Value, "{") {
			offer(i.Name, strings.Trim(i.Value, `"`), false)
		}
		for _, member := range tokenMember.FindAllStringSubmatch(i.Value, maxTold) {
			offer(member[1], member[2], false)
		}
	}
}
