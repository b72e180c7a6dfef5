package page

import (
	"bytes"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// MaxBytes is the size of the largest page, after decompression.
const MaxBytes = 32 << 20

// ErrTooLarge is the error for a page of more than MaxBytes.
var ErrTooLarge = tasks.Errorf(tasks.CodeTooLarge, "the page is larger than the limit of %d MiB", MaxBytes>>20)

// A Source is a page as a server sent it, or as a browser holds it.
type Source struct {
	URL    string      `json:"url"` // after redirects
	Status int         `json:"status"`
	Header http.Header `json:"header"`
	Body   []byte      `json:"body"`

	// Stateful is set when a cookie came with the page or on the way to it, so
	// that it may only work for the client that fetched it.
	Stateful bool `json:"stateful,omitempty"`
}

// Rendered returns the Source for a document that a browser has serialized.
func Rendered(url string, status int, document string) *Source {
	return &Source{URL: url, Status: status, Header: http.Header{"Content-Type": {"text/html; charset=utf-8"}}, Body: []byte(document)}
}

// CheckStatus returns an error if status says that the request failed.
func CheckStatus(status int) error {
	if status < http.StatusMultipleChoices || status == http.StatusNotModified {
		return nil
	}
	return tasks.Errorf(tasks.CodeHTTPStatus, "the site answered %d %s", status, http.StatusText(status))
}

// CheckType returns an error if a body of this Content-Type cannot be a page.
func CheckType(contentType string) error {
	media := mediaType(contentType)
	_, subtype, _ := strings.Cut(media, "/")
	isData := strings.HasSuffix(subtype, "json") || subtype == "xml" || strings.HasSuffix(subtype, "+xml")
	if media == "" || strings.HasPrefix(media, "text/") || strings.HasPrefix(media, "application/") && isData {
		return nil
	}
	return tasks.Errorf(tasks.CodeUnsupportedType, "it is a file of type %.80q, not a page", media)
}

func mediaType(contentType string) string {
	media, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(media))
}

func isHTML(media string) bool { return media == "text/html" || media == "application/xhtml+xml" }

func toUTF8(body []byte, contentType string) []byte {
	encoding, name, certain := charset.DetermineEncoding(body, contentType)
	// That looked at the first kilobyte only, and windows-1252 is its fallback.
	isUTF8 := (name == "utf-8" || name == "windows-1252" && !certain) && utf8.Valid(body)
	if !isUTF8 {
		if decoded, err := encoding.NewDecoder().Bytes(body); err == nil {
			body = decoded
		}
		body = bytes.ToValidUTF8(body, []byte("\uFFFD"))
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF"))
}
