package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/credentials/apitoken"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/frontend/httpapi"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func newRecord(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record URL PROMPT",
		Short: "Do a job once by hand, and save it as a flow",
		Long: `Do a job once by hand, and save it as a flow. No model is used.

The page opens in a window, or in a live view where there is no display. Do the job,
point at the answer if there is one, and press "Finish". What you type or choose that
equals a var becomes that var, and no password is stored. ` + "`trawl agent`" + ` with the same
URL and prompt then replays the flow.`,
		Example: `  trawl record tracker.example 'File the issue {{title}}' --vars title='Login fails' --secrets PASSWORD
  trawl agent tracker.example 'File the issue {{title}}' --vars title='Slow export' --secrets PASSWORD`,
		Args: cobra.ExactArgs(2),
	}
	fixed := []string{"kind", "record", "url", "urls", "prompt", "rows", "url_column", "dry_run"}
	live := cmd.Flags().Bool("live", false, "use the live view, even where a window could be opened")
	return newJobCommand(p, cmd, fixed, func(s *session, args []string) (tasks.Job, []string, error) {
		s.prefersLiveView = *live
		return tasks.Job{Kind: tasks.KindAgent, Record: true, URL: args[0], Prompt: args[1]}, args[:1], nil
	})
}

// offerPage gives the person at this command the page on which they are to show a job:
// in a window if the worker can open one, and otherwise in a live view, which is served until ctx ends.
func (p *prompter) offerPage(ctx context.Context, ask *tasks.Ask) {
	if ask.CanTakeOver && !p.prefersLiveView {
		if err := p.fleet.Asks.Answer(ctx, ask, tasks.Answer{TakeOver: true}); err != nil {
			say(p.Stderr, "No window was opened: %v", err)
			return
		}
		say(p.Stderr, `A window is opening. Do the job in it, and then press "Finish".`)
		return
	}
	token := apitoken.Token{Name: "record", Rights: []apitoken.Right{apitoken.Read, apitoken.Approve}, Value: rand.Text()}
	address, err := p.serveDashboard(ctx, token)
	if err != nil {
		say(p.Stderr, "The live view cannot be served: %v", err)
		return
	}
	say(p.Stderr, `Open the live view, do the job in it, and then press "Finish". From another machine, forward its port with ssh -L.`)
	say(p.Stderr, "  Address  http://%s/#/inbox/%s?job=%s\n  Token    %s", address, ask.ID, ask.Job, token.Value)
	if p.remote() { // where this command's user may not be allowed to answer
		say(p.Stderr, `Or press "Record" in the inbox of the fleet's own dashboard.`)
	}
}

// serveDashboard serves the fleet's dashboard on a free port of this machine, to the holder of a token, until ctx ends.
func (p *prompter) serveDashboard(ctx context.Context, token apitoken.Token) (net.Addr, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen on loopback: %w", err)
	}
	fleet := apiFleet(p.fleet.Store)
	if !p.remote() { // an embedded run keeps these in the data directory
		home := roles.LocalHome(&p.settings)
		fleet.Recipes, fleet.Flows, fleet.Allowances = roles.Recipes(home), roles.Flows(home), roles.Allowances(home)
	}
	handler := httpapi.Handler(httpapi.Config{
		Fleet: func() *httpapi.Fleet { return fleet }, Tokens: []apitoken.Token{token}, Rate: p.settings.Rate, Logger: p.log,
	})
	server := &http.Server{
		Handler:           guard.Protect(handler),
		BaseContext:       func(net.Listener) context.Context { return ctx }, // closing the server does not reach a WebSocket
		ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:          slog.NewLogLogger(p.log.Handler(), slog.LevelWarn),
	}
	p.servers.Go(func() {
		var serving sync.WaitGroup
		serving.Go(func() { _ = server.Serve(listener) }) // it ends only when the server is closed
		<-ctx.Done()
		_ = server.Close()
		serving.Wait()
	})
	return listener.Addr(), nil
}
