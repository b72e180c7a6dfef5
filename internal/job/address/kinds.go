package address

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/secretref"
)

// MaxNameBytes is the longest name of a table or a column. PostgreSQL would cut a longer one without an error.
const MaxNameBytes = 63

// PostgresPort is the port of an address that names none.
const PostgresPort = "5432"

// SQLiteTable is the table of an SQLite file, unless the address names another.
const SQLiteTable = "results"

func (a *Address) readPostgres(u *url.URL, isTyped bool) (err error) {
	known := []string{"table", "mode", "key", "sslmode", "channel_binding", "application_name", "connect_timeout"}
	if isTyped {
		known = append(known, "host", "sslrootcert", "sslcert", "sslkey")
	}
	a.Kind = Postgres
	a.Path, err = plainPath(u)
	if err != nil {
		return err
	}
	a.Settings, err = optionsOf(u.RawQuery, known...)
	if err != nil {
		return err
	}
	a.Server = &url.URL{Scheme: u.Scheme}
	if u.Host != "" || a.Settings["host"] == "" {
		a.Server, err = serverOf(u)
	}
	switch {
	case err != nil:
		return err
	case a.Server.Host != "" && a.Settings["host"] != "":
		return errors.New("names its host twice; leave out the option host")
	case a.User == "":
		return errors.New("names no user; write it like postgres://USER:{{secret:NAME}}@HOST/DATABASE?table=T")
	case a.Settings["table"] == "":
		return errors.New("names no table; add one, like ?table=prices")
	}
	return cmp.Or(
		checkChoice(a.Settings, "sslmode", "disable", "allow", "prefer", "require", "verify-ca", "verify-full"),
		checkChoice(a.Settings, "channel_binding", "disable", "prefer", "require"),
		a.takeTable(a.Settings),
	)
}

var sqlitePath = regexp.MustCompile(`(?is)^(.*\.sqlite)(?:\?([^/\\]*))?$`)

func parseSQLite(text string) (*Address, error) {
	parts := sqlitePath.FindStringSubmatch(text)
	options, err := optionsOf(parts[2], "table", "mode", "key")
	if err != nil {
		return nil, err
	}
	options["table"] = cmp.Or(options["table"], SQLiteTable)
	a := &Address{Kind: SQLite, Server: &url.URL{}, Path: parts[1]}
	if strings.Contains(options["table"], ".") {
		return nil, errors.New("has a dot in the name of its table, and an SQLite file has no schemas")
	}
	if err := a.takeTable(options); err != nil {
		return nil, err
	}
	return a, nil
}

// takeTable reads the options that describe a table, and removes them.
func (a *Address) takeTable(options map[string]string) error {
	if err := checkChoice(options, "mode", "upsert", "append"); err != nil {
		return err
	}
	a.Appends = options["mode"] == "append"
	a.Table = strings.Split(options["table"], ".")
	isBad := func(name string) bool { return name == "" || len(name) > MaxNameBytes || !isPrintable(name) }
	if len(a.Table) > 2 || slices.ContainsFunc(a.Table, isBad) {
		return fmt.Errorf("must name its table like prices or shop.prices, with at most %d printable bytes in each part", MaxNameBytes)
	}
	for name := range strings.SplitSeq(options["key"], ",") {
		if name != "" {
			a.Key = append(a.Key, strings.TrimSpace(name))
		}
	}
	for _, name := range []string{"table", "mode", "key"} {
		delete(options, name)
	}
	return nil
}

func checkChoice(options map[string]string, name string, choices ...string) error {
	if value, isGiven := options[name]; isGiven && !slices.Contains(choices, value) {
		return fmt.Errorf("has the %s %.30q, which is none of %s", name, value, strings.Join(choices, ", "))
	}
	return nil
}

// maxKeyBytes leaves room for the names of a run and its parts, within S3's limit of 1,024.
const maxKeyBytes = 800

var (
	bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{1,61}[A-Za-z0-9]$`)
	regionName = regexp.MustCompile(`^[A-Za-z0-9_-]{0,64}$`)
)

func (a *Address) readS3(u *url.URL) (err error) {
	a.Kind, a.Bucket = S3, u.Host
	a.Path, err = plainPath(u)
	if err != nil {
		return err
	}
	options, err := optionsOf(u.RawQuery, "endpoint", "region")
	a.Region, a.HasEndpoint = options["region"], options["endpoint"] != ""
	switch {
	case err != nil:
		return err
	case !bucketName.MatchString(a.Bucket):
		return errors.New("must name a bucket after s3://; name a server other than Amazon's like ?endpoint=https://s3.example")
	case path.Ext(a.Path) == "":
		return errors.New("must end in a name with a file's format, like s3://BUCKET/PREFIX/prices.parquet")
	case path.Clean("/"+a.Path) != "/"+a.Path || len(a.Path) > maxKeyBytes:
		return fmt.Errorf("must have a path of at most %d bytes, without //, /./ or /../ in it", maxKeyBytes)
	case (a.User == "") != (a.Password == ""):
		return errors.New("must have both parts of its credentials, like s3://KEY_ID:{{secret:NAME}}@BUCKET/prices.parquet")
	case !regionName.MatchString(a.Region):
		return errors.New("has a region that is not like eu-west-1")
	}
	a.Server, err = ParseEndpoint(cmp.Or(options["endpoint"], "s3.amazonaws.com"))
	return err
}

// ParseEndpoint returns the server of a bucket, given its URL or its host.
func ParseEndpoint(text string) (*url.URL, error) {
	if !IsURL(text) {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
		return nil, errors.New("has an endpoint that is not like https://s3.example or http://localhost:8333")
	}
	return serverOf(u)
}

func (a *Address) readWebhook(u *url.URL) (err error) {
	if a.User != "" && a.Password == "" && !secretref.Only(a.User) {
		return errors.New("has a user and no password; if that is a token, put {{secret:NAME}} in its place")
	}
	a.Kind, a.Path, a.Query = Webhook, unmark(u.EscapedPath()), unmark(strings.ReplaceAll(u.RawQuery, " ", "%20"))
	a.Server, err = serverOf(u)
	return err
}

// plainStart matches the parts at the start of a path that are too short and too plain to be a token.
var plainStart = regexp.MustCompile(`^(/([a-z]{1,12}([-_][a-z]{1,12})?|v\d)?)*(/|$)`)

// showablePath returns a webhook's path up to the first part that could be a credential, as in Slack's URLs.
func showablePath(escaped string) string {
	shown := plainStart.FindString(escaped)
	if shown != escaped {
		return shown + "…"
	}
	return shown
}
