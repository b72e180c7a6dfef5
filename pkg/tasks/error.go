package tasks

import (
	"errors"
	"fmt"
)

// A Code names the cause of an [Error]. Codes are stable; messages are not.
type Code string

// Codes that end a whole job.
const (
	CodeInvalidJob    Code = "invalid_job"    // the job is malformed
	CodeIDUsed        Code = "id_used"        // a different job has this id
	CodeStoreFull     Code = "store_full"     // the fleet's store has no room for another job
	CodeNoModel       Code = "no_model"       // the job needs a model, and none is configured
	CodeModelRejected Code = "model_rejected" // the provider refused the key, the account or the model's name
	CodeNoSecret      Code = "no_secret"      // the job names a secret that the worker does not have, or has only for other jobs
	CodeUnknownPrice  Code = "unknown_price"  // budget_usd cannot be kept without a price
	CodeProfile       Code = "profile"        // the profile is missing, expired or damaged, or the key does not open it
	CodeRowsFailing   Code = "rows_failing"   // several of an agent's rows have failed one after another, and nobody said to go on
)

// Codes of a delivery that has not reached its destination.
const (
	CodeUndelivered Code = "undelivered"         // the destination is down, or an embedded run has given it up
	CodeDestination Code = "destination_refused" // it will not take the results until a person has changed something
)

// Codes that end one task.
const (
	CodeNotFound        Code = "not_found"        // the page does not hold what was asked for
	CodeDuplicate       Code = "duplicate"        // it redirects to another page of the job, or has the same content as one
	CodeOutOfScope      Code = "out_of_scope"     // it redirects out of the job's scope, or to a page that it excludes
	CodeUnsupportedType Code = "unsupported_type" // it is not a page
	CodeNotIncluded     Code = "not_included"     // it is outside include, and was fetched for its links
	CodeNoMatch         Code = "no_match"         // it has nothing that passes search, where or include_tags
	CodeRemoved         Code = "removed"          // the earlier job read it, and the site now says that it is gone
	CodeNoURL           Code = "no_url"           // its row has no URL, or values of which none can be made
	CodeOutsideArchive  Code = "outside_archive"  // a link leads to it, and the archive that the job reads does not have it
	CodeDryRun          Code = "dry_run"          // the job is a dry run, and the task has stopped at its first write

	CodePrivateAddress    Code = "private_address"    // its address is private or otherwise special, or one of Trawl's own servers
	CodeNotAllowed        Code = "not_allowed"        // its host is missing from an allowlist
	CodeBlocklisted       Code = "blocklisted"        // its host is on a blocklist
	CodeBadScheme         Code = "bad_scheme"         // it leads to a URL that is not http or https
	CodeRobots            Code = "robots"             // robots.txt disallows it
	CodeRobotsUnavailable Code = "robots_unavailable" // robots.txt answers with an error, so nothing may be fetched
	CodeSecretDomain      Code = "secret_domain"      // a secret in the job's headers, cookies or proxy is not bound to that host
	CodeProfileDomain     Code = "profile_domain"     // the job's profile is for other sites
	CodeDenied            Code = "denied"             // a person denied an action, and the agent found no other way

	CodeApprovalNeeded Code = "approval_needed" // nobody approved an action in time
	CodeOutcomeUnknown Code = "outcome_unknown" // a worker was lost after it began an action that must not be repeated
	CodeLoginRejected  Code = "login_rejected"  // the site did not take the password, which is not tried again

	CodeChallenge   Code = "challenge"    // a CAPTCHA or a check for bots stands in its place
	CodeMFA         Code = "mfa"          // the site asks an agent for a one-time code
	CodeForbidden   Code = "forbidden"    // it keeps answering an agent with 403
	CodeSiteFailing Code = "site_failing" // it keeps answering an agent with 500 or above
	CodeQuestion    Code = "question"     // the agent has a question for a person

	CodeMaxSteps Code = "max_steps"
	CodeBudget   Code = "budget"
	CodeTimeout  Code = "timeout"
	CodeCanceled Code = "canceled"

	CodeHTTPStatus     Code = "http_status"     // the site answered 400 or above
	CodeRateLimited    Code = "rate_limited"    // the site asks for a longer wait than the limit
	CodeNetwork        Code = "network"         // the site could not be reached
	CodeRedirects      Code = "redirects"       // too many redirects
	CodeTooLarge       Code = "too_large"       // the page is over a size or depth limit
	CodeNeedsOCR       Code = "needs_ocr"       // a PDF is all pictures, whose text was not recognised
	CodeUnreadableFile Code = "unreadable_file" // a document is damaged or has a password, or a file to convert cannot be opened
	CodeNotArchived    Code = "not_archived"    // the job asks for it, and the archive that it reads lacks all or a part of it
	CodeInvalidRow     Code = "invalid_row"     // a value of its row does not fit the place where the job uses it
	CodeBrowser        Code = "browser"         // the browser is missing, busy or crashed
	CodeNeedsBrowser   Code = "needs_browser"   // HTTP was not enough, and render is never
	CodeActionFailed   Code = "action_failed"   // one of the job's actions could not be done
	CodeModel          Code = "model"           // the model call failed
	CodeNoRecipe       Code = "no_recipe"       // no recipe can read it, and there is no model
	CodeSchemaMismatch Code = "schema_mismatch" // the model's answer did not fit, even after repair
	CodeGaveUp         Code = "gave_up"         // the agent said that it cannot finish
	CodeStuck          Code = "stuck"           // the agent kept repeating an action that led nowhere
	CodeNoFlow         Code = "no_flow"         // the agent's flow cannot go on, and there is no model
	CodeNotRecorded    Code = "not_recorded"    // a person was to show the job, and that has left no flow
	CodeProfileLost    Code = "profile_lost"    // its worker was out of touch, and another job has taken the profile
	CodeSignedOut      Code = "signed_out"      // the job has a login, and the site sends it to sign in
	CodeSamePage       Code = "same_page"       // many unlike URLs give this one page, as behind a login wall
	CodeUnrelatedSite  Code = "unrelated_site"  // a site's start URL leads to a parked domain, a placeholder or someone else's site
	CodeWorkerLost     Code = "worker_lost"     // every worker that took the task died
	CodeInternal       Code = "internal"        // a fault in Trawl
)

