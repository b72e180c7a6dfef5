package weburl

import (
	"net/url"
	"path"
	"path/filepath"
	"strings"
)

// FilesSite stands in for the site of a file that was sent with a job. No host can have this name.
const FilesSite = "(files)"

const filePrefix = "file:///"

// OfFile returns the URL that names the file at an absolute path. It is only a name: nothing in Trawl opens such a URL.
func OfFile(absolute string) string {
	segments := strings.Split(strings.TrimLeft(filepath.ToSlash(absolute), "/"), "/")
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	return filePrefix + strings.Join(segments, "/")
}

// IsFile reports whether a canonical URL names a file, and not a page on the web.
func IsFile(raw string) bool { return strings.HasPrefix(raw, filePrefix) }

// FilePath returns the path in a URL that [OfFile] has made, with slashes. ok is false for any other text.
func FilePath(raw string) (slashed string, ok bool) {
	if !IsFile(raw) || len(raw) > MaxLength {
		return "", false
	}
	u, err := url.Parse(raw)
	if err != nil || u.Path != path.Clean(u.Path) || OfFile(u.Path) != raw {
		return "", false
	}
	return u.Path, true
}
