package browserfleet

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-rod/rod/lib/proto"
)

// MethodSocket is the Method of a [Request] that is a message on a WebSocket.
const MethodSocket = "WEBSOCKET"

// maxHeldMessages bounds the messages of a session that wait for Hold. Further ones are refused.
const maxHeldMessages = 1000

//go:embed js/sockets.js
var socketsJS string

// A socketHook names the functions through which a page's WebSockets reach
// SessionOptions.Hold. The names are random, so that a page cannot look for them.
type socketHook struct {
	ask, answer string
	held        chan struct{} // has an element for each message that waits
}

func newSocketHook() socketHook {
	return socketHook{ask: "_" + rand.Text(), answer: "_" + rand.Text(), held: make(chan struct{}, maxHeldMessages)}
}

// script must run in a frame or a worker before any script of its own.
func (h socketHook) script() string {
	return fmt.Sprintf("(() => {\n%s\nholdSocketMessages(%q, %q); })()", socketsJS, h.ask, h.answer)
}

// listen lets a target's script ask. A page is spared this until it opens a
// socket, since the Runtime domain reports every line of its console.
func (h socketHook) listen() []proto.Request {
	return []proto.Request{proto.RuntimeEnable{}, proto.RuntimeAddBinding{Name: h.ask}}
}

// holdsSockets reports whether messages on WebSockets go to SessionOptions.Hold.
func (s *Session) holdsSockets() bool { return s.opts.Hold != nil && !s.opts.HandsOn }

// workerSetup returns what a worker is told before it runs. It has no WebSocket
// class yet, so it is stopped once more, just before its first script.
func (s *Session) workerSetup() []proto.Request {
	if !s.holdsSockets() {
		return nil
	}
	stop := proto.DebuggerSetInstrumentationBreakpoint{
		Instrumentation: proto.DebuggerSetInstrumentationBreakpointInstrumentationBeforeScriptExecution,
	}
	return append(s.sockets.listen(), proto.DebuggerEnable{}, stop)
}

// workerStopped installs the script, and lets the worker run.
func (s *Session) workerStopped(ctx context.Context, e *event) {
	s.client(ctx, e.from).post(proto.RuntimeEvaluate{Expression: s.sockets.script()}, proto.DebuggerDisable{})
}

func (s *Session) socketCreated(ctx context.Context, e *event) {
	s.activity.update(func() { e.tab.traffic.hasCompany = true })
	if s.holdsSockets() {
		s.client(ctx, e.from).post(s.sockets.listen()...)
	}
}

// messageHeld puts a message to SessionOptions.Hold, and tells the page's script the outcome.
func (s *Session) messageHeld(ctx context.Context, e *event) {
	var message struct {
		ID        int
		URL, Body string
		Partial   bool
	}
	if e.Name != s.sockets.ask || json.Unmarshal([]byte(e.Payload), &message) != nil {
		return
	}
	answer := func(allowed bool) {
		call := fmt.Sprintf("%s(%d, %t)", s.sockets.answer, message.ID, allowed)
		s.client(ctx, e.from).post(proto.RuntimeEvaluate{Expression: call, ContextID: e.ExecutionContextID})
	}
	u, err := url.Parse(message.URL)
	if err != nil {
		answer(false)
		return
	}
	select {
	case s.sockets.held <- struct{}{}:
	default:
		answer(false)
		return
	}
	s.workers.Go(func() {
		defer func() { <-s.sockets.held }()
		r := &Request{Method: MethodSocket, URL: u, Header: http.Header{}, Body: message.Body, Partial: message.Partial}
		answer(s.opts.Hold(ctx, r) == nil)
	})
}
