package tasks

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Approve says which of an agent's actions wait for a person.
type Approve string

// The values of Approve.
const (
	ApproveSensitive Approve = "sensitive" // those that send a write, unless it is known to be harmless
	ApproveWrites    Approve = "writes"    // every request that is not a GET, each by itself, but for the login
	ApproveNone      Approve = "none"
)

// An AskKind says what an [Ask] wants of a person.
type AskKind string

// The kinds.
const (
	AskApproval  AskKind = "approval"  // yes or no to an action
	AskQuestion  AskKind = "question"  // an answer for the model
	AskCode      AskKind = "code"      // a one-time code, which is typed for them
	AskChallenge AskKind = "challenge" // to pass a CAPTCHA
	AskRecord    AskKind = "record"    // to do the job, so that it leaves a flow
)

// An Ask is what a paused task waits for. Its texts quote a page.
type Ask struct {
	ID      string    `json:"id"` // each question has an id of its own
	Job     string    `json:"job"`
	Task    string    `json:"task"`
	Row     int       `json:"row,omitempty"` // the task's, in a job with rows
	Kind    AskKind   `json:"kind"`
	Expires time.Time `json:"expires"`

	URL     string `json:"url"`
	Title   string `json:"title,omitempty"`
	Message string `json:"message"` // the question, or why the action needs approval

	// TakesText is set if an answer's text is typed into a field of the page.
	// Refused is set if the page has just turned down such an answer.
	TakesText bool `json:"takes_text,omitempty"`
	Refused   bool `json:"refused,omitempty"`

	// Action is what would be done, and Values what it would send.
	Action string      `json:"action,omitempty"`
	Values []FormValue `json:"values,omitempty"`

	// What the page says of an action: its headings, the text that it confirms, and how many rows are ticked.
	Heading string `json:"heading,omitempty"`
	Text    string `json:"text,omitempty"`
	Ticked  int    `json:"ticked,omitempty"`

	// The job's name and prompt, and the reason that the model gave for the action.
	Name   string `json:"name,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	Reason string `json:"reason,omitempty"`

	// Always has the kinds of request that an answer with Always would allow for good. Without any, that answer is refused.
	Always []RequestKind `json:"always,omitempty"`

	// ForJob is set if an answer may have ForJob.
	ForJob bool `json:"for_job,omitempty"`

	// Screenshot is a JPEG. On NATS it is in the object store, under the name ScreenshotObject.
	Screenshot       []byte `json:"screenshot,omitempty"`
	ScreenshotObject string `json:"screenshot_object,omitempty"`

	// CanTakeOver is set if the worker can open a window on the page.
	CanTakeOver bool `json:"can_take_over,omitempty"`
}

// A FormValue is a field of a form or of a request.
type FormValue struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Label string `json:"label,omitempty"` // what the page shows for the value, such as an option's text
}

// Describe returns the value as one line, in which the page's texts are quoted.
func (v FormValue) Describe() string {
	if v.Label == "" {
		return fmt.Sprintf("%q = %q", v.Name, v.Value)
	}
	return fmt.Sprintf("%q = %q, shown as %q", v.Name, v.Value, v.Label)
}

// An Answer is a person's reply to an [Ask]. It is sent as a request on
// [AnswerSubject], and never stored.
type Answer struct {
	ID string `json:"id"`
	// Approve decides an approval. To another kind, true says to go on as the page now is, and false to stop.
	Approve *bool `json:"approve,omitempty"`
	// Always, beside an approval, allows the question's kinds of request from then on, as reads.
	Always bool `json:"always,omitempty"`
	// ForJob, beside an approval, covers the same step of the job's other rows, if their requests differ only by their own values.
	ForJob bool `json:"for_job,omitempty"`
	// Text is the answer or the code, or the reason for a denial.
	Text string `json:"text,omitempty"`
	// TakeOver asks for a window in which to deal with the page by hand.
	TakeOver bool `json:"take_over,omitempty"`
	// Live asks for the same over NATS. The dashboard sets it.
	Live bool `json:"live,omitempty"`
	// Seat, beside Live, is a random word by which the same person can come back to the page.
	Seat string `json:"seat,omitempty"`

	// By names who answers, for the trail. It travels in the header [HeaderAnsweredBy], and is not verified.
	By string `json:"-"`
}

// HeaderAnsweredBy is the header of an answer's message that holds [Answer.By].
const HeaderAnsweredBy = "Trawl-By"

// Declines reports whether the answer is no.
func (a *Answer) Declines() bool { return a.Approve != nil && !*a.Approve }

// Check returns an error unless answer answers the ask.
func (a *Ask) Check(answer *Answer) error {
	switch {
	case answer.ID != a.ID:
		return errors.New("the task is not waiting for an answer with that id; it may have expired, or been answered")
	case len(answer.Text) > MaxAnswerBytes:
		return errors.New("the text is longer than the limit of 10,000 bytes")
	case a.Kind == AskApproval && (answer.Approve == nil || answer.TakeOver || answer.Live):
		return errors.New("this asks for approval; approve or deny it")
	case a.Kind == AskRecord && !answer.TakeOver && !answer.Live && !answer.Declines():
		return errors.New("this asks a person to do the job; take the page over, or deny it")
	case answer.Always && (answer.Approve == nil || answer.Declines()):
		return errors.New("always goes only with an approval")
	case answer.Always && len(a.Always) == 0:
		return errors.New("this cannot be allowed for good; approve it once, or deny it")
	case answer.ForJob && (answer.Approve == nil || answer.Declines() || answer.Always):
		return errors.New("for_job goes only with an approval, and not with always")
	case answer.ForJob && !a.ForJob:
		return errors.New("this cannot be approved for the rest of the job; approve it once, or deny it")
	case answer.Seat != "" && (!answer.Live || !ValidID(answer.Seat)):
		return errors.New("seat goes only with live, and has up to 64 letters, digits, hyphens or underscores")
	case answer.TakeOver && !a.CanTakeOver:
		return errors.New("the worker cannot open a window; that takes an embedded run with a display. Take the page over in the dashboard")
	case answer.Approve == nil && !answer.TakeOver && !answer.Live && strings.TrimSpace(answer.Text) == "":
		return errors.New("the answer is empty")
	}
	return nil
}

// A Verdict is what became of an action that needed approval.
type Verdict string

// The verdicts.
const (
	VerdictApproved    Verdict = "approved"
	VerdictAlways      Verdict = "always"      // approved, and allowed from then on as a read
	VerdictForJob      Verdict = "for_job"     // approved for the rest of the job, at this row or another
	VerdictDryRun      Verdict = "dry_run"     // not sent, since the job is a dry run
	VerdictPreapproved Verdict = "preapproved" // by the job's preapprove, or by approve none
	VerdictDenied      Verdict = "denied"
	VerdictUnanswered  Verdict = "unanswered"
)

// An Approval is the record of such an action.
type Approval struct {
	Action  string      `json:"action"`
	Values  []FormValue `json:"values,omitempty"`
	Verdict Verdict     `json:"verdict"`
	By      string      `json:"by,omitempty"` // who answered, as their client says
	Time    time.Time   `json:"time"`
}

func (j *Job) checkApprovals() error {
	if j.Approve != "" {
		if err := oneOf("approve", j.Approve, ApproveSensitive, ApproveWrites, ApproveNone); err != nil {
			return err
		}
	}
	isBad := func(name string) bool { return strings.TrimSpace(name) == "" || len(name) > maxLabelBytes }
	switch {
	case len(j.Preapprove) > maxPreapproved || slices.ContainsFunc(j.Preapprove, isBad):
		return Invalidf("preapprove", `must be at most %d names of elements, like "Save draft", of at most %d bytes each`,
			maxPreapproved, maxLabelBytes)
	case len(j.Preapprove) > 0 && j.Approve == ApproveNone:
		return Invalidf("preapprove", "has no effect while approve is none; remove one of them")
	}
	return between("ask_timeout", j.AskTimeout, 0, Duration(maxDuration))
}
