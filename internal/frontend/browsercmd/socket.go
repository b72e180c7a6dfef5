package browsercmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"sync"
	"time"
)

const (
	maxRequestBytes = 16 << 20
	// greeting tells a caller that its command will be taken. A server that is ending may accept a connection, and take none.
	greeting = "\n"
)

// A request is one command, on a connection of its own. Hanging up cancels it.
type request struct {
	Command string          `json:"command"`
	Args    json.RawMessage `json:"args"`
	// Settings are those that the caller wants the session to have, by name.
	Settings map[string]string `json:"settings,omitempty"`
}

type response struct {
	Reply   *Reply `json:"reply,omitempty"`
	Error   string `json:"error,omitempty"`
	IsUsage bool   `json:"is_usage,omitempty"`
}

// A Server keeps a driver for the commands that come to a socket.
type Server struct {
	Driver *Driver
	// Settings are those that the driver was made with. A request for others is refused.
	Settings map[string]string
	// Idle is how long it waits for a command.
	Idle time.Duration
}

// Serve returns, and closes the listener, when a command leaves no session open,
// when none has come for s.Idle, or when ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	open, shut := context.WithCancel(ctx)
	context.AfterFunc(open, func() { _ = listener.Close() })
	var running sync.WaitGroup
	defer running.Wait()
	defer listener.Close()
	defer shut()

	var mu sync.Mutex
	busy := 0
	idle := time.AfterFunc(max(s.Idle, time.Minute), shut) // the command that has started it is on its way
	defer idle.Stop()
	take := func() bool {
		mu.Lock()
		defer mu.Unlock()
		busy++
		return (idle.Stop() || busy > 1) && open.Err() == nil
	}
	done := func() {
		mu.Lock()
		defer mu.Unlock()
		busy--
		if busy == 0 && s.Driver.isOpen() {
			idle.Reset(s.Idle)
		} else if busy == 0 {
			shut()
		}
	}
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		if !take() {
			_ = conn.Close()
			return
		}
		running.Go(func() { s.answer(ctx, conn, done) })
	}
}

// answer calls done before it replies, so that the caller's next command finds no server that is on its way out.
func (s *Server) answer(ctx context.Context, conn net.Conn, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	var req request
	var reply *Reply
	_, err := io.WriteString(conn, greeting)
	if err == nil {
		err = json.NewDecoder(io.LimitReader(conn, maxRequestBytes)).Decode(&req)
	}
	if err == nil {
		watcher.Go(func() {
			_, _ = io.Copy(io.Discard, conn)
			cancel()
		})
		reply, err = s.do(ctx, req)
	}
	resp := response{Reply: reply}
	done()
	if err != nil {
		resp = response{Error: err.Error(), IsUsage: errors.As(err, new(UsageError))}
	}
	_ = json.NewEncoder(conn).Encode(resp) // or the caller has gone
}

func (s *Server) do(ctx context.Context, req request) (*Reply, error) {
	for _, name := range slices.Sorted(maps.Keys(req.Settings)) {
		if req.Settings[name] != s.Settings[name] {
			return nil, usagef("the session was started with another %s; close it first, or use another session", name)
		}
	}
	commands := Commands()
	i := slices.IndexFunc(commands, func(c Command) bool { return c.Name == req.Command })
	if i < 0 {
		return nil, fmt.Errorf("the session was started by a version of Trawl that has no %.40q; close it first", req.Command)
	}
	action, err := commands[i].Parse(req.Args)
	if err != nil {
		return nil, err
	}
	return s.Driver.Do(ctx, action)
}

// ErrNoServer means that no [Server] has taken a command, which has not run.
var ErrNoServer = errors.New("the session is not running")

// Call runs a command on the server at a Unix socket.
func Call(ctx context.Context, socket string, command Command, action Action, settings map[string]string) (*Reply, error) {
	args, err := json.Marshal(action)
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoServer, err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	if _, err := io.ReadFull(conn, make([]byte, len(greeting))); err != nil {
		return nil, cmp.Or(ctx.Err(), ErrNoServer)
	}
	var resp response
	err = json.NewEncoder(conn).Encode(request{command.Name, args, settings})
	if err == nil {
		err = json.NewDecoder(conn).Decode(&resp)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("the session ended before it answered: %w", err)
	case resp.IsUsage:
		return nil, UsageError(resp.Error)
	case resp.Reply == nil:
		return nil, errors.New(resp.Error)
	}
	return resp.Reply, nil
}
