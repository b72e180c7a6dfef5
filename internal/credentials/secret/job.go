package secret

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// These patterns only hide more. A password that neither finds is shown, as it is in the job's questions and flows.
var (
	credentialName = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|\bpin\b|otp|auth|signature`)
	// A word that stands for a password has a digit or a sign in it, or is in quotes.
	credentialInText = regexp.MustCompile(`(?i)\b((?:pass\w*|pwd|secret|token|api[ _-]?key|pin)(?: is)?\s*[:=]?\s*)` +
		`("[^"]+"|'[^']+'|[^\s{]*[\d!@#$%^&*_][^\s,]*)`)
	queryArgument = regexp.MustCompile(`([?&])([^=&#]+)=([^&#]+)`)
	userInfo      = regexp.MustCompile(`^(\s*\w+://)?[^/?#]*@`)
	// onlySecrets is a value that is a placeholder, perhaps after a scheme such as Bearer.
	onlySecrets = regexp.MustCompile(`^([A-Za-z]{1,10} )?$`)
)

// WithoutCredentials returns a job with [Masked] for all that may be a credential. The placeholders of secrets stay.
func WithoutCredentials(job tasks.Job) tasks.Job {
	job.Headers = maskPairs(job.Headers, func(name string) bool { return !publicHeader.MatchString(http.CanonicalHeaderKey(name)) })
	job.Cookies = maskPairs(job.Cookies, func(string) bool { return true })
	job.Vars = maskPairs(job.Vars, credentialName.MatchString)
	job.Prompt = credentialInText.ReplaceAllString(job.Prompt, "${1}"+Masked)
	job.Proxy, job.URL = maskURL(job.Proxy), maskURL(job.URL)
	job.URLs, job.Actions, job.Deliver = slices.Clone(job.URLs), slices.Clone(job.Actions), slices.Clone(job.Deliver)
	for i := range job.URLs {
		job.URLs[i] = maskURL(job.URLs[i])
	}
	for i, action := range job.Actions {
		if action.Do == tasks.DoType {
			job.Actions[i].Text = maskValue(action.Text)
		}
	}
	for i, to := range job.Deliver {
		job.Deliver[i].To = to.Label()
		job.Deliver[i].Headers = maskPairs(to.Headers, func(string) bool { return true })
	}
	return job
}

func maskPairs(pairs tasks.Pairs, isCredential func(name string) bool) tasks.Pairs {
	masked := maps.Clone(pairs)
	for name, value := range pairs {
		if isCredential(name) {
			masked[name] = maskValue(value)
		}
	}
	return masked
}

func maskValue(value string) string {
	if onlySecrets.MatchString(secretref.Replace(value, func(string) string { return "" })) {
		return value
	}
	return Masked
}

// maskURL takes the URL as text, since it may have placeholders where a URL has no braces.
func maskURL(raw string) string {
	raw = queryArgument.ReplaceAllStringFunc(raw, func(argument string) string {
		name, value, _ := strings.Cut(argument, "=")
		if unescaped, _ := url.QueryUnescape(name); credentialName.MatchString(unescaped) {
			return name + "=" + maskValue(value)
		}
		return argument
	})
	return userInfo.ReplaceAllString(raw, "${1}"+Masked+"@")
}
