package browserfleet

import (
	"fmt"
	"slices"
)

const maxNotices = 10

// A Notice tells of something that the page does not show: a dialog, a failed request or a download that was refused.
type Notice struct {
	// Text says it in a sentence, which quotes the page.
	Text string
	// Request is the request that has failed. It is the zero value for any other notice.
	Request FailedRequest
}

// A FailedRequest is one by which a page has asked for data in vain.
type FailedRequest struct {
	Method, URL string
	Cause       string // an HTTP status, or the browser's name for a network error
	Status      int    // the HTTP status as a number, or 0 for a network error
}

func (a *activity) notice(format string, args ...any) {
	a.update(func() { a.addNotice(format, args...) })
}

// addNotice needs the lock held.
func (a *activity) addNotice(format string, args ...any) {
	a.keepNotice(Notice{Text: fmt.Sprintf(format, args...)})
}

// keepNotice needs the lock held.
func (a *activity) keepNotice(notice Notice) {
	if len(a.notices) < maxNotices && !slices.Contains(a.notices, notice) {
		a.notices = append(a.notices, notice)
	}
}

// addFailure needs the lock held.
func (a *activity) addFailure(failed FailedRequest) {
	a.keepNotice(Notice{Text: fmt.Sprintf("A request failed with %s: %s %s", failed.Cause, failed.Method, failed.URL), Request: failed})
	if len(a.failures) < maxTracked {
		a.failures = append(a.failures, failed)
	}
}

// TakeNotices returns the notices since the last call of it or of [Session.Notices].
func (s *Session) TakeNotices() (notices []Notice) {
	s.activity.update(func() { notices, s.activity.notices = s.activity.notices, nil })
	return notices
}

// Notices is [Session.TakeNotices] for a caller that needs only the texts.
func (s *Session) Notices() (notices []string) {
	for _, notice := range s.TakeNotices() {
		notices = append(notices, notice.Text)
	}
	return notices
}

// FailedRequests returns the requests that have failed since the last call.
func (s *Session) FailedRequests() (failures []FailedRequest) {
	s.activity.update(func() { failures, s.activity.failures = s.activity.failures, nil })
	return failures
}
