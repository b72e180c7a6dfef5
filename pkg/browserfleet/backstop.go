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
	passed map[string]bool            // the requests that Hold has let go, until they get here
}

// raiseBackstop is called before such a target runs.
func (s *Session) raiseBackstop(ctx context.Context, target proto.TargetTargetID) {
	if s.opts.Hold == nil || s.opts.HandsOn {
		return
	}
	b, first := &s.activity.backstop, false
	s.activity.update(func() {
		if first = b.frames == nil; first {
			*b = backstop{map[proto.PageFrameID]bool{}, map[string]bool{}}
		}
		b.frames[proto.PageFrameID(target)] = true
	})
	if first {
		patterns := []*proto.FetchRequestPattern{{ResourceType: proto.NetworkResourceTypeXHR}, {ResourceType: proto.NetworkResourceTypeFetch}}
		if s.opts.HoldAssets {
			patterns = append(patterns, &proto.FetchRequestPattern{ResourceType: proto.NetworkResourceTypePing})
		}
		s.client(ctx, "").post(proto.FetchEnable{Patterns: patterns})
	}
}

func (b *backstop) watches(e *event) bool {
	method := e.Request.Method
	return b.frames[e.FrameID] && method != http.MethodGet && method != http.MethodHead && method != http.MethodOptions
}

// notePassed needs the lock held.
func (b *backstop) notePassed(e *event) {
	if b.watches(e) && e.ResourceType != "Document" {
		b.passed[e.NetworkID] = true
	}
}

// catch decides on a request of any session, which has paused for the browser.
func (s *Session) catch(ctx context.Context, e *event) {
	b, stray := &s.activity.backstop, false
	s.activity.update(func() {
		stray = b.watches(e) && !b.passed[e.NetworkID]
		delete(b.passed, e.NetworkID)
	})
	id := proto.FetchRequestID(e.RequestID)
	if stray {
		s.activity.notice("A tab or a frame closed as it sent a request, which was dropped: %s %.200s", e.Request.Method, e.Request.URL)
		s.client(ctx, "").post(proto.FetchFailRequest{RequestID: id, ErrorReason: proto.NetworkErrorReasonAborted})
		return
	}
	s.client(ctx, "").post(proto.FetchContinueRequest{RequestID: id})
}
