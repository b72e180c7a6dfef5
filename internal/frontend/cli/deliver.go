package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/delivery"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

type deliverCommand struct {
	*session
	flags          *pflag.FlagSet
	to, secrets    []string
	cancel, detach bool
}

func newDeliver(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "deliver ID",
		Short: "Send a job's results to a destination, again or for the first time",
		Long: `Send a job's results to a destination, and wait for that.

Without --to, the deliveries that are pending are tried at once. If none is, the
results go again to the job's own destinations.`,
		Example: `  trawl deliver prices --to 'postgres://etl:{{secret:PG}}@db.example/shop?table=prices'
  trawl deliver prices --to '{"to":"https://hooks.example/prices","secret":"HOOK","on":["changed"]}'
  trawl deliver prices --cancel`,
		Args: cobra.ExactArgs(1),
	}
	c := &deliverCommand{flags: cmd.Flags()}
	c.flags.StringArrayVar(&c.to, "to", nil, "a destination's `URL`, or a JSON object as in a job's deliver")
	c.flags.StringSliceVar(&c.secrets, "secrets", nil, "variables that hold an embedded run's secrets, each `NAME` or NAME@HOST")
	c.flags.BoolVar(&c.cancel, "cancel", false, "give up the deliveries that are pending, or only those to --to")
	c.flags.BoolVar(&c.detach, "detach", false, "leave the delivery to the fleet at NATS_URL")
	return newCommand(p, cmd, jobSettings, slog.LevelWarn, func(ctx context.Context, s *session, args []string) error {
		c.session = s
		list, err := c.destinations()
		if err != nil {
			return err
		}
		return s.withJob(ctx, args[0], func(fleet *client.Fleet, summary *tasks.Summary) error {
			if c.cancel {
				return c.giveUp(ctx, fleet, summary, list)
			}
			return c.send(ctx, fleet, summary.Job, list)
		})
	})
}

// destinations checks the flags, and returns those of --to.
func (c *deliverCommand) destinations() (list tasks.Destinations, err error) {
	switch {
	case c.detach && !c.remote():
		return nil, usagef("--detach needs a fleet to leave the delivery to; set NATS_URL")
	case len(c.secrets) > 0 && c.remote():
		return nil, usagef("--secrets is for an embedded run; a fleet has its secrets in the dispatcher's TRAWL_SECRETS_FILE")
	}
	data, err := readDestinations(c.to)
	if err == nil {
		err = json.Unmarshal(data, &list)
	}
	if err != nil {
		return nil, usagef("--to: %w", err)
	}
	return list, c.checkFleetFlags(c.flags)
}

func (c *deliverCommand) send(ctx context.Context, fleet *client.Fleet, id string, list tasks.Destinations) error {
	person := roles.Person{TypedDestinations: hostsOfDestinations(list), TypedSecrets: c.secrets}
	summary, err := fleet.Redeliver(ctx, &c.settings, client.Redelivery{Job: id, To: list, Person: person, Detach: c.detach}, c.log)
	switch {
	case errors.Is(err, store.ErrNoJob):
		return usagef("the job %s never ran, so it has no results", id)
	case errors.As(err, new(*tasks.Error)):
		return usageError{err}
	case err != nil:
		return err
	}
	if err := c.printStatus(summary); err != nil {
		return err
	}
	return c.concludeDeliveries(fleet, summary)
}

func (c *deliverCommand) giveUp(ctx context.Context, fleet *client.Fleet, summary *tasks.Summary, list tasks.Destinations) error {
	var names []string
	for _, to := range list {
		names = append(names, to.To)
	}
	canceled, err := delivery.Cancel(ctx, fleet.Store, summary.Job, names...)
	if err != nil {
		return err
	}
	if len(canceled) == 0 {
		return fmt.Errorf("no such delivery is pending; `trawl status %s` lists them", summary.Job)
	}
	if err := fleet.Deliveries.Report(ctx, summary); err != nil {
		return err
	}
	return c.printStatus(summary)
}

// concludeDeliveries says what becomes of the deliveries that are left, and returns the exit status for that.
func (s *session) concludeDeliveries(fleet *client.Fleet, summary *tasks.Summary) error {
	if cause := fleet.Undelivered(summary); cause != nil {
		s.sayIn(red, fmt.Sprintf("Undelivered: %s. The results are kept. Once that is mended, run: trawl deliver %s",
			strings.TrimSuffix(oneLine(cause.Message), "."), summary.Job))
		return exitPartial
	}
	if summary.HasPendingDelivery() && s.remote() {
		say(s.Stderr, "The fleet goes on delivering, and `trawl status %s` shows how far it has come.", summary.Job)
	}
	return nil
}

// readDestinations joins the values of a flag. Each is a URL, or as JSON a destination or a list of them.
func readDestinations(values []string) (json.RawMessage, error) {
	entries := []any{}
	for _, value := range values {
		value = strings.TrimSpace(value)
		if !strings.HasPrefix(value, "{") && !strings.HasPrefix(value, "[") {
			entries = append(entries, value)
			continue
		}
		data := textfile.TidyJSON([]byte(value))
		if err := textfile.CheckJSON(data); err != nil {
			return nil, fmt.Errorf("a destination is %w", err) // it is not quoted, since it may hold a password
		}
		for _, entry := range asList(data) {
			entries = append(entries, entry)
		}
	}
	return json.Marshal(entries)
}
