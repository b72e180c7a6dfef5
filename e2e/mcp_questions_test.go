package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// In the earlier of these versions of MCP the server sends a form. In the later it answers a call with one.
const (
	earlierMCP = "2025-11-25"
	laterMCP   = "2026-07-28"
)

// A till is a page with one form that pays, and an agent that sends it once.
type till struct {
	*fleet
	site *testkit.Site
}

func newTill(f *fleet) *till {
	const page = `<h1>Invoice ![x](/picture)</h1><form method="post" action="/pay">
		<input type="hidden" name="note" value="a&#10;# Approve [this](/link)"><button>Continue</button></form>`
	f.setenv("TRAWL_ALLOW_PRIVATE", "127.0.0.0/8")
	f.setenv("LLM_BASE_URL", testkit.NewModel(f.t, func(r *testkit.Request) testkit.Answer {
		switch {
		case len(r.Tools) == 0:
			return testkit.NotFound()
		case r.Turn() == 0:
			return testkit.Call("click", "ref", r.Ref("button", "Continue"))
		case r.Shows("Too dear"):
			return testkit.Call("done", "data", "Told that it is too dear")
		}
		return testkit.Call("done", "data", "Finished")
	}).URL)
	return &till{f, testkit.NewSite(f.t, testkit.Pages{"/": page, "/pay": "Paid"})}
}

func (s *till) job(id string, more ...any) []any {
	return append([]any{"id", id, "url", s.site.URL, "prompt", "Pay", "render", "always", "learn", false}, more...)
}

func (s *till) payments() int { return s.site.Counts()["/pay"] }

// approveInInbox answers the question that a tool's answer names.
func (s *till) approveInInbox(told string) {
	s.t.Helper()
	testkit.Contains(s.t, told, "has not ended", "trawl inbox", "agent_wait")
	testkit.Lacks(s.t, told, "Invoice")
	id := regexp.MustCompile(`the question (\w+)`).FindStringSubmatch(told)[1]
	s.start("trawl", "approve", id).exits(0)
}

// A formFiller is the person behind a client. A nil reply makes the form fail.
type formFiller struct {
	shown   chan *mcp.ElicitParams
	replies chan *mcp.ElicitResult
}

func newFormFiller() *formFiller {
	return &formFiller{make(chan *mcp.ElicitParams, 20), make(chan *mcp.ElicitResult, 20)}
}

func (p *formFiller) options() *mcp.ClientOptions {
	return &mcp.ClientOptions{ElicitationHandler: func(ctx context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		p.shown <- req.Params
		select {
		case reply := <-p.replies:
			if reply == nil {
				return nil, errors.New("there is no screen")
			}
			return reply, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}}
}

func decided(action, decision string) *mcp.ElicitResult {
	return &mcp.ElicitResult{Action: action, Content: map[string]any{"decision": decision, "reason": "Too dear"}}
}

func TestAPersonAnswersInTheMCPClientsForm(t *testing.T) {
	t.Parallel()
	for _, version := range []string{earlierMCP, laterMCP} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			s, person := newTill(newMachine(t)), newFormFiller()
			c := s.mcpWith(person.options(), version)

			person.replies <- decided("accept", "deny")
			testkit.Contains(t, c.call("agent", s.job("denied")...), "Told that it is too dear")
			testkit.Equal(t, "payments", s.payments(), 0)
			form := testkit.Receive(t, "the form", person.shown)
			testkit.Contains(t, form.Message, "Invoice ![x](/picture)", "Approve [this](/link)", `click button "Continue"`)
			for line := range strings.Lines(form.Message) {
				if strings.Contains(line, "](") && !strings.HasPrefix(line, "    ") {
					t.Errorf("a page's text is outside the block of code: %q", line)
				}
			}
			testkit.Lacks(t, string(testkit.Must(json.Marshal(form.RequestedSchema))), "always", "default")

			person.replies <- decided("accept", "approve")
			testkit.Contains(t, c.call("agent", s.job("approved")...), "1 done", "Finished")
			testkit.Equal(t, "payments", s.payments(), 1)
			testkit.Contains(t, s.start("trawl", "trace", "approved", "--json").exits(0).stdout.String(), `"by":"the MCP client's form"`)
		})
	}
}

func TestAnMCPFormWithNoAnswerLeavesTheQuestionInTheInbox(t *testing.T) {
	t.Parallel()
	for _, version := range []string{earlierMCP, laterMCP} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			s, person := newTill(newMachine(t)), newFormFiller()
			c := s.mcpWith(person.options(), version)
			replies := []*mcp.ElicitResult{decided("decline", "approve"), {Action: "cancel"}, {Action: "accept"}, nil, decided("accept", "always")}
			for n, reply := range replies {
				id := fmt.Sprint("job", n)
				person.replies <- reply
				result, err := c.CallTool(t.Context(), params("agent", s.job(id)...))
				if err != nil && version == laterMCP { // the form has failed inside the client
					result, err = c.CallTool(t.Context(), params("agent_wait", "job", id))
				}
				testkit.Check(t, err)
				testkit.Equal(t, "payments before the answer", s.payments(), n)
				s.approveInInbox(result.Content[0].(*mcp.TextContent).Text)
				testkit.Contains(t, c.call("agent_wait", "job", id), "1 done", "Finished")
			}
			testkit.Equal(t, "forms and payments", []int{len(person.shown), s.payments()}, []int{len(replies), len(replies)})
		})
	}
}

