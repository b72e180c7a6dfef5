package browserfleet

import "strings"

// A FailedRequest is one by which a page has asked for data in vain.
type FailedRequest struct {
	Method, URL string
	Cause       string // an HTTP status, or the browser's name for a network error
}

// addFailure needs the lock held.
func (a *activity) addFailure(r request, cause string) {
	a.addNotice("A request failed with %s: %s", cause, r.label)
	if len(a.failures) < maxTracked {
		method, url, _ := strings.Cut(r.label, " ")
		a.failures = append(a.failures, FailedRequest{method, url, cause})
	}
}

// FailedRequests returns those that have failed since the last call.
func (s *Session) FailedRequests() (failures []FailedRequest) {
	s.activity.update(func() { failures, s.activity.failures = s.activity.failures, nil })
	return failures
}