// Status returns the status of a result that ends with this code.
func (c Code) Status() Status {
	switch c {
	case CodeNotFound, CodeDuplicate, CodeOutOfScope, CodeUnsupportedType, CodeNotIncluded, CodeNoMatch, CodeRemoved, CodeNoURL,
		CodeDryRun, CodeOutsideArchive:
		return StatusSkipped
	case CodePrivateAddress, CodeNotAllowed, CodeBlocklisted, CodeBadScheme, CodeRobots, CodeRobotsUnavailable,
		CodeSecretDomain, CodeProfileDomain, CodeDenied:
		return StatusBlocked
	case CodeChallenge, CodeMFA, CodeForbidden, CodeSiteFailing, CodeQuestion, CodeApprovalNeeded, CodeOutcomeUnknown, CodeLoginRejected:
		return StatusNeedsHuman
	case CodeMaxSteps, CodeBudget, CodeTimeout, CodeCanceled:
		return Status(c)
	default:
		return StatusError
	}
}

// EndsJob reports whether every other task of the job would fail the same way.
func (c Code) EndsJob() bool {
	return c == CodeNoModel || c == CodeModelRejected || c == CodeUnknownPrice || c == CodeNoSecret || c == CodeProfile
}

// MayHaveActed reports whether a task that ended with this code may have done
// harm that running it again would repeat: an order placed twice, or an account locked.
func (c Code) MayHaveActed() bool { return c == CodeOutcomeUnknown || c == CodeLoginRejected }

// An Error says why a task or a job did not end in done.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Field   string `json:"field,omitempty"` // the job's field at fault, if one is

	// Outage is set if the fault is not the page's: its host or the model was
	// down for longer than the job would wait. Such a job is not complete, but for a few dead sites in a job per site.
	Outage bool `json:"outage,omitempty"`

	// StopsJob is set if the job's other tasks must not go on. It lasts only inside the worker.
	StopsJob bool `json:"-"`
}

// LosesWork reports whether a task that ended with e was lost to something other
// than its page, so that its job is not complete. e may be nil.
func (e *Error) LosesWork() bool {
	if e == nil {
		return false
	}
	switch e.Code {
	case CodeRobotsUnavailable, CodeRateLimited, CodeBudget, CodeCanceled,
		CodeBrowser, CodeProfileLost, CodeSignedOut, CodeWorkerLost, CodeInternal:
		return true
	default:
		return e.Outage || e.Code.EndsJob()
	}
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }

// Errorf returns an Error with a formatted message. Messages quote pages and
// providers, so they are cut at 2,000 characters.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf("%.2000s", fmt.Sprintf(format, args...))}
}

// AsError returns the Error that err wraps, or else err under CodeInternal.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return Errorf(CodeInternal, "%v", err)
}

// Invalidf returns the [*Error] that refuses a job because of one of its fields,
// or as a whole if field is "".
func Invalidf(field, format string, args ...any) error {
	if field != "" {
		format = field + ": " + format
	}
	err := Errorf(CodeInvalidJob, format, args...)
	err.Field = field
	return err
}
