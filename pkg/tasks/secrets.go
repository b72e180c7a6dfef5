package tasks

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// MaxSecrets is the most secrets that a job may name.
const MaxSecrets = 100

var (
	secretName        = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,100}$`)
	secretPlaceholder = regexp.MustCompile(`\{\{\s*secret\s*:\s*([^{}]*?)\s*\}\}`)
)

// ValidSecretName reports whether a secret may have this name.
func ValidSecretName(name string) bool { return secretName.MatchString(name) }

// SecretPlaceholder returns what stands for the secret of this name.
func SecretPlaceholder(name string) string { return "{{secret:" + name + "}}" }

// SecretsIn returns the names of the secrets whose placeholders text has.
func SecretsIn(text string) (names []string) {
	for _, m := range secretPlaceholder.FindAllStringSubmatch(text, -1) {
		names = append(names, m[1])
	}
	return names
}

// ReplaceSecrets puts what value returns for a name in the place of each placeholder.
func ReplaceSecrets(text string, value func(name string) string) string {
	return secretPlaceholder.ReplaceAllStringFunc(text, func(p string) string { return value(SecretsIn(p)[0]) })
}

// OnlySecrets reports whether text is placeholders and nothing else.
func OnlySecrets(text string) bool {
	return text != "" && secretPlaceholder.ReplaceAllString(text, "") == ""
}

// resolveSecrets checks that the job names each secret that it uses. It comes after resolveCredentials.
func (j *Job) resolveSecrets() error {
	if len(j.Secrets) > MaxSecrets {
		return invalid("secrets", "has %d names and the limit is %d", len(j.Secrets), MaxSecrets)
	}
	for i, name := range j.Secrets {
		// It is not quoted, since it may be NAME=value.
		switch before, _, binds := strings.Cut(name, "@"); {
		case binds && ValidSecretName(before):
			return invalid("secrets", "entry %d names a domain, and only the operator binds a secret to one, in TRAWL_SECRETS_FILE; give just the name", i+1)
		case !ValidSecretName(name):
			return invalid("secrets", "entry %d must be a secret's name, like PORTAL_PASSWORD, and not its value", i+1)
		}
	}
	j.Secrets = slices.Compact(slices.Sorted(slices.Values(j.Secrets)))

	texts := map[string][]string{
		"headers": slices.Collect(maps.Values(j.Headers)), "cookies": slices.Collect(maps.Values(j.Cookies)), "proxy": {j.Proxy},
	}
	if j.Kind == KindAgent {
		texts["prompt"] = []string{j.Prompt}
	}
	used := false
	for _, field := range slices.Sorted(maps.Keys(texts)) {
		for _, name := range SecretsIn(strings.Join(texts[field], "\n")) {
			if used = true; !slices.Contains(j.Secrets, name) {
				return invalid(field, "uses the secret %.100q, which the job does not name; add it to secrets", name)
			}
		}
	}
	switch {
	case j.Kind != KindAgent && len(j.Secrets) > 0 && !used:
		return invalid("secrets", "has no effect, since only an agent types a secret; use %s in headers, cookies or proxy", SecretPlaceholder(j.Secrets[0]))
	case j.Kind == KindAgent && len(j.Secrets) > 0 && j.Render == RenderNever:
		return invalid("render", "is never, and an agent with secrets needs a browser; set it to auto")
	}
	return nil
}
