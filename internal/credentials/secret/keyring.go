package secret

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Masked stands for a password or a credential that is not a named secret.
const Masked = "***"

// A Keyring is what one task has of a [Vault]. It is safe for concurrent use.
type Keyring struct {
	// Strict finds the operator's secrets, which must not leave the worker.
	Strict Mask
	// All also finds what the job itself holds, which must not be shown: its
	// cookies and header values, and what is typed into a password field.
	All Mask

	secrets []*Secret

	mu    sync.Mutex
	typed map[*Secret]*Mask
}

// Keyring returns the keyring for a task of job. Its error is a [*tasks.Error].
func (v *Vault) Keyring(job *tasks.Job) (k *Keyring, err error) {
	k = &Keyring{typed: map[*Secret]*Mask{}}
	k.secrets, err = v.find(job.Secrets)
	if err != nil {
		return nil, err
	}
	for _, s := range k.secrets {
		if err := s.admitsJob(job.Name); err != nil {
			return nil, err
		}
		k.Strict.add(s.needles)
		k.All.add(s.needles)
	}
	for _, value := range credentialsOf(job) {
		// A short one, like "1" or "en", is a setting, and would be found all over a page.
		if len(value) >= 8 && isDistinctive(value) && secretref.Names(value) == nil {
			k.All.Add(value, Masked)
		}
	}
	return k, nil
}

// publicHeader matches the headers that describe a client, and prove nothing.
var publicHeader = regexp.MustCompile(`^(Accept|Sec-|Content-|X-Forwarded-|X-Requested-With|` +
	`User-Agent|Referer|Origin|From|Cache-Control|Pragma)`)

func credentialsOf(job *tasks.Job) (values []string) {
	values = slices.Collect(maps.Values(job.Cookies))
	for name, value := range job.Headers {
		switch scheme, token, _ := strings.Cut(value, " "); {
		case strings.EqualFold(scheme, "Basic"):
			login, _ := base64.StdEncoding.DecodeString(token)
			_, password, _ := strings.Cut(string(login), ":")
			values = append(values, token, password)
		case name == "Authorization" && token != "":
			values = append(values, token)
		case !publicHeader.MatchString(name):
			values = append(values, value)
		}
	}
	if proxy, err := weburl.ParseProxy(job.Proxy); err == nil {
		password, _ := proxy.User.Password()
		values = append(values, password)
	}
	return values
}

// Secrets returns the job's secrets, by name.
func (k *Keyring) Secrets() []*Secret { return k.secrets }

// Fill returns text with the values of its placeholders, if each may be given to u.
func (k *Keyring) Fill(text string, u *url.URL) (string, error) {
	return k.fill(text, func(s *Secret) error { return s.admits(u) }, strings.Clone)
}

// FillForHost is Fill for a protocol that does not send a secret as it is, so that the host alone counts.
func (k *Keyring) FillForHost(text string, u *url.URL) (string, error) {
	return k.fill(text, func(s *Secret) error {
		if !s.covers(u) {
			return s.errDomain(u)
		}
		return nil
	}, strings.Clone)
}

// FillProxy fills in the URL of a proxy. Few proxies speak HTTPS, so the host alone counts.
func (k *Keyring) FillProxy(proxy string) (string, error) {
	return k.fill(proxy, func(s *Secret) error {
		u, err := weburl.ParseProxy(secretref.Replace(proxy, func(string) string { return "x" }))
		if err == nil && !s.covers(u) {
			return s.errDomain(u)
		}
		return err
	}, func(value string) string { return url.User(value).String() })
}

// FillTyped fills in text that is about to be typed into a page of this
// origin. From then on, CheckRequest looks out for its secrets.
func (k *Keyring) FillTyped(text string, origin *url.URL) (string, error) {
	filled, err := k.Fill(text, origin)
	if err != nil {
		return "", err
	}
	// A short secret is known only as a word of its own, and may now be a part of this one.
	k.Strict.Add(filled, text)
	k.All.Add(filled, text)
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, name := range secretref.Names(text) {
		s := k.named(name)
		if k.typed[s] == nil {
			k.typed[s] = &Mask{}
			k.typed[s].add(s.needles)
		}
		k.typed[s].Add(filled, text)
	}
	return filled, nil
}

func (k *Keyring) named(name string) *Secret {
	if i := slices.IndexFunc(k.secrets, func(s *Secret) bool { return s.Name == name }); i >= 0 {
		return k.secrets[i]
	}
	return nil
}

func (k *Keyring) fill(text string, admit func(*Secret) error, escape func(string) string) (_ string, err error) {
	filled := secretref.Replace(text, func(name string) string {
		s := k.named(name)
		if s == nil {
			err = cmp.Or(err, fmt.Errorf("the job may use no secret %.100q", name))
			return ""
		}
		err = cmp.Or(err, admit(s))
		return escape(s.reveal())
	})
	if err != nil {
		return "", err
	}
	return filled, nil
}

// CheckRequest returns an error if a page's request would take a secret that
// has been typed to a host that may not have it.
func (k *Keyring) CheckRequest(u *url.URL, body string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	for s, mask := range k.typed {
		// A user's name may well be in the path of a library.
		if err := s.admits(u); err != nil && (mask.Finds(u.RawQuery+"\n"+body) || isDistinctive(s.value) && mask.Finds(u.EscapedPath())) {
			return err
		}
	}
	return nil
}
