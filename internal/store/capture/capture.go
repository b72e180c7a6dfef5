// Package capture owns the unit of an archive: one response, or one page as a browser has rendered it.
// Its JSON is a stored format.
package capture

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// MaxBytes is the size of the largest body that an archive keeps whole.
const MaxBytes = 64 << 20

// CutBytes is how much is kept of a body that is not whole. It is enough to tell the file's type.
const CutBytes = 64 << 10

// A Capture is what an archive has for a URL.
type Capture struct {
	URL    string      `json:"url"`
	Time   time.Time   `json:"time"`
	Status int         `json:"status"`
	Header http.Header `json:"header,omitempty"`
	// Body is as it was sent, and so still has the header's Content-Encoding.
	Body []byte `json:"-"`
	// Lacks says why Body is not all of the page, as a clause such as "it was cut short". It is empty for a whole one.
	Lacks string `json:"lacks,omitempty"`

	// EndsAt is where a redirect led in the end, if that took further ones. Those may differ from page to page.
	EndsAt string `json:"ends_at,omitempty"`
	// IsVetted is set if the page's job would have rendered it, had a browser found more in it.
	IsVetted bool `json:"vetted,omitempty"`

	// Revisit is set if an earlier job had the same page. The capture is whole all the same, so that it outlives that job.
	Revisit *Revisit `json:"revisit,omitempty"`
	// Rendering is set if Body is the document that a browser made of the page.
	Rendering *Rendering `json:"rendering,omitempty"`
}

// A Revisit points to the first capture of a page that has not changed since.
type Revisit struct {
	URL  string    `json:"url"`
	Time time.Time `json:"time"`
	// NotModified is set if the site said so with a 304, and sent no body.
	NotModified bool `json:"not_modified,omitempty"`
}

// A Rendering has what else a browser found out about a page.
type Rendering struct {
	// FinalURL is where the page's scripts or its job's actions led.
	FinalURL string         `json:"final_url"`
	Partial  *tasks.Partial `json:"partial,omitempty"`
	// Task is set if the page is as it is for only one of its job's rows.
	Task string `json:"task,omitempty"`
}

// Key returns what an archive files c under. It has one capture for each key.
func (c *Capture) Key() string {
	if c.Rendering != nil {
		return RenderingKey(c.URL, c.Rendering.Task)
	}
	key := ResponseKey(c.URL)
	if to := c.Location(); to != "" && ResponseKey(to) == key {
		return DetourKey(c.URL)
	}
	return key
}

// PageKey is the same for the URLs that a job takes for one page.
func PageKey(address string) string {
	u, err := weburl.Parse(address)
	if err != nil {
		return address
	}
	return weburl.Key(u, false)
}

// ResponseKey returns the key of the response for a URL. The routes of a single-page app have the same.
func ResponseKey(address string) string {
	address, _, _ = strings.Cut(address, "#")
	return "response " + PageKey(address)
}

// DetourKey returns the key of a redirect from a URL to another spelling of it, which must not take the page's place.
func DetourKey(address string) string { return "detour " + address }

// RenderingKey returns the key of the rendered page at a URL. task is as in a [Rendering].
func RenderingKey(address, task string) string { return "rendering " + task + " " + PageKey(address) }

// Location returns the absolute URL that c redirects to, or "".
func (c *Capture) Location() string {
	location := c.Header.Get("Location")
	if location == "" || c.Status < http.StatusMultipleChoices || c.Status >= http.StatusBadRequest {
		return ""
	}
	base, err := url.Parse(c.URL)
	if err != nil {
		return ""
	}
	to, err := base.Parse(location)
	if err != nil {
		return ""
	}
	return to.String()
}

// IsSuccess reports whether the site has answered with the page.
func (c *Capture) IsSuccess() bool {
	return c.Status >= http.StatusOK && c.Status < http.StatusMultipleChoices
}

// IsFlawed reports whether c says less of its page than an earlier, sound capture would, and so must not replace one.
func (c *Capture) IsFlawed() bool {
	return c.Lacks != "" || c.Status >= http.StatusInternalServerError || c.Status == http.StatusTooManyRequests
}
