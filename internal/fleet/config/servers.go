package config

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
)

// What the settings for NATS and for Redis share. No error about either quotes a
// setting: a URL may hold a password, and a key is easily pasted where the name
// of its file belongs.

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
		config.RootCAs = x509.NewCertPool()
		if err != nil {
			return nil, unreadable(prefix+"_CA", err)
		} else if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, BadSetting(prefix+"_CA", errors.New("its file holds no certificate in PEM"))
		}
	}
	if (t.Cert == "") != (t.Key == "") {
		return nil, Errorf("%s_CERT and %[1]s_KEY go together; set both or neither", prefix)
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
		return nil, BadSetting(prefix+"_CERT and "+prefix+"_KEY", err)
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
	return BadSetting(env, fmt.Errorf("the file that it names cannot be read: %w", err))
}

var tlsWords = regexp.MustCompile(`tls|x509|secure connection`)

// IsTLSError goes by the text, since neither client keeps the error's type.
func IsTLSError(err error) bool { return tlsWords.MatchString(err.Error()) }

// ParseServer refuses a URL in which an unescaped password would pass for the
// host, and so be looked up, dialed and quoted.
func ParseServer(raw, scheme string) (*url.URL, bool) {
	if !strings.Contains(raw, "://") {
		raw = scheme + "://" + raw
	}
	u, err := url.Parse(raw)
	return u, err == nil && (u.Scheme == "unix" || !strings.Contains(u.EscapedPath()+u.RawQuery+u.Fragment, "@"))
}

func badURL(env, example string) error {
	passwordEnv := strings.Replace(env, "URL", "PASSWORD", 1)
	return Errorf("%s: it is not a server's URL; write it like %s, and put a password in %s", env, example, passwordEnv)
}
