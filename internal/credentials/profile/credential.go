package profile

import (
	"regexp"
	"strings"

	"github.com/trawlfleet/trawl/internal/credentials/cookiejar"
)

var (
	// jsonMember finds the strings in JSON, which is how most libraries for signing in store their tokens.
	jsonMember  = regexp.MustCompile(`"([^"\\]*)"\s*:\s*"([^"\\]+)"`)
	tokenMember = regexp.MustCompile(`(?i)"(\w*(?:token|secret|jwt))"\s*:\s*"([^"\\]+)"`)
	jwt         = regexp.MustCompile(`eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+`)
	uuid        = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
)

// storedTokens returns the values in an item of storage that are tokens by their form, whatever they are called.
// Storage also holds the ids of what pages show, so a UUID is none, nor is a string in a large cache.
func storedTokens(i item) []string {
	const shortestAlone, shortestMember, largestLogin = 20, 32, 4096
	isToken := func(name, value string, shortest int) bool {
		isRandom := len(value) >= shortest && cookiejar.LooksRandom(value) && !uuid.MatchString(value)
		return isRandom && cookiejar.IsCredential(name, value, false)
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
		if !h.revealed[value] && len(h.revealed) < maxRevealed && cookiejar.IsCredential(name, value, httpOnly) {
			h.revealed[value] = true
			h.reveal(value)
		}
	}
	for _, c := range content.Cookies {
		offer(c.Name, cookiejar.PlainValue(c), c.HTTPOnly)
	}
	for _, i := range content.Items {
		if cookiejar.HasCredentialName(i.Name) && !strings.HasPrefix(i.Value, "{") {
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
