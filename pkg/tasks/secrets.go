package tasks

import (
	"maps"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/secretref"
)

// resolveSecrets checks that the job names each secret that it uses. It comes after resolveCredentials.
func (j *Job) resolveSecrets() error {
	if len(j.Secrets) > maxSecrets {
		return Invalidf("secrets", "has %d names and the limit is %d", len(j.Secrets), maxSecrets)
	}
	for i, name := range j.Secrets {
		// It is not quoted, since it may be NAME=value.
		switch before, _, binds := strings.Cut(name, "@"); {
		case binds && secretref.ValidName(before):
			return Invalidf("secrets", "entry %d names a domain, and only the operator binds a secret to one, in TRAWL_SECRETS_FILE; "+
				"give just the name", i+1)
		case !secretref.ValidName(name):
			return Invalidf("secrets", "entry %d must be a secret's name, like PORTAL_PASSWORD, and not its value", i+1)
		}
	}
	j.Secrets = slices.Compact(slices.Sorted(slices.Values(j.Secrets)))

	texts := map[string][]string{
		"headers": slices.Collect(maps.Values(j.Headers)), "cookies": slices.Collect(maps.Values(j.Cookies)), "proxy": {j.Proxy},
	}
	if j.Kind == KindAgent {
		texts["prompt"] = []string{j.Prompt}
	}
	for _, action := range j.Actions {
		if action.Do == DoType || action.Do == DoSelect {
			texts["actions"] = append(texts["actions"], action.Text, action.Value)
		}
	}
	var used []string
	for _, field := range slices.Sorted(maps.Keys(texts)) {
		for _, name := range secretref.Names(strings.Join(texts[field], "\n")) {
			used = append(used, name)
			if !slices.Contains(j.Secrets, name) {
				return Invalidf(field, "uses the secret %.100q, which the job does not name; add it to secrets", name)
			}
		}
	}
	// A destination's secrets need no listing, and are not for the workers.
	forDestinations := j.Deliver.SecretNames()
	j.Secrets = slices.DeleteFunc(j.Secrets, func(name string) bool {
		return slices.Contains(forDestinations, name) && !slices.Contains(used, name)
	})
	switch {
	case j.Kind != KindAgent && len(j.Secrets) > 0 && len(used) == 0:
		return Invalidf("secrets", "has no effect; use %s in headers, cookies, proxy or the text of a type action",
			secretref.For(j.Secrets[0]))
	case j.Kind == KindAgent && len(j.Secrets) > 0 && j.Render == RenderNever:
		return Invalidf("render", "is never, and an agent with secrets needs a browser; set it to auto")
	}
	return nil
}
