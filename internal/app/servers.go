package app

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/queue"
)

// No error in this file quotes a setting. A URL may hold a password, and a key
// is easily pasted where the name of its file belongs.

// TLSFiles name the PEM files for a connection.
type TLSFiles struct{ CA, Cert, Key string }

func (t *TLSFiles) register(f *pflag.FlagSet, prefix, server string) {
	f.StringVar(&t.CA, prefix+"-ca", "", "a `file` of the authorities that vouch for "+server+" (default: the system's)")
	f.StringVar(&t.Cert, prefix+"-cert", "", "a `file` with this client's certificate for "+server)
	f.StringVar(&t.Key, prefix+"-key", "", "a `file` with that certificate's private key")
}

// config returns nil if no file is named. prefix starts the variables' names.
func (t TLSFiles) config(prefix string) (*tls.Config, error) {
	if t == (TLSFiles{}) {
		return nil, nil
	}
	config := &tls.Config{}
	if t.CA != "" {
		pem, err := os.ReadFile(t.CA)
		if config.RootCAs = x509.NewCertPool(); err != nil {
			return nil, unreadable(prefix+"_CA", err)
		} else if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, badSetting(prefix+"_CA", errors.New("its file holds no certificate in PEM"))
		}
	}
	if (t.Cert == "") != (t.Key == "") {
		return nil, SettingsError{fmt.Errorf("%s_CERT and %[1]s_KEY go together; set both or neither", prefix)}
	}
	if t.Cert == "" {
		return config, nil
	}
	if err := cmp.Or(checkFile(prefix+"_CERT", t.Cert), checkFile(prefix+"_KEY", t.Key)); err != nil {
		return nil, err
	}
	// Read for each connection, so that it can be renewed in place.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(t.Cert, t.Key)
		return &pair, err
	}
	if _, err := config.GetClientCertificate(nil); err != nil {
		return nil, badSetting(prefix+"_CERT and "+prefix+"_KEY", err)
	}
	return config, nil
}

func checkFile(env, path string) error {
	if path == "" {
		return nil
	}
	_, err := os.ReadFile(path)
	return unreadable(env, err)
}

func unreadable(env string, err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return badSetting(env, fmt.Errorf("the file that it names cannot be read: %w", err))
}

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
	tlsWords     = regexp.MustCompile(`tls|x509|secure connection`)
	subjectToken = regexp.MustCompile(`^[\w-]+$`)
	plainSubject = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
)

// natsConfig checks the settings for the NATS server at NATS_URL, or else at the default address.
func (s *Settings) natsConfig() (cfg queue.Config, err error) {
	n := s.NATS
	cfg = queue.Config{URL: cmp.Or(s.NATSURL, DefaultNATSAddress), Access: queue.Access{
		User: n.User, Password: n.Password, Token: n.Token, CredsFile: n.Creds, NKeyFile: n.NKey,
		CAFile: n.TLS.CA, CertFile: n.TLS.Cert, KeyFile: n.TLS.Key, Inbox: n.Inbox,
	}}
	user := n.User
	for server := range strings.SplitSeq(strings.TrimSuffix(cfg.URL, ","), ",") {
		u, ok := parseServer(strings.TrimSpace(server), "nats")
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
		err = badSetting("NATS_PASSWORD", errors.New("it needs NATS_USER"))
	case n.Creds != "" && n.NKey != "":
		err = badSetting("NATS_NKEY", errors.New("the file in NATS_CREDS has a seed of its own; set one of the two"))
	case n.Inbox != "" && !plainSubject.MatchString(n.Inbox):
		err = badSetting("NATS_INBOX", errors.New("it must be a subject without wildcards, like _INBOX.mapper"))
	default:
		_, err = n.TLS.config("NATS")
	}
	return cfg, cmp.Or(err, checkFile("NATS_CREDS", n.Creds), checkFile("NATS_NKEY", n.NKey))
}

// natsAdvice says what to do about a failure to open the queue.
func natsAdvice(err error) string {
	switch text := err.Error(); {
	case errors.Is(err, queue.ErrUnauthorized):
		return "check NATS_USER and NATS_PASSWORD, or NATS_TOKEN, NATS_CREDS or NATS_NKEY"
	case errors.Is(err, queue.ErrNotPermitted) && strings.Contains(text, ".CREATE."):
		return "start a dispatcher, which creates the streams"
	case errors.Is(err, queue.ErrNotPermitted):
		return "give the user the permissions of its role, and check NATS_INBOX"
	case isTLS(err):
		return "check NATS_CA, and NATS_CERT and NATS_KEY if the server asks for a client's certificate"
	}
	return "check NATS_URL, or unset it to run without a fleet"
}

// isTLS goes by the text, since neither client keeps the error's type.
func isTLS(err error) bool { return tlsWords.MatchString(err.Error()) }

// parseServer refuses a URL in which an unescaped password would pass for the
// host, and so be looked up, dialed and quoted.
func parseServer(raw, scheme string) (*url.URL, bool) {
	if !strings.Contains(raw, "://") {
		raw = scheme + "://" + raw
	}
	u, err := url.Parse(raw)
	return u, err == nil && (u.Scheme == "unix" || !strings.Contains(u.EscapedPath()+u.RawQuery+u.Fragment, "@"))
}

func badURL(env, example string) error {
	return badSetting(env, fmt.Errorf("it is not a server's URL; write it like %s, and put a password in %s", example, strings.Replace(env, "URL", "PASSWORD", 1)))
}

// RedisSettings add to what REDIS_URL holds.
type RedisSettings struct {
	Password string
	TLS      TLSFiles
}

// go-redis has one logger for the process, which would print every failed dial.
var silenceRedis = sync.OnceFunc(logging.Disable)

// newRedis returns a client that has contacted nobody yet, or nil without REDIS_URL.
func (s *Settings) newRedis() (*redis.Client, error) {
	if s.RedisURL == "" {
		return nil, nil
	}
	var options *redis.Options
	if u, ok := parseServer(s.RedisURL, "redis"); ok {
		options, _ = redis.ParseURL(u.String())
	}
	if options == nil {
		return nil, badURL("REDIS_URL", "redis://127.0.0.1:6379")
	}
	config, err := s.Redis.TLS.config("REDIS")
	if err != nil {
		return nil, err
	}
	if config != nil {
		config.ServerName, _, _ = net.SplitHostPort(options.Addr)
		options.TLSConfig = config
	}
	options.Password = cmp.Or(s.Redis.Password, options.Password)

	silenceRedis()
	// The monitor does the retrying.
	options.MaxRetries, options.DialerRetries = -1, 1
	options.DialTimeout, options.ReadTimeout = cmp.Or(options.DialTimeout, 2*time.Second), cmp.Or(options.ReadTimeout, 2*time.Second)
	return redis.NewClient(options), nil
}
