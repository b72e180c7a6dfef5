package browserfleet

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// A FetchedPage is a page that has been fetched by other means.
type FetchedPage struct {
	URL    string
	Header http.Header
	Body   []byte
}

// An InitialCookie is one that the URL has set, or is taken to have set.
type InitialCookie struct {
	URL string
	*http.Cookie
}

// A Request is one that a page is about to send.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header // without cookies
	Body   string      // without the content of files

	Partial  bool // it sends more than Body holds
	Document bool // it loads a page or a frame, as a form does
	Top      bool // it loads a tab's own page
	Beacon   bool // the page does not wait for its answer
	Asset    bool // it loads a picture, a script, a style or the like

	Redirected bool // it follows the answer to an earlier one
}

// patterns says which requests pause for intercept. Pausing them all costs a
// round trip each, so that is done only where the options call for it.
func (s *Session) patterns() []*proto.FetchRequestPattern {
	if s.opts.Headers != nil || s.opts.Hold != nil {
		return everyRequest()
	}
	return []*proto.FetchRequestPattern{{ResourceType: proto.NetworkResourceTypeDocument}}
}

func everyRequest() []*proto.FetchRequestPattern {
	return []*proto.FetchRequestPattern{{URLPattern: "*"}}
}

// setCookies passes over a cookie that the browser refuses, as it would from a site.
func (s *Session) setCookies(page client) {
	for _, c := range s.opts.Cookies {
		cookie := proto.NetworkSetCookie{
			URL: c.URL, Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Secure: c.Secure, HTTPOnly: c.HttpOnly,
		}
		if c.Quoted {
			cookie.Value = `"` + c.Value + `"`
		}
		if c.Domain != "" {
			cookie.Domain = "." + strings.TrimPrefix(c.Domain, ".") // which includes subdomains
		}
		switch {
		case c.MaxAge < 0:
			cookie.Expires = 1
		case c.MaxAge == 0 && !c.Expires.IsZero():
			cookie.Expires = proto.TimeSinceEpoch(max(c.Expires.Unix(), 1))
		}
		_, _ = cookie.Call(page)
	}
}

func (s *Session) extraHeaders(ctx context.Context, e *event, u *url.URL) http.Header {
	extra := http.Header{}
	if s.opts.Headers != nil {
		maps.Copy(extra, s.opts.Headers(u))
	}
	if s.opts.DocumentHeaders != nil && e.ResourceType == "Document" {
		maps.Copy(extra, s.opts.DocumentHeaders(ctx, u))
	}
	return extra
}

// takeFetched returns SessionOptions.Fetched if it answers this request, at most once.
func (s *Session) takeFetched(e *event) *FetchedPage {
	if blank := s.storagePage(e); blank != nil {
		return blank
	}
	var fetched *FetchedPage
	s.activity.update(func() { fetched, s.opts.Fetched = s.opts.Fetched, nil })
	if fetched == nil {
		return nil
	}
	if withoutFragment, _, _ := strings.Cut(fetched.URL, "#"); withoutFragment != e.Request.URL {
		return nil
	}
	return fetched
}

