package roles

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/embedded"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Person is the user of an embedded run, who is its operator too.
type Person struct {
	// CanBeAsked is set at a terminal. Otherwise no task waits for them.
	CanBeAsked bool
	// TypedHosts are the hosts that they have named on the command line, and TypedDestinations those that they have named for results.
	TypedHosts, TypedDestinations []string
	// TypedSecrets are the values of --secrets, each NAME or NAME@DOMAIN. Only
	// these are looked for in the environment: a job's file could name any variable.
	TypedSecrets []string
	// ViaModel is set if a model has written the job for them. A retry then
	// does not inherit the hosts that they typed for the earlier run.
	ViaModel bool
}

// Inherit adds the hosts that they typed for an earlier run.
func (p *Person) Inherit(earlier embedded.Typed) {
	p.TypedHosts = slices.Concat(p.TypedHosts, earlier.Hosts)
	p.TypedDestinations = slices.Concat(p.TypedDestinations, earlier.Destinations)
}

// bindSecrets adds to a vault the variables that the person has named for a resolved job.
func (p *Person) bindSecrets(vault *secret.Vault, s *config.Settings, job *tasks.Job) error {
	domains := map[string][]string{}
	for _, entry := range p.TypedSecrets {
		name, domain, _ := strings.Cut(entry, "@")
		domains[name] = append(domains[name], domain)
	}
	for _, name := range slices.Sorted(maps.Keys(domains)) {
		bound := domains[name]
		err := error(nil)
		switch value, own := s.Variable(name), slices.Index(bound, ""); {
		case vault.Has(name) && slices.Max(bound) == "":
		case value == "":
			err = fmt.Errorf("the environment variable %s is not set; "+
				"export it, or add the secret to TRAWL_SECRETS_FILE and give just its name", name)
		case own >= 0:
			bound[own], err = defaultDomain(job, name)
			if err != nil {
				break
			}
			fallthrough
		default:
			err = vault.Add(name, value, slices.DeleteFunc(bound, func(d string) bool { return d == "" }))
		}
		if err != nil {
			return &tasks.Error{Code: tasks.CodeNoSecret, Field: "secrets", Message: "secrets: " + err.Error()}
		}
	}
	return nil
}

// defaultDomain returns what a secret is for, if the person has not said: the host
// of the destination that uses it, or else the domain of the start URLs.
func defaultDomain(job *tasks.Job, name string) (string, error) {
	var hosts []string
	for _, to := range job.Deliver {
		if slices.Contains(to.SecretNames(), name) && !slices.Contains(hosts, to.Host()) {
			hosts = append(hosts, to.Host())
		}
	}
	switch {
	case len(hosts) == 0:
		return soleDomain(job.KnownURLs(), name)
	case len(hosts) > 1 || slices.Contains(job.Secrets, name):
		return "", fmt.Errorf("%s is used at several hosts; name each, as in --secrets %[1]s@%s", name, hosts[0])
	}
	return hosts[0], nil
}

func soleDomain(urls []string, name string) (sole string, _ error) {
	if len(urls) == 0 {
		return "", fmt.Errorf("the rows name their own sites; say which %s is for, as in --secrets %[1]s@portal.example", name)
	}
	for _, raw := range urls {
		u, err := url.Parse(raw)
		if err != nil {
			return "", err
		}
		domain := weburl.Domain(u.Hostname())
		sole = cmp.Or(sole, domain)
		if domain != sole {
			return "", fmt.Errorf("the start URLs are on several domains; say which %s is for, as in --secrets %[1]s@%s", name, sole)
		}
	}
	return sole, nil
}
