package browserfleet

import (
	"net/http"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

// maxResources bounds what is recorded of one page. A long list asks for many.
const maxResources = 20_000

// A Resource is a script or data that the current page has asked for.
type Resource struct {
	Method, URL string
	// Status is that of its answer, or 0 if there is none.
	Status int
	Header http.Header
	// MayBeStored is set unless the answer is known to have come over the network, and not from the browser's own stores.
	MayBeStored bool
	// Failure is the browser's name for a network error, or "".
	Failure string
	// Unanswered is how long the page has waited for it, if neither an answer nor a failure has come.
	Unanswered time.Duration
	// Open is set if the page is waiting still.
	Open bool
}

// resources records what a tab's document asks for. Its activity's lock guards it.
type resources struct {
	inOrder []*resource
	byID    map[string]*resource
}

type resource struct {
	Resource
	id       proto.NetworkRequestID
	media    string // the media type of its answer, unless it is a script
	began    time.Time
	canceled time.Time
}

func (rs *resources) begin(e *event) {
	if rs.byID[e.RequestID] != nil || len(rs.inOrder) >= maxResources {
		return // a redirect goes on under the URL that the page asked for
	}
	if rs.byID == nil {
		rs.byID = map[string]*resource{}
	}
	r := &resource{id: proto.NetworkRequestID(e.RequestID), began: time.Now()}
	r.Method, r.URL = e.Request.Method, e.Request.URL
	rs.byID[e.RequestID] = r
	rs.inOrder = append(rs.inOrder, r)
}

func (rs *resources) answer(e *event) {
	if r := rs.byID[e.RequestID]; r != nil {
		r.Status, r.Header = e.Response.Status, toHeader(e.Response.Headers)
		if e.Type != "Script" {
			r.media = e.Response.MimeType
		}
		// A script may come from the cache in memory, of which this event does not tell.
		r.MayBeStored = e.Type == "Script" || e.Response.FromDiskCache || e.Response.FromServiceWorker
	}
}

func (rs *resources) fail(e *event) {
	switch r := rs.byID[e.RequestID]; {
	case r == nil:
	case e.Canceled:
		r.canceled = time.Now()
	default:
		r.Failure = e.ErrorText
	}
}

// Resources returns the scripts and data that the current page has asked for,
// oldest first. It leaves out those of frames, but for what they ask during [Session.Expand].
func (s *Session) Resources() []Resource {
	s.activity.mu.Lock()
	defer s.activity.mu.Unlock()
	var list []Resource
	for _, r := range s.activity.current.resources.inOrder {
		item := r.Resource
		switch {
		case r.Status != 0 || r.Failure != "":
		case r.canceled.IsZero():
			item.Unanswered = time.Since(r.began)
			item.Open = true
		default:
			item.Unanswered = r.canceled.Sub(r.began)
		}
		list = append(list, item)
	}
	return list
}
