// Package destination owns turning what a user names into a [sink.Sink].
package destination

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/internal/output/bucket"
	"github.com/trawlfleet/trawl/internal/output/dbtable"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/internal/output/webhook"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Delivery is one job's results on their way to one destination.
type Delivery struct {
	// ID is the same for every attempt at this delivery, and for no other delivery.
	ID string
	// Job is resolved, and has its id. Submitted is as in its summary.
	Job       *tasks.Job
	Submitted time.Time
	To        tasks.Destination
	// State is that of the last [sink.Progress], or nil at the start.
	State json.RawMessage
	// WriteWARC writes the job's archive, each record in one call, for a bucket that takes that.
	WriteWARC func(io.Writer) error
}

// An Opener opens the destinations that jobs name. It uses no file and no credential of its own process.
type Opener struct {
	// Guard dials every connection.
	Guard   *guard.Guard
	Secrets *secret.Vault
}

// Open connects to a destination. No error holds the value of a secret.
func (o Opener) Open(ctx context.Context, d Delivery) (sink.Sink, error) {
	if err := d.To.CheckFor(d.Job); err != nil {
		return nil, err
	}
	a, _ := address.Parse(d.To.To) // CheckFor has read it
	keys, err := o.Secrets.Keyring(&tasks.Job{Name: d.Job.Name, Secrets: d.To.SecretNames()})
	if err != nil {
		return nil, err
	}
	c := connection{Delivery: d, address: a, keys: keys, dial: o.Guard.DialContext, guard: o.Guard}
	return c.open(ctx)
}

// Check returns the refusal that Open would give, and changes nothing at the destination.
// It returns another error if it cannot tell.
func (o Opener) Check(ctx context.Context, job *tasks.Job, to tasks.Destination) error {
	opened, err := o.Open(ctx, Delivery{Job: job, To: to})
	if err == nil {
		opened.Close()
	}
	if refusal := asRefusal(err); refusal != nil && refusal.Field == "" {
		refusal.Field, refusal.Message = "deliver", "deliver: "+refusal.Message
	}
	return err
}

// A connection is what it takes to open one destination.
type connection struct {
	Delivery
	address *address.Address // with the placeholders of its secrets
	keys    *secret.Keyring
	dial    dbtable.DialFunc
	guard   *guard.Guard // nil for an address that the user has typed
}

func (c connection) open(ctx context.Context) (sink.Sink, error) {
	explainer := explainer{c.address.Label(), &c.keys.Strict}
	opened, err := c.openByKind(ctx)
	if err != nil {
		return nil, explainer.explain(err)
	}
	explained := explainedSink{opened, explainer}
	if asker, canAsk := opened.(sink.Asker); canAsk {
		return explainedAsker{explained, asker}, nil
	}
	return explained, nil
}

func (c connection) openByKind(ctx context.Context) (sink.Sink, error) {
	if c.address.Kind == address.Webhook {
		return c.openWebhook(ctx)
	}
	filled, err := c.fillLogin()
	if err != nil {
		return nil, err
	}
	table := dbtable.Config{Job: c.Job, Submitted: c.Submitted, Address: filled, Where: c.To.Where, Key: c.To.Key}
	switch c.address.Kind {
	case address.Postgres:
		return dbtable.OpenPostgres(ctx, table, c.dial)
	case address.SQLite:
		return dbtable.OpenSQLite(ctx, table)
	default:
		transport := c.newTransport()
		opened, err := bucket.Open(ctx, bucket.Config{
			Job: c.Job, Submitted: c.Submitted, Address: filled, Where: c.To.Where, Key: c.To.Key, State: c.State, Transport: transport,
			WriteWARC: c.WriteWARC,
		})
		if err != nil {
			transport.CloseIdleConnections()
		}
		return opened, err
	}
}

func (c connection) openWebhook(ctx context.Context) (sink.Sink, error) {
	target, key, err := c.fillWebhook()
	if err != nil {
		return nil, err
	}
	headers := map[string]string{}
	for name, value := range c.To.Headers {
		headers[name], err = c.keys.Fill(value, c.address.Server)
		if err != nil {
			return nil, err
		}
	}
	opened, err := webhook.New(webhook.Config{
		Delivery: c.ID, Job: c.Job, To: c.To, URL: target, Key: key, Headers: headers, State: c.State,
		Client: &http.Client{Transport: c.newTransport()},
	})
	if err != nil {
		return nil, err
	}
	return opened, c.guard.CheckAddress(ctx, c.address.Server)
}
