//go:build clients

package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/lampshop"
)

// A dropIn is `trawl serve` beside a shop, with the environment in which Firecrawl's clients find both.
type dropIn struct {
	t     *testing.T
	shop  *lampshop.Shop
	env   []string
	hooks *testkit.Buffer // the bodies that the webhook has been sent
}

func newDropIn(t *testing.T) *dropIn {
	t.Helper()
	d := &dropIn{t: t, shop: lampshop.New(t), hooks: &testkit.Buffer{}}
	hook := testkit.NewSite(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(d.hooks, r.Body) }))
	f := newMachine(t)
	f.setenv("TRAWL_API_TOKEN", "fc-test")
	api := f.serve("--searxng-url", d.shop.Search.URL, "--llm-base-url", d.shop.Model.URL, "--llm-model", "scripted")
	d.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LANGSMITH_TRACING=false", "DO_NOT_TRACK=1",
		"FIRECRAWL_API_URL=" + api, "FIRECRAWL_API_KEY=fc-test", "SHOP=" + d.shop.URL, "HOOK=" + hook.URL,
	}
	return d
}

// command runs in an empty directory, so that no client finds a .env.
func (d *dropIn) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.t.Context(), program, args...)
	cmd.Env, cmd.Dir = d.env, d.t.TempDir()
	return cmd
}

// runSuite runs a client's own tests, one of which has a webhook that names the client.
func (d *dropIn) runSuite(client, program string, args ...string) {
	d.t.Helper()
	out, err := d.command(program, args...).CombinedOutput()
	d.t.Logf("%.20000s", out)
	testkit.Check(d.t, err)
	testkit.Eventually(d.t, "the webhook hears of the end", func() bool { return strings.Contains(d.hooks.String(), `"crawl.completed"`) })
	testkit.Contains(d.t, d.hooks.String(), `"metadata":{"from":"`+client+`"}`)
}

func inTools(path string) string {
	return testkit.Must(filepath.Abs(filepath.Join("..", "tools", path)))
}

func TestClientsInPython(t *testing.T) {
	t.Parallel()
	newDropIn(t).runSuite("python", inTools(".venv-clients/bin/python"), "-B", "-W", "ignore", inTools("clients/test_clients.py"))
}

func TestClientsInJavaScript(t *testing.T) {
	t.Parallel()
	newDropIn(t).runSuite("js", "node", "--experimental-websocket", inTools("clients/sdk.test.mjs"))
}

func TestClientsOverMCP(t *testing.T) {
	t.Parallel()
	d := newDropIn(t)
	server := &mcp.CommandTransport{Command: d.command("node", inTools("node_modules/firecrawl-mcp/dist/index.js"))}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), server, nil)
	testkit.Check(t, err)
	defer session.Close()
	call := func(tool, arguments string) string {
		t.Helper()
		arguments = strings.ReplaceAll(arguments, "SHOP", d.shop.URL)
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "firecrawl_" + tool, Arguments: json.RawMessage(arguments)})
		testkit.Check(t, err)
		text := result.Content[0].(*mcp.TextContent).Text
		testkit.Equal(t, "an error in "+text, result.IsError, false)
		return strings.ReplaceAll(text, d.shop.URL, "SHOP")
	}
	idIn := func(text string) string {
		var job struct{ ID string }
		testkit.Check(t, json.Unmarshal([]byte(text), &job))
		return `{"id":"` + job.ID + `"}`
	}
	const lamp = `"schema":{"type":"object","properties":{"name":{"type":"string"},"price":{"type":"number"}}}`

	page := call("scrape", `{"url":"SHOP/lamps/desk","formats":["markdown","summary","json"],"jsonOptions":{`+lamp+`},"maxAge":1000}`)
	testkit.Contains(t, page, "Price: $49.5", "A page about Desk lamp.", `"price": 49.5`)
	testkit.Contains(t, call("scrape", `{"url":"SHOP/form","actions":[{"type":"click","selector":"#greet"}]}`), "Hello,")
	testkit.Contains(t, call("map", `{"url":"SHOP/","search":"floor"}`), "SHOP/lamps/floor")
	testkit.Contains(t, call("search", `{"query":"lamps","sources":[{"type":"web"}]}`), "A lamp for floors")
	testkit.Contains(t, call("extract", `{"urls":["SHOP/lamps/floor"],"prompt":"The lamp",`+lamp+`}`), `"price": 120`)

	crawl := call("crawl", `{"url":"SHOP/lamps/","limit":5,"scrapeOptions":{"formats":["markdown"]}}`)
	testkit.Contains(t, crawl, `"status": "completed"`, "Price: $49.5", "Price: $120")
	testkit.Contains(t, call("check_crawl_status", idIn(crawl)), "Price: $120")

	agent := idIn(call("agent", `{"urls":["SHOP/lamps/desk"],"prompt":"What does it cost?",`+lamp+`}`))
	testkit.Eventually(t, "the agent has its answer", func() bool { return strings.Contains(call("agent_status", agent), `"price": 49.5`) })

	file := filepath.Join(t.TempDir(), "offer.html")
	testkit.Check(t, os.WriteFile(file, []byte("<h1>Wall lamp</h1><p>Price: $30"), 0o600))
	testkit.Contains(t, call("parse", `{"filePath":"`+file+`"}`), "# Wall lamp")
}
