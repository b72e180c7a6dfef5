package weburl

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Limits on a list of globs.
const (
	maxGlobs      = 1000
	maxGlobLength = 1024
)

// Globs is a set of path patterns. The zero Globs matches nothing.
//
//	/p/*        any text within one segment
//	/p/**       any text, slashes too; also /p/ and /p
//	/p/         the same as /p/**, though / alone is the home page
//	/v?/[a-c]   any one character; one of a set, or with [!a-c] not of it
//	/{en,de}/   one of several patterns
//	*.pdf       without a leading slash, the pattern may start at any segment
//
// Case counts. Percent-escapes and a final slash in the URL do not. A backslash
// takes the meaning from the next character.
//
// After [PathRegex] or [URLRegex] stands a regular expression, which may match any part of the path or of the whole URL.
type Globs struct {
	// Regular expressions match in linear time, whatever the pattern.
	patterns    []*regexp.Regexp
	urlPatterns []*regexp.Regexp
}

// The prefixes of a pattern that is a regular expression.
const (
	PathRegex = "regex:"
	URLRegex  = "url-regex:"
)

// ParseGlobs reads a job's include or exclude patterns.
func ParseGlobs(globs []string) (Globs, error) {
	if len(globs) > maxGlobs {
		return Globs{}, fmt.Errorf("has %d patterns and the limit is %d", len(globs), maxGlobs)
	}
	var g Globs
	for _, glob := range globs {
		pattern, err := compileGlob(strings.TrimSpace(glob))
		if err != nil {
			return Globs{}, fmt.Errorf("%.80q %w", glob, err)
		}
		if strings.HasPrefix(strings.TrimSpace(glob), URLRegex) {
			g.urlPatterns = append(g.urlPatterns, pattern)
		} else {
			g.patterns = append(g.patterns, pattern)
		}
	}
	return g, nil
}

// Empty reports whether g has no patterns.
func (g Globs) Empty() bool { return len(g.patterns)+len(g.urlPatterns) == 0 }

// Match reports whether a pattern matches the path of u, or that of its route.
func (g Globs) Match(u *url.URL) bool {
	if slices.ContainsFunc(g.urlPatterns, func(p *regexp.Regexp) bool { return p.MatchString(u.String()) }) {
		return true
	}
	if path := route(u).path; path != "" {
		if path, err := url.PathUnescape(path); err == nil && g.matchPath(path) {
			return true
		}
	}
	return g.matchPath(withoutPathSession(u.Path))
}

func (g Globs) matchPath(path string) bool {
	return slices.ContainsFunc(g.patterns, func(p *regexp.Regexp) bool { return p.MatchString(path) })
}

func compileGlob(glob string) (*regexp.Regexp, error) {
	for _, prefix := range []string{PathRegex, URLRegex} {
		if expression, ok := strings.CutPrefix(glob, prefix); ok {
			return compileRegex(expression)
		}
	}
	if err := checkGlob(glob); err != nil {
		return nil, err
	}
	start := `^`
	if !strings.HasPrefix(glob, "/") && !strings.HasPrefix(glob, "{/") {
		start, glob = ``, "/"+glob
	}
	if glob != "/" && strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	body, err := translateGlob(glob)
	if err != nil {
		return nil, err
	}
	pattern, err := regexp.Compile(`(?s)` + start + body + `/?$`)
	if err != nil {
		return nil, errors.New("has a set of characters that cannot be read; write it like [a-z0-9]")
	}
	return pattern, nil
}

func compileRegex(expression string) (*regexp.Regexp, error) {
	if expression == "" || len(expression) > maxGlobLength {
		return nil, fmt.Errorf("must have a regular expression of 1 to %d bytes", maxGlobLength)
	}
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return nil, fmt.Errorf("is not a regular expression in RE2's syntax, which has no lookaround or backreferences: %w", err)
	}
	return pattern, nil
}

// checkGlob catches the patterns that are well formed, but would never match.
func checkGlob(glob string) error {
	_, query, _ := strings.Cut(glob, "?")
	switch {
	case glob == "":
		return errors.New("is empty; write a path pattern, like /blog/**")
	case len(glob) > maxGlobLength:
		return fmt.Errorf("is longer than the limit of %d bytes", maxGlobLength)
	case strings.Contains(glob, "://"):
		return errors.New("is a URL, but a pattern matches only the path; write it like /blog/**, or use scope")
	case strings.Contains(query, "="):
		return errors.New("has a query, but a pattern matches only the path; write it like /search")
	case strings.HasPrefix(glob, "^"), strings.HasSuffix(glob, "$") && !strings.HasSuffix(glob, `\$`),
		strings.HasPrefix(glob, ".*"), strings.HasSuffix(glob, "/.*"):
		return errors.New("looks like a regular expression; write a glob, like /blog/** or *.pdf, or put " + PathRegex + " before it")
	}
	return nil
}

func translateGlob(glob string) (string, error) {
	var out strings.Builder
	braces := 0
	for glob != "" {
		var expr string
		size := 1
		switch {
		case glob[0] == '{':
			expr = `(?:`
			braces++
		case glob[0] == ',' && braces > 0:
			expr = `|`
		case glob[0] == '}' && braces > 0:
			expr = `)`
			braces--
		case glob[0] == '[':
			set, _, closed := strings.Cut(glob[1:], "]")
			if !closed || strings.TrimLeft(set, "!^") == "" {
				return "", errors.New(`has a [ with no set of characters; write it like [a-z], or \[ for the bracket itself`)
			}
			expr, size = translateSet(set), len(set)+2
		default:
			expr, size = translateText(glob)
		}
		out.WriteString(expr)
		glob = glob[size:]
	}
	if braces > 0 {
		return "", errors.New(`has a { that is never closed; write it like {en,de}, or \{ for the brace itself`)
	}
	return out.String(), nil
}

func translateSet(set string) string {
	if set[0] == '!' || set[0] == '^' {
		return `[^` + regexp.QuoteMeta(set[1:]) + `/]`
	}
	return `[` + regexp.QuoteMeta(set) + `]`
}

// translateText translates the wildcard or the character that glob starts with.
func translateText(glob string) (expr string, size int) {
	if rest, ok := strings.CutPrefix(glob, "/**"); ok && (rest == "" || strings.ContainsAny(rest[:1], "/,}")) {
		return `(?:/.*)?`, len("/**")
	}
	switch {
	case strings.HasPrefix(glob, "**"):
		return `.*`, len("**")
	case glob[0] == '*':
		return `[^/]*`, 1
	case glob[0] == '?':
		return `[^/]`, 1
	case startsWithEscape(glob):
		for startsWithEscape(glob[size:]) { // one character may take several
			size += len("%00")
		}
		text, _ := url.PathUnescape(glob[:size])
		return literal(text), size
	case glob[0] == '\\' && len(glob) > 1:
		size = 1
	}
	_, width := utf8.DecodeRuneInString(glob[size:])
	return literal(glob[size : size+width]), size + width
}

// literal replaces each byte that is not UTF-8, as matching does in a path.
func literal(text string) string { return regexp.QuoteMeta(string([]rune(text))) }
