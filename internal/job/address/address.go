// Package address owns the URL of a destination: what it names, which parts it may have, and how it is shown.
// No error quotes a part that could be a credential.
package address

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// MaxBytes is the longest that an address may be.
const MaxBytes = 4 << 10

// A Kind is a kind of destination.
type Kind string

// The kinds.
const (
	Postgres Kind = "postgres"
	SQLite   Kind = "sqlite"
	S3       Kind = "s3"
	Webhook  Kind = "webhook"
)

// An Address is a destination's URL, taken apart. User, Password and a webhook's URL may hold placeholders of secrets.
type Address struct {
	Kind Kind
	// Server is where connections go, without a path. Its Host is empty for SQLite, and for PostgreSQL on a socket.
	Server         *url.URL
	User, Password string
	// Path is a database's name, an SQLite file's path, the key of an object, or a webhook's path as it is escaped.
	Path string

	// Table is a table's name, perhaps after that of its schema.
	Table []string
	// Appends is set for a table that keeps history.
	Appends bool
	// Key names the fields that identify a record in a table.
	Key []string
	// Settings are those of a connection to PostgreSQL.
	Settings map[string]string

	Bucket, Region string
	// HasEndpoint is set if a bucket's address names its server.
	HasEndpoint bool
	// SessionToken belongs to a bucket's temporary key. No URL gives it.
	SessionToken string

	// Query is a webhook's, as it is escaped.
	Query string
}

var errUnknownKind = errors.New("must be a URL that begins with postgres://, s3:// or https://")

var schemePrefix = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+]+://`)

// IsURL reports whether text is a URL, as opposed to a path.
func IsURL(text string) bool { return schemePrefix.MatchString(strings.TrimSpace(text)) }

// IsSQLite reports whether text is the path of an SQLite file, perhaps with options after a question mark.
func IsSQLite(text string) bool { return !IsURL(text) && sqlitePath.MatchString(text) }

// Parse reads the address that a job gives. It can name no file, and holds no password but as a placeholder.
func Parse(text string) (*Address, error) {
	if !IsURL(text) {
		return nil, fmt.Errorf("%w; a job cannot name a file, so use -o for one", errUnknownKind)
	}
	a, err := parseURL(text, false)
	if err != nil {
		return nil, err
	}
	if a.Password != "" && !secretref.Only(a.Password) {
		return nil, errors.New("holds a password, which would be stored with the job; put {{secret:NAME}} in its place")
	}
	return a, nil
}

// ParseTyped reads an address that the user has typed for their own process, which may name their files and passwords.
func ParseTyped(text string) (*Address, error) {
	if IsSQLite(text) {
		return parseSQLite(text)
	}
	return parseURL(text, true)
}

func parseURL(text string, isTyped bool) (*Address, error) {
	u, err := parseWithPlaceholders(strings.TrimSpace(text))
	if err != nil {
		return nil, err
	}
	password, _ := u.User.Password()
	a := &Address{User: unmark(u.User.Username()), Password: unmark(password)}
	switch u.Scheme {
	case "postgres", "postgresql":
		err = a.readPostgres(u, isTyped)
	case "s3":
		err = a.readS3(u)
	case "http", "https":
		err = a.readWebhook(u)
	case "file", "sqlite", "sqlite3", "unix":
		err = fmt.Errorf("%w; for a file, give -o its path", errUnknownKind)
	default:
		err = errUnknownKind
	}
	if err != nil {
		return nil, err
	}
	return a, nil
}

// A mark stands for a placeholder while the URL is parsed. Braces are not allowed in all parts of a URL.
var mark = regexp.MustCompile(`~secret~([^~]+)~`)

func unmark(text string) string { return mark.ReplaceAllString(text, secretref.For("$1")) }

