package table

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

var (
	errEmpty   = errors.New("the cell for the URL is empty")
	errNotURL  = errors.New("it is not a URL; write it like https://example.com/page")
	errSeveral = errors.New("it holds more than one URL, or a line break; give each URL a row")

	// attempt matches what someone meant as a URL, however badly.
	attempt = regexp.MustCompile(`(?i)^(\S*:/|https?\b\S|www\.|\pL+//)`)
)

// ParseURL returns the URL in a cell, or an error that quotes the cell and says why it has none.
// The URL is in canonical form, unless it has a {{name}} that the job is yet to fill.
func ParseURL(cell string) (string, error) {
	cell = unwrap(cell)
	if cell == "" {
		return "", errEmpty
	}
	url, err := parseURL(cell)
	if err != nil {
		return "", fmt.Errorf("%.80q: %w", cell, err)
	}
	return url, nil
}

func parseURL(cell string) (string, error) {
	switch {
	case strings.Contains(cell, "://") && strings.ContainsAny(cell, "\n\t"):
		return "", errSeveral
	case strings.Contains(cell, " http://"), strings.Contains(cell, " https://"):
		return "", errSeveral
	case strings.Contains(cell, "{{") && (hasScheme(cell) || strings.HasPrefix(cell, "{{") || weburl.StartsWithHost(cell)):
		return cell, nil
	case !strings.Contains(cell, "://") && !weburl.StartsWithHost(cell):
		return "", errNotURL
	}
	u, err := weburl.ParseStart(cell)
	switch {
	case errors.Is(err, weburl.ErrNotURL):
		return "", errNotURL
	case errors.Is(err, weburl.ErrSeveral):
		return "", errSeveral
	case err != nil:
		return "", err
	}
	return u.String(), nil
}

func isURL(cell string) bool {
	_, err := parseURL(unwrap(cell))
	return err == nil
}

func isAttempt(cell string) bool { return attempt.MatchString(unwrap(cell)) }

// unwrap drops what mail programs, word processors and web pages put around a URL.
func unwrap(cell string) string {
	cell = trim(cell)
	for _, pair := range [...][2]string{{"<", ">"}, {"'", "'"}, {"“", "”"}, {"‘", "’"}} {
		if inner, ok := strings.CutPrefix(cell, pair[0]); ok && strings.HasSuffix(inner, pair[1]) {
			return strings.TrimSuffix(inner, pair[1])
		}
	}
	return cell
}

func hasScheme(cell string) bool {
	start := strings.ToLower(cell[:min(len(cell), len("https://"))])
	return strings.HasPrefix(start, "http://") || start == "https://"
}
