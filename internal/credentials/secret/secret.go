package secret

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/totp"
	"golang.org/x/net/publicsuffix"

	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Secret is a value, or the seed of one-time codes, and the hosts that may have it.
type Secret struct {
	Name string

	value   string // for a one-time code, this is the seed
	codes   *totp.ValidateOpts
	domains []domain
	jobs    []string // the names of the jobs that may use it; nil for any job
	needles []needle
}

// A domain includes its subdomains, and every port unless it names one.
type domain struct{ host, port string }

func (e *entry) secret(name string) (_ *Secret, err error) {
	s := &Secret{Name: name, value: string(e.Value), jobs: e.Jobs}
	switch {
	case (e.Value == "") == (e.TOTP == ""):
		err = errors.New(`must have either "value" or "totp"`)
	case len(e.Value)+len(e.TOTP) > maxValueBytes:
		err = fmt.Errorf("is longer than the limit of %d KiB", maxValueBytes>>10)
	case len(e.Domains) == 0:
		err = errors.New(`must have "domains", the sites that it may be given to`)
	case e.Jobs != nil && (len(e.Jobs) == 0 || slices.Contains(e.Jobs, "")):
		err = errors.New(`has "jobs" with a name missing; list the names of the jobs that may use it, or leave "jobs" out for any job`)
	case e.TOTP != "":
		err = s.setSeed(e.TOTP)
	}
	for i := 0; i < len(e.Domains) && err == nil; i++ {
		var d domain
		d, err = parseDomain(e.Domains[i])
		s.domains = append(s.domains, d)
	}
	if err != nil {
		return nil, fmt.Errorf("the secret %s %w", name, err)
	}
	s.needles = needlesOf(s.value, secretref.For(name))
	return s, nil
}

func isOTPAuth(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "otpauth://") }

// setSeed takes a seed as sites show it: in base32, or as the URI in their QR code.
func (s *Secret) setSeed(seed string) error {
	s.codes = &totp.ValidateOpts{Digits: otp.DigitsSix}
	if isOTPAuth(seed) {
		key, err := otp.NewKeyFromURL(seed)
		if err != nil || key.Type() != "totp" {
			return errors.New("has a URI that is not like otpauth://totp/…")
		}
		seed, s.codes = key.Secret(), &totp.ValidateOpts{Period: uint(key.Period()), Digits: key.Digits(), Algorithm: key.Algorithm()}
	}
	s.value = strings.ToUpper(strings.NewReplacer(" ", "", "-", "", "=", "").Replace(strings.TrimSpace(seed)))
	const shortest = 16 // 80 bits; anything less is more likely a code than a seed
	if _, err := totp.GenerateCodeCustom(s.value, time.Now(), *s.codes); err != nil || len(s.value) < shortest {
		return errors.New(`has a "totp" that is not a seed; give the base32 key or the otpauth:// URI that the site showed, and not a code`)
	}
	return nil
}

// parseDomain takes a host, with a port or as a URL if need be.
func parseDomain(raw string) (d domain, err error) {
	raw = strings.TrimPrefix(strings.TrimSpace(raw), "*.")
	d.host, err = weburl.Host(raw)
	if err != nil {
		u, urlErr := weburl.ParseTyped(raw)
		if urlErr != nil || u.Path != "/" || strings.ContainsAny(raw, "*,@") {
			return d, errors.New("has a domain that is not like example.com, which includes its subdomains")
		}
		d = domain{u.Hostname(), u.Port()}
	}
	suffix, icann := publicsuffix.PublicSuffix(d.host)
	if suffix == d.host && (icann || strings.Contains(suffix, ".")) && !isAddress(d.host) {
		return d, fmt.Errorf("is bound to %s, under which anyone can have a site; name the site itself", d.host)
	}
	return d, nil
}

func isAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

// IsTOTP reports whether the secret gives one-time codes.
func (s *Secret) IsTOTP() bool { return s.codes != nil }

// reveal returns the value, or the code for this moment.
func (s *Secret) reveal() string {
	if !s.IsTOTP() {
		return s.value
	}
	code, _ := totp.GenerateCodeCustom(s.value, time.Now(), *s.codes) // setSeed has tried it
	return code
}

// covers reports whether u's host is among the secret's domains.
func (s *Secret) covers(u *url.URL) bool {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return slices.ContainsFunc(s.domains, func(d domain) bool {
		return weburl.Within(u.Hostname(), d.host) && (d.port == "" || d.port == port)
	})
}

// admits returns an error unless the secret may be given to u. The error is a [*tasks.Error].
func (s *Secret) admits(u *url.URL) error {
	switch {
	case !s.covers(u):
		return s.errDomain(u)
	case u.Scheme != "https" && (u.Scheme != "http" || !isLoopback(u.Hostname())):
		return tasks.Errorf(tasks.CodeSecretDomain, "the secret %s is given only over HTTPS, and %s://%.200s is not that",
			s.Name, u.Scheme, u.Host)
	}
	return nil
}

// admitsJob returns a [*tasks.Error] unless a job of this name may use the secret.
// It does not tell which names may, since a submitter could then take one.
func (s *Secret) admitsJob(name string) error {
	if s.jobs == nil || slices.Contains(s.jobs, name) {
		return nil
	}
	refusal := tasks.Errorf(tasks.CodeNoSecret, "secrets: the secret %s is only for jobs of certain names, and this job's name is %.100q; "+
		`the operator lists them under "jobs" in TRAWL_SECRETS_FILE`, s.Name, name)
	refusal.Field = "secrets"
	return refusal
}

func (s *Secret) errDomain(u *url.URL) error {
	return tasks.Errorf(tasks.CodeSecretDomain, "the secret %s is not for %.200s; only the operator can bind it to that, "+
		"in TRAWL_SECRETS_FILE, or with --secrets %[1]s@%.200[3]s in an embedded run", s.Name, u.Host, u.Hostname())
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || err == nil && addr.IsLoopback()
}
