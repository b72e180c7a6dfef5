package urllist

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

var (
	errNotURL  = errors.New("it is not a URL; write it like https://example.com/page, or start the line with # to skip it")
	errSeveral = errors.New("it holds more than one URL, or a line break; give each URL a row")

	// Western words do not have so many accents in a row. Other scripts, misread, do.
	garbled = regexp.MustCompile(`[^\x00-\x7F]{3}`)
	// What someone meant as a URL, however badly, or put in the place of one, like "n/a".
	attempt = regexp.MustCompile(`(?i)^(\S*:/|https?\b\S|www\.|/|[^\s.]+\.\pL\S*$|\pL/\pL$|\pL+//)`)
)

// parseCell returns the URL in a cell.
func parseCell(cell string) (string, error) {
	cell = unwrap(cell)
	switch {
	case strings.ContainsAny(cell, "\n\t"), strings.Contains(cell, " http://"), strings.Contains(cell, " https://"):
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
	_, err := parseCell(cell)
	return err == nil
}

// unwrap drops what mail programs, word processors and web pages put around a URL.
func unwrap(cell string) string {
	cell = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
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

// How surely the name of a column, or of a JSON field, says that it holds the page.
const (
	unnamed = iota
	hinted  // product_link
	synonym // website
	named   // url
)

func rankName(name string) int {
	if len(name) > 64 || strings.Contains(name, "://") {
		return unnamed
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	for i, word := range words {
		if !strings.HasSuffix(word, "ss") {
			words[i] = strings.TrimSuffix(word, "s")
		}
	}
	switch strings.Join(words, "") {
	case "url":
		return named
	case "link", "uri", "href", "loc", "website", "homepage", "webpage", "pageurl", "starturl", "webaddress":
		return synonym
	}
	has := func(parts ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			return slices.ContainsFunc(parts, func(part string) bool {
				return strings.HasPrefix(word, part) || strings.HasSuffix(word, part)
			})
		})
	}
	isOtherAddress := has("image", "img", "photo", "logo", "thumb", "icon", "mail")
	if has("url", "link", "site", "page", "domain", "address", "adresse") && !isOtherAddress {
		return hinted
	}
	return unnamed
}

// pickColumn returns the column of the page's URL, going by the names and then
// by a value of each. If several are as likely, it returns them all.
func pickColumn(names, values []string) (likeliest []int) {
	best := 1 // a column that scores nothing is never picked
	for i := range max(len(names), len(values)) {
		rank, value, score := rankName(cellAt(names, i)), cellAt(values, i), 0
		switch {
		case rank == named:
			score = 100
		case rank == synonym && value == "":
			score = 2 * rank // a missing link must not promote an image
		case !isURL(value):
		case hasScheme(unwrap(value)):
			score = 2*rank + 2
		default:
			score = 2*rank + 1
		}
		if score > best {
			best, likeliest = score, nil
		}
		if score == best {
			likeliest = append(likeliest, i)
		}
	}
	return likeliest
}

func cellAt(cells []string, i int) string {
	if i < len(cells) {
		return cells[i]
	}
	return ""
}
