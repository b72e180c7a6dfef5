package destination

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Typed opens the table or the bucket that a user has typed after -o. That is for their
// own process, so it passes no guard, may name their files and hold their password, and heeds their variables.
type Typed struct {
	// Variable returns a variable of the environment. One that is set is the secret of its name.
	Variable func(name string) string
	// SecretsFile has any other secret. It may be "".
	SecretsFile string
}

// IsTyped reports whether the value of -o is for [Typed], as opposed to a file that is written whole.
func IsTyped(output string) bool { return address.IsURL(output) || address.IsSQLite(output) }

// Open connects to a destination, and changes nothing there before the first Flush. No error holds a password.
func (t Typed) Open(ctx context.Context, d Delivery) (sink.Sink, error) {
	a, err := address.ParseTyped(d.To.To)
	switch {
	case err != nil:
		return nil, sink.Refusef("-o %v", err)
	case a.Kind == address.Webhook:
		return nil, sink.Refusef("-o takes a file, a table or a bucket; send results to a webhook with --deliver")
	}
	if err := t.addUsualVariables(a); err != nil {
		return nil, err
	}
	keys, err := t.fillFromEnvironment(a, d.Job)
	if err != nil {
		return nil, err
	}
	if a.Kind == address.S3 && a.User != "" && a.User == t.Variable("AWS_ACCESS_KEY_ID") {
		a.SessionToken = t.Variable("AWS_SESSION_TOKEN")
	}
	if a.SessionToken != "" {
		keys.Strict.Add(a.SessionToken, secret.Masked)
	}
	dialer := &net.Dialer{Timeout: 20 * time.Second}
	return connection{Delivery: d, address: a, keys: keys, dial: dialer.DialContext}.open(ctx)
}

// addUsualVariables takes what an address leaves out from the variables that psql and aws read.
func (t Typed) addUsualVariables(a *address.Address) (err error) {
	if a.Kind == address.Postgres && a.Password == "" {
		a.Password = t.Variable("PGPASSWORD")
	}
	if a.Kind != address.S3 {
		return nil
	}
	if a.User == "" {
		a.User, a.Password = t.Variable("AWS_ACCESS_KEY_ID"), t.Variable("AWS_SECRET_ACCESS_KEY")
	}
	if (a.User == "") != (a.Password == "") {
		return sink.Refusef("-o needs both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and only one is set")
	}
	if endpoint := cmp.Or(t.Variable("AWS_ENDPOINT_URL_S3"), t.Variable("AWS_ENDPOINT_URL")); endpoint != "" && !a.HasEndpoint {
		a.HasEndpoint = true
		a.Server, err = address.ParseEndpoint(endpoint)
	}
	if err != nil {
		return sink.Refusef("AWS_ENDPOINT_URL %v", err)
	}
	if a.HasEndpoint { // at Amazon the bucket is asked, since it may be in another region than the user's
		a.Region = cmp.Or(a.Region, t.Variable("AWS_REGION"), t.Variable("AWS_DEFAULT_REGION"))
	}
	return nil
}

// fillFromEnvironment puts variables in the place of an address's placeholders, and returns a keyring for the others.
func (t Typed) fillFromEnvironment(a *address.Address, job *tasks.Job) (*secret.Keyring, error) {
	var others []string
	fill := func(name string) string {
		if t.Variable(name) == "" {
			others = append(others, name)
			return secretref.For(name)
		}
		return t.Variable(name)
	}
	a.User, a.Password = secretref.Replace(a.User, fill), secretref.Replace(a.Password, fill)

	vault := &secret.Vault{}
	if len(others) > 0 {
		var err error
		vault, err = secret.Open(t.SecretsFile)
		if err != nil {
			return nil, fmt.Errorf("TRAWL_SECRETS_FILE: %w", err)
		}
	}
	for _, name := range others {
		if !vault.Has(name) {
			return nil, tasks.Errorf(tasks.CodeNoSecret, "-o uses the secret %s; set that variable, or add it to TRAWL_SECRETS_FILE", name)
		}
	}
	keys, err := vault.Keyring(&tasks.Job{Name: job.Name, Secrets: others})
	if err == nil && a.Password != "" && secretref.Names(a.Password) == nil {
		keys.Strict.Add(a.Password, secret.Masked)
	}
	return keys, err
}
