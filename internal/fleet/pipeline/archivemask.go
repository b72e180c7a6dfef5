package pipeline

import (
	"bytes"
	"context"
	"maps"
	"net/url"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/credentials/cookiejar"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/page/pdf"
	"github.com/trawlfleet/trawl/internal/store/capture"
)

// noteCookies has the credentials among some Set-Cookie headers masked in the archive. The job's jar does
// that for most, but not with a session for each page, and it never sees those that come with robots.txt.
func (t *Task) noteCookies(ctx context.Context, from string, lines []string) {
	u, err := url.Parse(from)
	if err != nil || len(lines) == 0 {
		return
	}
	conceal := func(value string) {
		if !t.Keys.All.Finds(value) {
			t.cookieMask.Add(value, secret.Masked)
		}
	}
	jar := cookiejar.NewSession(cookiejar.SessionConfig{Conceal: conceal, Address: t.addresses(), HasLogin: t.NeedsSession()})
	jar.SetCookies(ctx, u, lines)
}

func (t *Task) maskText(text string) string { return t.cookieMask.Text(t.Keys.All.Text(text)) }

func (t *Task) maskFile(data []byte) []byte { return t.cookieMask.File(t.Keys.All.File(data)) }

// mask takes out of a capture the headers that carry credentials, and all that is masked in a result.
func (t *Task) mask(ctx context.Context, c *capture.Capture) {
	maps.DeleteFunc(c.Header, func(name string, _ []string) bool { return secret.IsCredentialHeader(name) })
	if t.Keys.All.IsEmpty() && t.cookieMask.IsEmpty() {
		return
	}
	t.maskBody(ctx, c)
	c.URL, c.EndsAt = t.maskText(c.URL), t.maskText(c.EndsAt)
	for _, values := range c.Header {
		for i, value := range values {
			values[i] = t.maskText(value)
		}
	}
	if r := c.Rendering; r != nil {
		r.FinalURL = t.maskText(r.FinalURL)
		if r.Partial != nil {
			r.Partial.Message = t.maskText(r.Partial.Message)
		}
	}
}

// maskBody leaves a body as it was received, unless it holds a secret. That may be hidden by
// compression, by a charset or by a document's format, so the body is then kept as its text.
func (t *Task) maskBody(ctx context.Context, c *capture.Capture) {
	decoded, _ := fetch.Decoded(c, capture.MaxBytes+1) // of a damaged body, nobody can read more than this either
	views := []*page.Source{decoded.UTF8(), decoded}
	if converted, _, err := decoded.Converted(ctx, pdf.Options{SkipsOCR: true}); err == nil && converted != decoded {
		views[0] = converted
	}
	for _, view := range views {
		masked := t.maskFile(view.Body)
		if bytes.Equal(masked, view.Body) {
			continue
		}
		c.Header, c.Body = view.Header, masked
		break
	}
	if len(decoded.Body) > capture.MaxBytes { // the rest has not been searched
		c.Header, c.Body = decoded.Header, t.maskFile(decoded.Body[:capture.CutBytes])
		c.Lacks = "it was too large to be searched for secrets"
	}
}
