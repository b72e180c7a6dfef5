package browserfleet

import (
	"context"
	"net/http"

	"github.com/go-rod/rod/lib/proto"
)

// A backstop catches what a popup, or a frame of another site, sends as it goes. A
// keepalive request outlives it, and the browser then lets go of that though Hold has
// not. So once there is such a target, requests pause once more, for the browser as a whole.
type backstop struct {
	frames map[proto.PageFrameID]bool // open or closed
	passed map[string]int             // counts by network id the requests that Hold has let go, until they get here
}

// enableBackstop is called before such a target runs.
func (s *Session) enableBackstop(ctx context.Context, target proto.TargetTargetID) {
	if s.opts.Hold == nil || s.opts.HandsOn {
		return
	}
	b, first := &s.activity.backstop, false
	s.activity.update(func() {
		first = b.frames == nil
		if first {
			*b = backstop{map[proto.PageFrameID]bool{}, map[string]int{}}
		}
		b.frames[proto.PageFrameID(target)] = true
	})
	if first {
		s.client(ctx, "").post(proto.FetchEnable{Patterns: []*proto.FetchRequestPattern{
			{ResourceType: proto.NetworkResourceTypeXHR},
			{ResourceType: proto.NetworkResourceTypeFetch},
			{ResourceType: proto.NetworkResourceTypePing},
		}})
	}
}

// frameAttached has the backstop watch a frame inside a watched one, since they go together. It needs the lock held.
func (a *activity) frameAttached(e *event) {
	if a.backstop.frames[e.ParentFrameID] {
		a.backstop.frames[e.FrameID] = true
	}
}

func (b *backstop) watches(e *event) bool {
	method := e.Request.Method
	return b.frames[e.FrameID] && method != http.MethodGet && method != http.MethodHead && method != http.MethodOptions
}

// notePassed needs the lock held.
func (b *backstop) notePassed(e *event) {
	if b.watches(e) && e.ResourceType != "Document" {
		b.passed[e.NetworkID]++
	}
}

// catch decides on a request of any session, which has paused for the browser.
func (s *Session) catch(ctx context.Context, e *event) {
	b, stray := &s.activity.backstop, false
	s.activity.update(func() {
		if !b.watches(e) {
			return
		}
		stray = b.passed[e.NetworkID] == 0
		b.passed[e.NetworkID]--
		if b.passed[e.NetworkID] <= 0 {
			delete(b.passed, e.NetworkID)
		}
	})
	id := proto.FetchRequestID(e.RequestID)
	if stray {
		s.activity.notice("A tab or a frame closed as it sent a request, which was dropped: %s %.200s", e.Request.Method, e.Request.URL)
		s.client(ctx, "").post(proto.FetchFailRequest{RequestID: id, ErrorReason: proto.NetworkErrorReasonAborted})
		return
	}
	s.client(ctx, "").post(proto.FetchContinueRequest{RequestID: id})
}
