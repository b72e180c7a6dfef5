package page

import (
	"net/http"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// MaxBytes is the size of the largest page, after decompression.
const MaxBytes = 32 << 20

// ErrTooLarge is the error for a page of more than MaxBytes.
var ErrTooLarge = tasks.Errorf(tasks.CodeTooLarge, "the page is larger than the limit of %d MiB", MaxBytes>>20)

// A Source is a page as a server sent it, or as a browser holds it.
type Source struct {
	URL    string      `json:"url"` // the final URL, after redirects
	Status int         `json:"status"`
	Header http.Header `json:"header"`
	Body   []byte      `json:"body"` // it must not change once it has been parsed

	// Cookies came with the page or on the way to it. Its scripts may need them.
	Cookies []Cookie `json:"cookies,omitempty"`
	// Altered is set if a secret has been taken out of it, without which its scripts may not work.
	Altered bool `json:"altered,omitempty"`

	// HasSigns is set if it shows signs of having more than its HTML.
	HasSigns bool `json:"has_signs,omitempty"`
	// IsOnTrial is set if it goes to a browser only for those.
	IsOnTrial bool `json:"on_trial,omitempty"`
	// Extras is set if a browser stage has made more of the result than the page.
	Extras *Extras `json:"extras,omitempty"`
}

// A Cookie is a Set-Cookie header, with the URL that sent it.
type Cookie struct {
	URL       string `json:"url"`
	SetCookie string `json:"set_cookie"`
}

// Rendered returns the Source for a document that a browser has serialized.
func Rendered(url string, status int, document string) *Source {
	return &Source{URL: url, Status: status, Header: http.Header{"Content-Type": {"text/html; charset=utf-8"}}, Body: []byte(document)}
}

// UTF8 returns the same page with a UTF-8 body, and a Content-Type that says so
// and overrules the page's own declaration. What is not text is returned as it is.
func (s *Source) UTF8() *Source {
	media, kind := s.sniff()
	if kind == unsupported || kind == pdfKind || kind == documentKind || kind == convertedKind {
		return s
	}
	body, _ := decode(s.Body, s.Header.Get("Content-Type"), kind)
	return s.withBody(media+"; charset=utf-8", body)
}

func (s *Source) withBody(contentType string, body []byte) *Source {
	c := *s
	c.Body = body
	c.Header = s.Header.Clone()
	if c.Header == nil {
		c.Header = http.Header{}
	}
	c.Header.Set("Content-Type", contentType)
	c.Header.Del("Content-Length")
	c.Header.Del("Content-Encoding")
	return &c
}

// IsHTML reports whether the page is HTML, which a browser can render.
func (s *Source) IsHTML() bool {
	_, kind := s.sniff()
	return kind == htmlKind
}

func (s *Source) sniff() (media string, k kind) {
	return sniff(TypeAt(s.URL, s.Header.Get("Content-Type")), s.Body)
}

// CheckStatus returns an error if status says that the request failed.
func CheckStatus(status int) error {
	if status < http.StatusMultipleChoices || status == http.StatusNotModified {
		return nil
	}
	return tasks.Errorf(tasks.CodeHTTPStatus, "the site answered %d %s", status, http.StatusText(status))
}
