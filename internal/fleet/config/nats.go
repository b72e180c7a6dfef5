package config

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/store/streams"
)

// NATSSettings are the credentials for NATS, under the names that its own command line uses.
type NATSSettings struct {
	User, Password, Token string
	Creds, NKey, Inbox    string
	TLS                   TLSFiles
}

func (n *NATSSettings) register(f *pflag.FlagSet) {
	f.StringVar(&n.User, "nats-user", "", "the NATS user, whose password comes from $NATS_PASSWORD")
	f.StringVar(&n.Creds, "nats-creds", "", "a NATS credentials `file`, with a JWT and its seed")
	f.StringVar(&n.NKey, "nats-nkey", "", "a `file` with the seed of a NATS nkey")
	f.StringVar(&n.Inbox, "nats-inbox", "", "the `subject` under which NATS replies (default: _INBOX.USER)")
	n.TLS.register(f, "nats", "NATS")
}

var (
	subjectToken = regexp.MustCompile(`^[\w-]+$`)
	plainSubject = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
)

// NATSConfig checks the settings for the NATS server at NATS_URL, or else at the default address.
func (s *Settings) NATSConfig() (cfg streams.Config, err error) {
	n := s.NATS
	cfg = streams.Config{URL: cmp.Or(s.NATSURL, DefaultNATSAddress), Access: streams.Access{
		User: n.User, Password: n.Password, Token: n.Token, CredsFile: n.Creds, NKeyFile: n.NKey,
		CAFile: n.TLS.CA, CertFile: n.TLS.Cert, KeyFile: n.TLS.Key, Inbox: n.Inbox,
	}}
	user := n.User
	for server := range strings.SplitSeq(strings.TrimSuffix(cfg.URL, ","), ",") {
		u, ok := ParseServer(strings.TrimSpace(server), "nats")
		if !ok || u.Host == "" {
			return cfg, badURL("NATS_URL", "nats://127.0.0.1:4222")
		}
		if _, named := u.User.Password(); named { // otherwise it is a token
			user = u.User.Username()
		}
	}
	if n.Inbox == "" && subjectToken.MatchString(user) {
		cfg.Access.Inbox = "_INBOX." + user
	}
	switch {
	case n.Password != "" && n.User == "":
		err = BadSetting("NATS_PASSWORD", errors.New("it needs NATS_USER"))
	case n.Creds != "" && n.NKey != "":
		err = BadSetting("NATS_NKEY", errors.New("the file in NATS_CREDS has a seed of its own; set one of the two"))
	case n.Inbox != "" && !plainSubject.MatchString(n.Inbox):
		err = BadSetting("NATS_INBOX", errors.New("it must be a subject without wildcards, like _INBOX.mapper"))
	default:
		_, err = n.TLS.config("NATS")
	}
	return cfg, cmp.Or(err, checkFile("NATS_CREDS", n.Creds), checkFile("NATS_NKEY", n.NKey))
}

// NATSAdvice says what to do about a failure to open the store.
func NATSAdvice(err error) string {
	switch text := err.Error(); {
	case errors.Is(err, streams.ErrUnauthorized):
		return "check NATS_USER and NATS_PASSWORD, or NATS_TOKEN, NATS_CREDS or NATS_NKEY"
	case errors.Is(err, streams.ErrNotPermitted) && strings.Contains(text, ".CREATE."):
		return "start a dispatcher, which creates the streams"
	case errors.Is(err, streams.ErrNotPermitted):
		return "give the user the permissions of its role, and check NATS_INBOX"
	case errors.Is(err, streams.ErrUnfit):
		return "or give Trawl another account"
	case IsTLSError(err):
		return "check NATS_CA, and NATS_CERT and NATS_KEY if the server asks for a client's certificate"
	}
	return "check NATS_URL, or unset it to run without a fleet"
}
