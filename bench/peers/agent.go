//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/demosite"
)

const agentTask = "Sign in as " + demosite.User + " with the password " + demosite.Password + ", and export the orders of March as CSV."

// A step clicks an element, or types text into it.
type step struct{ role, name, text string }

// steps are the nine that follow the opening of the demo site's portal.
var steps = []step{
	{role: "button", name: "Accept cookies"},
	{role: "textbox", name: "User name", text: demosite.User},
	{role: "textbox", name: "Password", text: demosite.Password},
	{role: "button", name: "Sign in"},
	{role: "link", name: "Orders"},
	{role: "combobox", name: "Month"},
	{role: "option", name: "March"},
	{role: "button", name: "Apply"},
	{role: "button", name: "Export CSV"},
}

// refIn returns the ref of the step's element in either tool's snapshot.
func (s step) refIn(snapshot string) (string, error) {
	m := regexp.MustCompile(regexp.QuoteMeta(fmt.Sprintf("%s %q", s.role, s.name)) + `.*?\[ref=(\w+)\]`).FindStringSubmatch(snapshot)
	if m == nil {
		return "", fmt.Errorf("there is no %s %q in:\n%s", s.role, s.name, snapshot)
	}
	return m[1], nil
}

// shown counts the bytes of a task's prompts, and those of them that are new views of the page.
type shown struct{ prompts, views atomic.Int64 }

// agent has each contender take the same steps. Neither waits for a model.
func (b *bench) agent(ctx context.Context) error {
	server, err := b.node(ctx, "node_modules/@playwright/mcp/cli.js")
	if err != nil {
		return err
	}
	browser, err := findBrowser()
	if err != nil {
		return err
	}
	var exports atomic.Int64
	portal := demosite.New()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/documents/orders.csv" && r.FormValue("from") == "01/03/2026" {
			exports.Add(1)
		}
		portal.ServeHTTP(w, r)
	}))
	defer site.Close()

	var ours, theirs shown
	model := harness.NewModel(func(r *testkit.Request) testkit.Answer {
		ours.prompts.Add(int64(len(harness.Prompt(r))))
		ours.views.Add(int64(len(r.Last())))
		return nextCall(r)
	})
	defer model.Close()
	trawl := b.trawlWith("agent", site.URL+"/portal/", agentTask, "--allow-private", "localhost", "--verify", "files=1")
	trawl.env = []string{"LLM_BASE_URL=" + model.URL}
	playwright := contender{
		name:    "Playwright MCP",
		command: append(server, "--headless", "--isolated", "--no-sandbox", "--codegen", "none", "--executable-path", browser),
		drive: func(ctx context.Context, cmd *exec.Cmd) error {
			return driveMCP(ctx, cmd, site.URL+"/portal/", &theirs)
		},
	}

	s, err := b.race(ctx, "10 steps in "+filepath.Base(browser), func(string, []byte) error {
		if exports.Swap(0) != 1 {
			return errors.New("it did not export the orders of March")
		}
		return nil
	}, trawl, playwright)
	if _, ran := s[playwright.name]; !ran {
		return err
	}
	runs := int64(b.runs)
	b.Say("Each exported the file. Bytes in all prompts: %d and %d. In views of the page, each counted once: %d and %d.",
		ours.prompts.Load()/runs, theirs.prompts.Load()/runs, ours.views.Load()/runs, theirs.views.Load()/runs)
	b.wantLead(s, playwright.name, wallTime, 2)
	lead := ratio(theirs.prompts.Load(), ours.prompts.Load())
	b.Want(lead >= 3, "%s shows a model %.2f times Trawl's bytes; the target is 3", playwright.name, lead)
	return nil
}

// nextCall is the model of Trawl's agent.
func nextCall(r *testkit.Request) testkit.Answer {
	if r.Turn() >= len(steps) {
		return testkit.Done("file", "I have exported the orders.")
	}
	s := steps[r.Turn()]
	switch ref, err := s.refIn(r.Last()); {
	case err != nil:
		return testkit.Call("give_up", "why", err.Error())
	case s.text != "":
		return testkit.Call("type", "ref", ref, "text", s.text)
	default:
		return testkit.Call("click", "ref", ref)
	}
}

// A conversation is what a client of Playwright MCP would send its model on each turn.
type conversation struct {
	*mcp.ClientSession
	dir   string
	shown *shown
	size  int
	page  string // the last snapshot
}

func driveMCP(ctx context.Context, cmd *exec.Cmd, url string, shown *shown) (err error) {
	cmd.Stdout = nil // the transport takes it
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	c := &conversation{ClientSession: session, dir: cmd.Dir, shown: shown, size: len(agentTask)}
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		definition := map[string]any{"name": tool.Name, "description": tool.Description, "parameters": tool.InputSchema}
		c.size += len(testkit.Must(json.Marshal(definition)))
	}

	if err := c.call(ctx, "browser_navigate", map[string]any{"url": url}); err != nil {
		return err
	}
	for _, s := range steps {
		if err := c.take(ctx, s); err != nil {
			return err
		}
	}
	shown.prompts.Add(int64(c.size)) // for the answer
	return nil
}

// take asks for a snapshot only if the last one lacks the step's element.
func (c *conversation) take(ctx context.Context, s step) error {
	ref, err := s.refIn(c.page)
	if err != nil {
		err = c.call(ctx, "browser_snapshot", map[string]any{})
		if err == nil {
			ref, err = s.refIn(c.page)
		}
	}
	switch {
	case err != nil:
		return err
	case s.text != "":
		return c.call(ctx, "browser_type", map[string]any{"target": ref, "text": s.text})
	default:
		return c.call(ctx, "browser_click", map[string]any{"target": ref})
	}
}

var snapshotLink = regexp.MustCompile(`\[Snapshot\]\((.*?)\)`)

// call is one turn. A snapshot that the reply names as a file is read, without a turn for that.
func (c *conversation) call(ctx context.Context, tool string, args map[string]any) error {
	c.shown.prompts.Add(int64(c.size))
	result, err := c.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return err
	}
	var reply strings.Builder
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			reply.WriteString(text.Text)
		}
	}
	if result.IsError {
		return fmt.Errorf("%s: %s", tool, reply.String())
	}
	if link := snapshotLink.FindStringSubmatch(reply.String()); link != nil {
		snapshot, err := os.ReadFile(filepath.Join(c.dir, link[1]))
		if err != nil {
			return err
		}
		reply.Write(snapshot)
	}
	if strings.Contains(reply.String(), "[ref=") {
		c.page = reply.String()
	}
	c.size += len(tool) + len(testkit.Must(json.Marshal(args))) + reply.Len()
	c.shown.views.Add(int64(reply.Len()))
	return nil
}
