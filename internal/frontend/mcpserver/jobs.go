package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/frontend/apischema"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxEmbedded is how many embedded jobs run at once, since each has a store and may have a browser.
const maxEmbedded = 4

func (s *server) addJobTools(host *mcp.Server) {
	for kind, about := range map[tasks.Kind]string{
		tasks.KindMap:    "List a site's URLs and titles, from its sitemaps and links. search ranks them.",
		tasks.KindScrape: "Read pages as Markdown, or as data if given a prompt or a schema. A page that needs JavaScript is rendered.",
		tasks.KindCrawl: "Follow a site's links, and read each page as scrape does. It reads about two pages a second, so give a limit. " +
			"With per site, it gives one record for each site, such as its contact details.",
		tasks.KindAgent: "Have Trawl's model pursue a prompt from a start URL in a browser. " +
			"What may change something on the site needs a person's approval.",
	} {
		acts := kind == tasks.KindAgent
		arguments := apischema.JobOf(kind)
		if !s.TrustClient { // which would be refused them
			delete(arguments.Properties, "deliver")
			delete(arguments.Properties, "schedule")
		}
		s.add(host, &mcp.Tool{
			Name: string(kind), Description: about,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: !acts, DestructiveHint: new(acts)},
		}, arguments, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if req.Params.RequestState != "" {
				return s.resume(ctx, req)
			}
			return s.callJob(ctx, req, kind)
		})
	}
}

func (s *server) parseJob(kind tasks.Kind, arguments []byte) (*client.Launch, error) {
	if len(arguments) == 0 || arguments[0] != '{' {
		arguments = []byte("{}")
	}
	job, err := tasks.ParseJob(arguments)
	if err != nil {
		return nil, err
	}
	job.Kind = cmp.Or(job.Kind, kind)
	if job.Kind != kind { // or a read-only tool could act
		return nil, fmt.Errorf("kind: this tool runs a job of kind %s; leave kind out, or call another", kind)
	}
	if job.Record { // a client's form can answer a question, and cannot show a page
		return nil, errors.New("record: a person does that with `trawl record`; this tool then replays their flow")
	}
	if err := s.checkJobTrust(&job); err != nil {
		return nil, err
	}
	person := roles.Person{CanBeAsked: true, ViaModel: true}
	return client.NewLaunch(&job, person, func(path string) (*os.File, error) { return s.openFile(path, os.O_RDONLY, 0) })
}

// A job is one that the client has started. An agent's may outlast the call that started it.
type job struct {
	launch     *client.Launch
	askWatcher *client.AskWatcher
	questions  questions
	latest     atomic.Pointer[tasks.Event]
	run        atomic.Pointer[client.Run] // nil until accepted is closed
	accepted   chan struct{}

	// life ends when the job is canceled or has ended.
	life   context.Context
	cancel context.CancelFunc

	// ended is closed once the fields below are set.
	ended    chan struct{}
	output   output
	pictures []mcp.Content
	failed   bool // no result is done, or a destination lacks some
	err      error
}

// callJob starts a job and follows it. Canceling the call cancels the job.
func (s *server) callJob(ctx context.Context, req *mcp.CallToolRequest, kind tasks.Kind) (*mcp.CallToolResult, error) {
	launch, err := s.parseJob(kind, req.Params.Arguments)
	if err != nil {
		return nil, err
	}
	if launch.Job.Schedule != "" {
		return s.schedule(ctx, launch)
	}
	j := &job{
		launch: launch, askWatcher: client.NewAskWatcher(launch.Job.ID), accepted: make(chan struct{}), ended: make(chan struct{}),
		questions: questions{settled: map[string]bool{}, forms: map[string]sentForm{}},
	}
	j.life, j.cancel = context.WithCancel(s.life)
	if kind == tasks.KindAgent {
		if err := s.agents.add(j); err != nil {
			j.cancel()
			return nil, err
		}
	}
	s.running.Go(func() {
		defer j.cancel()
		defer close(j.ended)
		j.err = s.runJob(j.life, j)
	})
	defer j.cancelIfDone(ctx)
	return s.follow(ctx, req, j, 0)
}

func (s *server) schedule(ctx context.Context, launch *client.Launch) (*mcp.CallToolResult, error) {
	summary, err := s.launcher.Schedule(ctx, launch)
	if err != nil {
		return nil, err
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: export.DescribeSummary(summary)}}}, nil
}

// whileAlive returns a context that also ends with the job. Reads of its run need
// one, since they would be retried without end once the run has closed.
func (j *job) whileAlive(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(j.life, cancel)
	return ctx, func() {
		detach()
		cancel()
	}
}

// cancelIfDone cancels the job if its call was canceled.
func (j *job) cancelIfDone(call context.Context) {
	if call.Err() != nil {
		j.cancel()
		<-j.ended
	}
}

func (s *server) runJob(ctx context.Context, j *job) error {
	if s.Settings.NATSURL == "" {
		if s.embedded.Acquire(ctx, 1) != nil {
			return context.Cause(ctx)
		}
		defer s.embedded.Release(1)
	}
	run, err := s.launcher.Start(ctx, j.launch, func(e tasks.Event) {
		j.latest.Store(&e)
		j.askWatcher.Notify()
	})
	if err != nil {
		return err
	}
	defer run.Close()
	j.run.Store(run)
	close(j.accepted)
	summary, err := run.Wait()
	if err != nil {
		return err
	}
	account := account{kind: j.launch.Job.Kind, id: run.ID}
	if _, err := run.Results.Each(ctx, run.ID, false, account.add); err != nil && !errors.Is(err, errFull) {
		return err
	}
	j.output = account.output(summary)
	j.pictures = account.pictures
	j.failed = summary.Counts[tasks.StatusDone] == 0 && !account.hasDryRun || run.Undelivered() != nil
	return nil
}

// follow returns the job's results, or earlier what the client must hear of a
// question. forms is how many forms this call has been answered with so far.
func (s *server) follow(ctx context.Context, req *mcp.CallToolRequest, j *job, forms int) (*mcp.CallToolResult, error) {
	defer reportProgress(ctx, req, func(ctx context.Context) progress { return progressOf(ctx, j.run.Load(), j.latest.Load()) })()
	if j.launch.Job.Kind == tasks.KindAgent {
		if reply := s.attend(ctx, req, j, forms); reply != nil {
			return reply, nil
		}
	}
	select {
	case <-j.ended:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	s.agents.remove(j)
	if j.err != nil {
		return nil, j.err
	}
	result := s.outputs.first(j.output)
	result.Content = append(result.Content, j.pictures...)
	result.IsError = j.failed
	return result, nil
}
