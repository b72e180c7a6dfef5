package profile

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

var (
	// credentialName is programmers' vocabulary, and only adds to what HttpOnly and a random look have masked.
	credentialName = regexp.MustCompile(`(?i)sess|sid\b|token|auth|jwt|secret|key|remember|ticket|bearer|credential`)
	// placeName and placeIDName are of an id that links hold too, and a masked link leads nowhere.
	// They match a whole word at the name's end, so that "shop_sitzung" and "vorgang" are none.
	placeName   = regexp.MustCompile(`(?i)(^|[_.-])` + place + `$`)
	placeIDName = regexp.MustCompile(`(?i)(last|current|selected|active)[_.-]?` + place + `$|` + place + `[_.-]?(id|uuid|slug)$`)

	// jsonMember finds the strings in JSON, which is how most libraries for signing in store their tokens.
	jsonMember  = regexp.MustCompile(`"([^"\\]*)"\s*:\s*"([^"\\]+)"`)
	tokenMember = regexp.MustCompile(`(?i)"(\w*(?:token|secret|jwt))"\s*:\s*"([^"\\]+)"`)
	jwt         = regexp.MustCompile(`eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+`)
	uuid        = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

	// readable matches what a site keeps because it shows it: an address, a link, a date, or words.
	readable = regexp.MustCompile(`^[^@ ]+@[^@ ]+\.\pL+$|^(https?:/)?/|^\d{4}-\d\d-\d\d|^\pL[\pL .'/_]*$`)
	// encoded matches hexadecimal or base64, in either of its alphabets.
	encoded     = regexp.MustCompile(`^[\w+/=.|:-]+$`)
	onlyLetters = regexp.MustCompile(`^[A-Za-z]+$`)
	caseChange  = regexp.MustCompile(`[a-z][A-Z]`)
	digitInWord = regexp.MustCompile(`[A-Za-z]\d+[A-Za-z]`)
)

const place = `(org|organi[sz]ation|workspace|team|project|tenant|store|shop)`

// isCredential reports whether a stored value could prove who someone is. To
// mask any other, such as a language or a user's name, would spoil the page.
func isCredential(name, value string, httpOnly bool) bool {
	const shortest, long, longest = 8, 16, 4096
	switch {
	case len(value) < shortest || len(value) > longest:
		return false
	case credentialName.MatchString(name):
		return !readable.MatchString(value) || len(value) >= long && !strings.ContainsAny(value, " @:")
	case placeIDName.MatchString(name) || !httpOnly && placeName.MatchString(name):
		return false
	case len(value) >= long && (looksRandom(value) || httpOnly && onlyLetters.MatchString(value)):
		return true
	case readable.MatchString(value):
		return false
	}
	return httpOnly || len(value) >= long && strings.ContainsFunc(value, unicode.IsDigit)
}

// looksRandom reports whether a value mixes its cases, or its digits and letters, more than words do.
func looksRandom(value string) bool {
	const fewestMixes = 3
	if !encoded.MatchString(value) || strings.Contains(value, "://") || strings.Count(value, "/")*8 > len(value) {
		return false
	}
	mixes := len(caseChange.FindAllString(value, -1)) + len(digitInWord.FindAllString(value, -1))
	return mixes >= fewestMixes
}

// storedTokens returns the values in an item of storage that are tokens by their form, whatever they are called.
// Storage also holds the ids of what pages show, so a UUID is none, nor is a string in a large cache.
func storedTokens(i item) []string {
	const shortestAlone, shortestMember, largestLogin = 20, 32, 4096
	isToken := func(name, value string, shortest int) bool {
		return len(value) >= shortest && looksRandom(value) && !uuid.MatchString(value) && isCredential(name, value, false)
	}
	tokens := jwt.FindAllString(i.Value, maxRevealed)
	if value := strings.Trim(i.Value, `"`); isToken(i.Name, value, shortestAlone) {
		tokens = append(tokens, value)
	}
	if strings.HasPrefix(i.Value, "{") && len(i.Value) <= largestLogin {
		for _, member := range jsonMember.FindAllStringSubmatch(i.Value, -1) {
			if isToken(member[1], member[2], shortestMember) {
				tokens = append(tokens, member[2])
			}
		}
	}
	return tokens
}

// maxRevealed bounds the values that one task masks, since each is searched for in every page.
const maxRevealed = 200

// revealCredentials passes the credentials in content to reveal, each once.
func (h *Handle) revealCredentials(content state) {
	h.mu.Lock()
	defer h.mu.Unlock()
	offer := func(name, value string, httpOnly bool) {
		if !h.revealed[value] && len(h.revealed) < maxRevealed && isCredential(name, value, httpOnly) {
			h.revealed[value] = true
			h.reveal(value)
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
		for _, member := range tokenMember.FindAllStringSubmatch(i.Value, maxRevealed) {
			offer(member[1], member[2], false)
		}
	}
	// These come last, so that they cannot crowd out a value that is named as a credential.
	for _, i := range content.Items {
		for _, token := range storedTokens(i) {
			offer("", token, false)
		}
	}
}
