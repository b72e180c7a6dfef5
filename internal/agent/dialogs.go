package agent

import (
	"sync"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// dialogs answers the page's dialogs, on the browser's goroutine.
type dialogs struct {
	mu        sync.Mutex
	click     string // the signature of the action under way, if that is a click
	dismissed question
	asked     bool // the action under way has met a confirm
}

// A question is a confirm, with the click that raised it.
type question struct{ click, message string }

func (d *dialogs) begin(tool, signature string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.click, d.asked = signature, false; tool != "click" {
		d.click = ""
	}
}

// accept is the whole policy. A confirm is dismissed, so that the model learns
// what it would agree to, and accepted once if it then repeats the click.
func (d *dialogs) accept(dialog browserfleet.Dialog) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if dialog.Type != "confirm" || d.click == "" {
		return false
	}
	q := question{d.click, dialog.Message}
	repeated := q == d.dismissed && !d.asked
	if d.dismissed, d.asked = q, true; repeated {
		d.dismissed = question{}
	}
	return repeated
}

// awaitsRepeat reports whether the last action met a confirm that repeating it would accept.
func (d *dialogs) awaitsRepeat() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.asked && d.dismissed != question{}
}

// confirmed reports whether the last action accepted a confirm.
func (d *dialogs) confirmed() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.asked && d.dismissed == question{}
}
