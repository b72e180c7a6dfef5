package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/internal/app"
	"github.com/trawlfleet/trawl/internal/attachment"
	"github.com/trawlfleet/trawl/internal/export"
	"github.com/trawlfleet/trawl/internal/wire"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// maxPictures is how many of a job's screenshots the client is shown.
	maxPictures = 4
	// maxEmbedded is how many embedded jobs run at once, since each has a store and may have a browser.
	maxEmbedded = 4
)

func (s *server) addJobTools(host *mcp.Server) {
	for kind, about := range map[tasks.Kind]string{
		tasks.KindMap:    "List a site's URLs and titles, from its sitemaps and links. search ranks them.",
		tasks.KindScrape: "Read pages as Markdown, or as data if given a prompt or a schema. A page that needs JavaScript is rendered.",
		tasks.KindCrawl:  "Follow a site's links, and read each page as scrape does. It reads about two pages a second, so give a limit.",
		tasks.KindAgent:  "Have Trawl's model pursue a prompt from a start URL in a browser. What pays, sends or deletes needs a person's approval.",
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

func (s *server) parseJob(kind tasks.Kind, arguments []byte) (launch app.Launch, err error) {
	if len(arguments) == 0 || arguments[0] != '{' {
		arguments = []byte("{}")
	}
	if launch.Job, err = tasks.ParseJob(arguments); err != nil {
		return launch, err
	}
	if launch.Job.Kind = cmp.Or(launch.Job.Kind, kind); launch.Job.Kind != kind { // or a read-only tool could act
		return launch, fmt.Errorf("kind: this tool runs a job of kind %s; leave kind out, or call another", kind)
	}
	launch.Inputs, err = attachment.Take(&launch.Job, func(path string) (*os.File, error) { return s.openFile(path, os.O_RDONLY, 0) })
	return launch, err
}

func (s *server) runJob(ctx context.Context, req *mcp.CallToolRequest, launch app.Launch) (*mcp.CallToolResult, error) {
	var latest atomic.Pointer[tasks.Event]
	launch.Listen = func(e tasks.Event) { latest.Store(&e) }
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
	run, err := s.launcher.Start(ctx, launch)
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

func progressOf(ctx context.Context, run *app.Run, latest *tasks.Event) progress {
	if run == nil {
		return progress{message: "waiting for the job to be accepted"}
	}
	summary, err := run.Status(ctx, run.ID)
	if err != nil {
		return progress{message: "waiting for the fleet"}
	}
	p := progress{done: summary.Tasks, total: summary.Tasks + summary.Open, message: "Results: " + export.DescribeCounts(summary.Counts)}
	switch {
	case latest == nil:
	case latest.Ask != "":
		p.message = "Waiting for a person to answer " + latest.Ask + " in the dashboard or in `trawl inbox`"
	case latest.Step > 0:
		p.message = strings.TrimSpace(fmt.Sprintf("Step %d %s", latest.Step, latest.Action))
	}
	return p
}

var errFull = errors.New("the output is full")

// An account gathers a job's results for a model to read.
type account struct {
	kind tasks.Kind
	id   string

	entries  []entry
	size     int
	pictures []mcp.Content
	unshown  bool // there are files, PDFs or screenshots that it does not hold
}

type entry struct {
	score float64
	text  string
}

func (a *account) add(r *tasks.Result) error {
	text := a.describe(r)
	if a.size += len(text); a.size > maxOutputBytes {
		return errFull
	}
	a.entries = append(a.entries, entry{r.Score, text})
	if shown := picture(r.Screenshot); shown != nil && len(a.pictures) < maxPictures {
		a.pictures = append(a.pictures, shown)
	} else if r.Screenshot != nil {
		a.unshown = true
	}
	a.unshown = a.unshown || r.PDF != nil || r.Files != nil
	return nil
}

func (a *account) describe(r *tasks.Result) string {
	heading := strings.TrimSpace(cmp.Or(r.FinalURL, r.URL) + " " + string(r.Change))
	switch {
	case r.Status == tasks.StatusSkipped && r.Depth > 0 && r.Change == "":
		return ""
	case r.Error != nil && r.Report == "":
		return fmt.Sprintf("%s: %s: %s\n", r.Status, heading, r.Error.Message)
	case a.kind == tasks.KindMap:
		return heading + "\t" + r.Title + "\n"
	}
	text := fmt.Sprintf("==> %s <==\n%s\n", heading, export.Describe(r))
	if len(r.Ungrounded) > 0 {
		text += "The page does not show these values: " + strings.Join(r.Ungrounded, ", ") + "\n"
	}
	return text + "\n"
}

func (a *account) output(summary *tasks.Summary) output {
	out := output{head: export.DescribeSummary(summary), fromPage: true}
	if a.size > maxOutputBytes {
		out.head += fmt.Sprintf("\nOnly the first %d MiB follow; `trawl results %s` has them all.", maxOutputBytes>>20, a.id)
	}
	if a.unshown {
		out.head += fmt.Sprintf("\nThe job has files that are not shown. `trawl results %s` saves downloads with --files DIR, and screenshots and PDFs with -o DIR/.", a.id)
	}
	slices.SortStableFunc(a.entries, func(x, y entry) int { return cmp.Compare(y.score, x.score) })
	var text strings.Builder
	for _, e := range a.entries {
		text.WriteString(e.text)
	}
	out.text = strings.TrimRight(text.String(), "\n")
	return out
}
