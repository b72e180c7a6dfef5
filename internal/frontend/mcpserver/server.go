// Package mcpserver owns `trawl mcp`: the tools by which an MCP client runs jobs
// and drives the hands-on browser.
//
// The client is a model. Its URLs are not the operator's, it reads no secret
// from the environment, it reaches only the files of one directory, and it
// answers no question of an agent.
package mcpserver

import (
	"context"
	_ "embed"
	"io"
	"log/slog"
	"os"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/frontend/apischema"
	"github.com/trawlfleet/trawl/internal/frontend/browsercmd"
)

//go:embed instructions.txt
var instructions string

// Config describes a server.
type Config struct {
	Settings *config.Settings
	Version  string

	// Eval offers the tool that runs a client's JavaScript in the page.
	Eval bool
	// TrustClient lets the client do what trust.go otherwise refuses, and lets a form allow a request for good.
	TrustClient bool
	// CannotApprove withholds the forms, and the browser's tools, which ask for no approval.
	CannotApprove bool
	// Files holds the only files that a client may name. If it is nil, there are none.
	Files *os.Root

	Logger *slog.Logger
}

type server struct {
	Config
	launcher *client.Launcher
	outputs  outputs
	embedded *semaphore.Weighted // a place for each job that runs in this process
	agents   agents
	running  sync.WaitGroup // counts the running jobs, which may outlast their calls

	// life ends when the client has gone, and with it every call and job.
	life context.Context
}

// Run serves one client until it hangs up or ctx ends. Either cancels its jobs.
func Run(ctx context.Context, cfg Config, in io.Reader, out io.Writer) error {
	life, end := context.WithCancel(ctx)
	defer end()
	host, closeHost, err := open(life, cfg)
	if err != nil {
		return err
	}
	defer closeHost()
	if err := host.Run(life, newTransport(in, out, end)); life.Err() == nil {
		return err
	}
	return nil
}

// open returns a server with its tools. closeHost cancels its jobs, as the end of ctx does, and waits for them.
func open(ctx context.Context, cfg Config) (host *mcp.Server, closeHost func(), err error) {
	launcher, err := client.NewLauncher(ctx, cfg.jobSettings(), cfg.Logger)
	if err != nil {
		return nil, nil, err
	}
	life, end := context.WithCancel(ctx)
	s := &server{
		Config: cfg, launcher: launcher, life: life, embedded: semaphore.NewWeighted(maxEmbedded),
		outputs: outputs{kept: map[int]output{}},
	}
	closeBrowser := func() {}
	closeHost = func() {
		end()
		closeBrowser()
		s.running.Wait() // before the launcher closes, which would leave a fleet's jobs running
		launcher.Close()
	}
	about := &mcp.Implementation{Name: "trawl", Title: "Trawl", Version: cfg.Version}
	host = mcp.NewServer(about, &mcp.ServerOptions{Instructions: instructions})
	s.addJobTools(host)
	s.addAgentWait(host)
	s.addMore(host)
	if cfg.CannotApprove {
		return host, closeHost, nil
	}
	options := browsercmd.DriverOptions{Name: "mcp", OpenFile: s.openFile}
	browser, closeDriver, err := browsercmd.OpenDriver(ctx, cfg.Settings, options, cfg.Logger)
	if err != nil {
		closeHost()
		return nil, nil, err
	}
	closeBrowser = closeDriver
	s.addBrowserTools(host, browser)
	return host, closeHost, nil
}

// A handler's error is the tool's, which the model reads, and not the protocol's.
type handler func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error)

func (s *server) add(host *mcp.Server, tool *mcp.Tool, arguments *jsonschema.Schema, handle handler) {
	tool.InputSchema = apischema.ForTool(arguments)
	host.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.life, cancel)()
		result, err := handle(ctx, req)
		if err != nil {
			result = &mcp.CallToolResult{}
			result.SetError(err)
		}
		return result, nil
	})
}
