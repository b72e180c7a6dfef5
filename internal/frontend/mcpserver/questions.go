package mcpserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// From this version of the protocol on, a server sends no requests. It answers a
	// call with a form, and the client repeats the call with what the person filled in.
	roundTripVersion = "2026-07-28"
	// maxFormsPerCall stays under the ten rounds after which the SDK's client gives up.
	maxFormsPerCall = 8

	answeredBy = "the MCP client's form"
)

// questions remembers what the client has been sent of a job's questions.
type questions struct {
	mu      sync.Mutex
	settled map[string]bool     // by a question's id: it was answered, or the client was told of the inbox
	forms   map[string]sentForm // by the request state that must come back with each
}

// A sentForm is one that a call was answered with, and that has not come back.
type sentForm struct {
	ask    *tasks.Ask
	number int // among the forms of its call, from 1
}

func (q *questions) settle(ask *tasks.Ask) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.settled[ask.ID] = true
}

func (q *questions) isSettled(ask *tasks.Ask) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.settled[ask.ID]
}

// send returns the request state for a new form, or "" if the question has a form that is still out.
func (q *questions) send(form sentForm) string {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, other := range q.forms {
		if other.ask.ID == form.ask.ID {
			return ""
		}
	}
	state := form.ask.Job + "." + rand.Text()
	q.forms[state] = form
	return state
}

// take returns the form of a request state, once.
func (q *questions) take(state string) (sentForm, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	form, ok := q.forms[state]
	delete(q.forms, state)
	return form, ok
}

// attend puts a job's questions to the person. It returns what the call must
// be answered with now, or nil once the job or the call has ended.
func (s *server) attend(ctx context.Context, req *mcp.CallToolRequest, j *job, forms int) (reply *mcp.CallToolResult) {
	ctx, stop := j.whileAlive(ctx)
	defer stop()
	select {
	case <-j.accepted:
	case <-ctx.Done():
		return nil
	}
	j.askWatcher.Run(ctx, j.run.Load().Store, func(waiting context.Context, ask *tasks.Ask) bool {
		if j.questions.isSettled(ask) {
			return true
		}
		reply = s.put(waiting, req, j, ask, forms)
		if reply != nil {
			stop()
		}
		return true
	})
	return reply
}

// put returns nil if the call can go on following the job. ctx ends when the question no longer waits.
func (s *server) put(ctx context.Context, req *mcp.CallToolRequest, j *job, ask *tasks.Ask, forms int) *mcp.CallToolResult {
	form := s.formFor(ask)
	switch {
	case form == nil || s.CannotApprove || !showsForms(req):
		return s.leaveInInbox(j, ask, "")
	case req.ProtocolVersion() < roundTripVersion:
		filled, err := req.Session.Elicit(ctx, form)
		if err != nil && ctx.Err() == nil {
			s.Logger.WarnContext(ctx, "the client's form has failed", "job", ask.Job, "error", err)
		}
		return s.deliver(ctx, j, ask, filled)
	case forms >= maxFormsPerCall:
		return textResult(fmt.Sprintf("The job %s has not ended, and has another question for the user. "+
			"Call agent_wait with job %[1]q.", ask.Job))
	}
	state := j.questions.send(sentForm{ask, forms + 1})
	if state == "" {
		return s.leaveInInbox(j, ask, noAnswer)
	}
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{ask.ID: form}, RequestState: state}
}

// resume serves a call that the client has repeated with a form's answer.
func (s *server) resume(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	id, _, _ := strings.Cut(req.Params.RequestState, ".")
	j, err := s.agents.find(id)
	if err != nil {
		return nil, err
	}
	form, ok := j.questions.take(req.Params.RequestState)
	if !ok {
		return nil, errors.New("this call answers no form that is open; call agent_wait")
	}
	if req.Params.Name == string(tasks.KindAgent) {
		defer j.cancelIfDone(ctx)
	}
	filled, _ := req.Params.InputResponses[form.ask.ID].(*mcp.ElicitResult)
	if reply := s.deliver(ctx, j, form.ask, filled); reply != nil {
		return reply, nil
	}
	return s.follow(ctx, req, j, form.number)
}

const noAnswer = "The form gave no answer."

// deliver gives the task the answer in a form, which is nil if it has failed.
// It returns nil unless the question still waits.
func (s *server) deliver(ctx context.Context, j *job, ask *tasks.Ask, filled *mcp.ElicitResult) *mcp.CallToolResult {
	ctx, stop := j.whileAlive(ctx)
	defer stop()
	run, why := j.run.Load(), noAnswer
	if answer, ok := s.answerIn(ask, filled); ok {
		err := run.Asks.Answer(ctx, ask, answer)
		if err == nil {
			j.questions.settle(ask)
			return nil
		}
		why = fmt.Sprintf("The form's answer was not taken: %v.", err)
	}
	asks, err := run.Asks.List(ctx, ask.Job)
	isThis := func(other *tasks.Ask) bool { return other.ID == ask.ID }
	isGone := err == nil && !slices.ContainsFunc(asks, isThis)
	if isGone || ctx.Err() != nil {
		return nil
	}
	return s.leaveInInbox(j, ask, why)
}

// leaveInInbox tells the client where the person can answer. It quotes nothing of the page.
func (s *server) leaveInInbox(j *job, ask *tasks.Ask, why string) *mcp.CallToolResult {
	j.questions.settle(ask)
	where := "in the fleet's dashboard, or with `trawl inbox`"
	if s.Settings.NATSURL == "" {
		where = "with `trawl inbox` on this machine, in the data directory " + s.Settings.DataDir
	}
	lines := []string{
		strings.TrimSpace(fmt.Sprintf("The job %s has not ended: it waits for a person (%s). %s", ask.Job, ask.Kind, why)),
		fmt.Sprintf("Tell the user that they can answer the question %s %s. It is theirs to answer, and not yours.", ask.ID, where),
		fmt.Sprintf("Then call agent_wait with job %q. Do not start the job again.", ask.Job),
	}
	return textResult(strings.Join(lines, "\n"))
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}
