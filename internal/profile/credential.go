package profile

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	credentialName = regexp.MustCompile(`(?i)sess|sid\b|token|auth|jwt|secret|key|remember|ticket|bearer|credential`)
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
	case readable.MatchString(value):
		return false
	}
	return httpOnly || len(value) >= long && strings.ContainsFunc(value, unicode.IsDigit)
}