// intercept decides on a paused request. An answer fails only if the request
// has been given up meanwhile, which needs no more from us.
func (s *Session) intercept(ctx context.Context, e *event, fetched *FetchedPage) {
	id, page := proto.FetchRequestID(e.RequestID), s.client(ctx, e.from)
	if e.tab.unwanted {
		_ = proto.FetchFailRequest{RequestID: id, ErrorReason: proto.NetworkErrorReasonAborted}.Call(page)
		s.client(ctx, "").post(proto.TargetCloseTarget{TargetID: proto.TargetTargetID(e.tab.id)})
		return
	}
	if fetched != nil {
		_ = proto.FetchFulfillRequest{
			RequestID: id, ResponseCode: http.StatusOK, ResponseHeaders: headerEntries(fetched.Header), Body: fetched.Body,
		}.Call(page)
		return
	}
	u, err := weburl.Parse(e.Request.URL)
	if refusal := s.decide(ctx, e, u, err); refusal != nil {
		s.activity.update(func() {
			if s.opts.HandsOn {
				s.activity.record.begin(e.NetworkID, e.Request.Method, e.Request.URL).Refusal = clip(refusal.Error())
			}
			if isNavigation(e) {
				s.activity.refusal = refusal
				e.tab.finish(linkDownload)
			}
		})
		// Any other reason would replace the page with an error page.
		_ = proto.FetchFailRequest{RequestID: id, ErrorReason: proto.NetworkErrorReasonAborted}.Call(page)
		return
	}
	request := proto.FetchContinueRequest{RequestID: id}
	if err == nil {
		// They hold for this request alone, so none follows a redirect.
		if extra := s.extraHeaders(ctx, e, u); len(extra) > 0 {
			header := toHeader(e.Request.Headers)
			maps.Copy(header, extra)
			request.Headers = headerEntries(header)
		}
	}
	s.activity.update(func() { s.activity.backstop.notePassed(e) })
	_ = request.Call(page)
}

// decide puts a request to SessionOptions.Admit and SessionOptions.Hold. u is nil if parsing its URL has failed.
func (s *Session) decide(ctx context.Context, e *event, u *url.URL, parsing error) error {
	var screen func(*Request) error
	s.activity.update(func() { screen = s.activity.screen })
	admits := isNavigation(e) && s.opts.Admit != nil
	if parsing != nil && !admits {
		u, parsing = url.Parse(e.Request.URL) // it may only be longer than a page's
	}
	if parsing != nil && (admits || s.opts.Hold != nil || screen != nil) {
		return parsing
	}
	r := requestOf(e, u)
	if screen != nil {
		if err := screen(r); err != nil {
			return err
		}
	}
	if admits {
		if err := s.opts.Admit(ctx, u); err != nil {
			return err
		}
	}
	if s.opts.Hold == nil {
		return nil
	}
	began := time.Now()
	err := s.opts.Hold(ctx, r)
	if err == nil && time.Since(began) > quietTime && !r.Top && !r.Beacon && !r.Asset && e.NetworkID != "" {
		// It may have been given up on as a long poll, and must be waited for from now.
		s.activity.update(func() {
			e.tab.requests[e.NetworkID] = request{method: r.Method, url: u.Path, frame: e.FrameID, began: time.Now()}
		})
	}
	return err
}

func requestOf(e *event, u *url.URL) *Request {
	r := &Request{
		Method: strings.ToUpper(e.Request.Method), URL: u, Header: toHeader(e.Request.Headers), Redirected: e.RedirectedRequestID != "",
		Document: e.ResourceType == "Document", Top: isNavigation(e),
		Beacon: e.ResourceType == "Ping" || e.ResourceType == "CSPViolationReport",
	}
	for _, entry := range e.Request.PostDataEntries {
		r.Body += string(entry.Bytes)
		r.Partial = r.Partial || len(entry.Bytes) == 0
	}
	r.Partial = r.Partial || e.Request.HasPostData && r.Body == ""
	r.Asset = !r.Document && !r.Beacon && e.ResourceType != "XHR" && e.ResourceType != "Fetch"
	return r
}

func isNavigation(e *event) bool {
	return e.ResourceType == "Document" && e.FrameID == e.tab.id
}

// toHeader reads DevTools' form, in which a line break parts the values of one name.
func toHeader(fields map[string]any) http.Header {
	header := http.Header{}
	for name, value := range fields {
		if text, ok := value.(string); ok {
			header[http.CanonicalHeaderKey(name)] = strings.Split(text, "\n")
		}
	}
	return header
}

func headerEntries(header http.Header) (entries []*proto.FetchHeaderEntry) {
	for name, values := range header {
		for _, value := range values {
			entries = append(entries, &proto.FetchHeaderEntry{Name: name, Value: value})
		}
	}
	return entries
}