func parseWithPlaceholders(text string) (*url.URL, error) {
	isBadName := func(name string) bool { return !secretref.ValidName(name) }
	marked := secretref.Replace(text, func(name string) string { return "~secret~" + name + "~" })
	switch {
	case len(text) > MaxBytes:
		return nil, fmt.Errorf("is longer than the limit of %d bytes", MaxBytes)
	case slices.ContainsFunc(secretref.Names(text), isBadName):
		return nil, errors.New("has a placeholder without a secret's name; write it like {{secret:PG_PASSWORD}}")
	case strings.Contains(marked, "{{"):
		return nil, errors.New("has braces that are not like {{secret:NAME}}, and a destination takes no other placeholder")
	case mark.MatchString(text):
		return nil, errors.New("cannot have ~secret~ in it")
	case strings.Contains(text, "#"):
		return nil, errors.New("has a #, after which the rest would be dropped; write it as %23")
	}
	u, err := url.Parse(marked)
	if err != nil {
		return nil, errors.New("is not a well-formed URL; check its host and port, and escape any space, % or / in a name")
	}
	if mark.MatchString(u.Host) {
		return nil, errors.New("has a secret for its host; a secret is bound to a host, so write that out")
	}
	return u, nil
}

// serverOf returns a URL with just the scheme, the canonical host and the port of u.
func serverOf(u *url.URL) (*url.URL, error) {
	host, err := weburl.Host(u.Hostname())
	if err != nil {
		return nil, errors.New("must name one host")
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if u.Port() != "" {
		if err := checkPort(u.Port()); err != nil {
			return nil, err
		}
		host += ":" + u.Port()
	}
	return &url.URL{Scheme: u.Scheme, Host: host}, nil
}

func checkPort(port string) error {
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return errors.New("has a port that is not from 1 to 65535")
	}
	return nil
}

// optionsOf returns the arguments of a query, and refuses any that is not known.
func optionsOf(query string, known ...string) (map[string]string, error) {
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, errors.New("has options that are not like ?a=1&b=2")
	}
	options := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch {
		case !slices.Contains(known, name):
			return nil, fmt.Errorf("cannot have the option %.30q; its options are %s", name, strings.Join(known, ", "))
		case len(values[name]) > 1:
			return nil, fmt.Errorf("has the option %s twice", name)
		case values.Get(name) == "":
			return nil, fmt.Errorf("has no value for the option %s", name)
		case mark.MatchString(values.Get(name)):
			return nil, fmt.Errorf("has a secret in the option %s; one can stand only for the user or the password", name)
		}
		options[name] = values.Get(name)
	}
	return options, nil
}

// plainPath returns the path of u without its first slash.
func plainPath(u *url.URL) (string, error) {
	switch {
	case mark.MatchString(u.Path):
		return "", errors.New("has a secret in its path; one can stand only for the user or the password")
	case strings.Contains(u.Path+u.RawQuery, "@") && u.User == nil:
		return "", errors.New("has an @ after its host; if that ends a password with a / or a ? in it, escape those as %2F and %3F")
	case !isPrintable(u.Path):
		return "", errors.New("has a control character in its path")
	}
	return strings.TrimPrefix(u.Path, "/"), nil
}

func isPrintable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// Audience returns the host and the port to which the address's secrets must be bound.
func (a *Address) Audience() *url.URL {
	audience := *a.Server
	switch {
	case a.Kind == Postgres && audience.Port() == "":
		audience.Host += ":" + PostgresPort
	case a.Kind == S3 && weburl.Within(audience.Hostname(), "amazonaws.com"):
		// Anyone can have a bucket under Amazon's endpoints, so no secret can be bound to one of those.
		audience.Host = strings.ToLower(a.Bucket) + "." + audience.Host
	}
	return &audience
}

// Label names the destination to a person, without anything that could be a credential.
func (a *Address) Label() string {
	switch a.Kind {
	case Postgres:
		return fmt.Sprintf("postgres://%s/%s?table=%s", a.Server.Host, a.Path, strings.Join(a.Table, "."))
	case S3:
		return "s3://" + a.Bucket + "/" + a.Path
	case Webhook:
		return a.Server.String() + showablePath(a.Path)
	default:
		return a.Path
	}
}
