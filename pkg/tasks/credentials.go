package tasks

import (
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// ownHeaders describe the connection or the exchange, which are Trawl's to manage.
var ownHeaders = []string{
	"Host", "Connection", "Keep-Alive", "Upgrade", "Te", "Trailer", "Transfer-Encoding", "Content-Length", "Accept-Encoding",
	"Proxy-Authorization", "Proxy-Connection", "Range", "If-None-Match", "If-Modified-Since",
}

// resolveCredentials checks headers, cookies and proxy. Its messages never
// quote a value. A Cookie header becomes cookies, which is all that a browser takes.
func (j *Job) resolveCredentials() error {
	headers, cookies, size := Pairs{}, Pairs{}, 0
	if login := j.takeLogin(); login != "" {
		headers["Authorization"] = login
	}
	for _, name := range slices.Sorted(maps.Keys(j.Headers)) {
		value := strings.TrimSpace(j.Headers[name])
		name = http.CanonicalHeaderKey(strings.TrimSpace(name))
		size += len(name) + len(value)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return Invalidf("headers", "has a name that is empty or holds a space, a colon or another sign; "+
				"write it like Authorization=value")
		case !httpguts.ValidHeaderFieldValue(value):
			return Invalidf("headers", "the value of %.80s must be one line", name)
		case slices.Contains(ownHeaders, name):
			return Invalidf("headers", "%s is set by Trawl itself; remove it", name)
		case name != "Cookie":
			headers[name] = value
			continue
		}
		for pair := range strings.SplitSeq(strings.TrimRight(value, "; "), ";") {
			name, value, _ := strings.Cut(pair, "=")
			cookies[strings.TrimSpace(name)] = value
		}
	}
	maps.Copy(cookies, j.Cookies)
	for _, name := range slices.Sorted(maps.Keys(cookies)) {
		switch value := cookies[name]; {
		case !httpguts.ValidHeaderFieldName(name):
			return Invalidf("cookies", "has a name that is empty or holds a space, a semicolon or another sign; "+
				"write it like session=value")
		case !httpguts.ValidHeaderFieldValue(value) || strings.Contains(value, ";"):
			return Invalidf("cookies", "the value of %.80s holds a semicolon or a line break; give each cookie by itself", name)
		}
		size += len(name) + len(cookies[name])
	}
	if size > maxHeaderBytes {
		return Invalidf("headers", "are, with the cookies, larger than the limit of %d KiB", maxHeaderBytes>>10)
	}
	j.Headers, j.Cookies = headers, cookies

	if j.Proxy != "" {
		if secretref.Names(j.Proxy[strings.LastIndexByte(j.Proxy, '@')+1:]) != nil {
			return Invalidf("proxy", "can take a secret only as its user or password, as in http://user:{{secret:NAME}}@host:3128")
		}
		if _, err := weburl.ParseProxy(secretref.Replace(j.Proxy, func(string) string { return "x" })); err != nil {
			return Invalidf("proxy", "%v", err)
		}
	}
	return nil
}

// takeLogin takes the user name and password out of the start URLs if they all
// have the same, and returns the header for them. They then reach the whole
// site, and neither results nor the model.
func (j *Job) takeLogin() string {
	var login *url.Userinfo
	var bare []string
	for _, raw := range j.URLs {
		u, err := url.Parse(raw)
		if err != nil || u.User == nil || login != nil && *u.User != *login {
			return ""
		}
		login, u.User = u.User, nil
		bare = append(bare, u.String())
	}
	j.URLs = bare
	password, _ := login.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(login.Username()+":"+password))
}

// CarriesLogin reports whether the job may read pages as someone who is signed in.
func (j *Job) CarriesLogin() bool {
	for name := range j.Headers {
		name = strings.ToLower(name)
		if name != "user-agent" && name != "referer" && !strings.HasPrefix(name, "accept") {
			return true
		}
	}
	return j.Profile != "" || len(j.Cookies) > 0 || len(j.Secrets) > 0
}
