package mcpserver

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	progressInterval = 250 * time.Millisecond
	// heartbeat is how often a client hears of a call that has no news, so that it goes on waiting.
	heartbeat = 5 * time.Second
)

type progress struct {
	done, total int // 0 if unknown
	message     string
}

// reportProgress tells a client that has asked for it what look says, until stop is called.
// stop also ends look's context, since a read of a run that has closed is retried until then.
func reportProgress(ctx context.Context, req *mcp.CallToolRequest, look func(context.Context) progress) (stop func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	var last progress
	var told time.Time
	var sent float64
	return stopwatch.Every(ctx, progressInterval, func(ctx context.Context) {
		now := look(ctx)
		if now == last && time.Since(told) < heartbeat {
			return
		}
		const step = 0.001 // the protocol has each notification's figure rise
		last, told, sent = now, time.Now(), max(sent+step, float64(now.done))
		params := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: sent, Message: now.message}
		if float64(now.total) >= sent {
			params.Total = float64(now.total)
		}
		_ = req.Session.NotifyProgress(ctx, params) // or the client has gone
	})
}

func progressOf(ctx context.Context, run *client.Run, latest *tasks.Event) progress {
	if run == nil {
		return progress{message: "waiting for the job to be accepted"}
	}
	summary, err := run.Jobs.Status(ctx, run.ID)
	if err != nil {
		return progress{message: "waiting for the fleet"}
	}
	p := progress{done: summary.Tasks, total: summary.Tasks + summary.Open, message: "Results: " + export.DescribeCounts(summary.Counts)}
	switch {
	case len(summary.Waiting) > 0:
		p.message = export.DescribeWait(summary.Waiting[0])
	case latest == nil:
	case latest.Ask != "":
		p.message = "Waiting for a person to answer " + latest.Ask + " in the dashboard or in `trawl inbox`"
	case latest.Step > 0:
		p.message = strings.TrimSpace(fmt.Sprintf("Step %d %s", latest.Step, latest.Action))
	}
	return p
}
