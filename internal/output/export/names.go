package export

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// Limits on names, in bytes. A whole name stays within 200, which leaves room
// for the directory in the 260 that many Windows programs allow.
const (
	maxStem      = 80
	maxDirectory = 116
	hashLength   = 12
)

// fileName returns where the page at u goes, with slashes. It depends on the
// page's key alone, so it is the same on every run.
//
// A part of the URL that is safe as it is keeps its name. Any other is marked:
// it gets a tilde, which no safe name has, and a hash of what it stands for.
func fileName(u *url.URL) string {
	key := weburl.Key(u, false)
	_, rest, _ := strings.Cut(strings.TrimPrefix(key, u.Scheme+"://"), "/")
	path, variant := rest, ""
	if i := strings.IndexAny(rest, "?#"); i >= 0 {
		path, variant = rest[:i], rest[i:]
	}
	segments := strings.Split(path, "/")
	last := segments[len(segments)-1]

	dir, whole := siteName(u)+"/", true
	for _, segment := range segments[:len(segments)-1] {
		name := directoryName(segment)
		whole = len(dir)+len(name) < maxDirectory
		if !whole {
			break
		}
		dir += name + "/"
	}
	stem := cmp.Or(unescape(last), "index")
	if !whole || variant != "" || last == "index" || !isSafe(stem) {
		stem = mark(stem+unescape(variant), key)
	}
	return dir + stem + ".md"
}

// isFileOf reports whether name is where the page at a URL goes.
func isFileOf(name, pageURL string) bool {
	if weburl.IsFile(pageURL) {
		return isConvertedName(name, pageURL)
	}
	u, err := weburl.Parse(pageURL)
	return err == nil && fileName(u) == name
}

// siteName spells out the port, and the scheme unless it is the one that the
// host would be given when typed alone.
func siteName(u *url.URL) string {
	name := u.Hostname()
	if port := u.Port(); port != "" {
		name += "_" + port
	}
	if usual, err := weburl.ParseTyped(u.Hostname()); err != nil || usual.Scheme != u.Scheme {
		name += "_" + u.Scheme
	}
	if strings.Contains(u.Hostname(), "_") || !isSafe(name) {
		return mark(name, u.Scheme+"://"+u.Host)
	}
	return name
}

// directoryName returns the directory for a segment of a path. One that ends in .md is marked, so that it cannot collide with a file.
func directoryName(segment string) string {
	text := unescape(segment)
	if isSafe(text) && !strings.HasSuffix(text, ".md") {
		return text
	}
	return mark(text, segment)
}

var deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)

// isSafe reports whether every file system takes name as it is, and none takes
// another safe name for the same file.
func isSafe(name string) bool {
	return name != "" && len(name) <= maxStem && name[0] != '.' && name[len(name)-1] != '.' && !deviceName.MatchString(name) &&
		!strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) || unicode.ToLower(unicode.ToUpper(r)) != r }) &&
		norm.NFKC.IsNormalString(name) && cases.Fold().String(name) == name
}

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' || r == '.'
}

// mark returns what is readable of text, followed by a hash of identity.
func mark(text, identity string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !isNameRune(r) && !unicode.IsMark(r) })
	slug := strings.Trim(strings.Join(words, "-"), ".-")
	slug = deviceName.ReplaceAllString(slug, "${1}_")
	slug = strings.ToValidUTF8(slug[:min(len(slug), maxStem-len("~")-hashLength)], "")
	sum := sha256.Sum256([]byte(identity))
	return cmp.Or(slug, "_") + "~" + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:hashLength])
}

// unescape cannot fail on a part of a key, whose escapes are all well formed.
func unescape(part string) string {
	text, _ := url.PathUnescape(part)
	return text
}
