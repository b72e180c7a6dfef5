package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// A client is the official SDK's, connected to `trawl mcp`.
type client struct {
	*mcp.ClientSession
	t        *testing.T
	progress chan *mcp.ProgressNotificationParams
}

func (f *fleet) mcp(args ...string) *client {
	f.t.Helper()
	return f.mcpWith(&mcp.ClientOptions{}, "", args...)
}

// mcpWith connects by a version of the protocol, or for "" by the latest.
func (f *fleet) mcpWith(options *mcp.ClientOptions, version string, args ...string) *client {
	f.t.Helper()
	var stderr testkit.Buffer
	cmd := exec.CommandContext(context.Background(), filepath.Join(bin, "trawl"), append([]string{"mcp"}, args...)...)
	cmd.Env, cmd.Stderr = f.env, &stderr
	c := &client{t: f.t, progress: make(chan *mcp.ProgressNotificationParams, 1000)}
	options.ProgressNotificationHandler = func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { c.progress <- req.Params }
	transport := &mcp.CommandTransport{Command: cmd, TerminateDuration: testkit.Timeout}
	c.ClientSession = testkit.Must(mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(f.t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version}))
	f.t.Cleanup(func() {
		if err := c.Close(); err != nil || f.t.Failed() {
			f.t.Errorf("trawl mcp: %v\n%.3000s", err, stderr.String())
		}
	})
	return c
}

func params(tool string, args ...any) *mcp.CallToolParams {
	arguments := map[string]any{}
	for i := 0; i < len(args); i += 2 {
		arguments[args[i].(string)] = args[i+1]
	}
	return &mcp.CallToolParams{Name: tool, Arguments: arguments}
}

func (c *client) result(fails bool, tool string, args ...any) (text string, rest []mcp.Content) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), params(tool, args...))
	testkit.Check(c.t, err)
	text = result.Content[0].(*mcp.TextContent).Text
	if result.IsError != fails {
		c.t.Fatalf("%s: isError is %t: %.1000s", tool, result.IsError, text)
	}
	return text, result.Content[1:]
}

func (c *client) call(tool string, args ...any) string {
	c.t.Helper()
	text, _ := c.result(false, tool, args...)
	return text
}

func (c *client) refusal(tool string, args ...any) string {
	c.t.Helper()
	text, _ := c.result(true, tool, args...)
	return text
}

// hints returns the tools, and whether each reads, acts or does neither.
func (c *client) hints() map[string]string {
	hints := map[string]string{}
	for _, tool := range testkit.Must(c.ListTools(c.t.Context(), nil)).Tools {
		hints[tool.Name] = fmt.Sprintf("read-only %t, destructive %t", tool.Annotations.ReadOnlyHint, *tool.Annotations.DestructiveHint)
	}
	return hints
}

func TestAnMCPClientScrapesAndBrowses(t *testing.T) {
	t.Parallel()
	f, dir := newMachine(t), t.TempDir()
	site, _ := newApp(t)
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, func(*testkit.Request) testkit.Answer { return testkit.Call("done", "data", "Workshop") }).URL)
	url := strings.Replace(site.URL, "127.0.0.1", "localhost", 1)
	c := f.mcp("--allow-private", "localhost", "--eval", "--files", dir)
	hints := c.hints()
	const reads, acts = "read-only true, destructive false", "read-only false, destructive true"
	testkit.Equal(t, "hints", []any{len(hints), hints["map"], hints["scrape"], hints["crawl"], hints["browser_snapshot"], hints["agent"], hints["browser_click"]},
		[]any{32, reads, reads, reads, reads, acts, acts})

	testkit.Contains(t, c.call("scrape", "url", url+"/found"), "1 done", "<page>", "# Found it")
	testkit.Contains(t, c.call("map", "url", url), url+"/\tWorkshop")
	testkit.Contains(t, c.call("agent", "url", url, "prompt", "What is the title?", "render", "always"), "Workshop")
	testkit.Contains(t, c.refusal("scrape", "url", url, "kind", "agent", "prompt", "Pay"), "kind")
	testkit.Contains(t, c.refusal("crawl", "url", url, "limt", 1), "limit")

	opened := c.call("browser_open", "url", url)
	testkit.Contains(t, c.call("browser_click", "target", refIn(opened, `button "Count"`)), "Counted 1")
	testkit.Equal(t, "a value", c.call("browser_eval", "script", "clicks"), "1")
	_, pictures := c.result(false, "browser_screenshot", "file", "shot.png")
	testkit.Equal(t, "the picture", pictures[0].(*mcp.ImageContent).Data, testkit.Must(os.ReadFile(dir+"/shot.png")))
	c.call("browser_upload", "target", "[type=file]", "files", []string{dir + "/shot.png"})
	testkit.Check(t, os.Symlink(filepath.Join(bin, "trawl"), dir+"/link"))
	for _, path := range []string{filepath.Join(bin, "trawl"), "../x", "link"} {
		testkit.Contains(t, c.refusal("browser_upload", "target", "[type=file]", "files", []string{path}), "escapes")
	}
	testkit.Contains(t, c.refusal("browser_type", "target", "#q"), "needs text")
	testkit.Contains(t, c.call("browser_type", "target", "#q", "text", "lamp", "submit", true), "/found?q=lamp")
	c.call("browser_close")
}

