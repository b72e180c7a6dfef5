package streams

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/user"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// Access is how a connection proves who it is, and checks the server. The zero
// Access sends what the URL holds, and trusts the system's authorities.
type Access struct {
	User, Password, Token string
	// CredsFile holds a JWT with its seed, and NKeyFile a seed alone.
	CredsFile, NKeyFile string
	// Any of these three turns TLS on. They are read again for each connection,
	// so a certificate can be renewed in place.
	CAFile, CertFile, KeyFile string
	// Inbox starts the subjects of replies, so that permissions can keep one
	// user from hearing another's. Default: _INBOX.
	Inbox string
}

func (a Access) options() ([]nats.Option, error) {
	options := []nats.Option{nats.UserInfo(a.User, a.Password), nats.Token(a.Token)}
	if a.CredsFile != "" {
		options = append(options, nats.UserCredentials(a.CredsFile))
	}
	if a.NKeyFile != "" {
		nkey, err := nats.NkeyOptionFromSeed(a.NKeyFile)
		if err != nil {
			return nil, fmt.Errorf("read the nkey's seed: %w", err)
		}
		options = append(options, nkey)
	}
	if a.CAFile != "" {
		options = append(options, nats.RootCAs(a.CAFile))
	}
	if a.CertFile != "" {
		options = append(options, nats.ClientCert(a.CertFile, a.KeyFile))
	}
	if a.Inbox != "" {
		options = append(options, nats.CustomInboxPrefix(a.Inbox))
	}
	return options, nil
}

// Errors for a server that is up, and refuses access.
var (
	ErrUnauthorized = errors.New("the server did not accept the credentials")
	ErrNotPermitted = errors.New("this NATS user is not permitted")
)

var violation = regexp.MustCompile(`(?i)violation for (publish|subscription) to ("[^"]*")`)

// asRefusal returns an error if the server has refused access, or the client has rejected its certificate. Otherwise it returns nil.
func asRefusal(err error) error {
	if err == nil {
		return nil
	}
	switch m := violation.FindStringSubmatch(err.Error()); {
	case m != nil && strings.EqualFold(m[1], "publish"):
		return fmt.Errorf("%w to publish to %s", ErrNotPermitted, m[2])
	case m != nil:
		return fmt.Errorf("%w to subscribe to %s", ErrNotPermitted, m[2])
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired), errors.Is(err, nats.ErrAuthRevoked):
		return fmt.Errorf("%w (%w)", ErrUnauthorized, err)
	case strings.Contains(err.Error(), "tls: "): // the client does not keep its type
		return err
	}
	return nil
}

// refusals remembers the server's last refusal. That arrives separately from the request
// that caused it, which merely times out.
type refusals struct {
	mu           sync.Mutex
	last         error
	at, reported time.Time
}

// note records a refusal, and reports whether it is time to log one.
func (r *refusals) note(refusal error) (report bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last, r.at = refusal, time.Now()
	report = r.at.Sub(r.reported) > time.Minute
	if report {
		r.reported = r.at
	}
	return report
}

// explain runs call. If that times out, and a refusal came meanwhile, the refusal is its error.
func (r *refusals) explain(call func() error) error {
	began := time.Now()
	err := call()
	if !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, nats.ErrTimeout) {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.at.After(began) {
		return r.last
	}
	return err
}

// hear records and logs an error that the client reported outside any call.
func (c *Conn) hear(err error) {
	refusal := asRefusal(err)
	if refusal != nil && c.refusals.note(refusal) && c.cfg.Wait {
		c.cfg.Logger.Warn("access to NATS has failed", "error", refusal)
		return
	}
	c.cfg.Logger.Debug("NATS reported an error", "error", err)
}

// Identity names this process's system user, and its NATS user if it has one.
func (c *Conn) Identity() string {
	var names []string
	if system, err := user.Current(); err == nil {
		names = append(names, system.Username)
	}
	natsUser := c.cfg.Access.User
	if u, err := url.Parse(c.cfg.URL); err == nil {
		if _, hasPassword := u.User.Password(); hasPassword { // a name alone is a token
			natsUser = u.User.Username()
		}
	}
	if natsUser != "" {
		names = append(names, "NATS user "+natsUser)
	}
	return strings.Join(names, ", ")
}
