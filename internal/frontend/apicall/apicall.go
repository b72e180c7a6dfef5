// Package apicall owns what Trawl's own API and Firecrawl's do alike with a call: who may make it,
// how long its body may take, and how its job is submitted. Each API words its own answers.
package apicall

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/apitoken"
	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// BodyTimeout is how long a request's body may take to arrive.
	BodyTimeout = 5 * time.Minute

	// admissionTimeout outlasts a change of dispatcher.
	admissionTimeout = 15 * time.Second
	// submitTimeout bounds a submission, since the store sits out an outage.
	submitTimeout = 30 * time.Second
)

// Why a request is forbidden, whoever has sent it.
var (
	ErrNotLocal    = errors.New("without TRAWL_API_TOKEN, this answers only to localhost and loopback addresses")
	ErrCrossOrigin = errors.New("a page of another origin may not use this API")
)

// Bearer returns the token in the header Authorization, and whether that has one.
func Bearer(r *http.Request) (token string, isGiven bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token, strings.EqualFold(scheme, "Bearer")
}

// CheckRights names a right that a call needs and its token lacks, if there is one.
func CheckRights(token *apitoken.Token, needed []apitoken.Right) error {
	for _, right := range needed {
		if !slices.Contains(token.Rights, right) {
			return fmt.Errorf("the token %s may not %s; the operator gives it that right in TRAWL_API_TOKENS", token.Name, right)
		}
	}
	return nil
}

// CheckHost keeps an API that has no token from a web page that has pointed its own name at this address.
func CheckHost(r *http.Request) error {
	if !weburl.IsLoopback(r.Host) {
		return ErrNotLocal
	}
	return nil
}

// CheckOrigin refuses a request from a page of another origin. Where tokens are needed, the browser's word that the origin is the
// same is enough, since a proxy may have rewritten Host. Without them, such a proxy would have let any page past [CheckHost].
func CheckOrigin(r *http.Request, needsToken bool) error {
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	if site == "same-origin" && needsToken {
		return nil
	}
	if !slices.Contains([]string{"", "none", "same-origin"}, site) {
		return ErrCrossOrigin
	}
	if u, err := url.Parse(origin); origin != "" && (err != nil || u.Host != r.Host) {
		return ErrCrossOrigin
	}
	return nil
}

// LimitBodyTime gives the request's body [BodyTimeout] to arrive, until stop is called.
func LimitBodyTime(w http.ResponseWriter) (stop func()) {
	controller := http.NewResponseController(w)
	_ = controller.SetReadDeadline(time.Now().Add(BodyTimeout)) // a writer that has none is a test's
	return func() { _ = controller.SetReadDeadline(time.Time{}) }
}

// Submit submits a job, and waits a while for a dispatcher to admit it. A refusal is returned as the error.
func Submit(ctx context.Context, s *store.Store, job *tasks.Job) (*client.Admission, error) {
	ctx, cancel := context.WithTimeout(ctx, submitTimeout)
	defer cancel()
	admission, err := client.Submit(ctx, s, job, client.Delay{After: admissionTimeout, KeepWaiting: func() bool { return false }})
	if err == nil && admission.Refusal != nil {
		err = admission.Refusal.Error
	}
	return admission, err
}
