package robots

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/textfile"
)

// Limits on a file.
const (
	MaxBytes      = 512 << 10 // the rest is ignored
	MaxCrawlDelay = 24 * time.Hour
)

// Parse returns the rules for the crawler named token: those of every group
// that names it, or else those for "*". It skips lines that it cannot read.
func Parse(body []byte, token string) *Rules {
	p := parser{token: token, seenSitemaps: map[string]bool{}}
	for line := range strings.FieldsFuncSeq(decode(body), isNewline) {
		p.read(splitLine(line))
	}
	rules := p.ours
	if !p.named {
		rules = p.anyone
	}
	rules.sitemaps = p.sitemaps
	slices.SortFunc(rules.rules, byPrecedence)
	return &rules
}

func isNewline(r rune) bool { return r == '\n' || r == '\r' }

func decode(body []byte) string {
	text := textfile.FromUTF16(body[:min(len(body), MaxBytes)])
	if len(body) >= MaxBytes {
		// A rule that is cut short covers more than it should.
		text = text[:bytes.LastIndexAny(text, "\r\n")+1]
	}
	// A byte order mark may have lost its end.
	return strings.TrimPrefix(strings.TrimPrefix(string(text), "\xEF\xBB"), "\xEF")
}

// splitLine also reads a line of two words that lacks its colon.
func splitLine(line string) (key, value string) {
	line, _, _ = strings.Cut(line, "#")
	key, value, ok := strings.Cut(line, ":")
	if !ok {
		if words := strings.Fields(line); len(words) == 2 {
			key, value = words[0], words[1]
		}
	}
	return strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
}

// An audience is whom a run of User-agent lines addresses.
type audience struct {
	us, anyone bool
	complete   bool // the next User-agent line starts a new one
}

func (a *audience) add(us, anyone bool) {
	if a.complete {
		*a = audience{}
	}
	a.us, a.anyone = a.us || us, a.anyone || anyone
}

type parser struct {
	token        string
	named        bool // some group names the token
	ours, anyone Rules

	// Only a rule ends a group's list of agents. A Crawl-delay must not, by the
	// standard, yet it is meant only for the agents just above it.
	ruled, delayed audience

	sitemaps     []string
	seenSitemaps map[string]bool
}

func (p *parser) read(key, value string) {
	switch key {
	case "user-agent", "useragent", "user agent":
		us, anyone := names(value, p.token), value == "*" || strings.HasPrefix(value, "* ")
		p.named = p.named || us
		p.ruled.add(us, anyone)
		p.delayed.add(us, anyone)
	case "allow", "disallow", "dissallow", "disalow":
		p.ruled.complete, p.delayed.complete = true, true
		if value != "" {
			p.apply(p.ruled, func(r *Rules) { r.rules = append(r.rules, newRule(value, key == "allow")) })
		}
	case "crawl-delay":
		p.delayed.complete = true
		p.apply(p.delayed, func(r *Rules) { r.delay = max(r.delay, parseDelay(value)) })
	case "sitemap", "site-map":
		if value != "" && !p.seenSitemaps[value] {
			p.seenSitemaps[value] = true
			p.sitemaps = append(p.sitemaps, strings.Clone(value)) // or it would keep the whole file alive
		}
	}
}

func (p *parser) apply(to audience, change func(*Rules)) {
	if to.us {
		change(&p.ours)
	}
	if to.anyone {
		change(&p.anyone)
	}
}

// names reports whether the product token that agent starts with is token, so
// that Trawl/1.0 names trawl and Trawler does not.
func names(agent, token string) bool {
	rest := strings.TrimLeftFunc(agent, func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || r == '-' || r == '_'
	})
	return token != "" && strings.EqualFold(agent[:len(agent)-len(rest)], token)
}

// parseDelay reads a number of seconds, and ignores a unit after it.
func parseDelay(value string) time.Duration {
	unit := strings.TrimLeft(value, "0123456789.,")
	seconds, _ := strconv.ParseFloat(strings.Replace(value[:len(value)-len(unit)], ",", ".", 1), 64) // 0 if it is no number
	return time.Duration(min(seconds, MaxCrawlDelay.Seconds()) * float64(time.Second))
}
