package cli

import (
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// person describes who is at the command line. What they have typed is the
// operator's own word, which a job from a file is not.
func (r *jobRun) person(job *tasks.Job, typedURLs []string) roles.Person {
	return roles.Person{
		CanBeAsked:        r.atTerminal() || job.Record,
		TypedHosts:        append(hostsOf(typedURLs, job), r.typedProxy()...),
		TypedSecrets:      r.typedSecrets(job),
		TypedDestinations: r.typedDestinations(job),
	}
}

// typedSecrets returns the values of --secrets in an embedded run, and leaves only their names in job.
func (r *jobRun) typedSecrets(job *tasks.Job) (typed []string) {
	if r.remote() || !r.flags.Changed("secrets") {
		return nil
	}
	typed = slices.Clone(job.Secrets)
	for i, entry := range job.Secrets {
		job.Secrets[i], _, _ = strings.Cut(entry, "@")
	}
	return typed
}

// typedDestinations returns the hosts of --deliver, which replaces any destinations of a job's file.
func (r *jobRun) typedDestinations(job *tasks.Job) []string {
	if !r.flags.Changed("deliver") {
		return nil
	}
	return hostsOfDestinations(job.Deliver)
}

func hostsOfDestinations(list tasks.Destinations) (hosts []string) {
	for _, to := range list {
		if host := to.Host(); host != "" { // one without is refused
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// typedProxy returns the host of --proxy, which the user has named as they have a start URL's.
func (r *jobRun) typedProxy() (hosts []string) {
	for _, raw := range r.jobFlags.given("proxy") {
		if u, err := weburl.ParseProxy(secretref.Replace(raw, strings.Clone)); err == nil {
			hosts = append(hosts, u.Hostname())
		}
	}
	return hosts
}

// hostsOf returns the hosts of those of a job's start URLs that were typed.
func hostsOf(typed []string, job *tasks.Job) (hosts []string) {
	if len(typed) > 0 && job.HasRows() { // only a host that no row can change has been typed
		template := tasks.Job{Vars: job.Vars, Batch: &tasks.Batch{URL: strings.TrimSpace(typed[0])}}
		typed = template.KnownURLs()
	}
	for _, raw := range typed {
		resolved, _ := job.ResolveURL(raw) // a job with a bad one is refused
		if u, err := url.Parse(resolved); err == nil && u.Host != "" {
			hosts = append(hosts, u.Hostname())
		}
	}
	return hosts
}