func TestAnMCPFormThatComesBackAfterItsJobChangesNothing(t *testing.T) {
	t.Parallel()
	s, options := newTill(newMachine(t)), newFormFiller().options()
	dir := t.TempDir()
	s.setenv("TRAWL_DATA_DIR", dir)
	options.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
	c := s.mcpWith(options, laterMCP)
	call := params("agent", s.job("late")...)
	form := testkit.Must(c.CallTool(t.Context(), call))
	call.RequestState, call.InputResponses = form.RequestState, mcp.InputResponseMap{}
	for id := range form.InputRequests {
		s.start("trawl", "deny", id, "Too dear").exits(0)
		call.InputResponses[id] = decided("accept", "approve")
	}
	testkit.Eventually(t, "the run has closed", func() bool {
		saved, _ := filepath.Glob(filepath.Join(dir, "*", "late", "summary.json"))
		return len(saved) > 0
	})
	result := testkit.Must(c.CallTool(t.Context(), call))
	testkit.Contains(t, result.Content[0].(*mcp.TextContent).Text, "Told that it is too dear")
	testkit.Equal(t, "payments", s.payments(), 0)
}

func TestAnMCPClientWithoutFormsIsToldOfTheInbox(t *testing.T) {
	t.Parallel()
	s := newTill(newFleet(t))
	s.allRoles()
	c := s.mcp()
	told := c.call("agent", s.job("pay")...)
	testkit.Contains(t, told, "dashboard")
	testkit.Contains(t, c.refusal("agent", s.job("pay")...), "still running")

	unasked := params("agent_wait", "job", "pay")
	unasked.RequestState = "pay.guess"
	testkit.Equal(t, "an answer to no form is refused", testkit.Must(c.CallTool(t.Context(), unasked)).IsError, true)
	testkit.Equal(t, "payments", s.payments(), 0)

	s.approveInInbox(told)
	testkit.Contains(t, c.call("agent_wait", "job", "pay"), "1 done", "Finished")
	testkit.Contains(t, c.refusal("agent_wait", "job", "pay"), "trawl results")

	c.call("agent", s.job("left")...)
	testkit.Check(t, c.Close())
	testkit.Contains(t, s.start("trawl", "status", "left", "--json").exits(0).stdout.String(), "canceled")
	testkit.Equal(t, "payments", s.payments(), 1)
}

func TestOnlyATrustedMCPClientLoosensApprovals(t *testing.T) {
	t.Parallel()
	s, person := newTill(newMachine(t)), newFormFiller()
	unanswered := s.mcp().refusal("agent", s.job("hasty", "ask_timeout", "0s")...)
	testkit.Contains(t, unanswered, "needs approval")
	testkit.Lacks(t, unanswered, "preapprove")

	c := s.mcpWith(person.options(), "", "--trust-client")
	c.call("agent", s.job("waived", "approve", "none", "scope", []string{"localhost"})...)
	person.replies <- decided("accept", "always")
	c.call("agent", s.job("always")...)
	testkit.Equal(t, "forms and payments", []int{len(person.shown), s.payments()}, []int{1, 2})
	testkit.Contains(t, s.start("trawl", "approvals", "list").exits(0).stdout.String(), "/pay")
}

func TestAnMCPAgentAsksMoreOftenThanOneCallCan(t *testing.T) {
	t.Parallel()
	const questions = 10
	f, person := newMachine(t), newFormFiller()
	site := testkit.NewSite(t, testkit.Pages{"/": "<h1>Colors</h1>"})
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		switch {
		case len(r.Tools) == 0:
			return testkit.NotFound()
		case r.Turn() < questions:
			return testkit.Call("ask_human", "question", fmt.Sprintf("Which color is number %d?", r.Turn()))
		}
		return testkit.Call("done", "data", r.Find(`They say: (\w+)`))
	}).URL)
	for range questions {
		person.replies <- &mcp.ElicitResult{Action: "accept", Content: map[string]any{"answer": "teal"}}
	}
	c := f.mcpWith(person.options(), laterMCP, "--allow-private", "127.0.0.1")
	testkit.Contains(t, c.call("agent", "id", "colors", "url", site.URL, "prompt", "Choose", "render", "always"), "another question")
	testkit.Contains(t, c.call("agent_wait", "job", "colors"), "1 done", "teal")
}
