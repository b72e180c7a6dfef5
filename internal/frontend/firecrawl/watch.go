package firecrawl

import (
	"context"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/trawlfleet/trawl/internal/output/firecrawldoc"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// frameTimeout is how long a watcher may take to accept one frame.
const frameTimeout = time.Minute

type frame struct {
	Type  string `json:"type"`
	Data  any    `json:"data,omitempty"`
	Error string `json:"error,omitempty"`
}

// watch sends a job's documents over a WebSocket, from the first, and then its end. It returns an error only before the upgrade.
func (s *server) watch(c *call, summary *tasks.Summary) error {
	if !s.watchers.TryAcquire(1) {
		return failf(http.StatusTooManyRequests, "busy", "%d jobs are being watched already; poll for the status", maxWatchers)
	}
	defer s.watchers.Release(1)

	// The subprotocol is the key, and a client fails unless it comes back. The key or checkLocal has dealt with the origin.
	accept := &websocket.AcceptOptions{Subprotocols: c.Header.Values("Sec-WebSocket-Protocol"), InsecureSkipVerify: true}
	conn, err := websocket.Accept(c.w, c.Request, accept)
	if err != nil {
		return nil // Accept has answered
	}
	c.Request = c.WithContext(conn.CloseRead(c.Context()))
	send := func(f frame) error {
		ctx, cancel := context.WithTimeout(c.Context(), frameTimeout)
		defer cancel()
		return wsjson.Write(ctx, conn, f)
	}
	// At a close without a last frame, the clients go on by polling.
	if err := s.sendFrames(c, summary, send); err != nil {
		_ = conn.Close(websocket.StatusInternalError, "poll for the status")
		return nil // there is no other way to tell of it
	}
	_ = conn.Close(websocket.StatusNormalClosure, "")
	return nil
}

func (s *server) sendFrames(c *call, summary *tasks.Summary, send func(frame) error) error {
	first := s.progressOf(summary)
	first.Status = firecrawldoc.Scraping // or the clients would leave before the documents
	if err := send(frame{Type: "catchup", Data: first}); err != nil {
		return err
	}
	summary, err := c.Results.Each(c.Context(), summary.Job, true, func(r *tasks.Result) error {
		if !firecrawldoc.IsDocument(r) {
			return nil
		}
		doc, err := c.document(r)
		if err != nil {
			return err
		}
		return send(frame{Type: "document", Data: doc})
	})
	if err != nil {
		return err
	}
	switch last := s.progressOf(summary); last.Status {
	case firecrawldoc.Completed:
		return send(frame{Type: "done", Data: last})
	case firecrawldoc.Failed:
		return send(frame{Type: "error", Error: last.Error})
	default: // the clients take every frame of the type done for a success
		return send(frame{Type: "catchup", Data: last})
	}
}
