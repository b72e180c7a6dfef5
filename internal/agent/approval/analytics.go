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
	trackerHost = regexp.MustCompile(`(^|\.)(google-analytics\.com|doubleclick\.net|segment\.io|amplitude\.com|mixpanel\.com|` +
		`hotjar\.(com|io)|` +
		`clarity\.ms|nr-data\.net|fullstory\.com|ingest\.(\w+\.)?sentry\.io|i\.posthog\.com|plausible\.io)$`)
)

// isAnalytics reports whether the request only tells someone about the visit. It is dropped unasked.
func (h *heldRequest) isAnalytics() bool {
	isReport := h.Header.Get("Content-Type") == "application/csp-report" || h.URL.Path == "/cdn-cgi/rum"
	if isReport {
		return true
	}
	if h.own || h.Top {
		return false
	}
	isNamed := trackerPath.MatchString(h.URL.Path) || trackerHost.MatchString(h.URL.Hostname())
	return h.Beacon || isNamed && h.Header.Get("Authorization") == ""
}

// mayBeAnalytics reports whether a request to another site has none of the marks of a call to an
// API: a structured body, credentials, something that was entered, or words that speak of a consequence.
// It is not worth a question, and goes only with an action that is approved.
func (h *heldRequest) mayBeAnalytics() bool {
	if h.own || h.Top || h.Method != http.MethodPost || h.action.concern != "" || judgeRequest(h.Request, true) != "" {
		return false
	}
	media, _, _ := mime.ParseMediaType(h.Header.Get("Content-Type"))
	isPlain := media == "" || media == "text/plain"
	return isPlain && h.Header.Get("Authorization") == "" && !h.action.carriesInput(h.Request)
}

// isBotCheck reports whether the request belongs to a vendor's invisible check for bots, without which a login fails.
func (h *heldRequest) isBotCheck() bool {
	return !h.own && captchaFrame.MatchString(h.URL.String()) || strings.HasPrefix(h.URL.Path, "/cdn-cgi/challenge-platform/")
}
