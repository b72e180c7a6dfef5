package tasks

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// A urlTemplate is the URL of a job with rows, with its vars filled in, and cut where its path begins.
type urlTemplate struct{ scheme, host, rest string }

var (
	urlParts  = regexp.MustCompile(`(?s)^([A-Za-z]+://)?((?:\{\{[^{}]*\}\}|[^/?#])*)(.*)$`)
	hostLabel = regexp.MustCompile(`^[\pL\pN][\pL\pN-]*$`)
)

func parseURLTemplate(template string, vars Pairs) urlTemplate {
	var out strings.Builder
	last := 0
	for _, m := range columnPlaceholder.FindAllStringSubmatchIndex(template, -1) {
		if value, isVar := vars[template[m[2]:m[3]]]; isVar {
			out.WriteString(template[last:m[0]])
			out.WriteString(escapeInURL(out.String(), value))
			last = m[1]
		}
	}
	parts := urlParts.FindStringSubmatch(out.String() + template[last:])
	return urlTemplate{parts[1], parts[2], parts[3]}
}

func isOnePlaceholder(text string) bool {
	return text != "" && columnPlaceholder.FindString(text) == text
}

// leavesSiteToRow reports whether one column stands for the whole host, or for a URL that the rest is added to.
func (t urlTemplate) leavesSiteToRow() bool { return isOnePlaceholder(t.host) }

func (t urlTemplate) fill(cells Pairs) (*url.URL, error) {
	values := rowValues{cells: cells}
	host, err := values.fill(t.host, weburl.MaxLength, t.escapeInHost)
	if err != nil {
		return nil, err
	}
	rest, err := values.fill(t.rest, weburl.MaxLength, t.escapeInRest)
	if err != nil {
		return nil, err
	}
	isEmpty := func(name string) bool { return cells[name] == "" }
	names := placeholdersIn(t.host, t.rest)
	if len(names) > 0 && len(slices.DeleteFunc(slices.Clone(names), isEmpty)) == 0 {
		return nil, fmt.Errorf("the column %.40q is empty", names[0])
	}
	if strings.HasPrefix(rest, "/") {
		host = strings.TrimSuffix(host, "/")
	}
	text := t.scheme + host + rest
	if secretref.Names(text) != nil {
		return nil, errors.New("a URL is stored and shown, so it cannot hold a secret; send that in headers or cookies")
	}
	return weburl.ParseStart(text)
}

func (t urlTemplate) escapeInHost(_, cell string) (string, error) {
	switch {
	case !t.leavesSiteToRow() && !hostLabel.MatchString(cell):
		return "", errors.New("a part of a host may have only letters, digits and hyphens")
	case t.scheme != "" && strings.ContainsAny(strings.TrimSuffix(cell, "/"), `/\?#@`):
		return "", errors.New("it must be a host, like shop.example")
	case t.rest != "" && strings.ContainsAny(cell, "?#"):
		return "", errors.New("nothing can be added to a URL that has a query or a fragment")
	}
	return cell, nil
}

func (t urlTemplate) escapeInRest(before, cell string) (string, error) {
	if strings.Contains(before, "?") {
		return escapeInURLPart(before, cell)
	}
	segments := []string{cell}
	path, _, _ := strings.Cut(t.rest, "?")
	if isWholePath := isOnePlaceholder(strings.TrimPrefix(path, "/")); isWholePath {
		segments = strings.Split(strings.TrimPrefix(cell, "/"), "/")
	}
	if cell == "" || slices.Contains(segments, ".") || slices.Contains(segments, "..") {
		return "", errors.New("that would lead to another path")
	}
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	return strings.Join(segments, "/"), nil
}

// escapeInURLPart keeps a cell inside one segment of a path, or one value of a query.
func escapeInURLPart(before, cell string) (string, error) {
	if strings.ContainsAny(before, "?=") {
		return url.QueryEscape(cell), nil
	}
	return url.PathEscape(cell), nil
}

// exampleURL returns a URL that a template could give. It refuses a template whose site a row could change.
func exampleURL(template string, vars Pairs) (string, error) {
	if template == "" {
		return "https://row.example/", nil
	}
	t := parseURLTemplate(template, vars)
	var sites []string
	var example *url.URL
	for _, value := range []string{"a", "b"} {
		if t.leavesSiteToRow() {
			value = "row.example"
		}
		cells := Pairs{}
		for _, name := range placeholdersIn(t.host, t.rest) {
			cells[name] = value
		}
		var err error
		example, err = t.fill(cells)
		if err != nil && !columnPlaceholder.MatchString(t.host) {
			return "", err
		}
		if err == nil {
			sites = append(sites, weburl.Domain(example.Hostname()))
		}
	}
	switch {
	case len(sites) < 2 || sites[0] != sites[1]:
		return "", errors.New("a row could change its site; a column may be the whole host, a subdomain, or come after a slash")
	case example.User != nil:
		return "", errors.New("the URL of a job with rows takes no user or password; send those in headers")
	}
	return example.String(), nil
}

// URLFromTemplate returns the start URL of the row with these cells, in a resolved job whose Batch has a URL.
func (j *Job) URLFromTemplate(cells Pairs) (*url.URL, error) {
	return parseURLTemplate(j.Batch.URL, j.Vars).fill(cells)
}

// KnownURLs returns a resolved job's start URLs. For a job with rows, it returns one
// example if all of them are on one site, and nothing if each row names its own.
func (j *Job) KnownURLs() []string {
	if j.Batch == nil {
		return j.URLs
	}
	if j.Batch.URL == "" || parseURLTemplate(j.Batch.URL, j.Vars).leavesSiteToRow() {
		return nil
	}
	example, _ := exampleURL(j.Batch.URL, j.Vars) // Resolve has checked it
	return []string{example}
}
