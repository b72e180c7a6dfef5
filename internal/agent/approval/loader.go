package approval

import (
	"errors"
	"net/http"
	"regexp"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// What follows judges the requests of a control that is pressed only to see whether it loads more of a list.

// ErrNotALoad is the error for a request which shows that its control does something other than load more.
var ErrNotALoad = errors.New("it does not load more of a list")

// changePath matches the addresses that programmers give to what a visitor changes.
var changePath = regexp.MustCompile(`(?i)/(cart|basket|wishlist|vote|like|(un)?follow|(un)?subscribe|log-?out|sign-?out)(/|\.|$)`)

// CheckLoad returns [ErrNotALoad] if a request is plainly not for more of a list. No approval is sought for such a one.
func CheckLoad(r *browserfleet.Request) error {
	isChange := r.Method == http.MethodPut || r.Method == http.MethodPatch || isMutation(r) || changePath.MatchString(r.URL.Path)
	if !r.Asset && (isChange || r.Method == http.MethodDelete || urlDoes(r.URL, destroying) != "") {
		return ErrNotALoad
	}
	return nil
}

// MayHaveConsequence reports whether a request writes, and its words or its control's speak of paying, sending or deleting.
func MayHaveConsequence(control *browserfleet.Action, r *browserfleet.Request) bool {
	return isWrite(r) && !r.Beacon && !isQuery(r) && (judge(control, forAnything) != "" || judgeRequest(r, false) != "")
}

// Observe tells the approver of a request that a page sends by itself, and that nothing holds.
// The same request is then known for a heartbeat.
func (ap *Approver) Observe(r *browserfleet.Request) {
	ap.update(func() { ap.background.add(r) })
}

// IsWrite reports whether a request's method may change something.
func IsWrite(r *browserfleet.Request) bool { return isWrite(r) }
