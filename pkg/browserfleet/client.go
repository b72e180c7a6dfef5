package browserfleet

import (
	"context"
	"encoding/json"

	"github.com/go-rod/rod/lib/proto"
)

// A client sends DevTools calls to one target: a tab, or a frame that has a
// process of its own. With no session, it sends them to the browser.
type client struct {
	proto.Client
	ctx     context.Context
	session proto.TargetSessionID
}

func (c client) GetContext() context.Context { return c.ctx }

func (c client) GetSessionID() proto.TargetSessionID { return c.session }

// post sends requests in order, and waits for no answer. A target that is
// paused at its start gives none until it has been resumed.
func (c client) post(requests ...proto.Request) {
	ctx, cancel := context.WithCancel(c.ctx)
	cancel()
	for _, request := range requests {
		_, _ = c.Call(ctx, string(c.session), request.ProtoReq(), request)
	}
}

// send sends requests in order, and stops at the first that fails.
func (c client) send(requests ...proto.Request) error {
	for _, request := range requests {
		if _, err := c.Call(c.ctx, string(c.session), request.ProtoReq(), request); err != nil {
			return err
		}
	}
	return nil
}

// ask is for a call whose arguments or reply rod's types do not fit.
func (c client) ask(method string, params, reply any) error {
	data, err := c.Call(c.ctx, string(c.session), method, params)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, reply)
}

func (s *Session) client(ctx context.Context, session proto.TargetSessionID) client {
	return client{s.conn, ctx, session}
}
