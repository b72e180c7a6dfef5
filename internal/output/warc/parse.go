package warc

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/nlnwa/gowarc/v3"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/capture"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func (r *record) is(kind gowarc.RecordType) bool {
	return strings.EqualFold(r.fields.Get(gowarc.WarcType), kind.String())
}

// url returns a field as a canonical http or https URL, or "". wget writes it in angle brackets.
func (r *record) url(field string) string {
	u, err := weburl.Parse(strings.Trim(r.fields.Get(field), "<>"))
	if err != nil {
		return ""
	}
	u.User = nil
	return u.String()
}

// capture reads a record as what an archive has for its URL. It returns nil for a record that is no page's or file's.
func (r *record) capture() (*capture.Capture, error) {
	isRendering := r.is(gowarc.Conversion) && r.url(fieldFinalURL) != ""
	isHTTP := r.is(gowarc.Response) || r.is(gowarc.Revisit)
	c := &capture.Capture{
		URL: r.url(gowarc.WarcTargetURI), Status: http.StatusOK, Header: http.Header{},
		EndsAt: r.url(fieldEndsAt), IsVetted: r.fields.Get(fieldVetted) == "true",
	}
	if c.URL == "" || !isHTTP && !isRendering && !r.is(gowarc.Resource) {
		return nil, nil
	}
	c.Time, _ = time.Parse(time.RFC3339Nano, r.fields.Get(gowarc.WarcDate)) // without one, its place in the file says how late it is

	c.Body = make([]byte, min(r.size, capture.MaxBytes+maxHeadBytes))
	if _, err := io.ReadFull(r.block, c.Body); err != nil {
		return nil, err
	}
	if isRendering {
		c.Rendering = r.rendering()
		c.Status, _ = strconv.Atoi(r.fields.Get(fieldStatus))
	}
	if !isHTTP {
		c.Header.Set("Content-Type", r.fields.Get(gowarc.ContentType))
	} else if len(c.Body) > 0 || !r.is(gowarc.Revisit) {
		parseResponse(c)
	}
	switch {
	case r.is(gowarc.Revisit):
		c.Lacks = "" // it is meant to have no body
	case len(c.Body) > capture.MaxBytes || r.size > capture.MaxBytes+maxHeadBytes:
		c.Lacks = fmt.Sprintf("it is larger than the limit of %d MiB", capture.MaxBytes>>20)
	case r.fields.Get(gowarc.WarcTruncated) != "" || r.fields.Get(gowarc.WarcSegmentNumber) != "":
		c.Lacks = "its record is marked as truncated, or is split into segments"
	}
	if c.Lacks != "" {
		c.Body = c.Body[:min(len(c.Body), capture.CutBytes)]
	}
	return c, nil
}

func (r *record) rendering() *capture.Rendering {
	rendering := &capture.Rendering{FinalURL: r.url(fieldFinalURL), Task: r.fields.Get(fieldTask)}
	if reason, message, ok := strings.Cut(r.fields.Get(fieldPartial), " "); ok {
		rendering.Partial = &tasks.Partial{Reason: tasks.PartialReason(reason), Message: message}
	}
	return rendering
}

// parseResponse takes the status and the headers off the front of c's body. It is more lenient than net/http,
// since tools write "HTTP/2 200", and keep the headers of a body whose chunks they have joined.
func parseResponse(c *capture.Capture) {
	block := bytes.NewReader(c.Body)
	in := bufio.NewReader(block)
	for c.Status = http.StatusContinue; c.Status < http.StatusOK; {
		line, header, _ := readHead(in) // a record may end with its last header
		words := append(strings.Fields(line), "", "")
		status, _ := strconv.Atoi(words[1])
		if !strings.HasPrefix(line, "HTTP/") || status < http.StatusContinue {
			c.Status, c.Body, c.Lacks = http.StatusOK, nil, "its record is no HTTP response"
			return
		}
		c.Status, c.Header = status, header
	}
	c.Body = c.Body[len(c.Body)-block.Len()-in.Buffered():]

	length, _ := strconv.Atoi(c.Header.Get("Content-Length"))
	switch {
	case strings.Contains(strings.ToLower(c.Header.Get("Transfer-Encoding")), "chunked"):
		joinChunks(c)
	case c.Status == http.StatusPartialContent && !isWholeRange(c):
		c.Lacks = "its record has only a range of its bytes"
	case c.IsSuccess() && len(c.Body) < length:
		c.Lacks = fmt.Sprintf("its record has %d of its %d bytes", len(c.Body), length)
	}
	maps.DeleteFunc(c.Header, func(name string, _ []string) bool {
		return name == "Transfer-Encoding" || secret.IsCredentialHeader(name)
	})
}

func isWholeRange(c *capture.Capture) bool {
	return c.Header.Get("Content-Range") == fmt.Sprintf("bytes 0-%d/%d", len(c.Body)-1, len(c.Body))
}

// joinChunks leaves a body alone that does not begin with a chunk.
func joinChunks(c *capture.Capture) {
	joined, err := io.ReadAll(httputil.NewChunkedReader(bytes.NewReader(c.Body)))
	switch {
	case err == nil:
		c.Body = joined
	case len(joined) > 0:
		c.Body, c.Lacks = joined, "its record ends before its last chunk"
	}
}

// looksLikePage reports whether a capture by another tool is one that a crawl would give a result for.
func looksLikePage(c *capture.Capture) bool {
	const sniffBytes = 4 << 10
	u, err := url.Parse(c.URL)
	if err != nil || !c.IsSuccess() || c.Status == http.StatusNoContent || u.Path == "/robots.txt" {
		return false
	}
	src, _ := fetch.Decoded(c, sniffBytes) // reading the page will report an error
	contentType := src.Header.Get("Content-Type")
	if len(src.Body) == 0 && contentType == "" {
		return !weburl.IsAsset(u)
	}
	if page.Sniff(page.TypeAt(c.URL, contentType), src.Body) != nil {
		return false
	}
	return src.IsHTML() || !weburl.IsAsset(u) && !isSitemap(src)
}

func isSitemap(src *page.Source) bool {
	return bytes.Contains(src.Body, []byte("<urlset")) || bytes.Contains(src.Body, []byte("<sitemapindex"))
}