func TestAnMCPClientIsSentNothingThatAProviderRefuses(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": `<p style="height: 9000px">Long</p><input id="q" value="kept">`})
	c := newMachine(t).mcp("--allow-private", "127.0.0.1", "--eval")
	for _, tool := range testkit.Must(c.ListTools(t.Context(), nil)).Tools {
		schema := string(testkit.Must(json.Marshal(tool.InputSchema)))
		testkit.Contains(t, schema, `"properties":{`)
		testkit.Lacks(t, schema, `"examples"`, `"type":[`, `"sha256"`, "environment variable")
	}
	text, pictures := c.result(false, "scrape", "url", site.URL, "formats", []string{"screenshot"})
	testkit.Contains(t, text, "files that are not shown")
	c.call("browser_open", "url", site.URL)
	text, more := c.result(false, "browser_screenshot", "full", true)
	testkit.Contains(t, text, "too large to show", "screenshot.png")
	testkit.Equal(t, "pictures", len(pictures)+len(more), 0)

	testkit.Contains(t, c.refusal("browser_type", "target", "#q", "text", nil), "needs text")
	testkit.Contains(t, c.refusal("browser_wait", "timeout", "3"), "timeout cannot be a JSON string")
}

func TestALineThatIsNoMessageIsAnsweredAndEndsNothing(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "trawl"), "mcp")
	cmd.Env = newMachine(t).env
	in, replies := testkit.Must(cmd.StdinPipe()), bufio.NewReader(testkit.Must(cmd.StdoutPipe()))
	testkit.Check(t, cmd.Start())
	for _, c := range []struct{ line, want string }{
		{"hello", `"code":-32700`},
		{`{"jsonrpc":"2.0","id":1,`, `"code":-32700`},
		{"42", `"code":-32600`},
		{"[]", `"code":-32600`},
		{`{"id":1,"method":"ping"}`, `"code":-32600`},
		{"\n" + `{"jsonrpc":"2.0","id":7,"method":"ping"}`, `"id":7,"result"`},
	} {
		fmt.Fprintln(in, c.line)
		testkit.Contains(t, testkit.Must(replies.ReadString('\n')), c.want)
	}
	testkit.Check(t, errors.Join(in.Close(), cmd.Wait()))
}

func TestEmbeddedMCPJobsTakeTurns(t *testing.T) {
	t.Parallel()
	const most = 4
	arrived, release := make(chan struct{}, most+1), make(chan struct{})
	mux := http.NewServeMux()
	mux.HandleFunc("/page/", func(w http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		select {
		case <-release:
		case <-r.Context().Done():
		}
		fmt.Fprint(w, "<p>Here</p>")
	})
	site, c := testkit.NewSite(t, mux), newMachine(t).mcp("--allow-private", "127.0.0.1")
	failed := make(chan bool, most+1)
	for n := range most + 1 {
		call := params("scrape", "url", fmt.Sprint(site.URL, "/page/", n), "render", "never", "nav_timeout", "2m")
		if n == most {
			call.SetProgressToken("last")
		}
		go func() {
			result, err := c.CallTool(t.Context(), call)
			failed <- err != nil || result.IsError
		}()
		if n < most {
			testkit.Receive(t, "a request", arrived)
		}
	}
	for range 2 { // the second is a heartbeat
		testkit.Contains(t, testkit.Receive(t, "progress", c.progress).Message, "waiting for the job to be accepted")
	}
	close(release)
	for range most + 1 {
		testkit.Equal(t, "a call has failed", testkit.Receive(t, "an answer", failed), false)
	}
}

