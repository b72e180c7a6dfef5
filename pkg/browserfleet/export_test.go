package browserfleet

import (
	"context"

	"github.com/go-rod/rod"
)

// These let the tests reach the pipe. Tests inside the package cannot use testkit, which imports it.

const MaxUnsent = maxUnsent

// Connect opens one more DevTools connection to the pool's running browser. It lasts until ctx ends.
func (p *Pool) Connect(ctx context.Context) (*rod.Browser, error) {
	conn, err := p.current.connect(ctx)
	if err != nil {
		return nil, err
	}
	return conn.Browser, nil
}

// OpenUnreadPipe opens a pipe that no browser reads. It returns a call to make on it, and a function that closes it.
func OpenUnreadPipe() (call func(context.Context) error, closePipe func(), err error) {
	p, browserReads, browserWrites, err := openPipe()
	return p.awaitBrowser, func() {
		_ = browserReads.Close()
		_ = browserWrites.Close()
		p.close()
	}, err
}

// Script is what runs in each frame.
var Script = script

// IsSameText is isSameText.
var IsSameText = isSameText

// IsIdle reports whether the current tab is idle.
func (s *Session) IsIdle(ctx context.Context) bool { return s.isIdle(ctx, s.top()) }
