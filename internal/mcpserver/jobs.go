package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/internal/app"
	"github.com/trawlfleet/trawl/internal/wire"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxEmbedded is how many embedded jobs run at once, since each has a store and may have a browser.
const maxEmbedded = 4

func (s *server) addJobTools(host *mcp.Server) {
	for kind, about := range map[tasks.Kind]string{
		tasks.KindMap:    "List a site's URLs and titles, from its sitemaps and links. search ranks them.",
		tasks.KindScrape: "Read pages as Markdown, or as data if given a prompt or a schema. A page that needs JavaScript is rendered.",
		tasks.KindCrawl:  "Follow a site's links, and read each page as scrape does. It reads about two pages a second, so give a limit.",
		tasks.KindAgent:  "Have Trawl's model pursue a prompt from a start URL in a browser. What may change something on the site needs a person's approval.",
	} {
		acts := kind == tasks.KindAgent
		s.add(host, &mcp.Tool{
			Name: string(kind), Description: about,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: !acts, DestructiveHint: new(acts)},
		}, wire.JobOf(kind), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			launch, err := s.parseJob(kind, req.Params.Arguments)
			if err != nil {
				return nil, err
			}
			return s.runJob(ctx, req, launch)
		})
	}
}

func (s *server) parseJob(kind tasks.Kind, arguments []byte) (*app.Launch, error) {
	if len(arguments) == 0 || arguments[0] != '{' {
		arguments = []byte("{}")
	}
	job, err := tasks.ParseJob(arguments)
	if err != nil {
		return nil, err
	}
	if job.Kind = cmp.Or(job.Kind, kind); job.Kind != kind { // or a read-only tool could act
		return nil, fmt.Errorf("kind: this tool runs a job of kind %s; leave kind out, or call another", kind)
	}
	if !s.TrustClient && (job.Approve == tasks.ApproveNone || len(job.Preapprove) > 0) {
		return nil, errors.New("only a person can waive approvals: leave out approve and preapprove, or have the operator start `trawl mcp --trust-client`")
	}
	return app.NewLaunch(&job, app.Person{}, func(path string) (*os.File, error) { return s.openFile(path, os.O_RDONLY, 0) })
}

func (s *server) runJob(ctx context.Context, req *mcp.CallToolRequest, launch *app.Launch) (*mcp.CallToolResult, error) {
	var latest atomic.Pointer[tasks.Event]
	var started atomic.Pointer[app.Run]
	stop := reportProgress(ctx, req, func() progress { return progressOf(ctx, started.Load(), latest.Load()) })
	defer stop()
	if s.Settings.NATSURL == "" {
		select {
		case s.embedded <- struct{}{}:
			defer func() { <-s.embedded }()
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	run, err := s.launcher.Start(ctx, launch, func(e tasks.Event) { latest.Store(&e) })
	if err != nil {
		return nil, err
	}
	defer run.Close()
	started.Store(run)
	summary, err := run.Wait()
	if stop(); err != nil {
		return nil, err
	}

	account := account{kind: launch.Job.Kind, id: run.ID}
	if _, err := run.Results(ctx, run.ID, false, account.add); err != nil && !errors.Is(err, errFull) {
		return nil, err
	}
	result := s.outputs.first(account.output(summary))
	result.Content = append(result.Content, account.pictures...)
	result.IsError = summary.Counts[tasks.StatusDone] == 0
	return result, nil
}
