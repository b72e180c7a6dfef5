package secret

import (
	"encoding/json"
	"regexp"
)

// What follows masks credentials that no job has named, and that an API gives away by the name of their field.

const credentialNames = `(?i:(?:access|refresh|id|auth|session|bearer|csrf|xsrf|api)?[_-]?token|(?:client[_-]?)?secret|passw(?:or)?d|` +
	`api[_-]?key|authorization|jwt|[cx]srf|session[_-]?id)`

var (
	// jsonMember matches each string of a JSON text in turn, with the string that follows it as its value.
	jsonMember       = regexp.MustCompile(`("(?:[^"\\]|\\.)*")(\s*:\s*"(?:[^"\\]|\\.)+")?`)
	credentialKey    = regexp.MustCompile(`^"` + credentialNames + `"$`)
	credentialHeader = regexp.MustCompile(`(?i)(?:^|-)(?:cookie2?|authentication-info|` + credentialNames + `)$`)
	credentialParam  = regexp.MustCompile(`([?&]` + credentialNames + `=)[^&#]+`)
)

// MaskMembers returns a JSON text with the strings masked whose keys name a credential, such as access_token.
func MaskMembers(text json.RawMessage) json.RawMessage {
	var masked json.RawMessage
	end := 0
	for _, m := range jsonMember.FindAllSubmatchIndex(text, -1) {
		keyEnd, valueEnd := m[3], m[5]
		if valueEnd >= 0 && credentialKey.Match(text[m[2]:keyEnd]) {
			masked = append(append(masked, text[end:keyEnd]...), `:"`+Masked+`"`...)
			end = valueEnd
		}
	}
	return append(masked, text[end:]...)
}

// MaskQuery does the same for the arguments of a URL.
func MaskQuery(address string) string {
	return credentialParam.ReplaceAllString(address, "${1}"+Masked)
}

// IsCredentialHeader reports whether a response's header carries a cookie or a credential, such as Set-Cookie or X-Auth-Token.
func IsCredentialHeader(name string) bool { return credentialHeader.MatchString(name) }
