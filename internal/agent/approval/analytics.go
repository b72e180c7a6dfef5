package approval

import (
	"mime"
	"net/http"
	"regexp"
	"strings"
)

var (
	// trackerPath and trackerHost match the names that programmers give to analytics.
	// A request that they match by mistake is not sent, which changes nothing.
	trackerPath = regexp.MustCompile(`(?i)/(collect|track(ing)?|analytics|telemetry|beacon|pixel|rum|metrics|envelope)(/|$)`)
	trackerHost = regexp.MustCompile(`(^|\.)(google-analytics\.com|doubleclick\.net|segment\.io|amplitude\.com|mixpanel\.com|hotjar\.(com|io)|` +
		`clarity\.ms|nr-data\.net|fullstory\.com|ingest\.(\w+\.)?sentry\.io|i\.posthog\.com|plausible\.io)$`)
)

// isAnalytics reports whether the request only tells someone about the visit. It is dropped unasked.
func (p *heldRequest) isAnalytics() bool {
	isReport := p.Header.Get("Content-Type") == "application/csp-report" || p.URL.Path == "/cdn-cgi/rum"
	if isReport {
		return true
	}
	if p.own || p.Top {
		return false
	}
	isNamed := trackerPath.MatchString(p.URL.Path) || trackerHost.MatchString(p.URL.Hostname())
	return p.Beacon || isNamed && p.Header.Get("Authorization") == ""
}

// mayBeAnalytics reports whether a request to another site has none of the marks of a call to an
// API: a structured body, credentials, something that was entered, or words that speak of a consequence.
// It is not worth a question, and goes only with an action that is approved.
func (p *heldRequest) mayBeAnalytics() bool {
	if p.own || p.Top || p.Method != http.MethodPost || p.action.concern != "" || judgeRequest(p.Request, true) != "" {
		return false
	}
	media, _, _ := mime.ParseMediaType(p.Header.Get("Content-Type"))
	isPlain := media == "" || media == "text/plain"
	return isPlain && p.Header.Get("Authorization") == "" && !p.action.carriesInput(p.Request)
}

// isBotCheck reports whether the request belongs to a vendor's invisible check for bots, without which a login fails.
func (p *heldRequest) isBotCheck() bool {
	return !p.own && captchaFrame.MatchString(p.URL.String()) || strings.HasPrefix(p.URL.Path, "/cdn-cgi/challenge-platform/")
}