func TestAnMCPClientIsNotTheOperator(t *testing.T) {
	t.Parallel()
	f, site := newMachine(t), testkit.NewSite(t, testkit.Pages{"/": "private"})
	f.setenv("HUSH", "a secret")
	c := f.mcp()
	testkit.Equal(t, "browser_eval", c.hints()["browser_eval"], "")
	testkit.Contains(t, c.refusal("scrape", "url", site.URL), "blocked", "--allow-private")
	testkit.Contains(t, c.refusal("browser_open", "url", site.URL), "--allow-private")
	testkit.Contains(t, c.refusal("browser_open", "url", "file:///etc/hostname"), "http")
	testkit.Contains(t, c.refusal("agent", "url", site.URL, "prompt", "Read it", "inputs", []string{"/etc/hostname"}), "--files")
	testkit.Contains(t, c.refusal("agent", "url", site.URL, "prompt", "Pay", "approve", "none"), "--trust-client")
	testkit.Contains(t, c.refusal("agent", "url", site.URL, "prompt", "Pay", "preapprove", []string{"*"}), "--trust-client")
	testkit.Contains(t, c.refusal("agent", "url", site.URL, "prompt", "Pay", "scope", []string{"*"}), "scope:", "--trust-client")
	testkit.Contains(t, c.refusal("scrape", "url", site.URL, "proxy", site.URL), "proxy:", "--trust-client")
	testkit.Contains(t, c.refusal("browser_open", "url", site.URL, "Profile", "bank"), "profile:", "--trust-client")
	testkit.Contains(t, c.refusal("browser_show", "profile", "bank"), "profile:", "--trust-client")
	testkit.Contains(t, c.refusal("browser_hide", "profile", "bank"), "profile:", "--trust-client")
	testkit.Contains(t, c.refusal("scrape", "url", site.URL, "secrets", []string{"HUSH"}, "headers", map[string]string{"X-Key": "{{secret:HUSH}}"}), "HUSH")
	testkit.Equal(t, "requests", site.Connections(), 0)
}

func TestAnMCPClientsRetryInheritsNoTypedHost(t *testing.T) {
	t.Parallel()
	f, site := newMachine(t), testkit.NewSite(t, http.NotFoundHandler())
	f.start("trawl", "scrape", site.URL, "--id", "typed").exits(1)
	before := site.Connections()
	testkit.Contains(t, f.mcp().refusal("scrape", "url", site.URL, "retry_of", "typed"), "blocked", "--allow-private")
	testkit.Equal(t, "connections", site.Connections(), before)
}

func TestAnMCPCallIsPagedFollowedAndCanceled(t *testing.T) {
	t.Parallel()
	f, site := newFleet(t), testkit.NewSite(t, testkit.Star(30, "<p>"+strings.Repeat("mañana ", 600)+"</p>"))
	f.allRoles()
	c := f.mcp()
	var whole string
	parts := 0
	for part := c.call("crawl", "url", site.URL); ; parts++ {
		whole += part
		cursor := regexp.MustCompile(`the cursor "(.+)"\.$`).FindStringSubmatch(part)
		if cursor == nil {
			break
		}
		part = c.call("more", "cursor", cursor[1])
	}
	testkit.Equal(t, "pages, words and parts", []any{strings.Count(whole, "==> "), strings.Count(whole, "mañana"), parts > 3}, []any{31, 30 * 600, true})
	testkit.Contains(t, c.refusal("more", "cursor", "9-9"), "no cursor")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	slow, ended := params("crawl", "url", site.URL, "id", "slow", "rate", 0.01), make(chan error)
	slow.SetProgressToken("slow")
	go func() {
		_, err := c.CallTool(ctx, slow)
		ended <- err
	}()
	testkit.Equal[any](t, "the token", testkit.Receive(t, "progress", c.progress).ProgressToken, "slow")
	cancel()
	testkit.Fails(t, <-ended, "canceled")
	results := f.start("trawl", "results", "slow", "--follow")
	testkit.Receive(t, "the job to end", results.ended)
	testkit.Contains(t, results.stderr.String(), "Job slow: canceled")
}
