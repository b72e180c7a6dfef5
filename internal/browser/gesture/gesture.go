// Package gesture owns the reading of a person's mouse and keys as the actions that a flow can repeat.
// Twelve keys in a field are one type, and two clicks in a dropdown are one select.
//
// It reads the inputs on their way to the page, and never the page's events. It has no policy:
// a [Listener] decides what becomes of each gesture.
package gesture

import (
	"context"
	"time"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A Gesture is one action of a person's.
type Gesture struct {
	// Tool and Args are the call of the agent's tool that does the same.
	Tool string
	Args map[string]any
	// Selected is what a dropdown shows after select.
	Selected string
	Began    time.Time

	// Optional marks one that matters only if it has changed something, like a click into a field.
	Optional bool
	// Outside marks a click on no element, whose Args are its x and y.
	Outside bool
	// Fault, if set, says what the person has done that no tool can do. It is the object of "cannot repeat".
	Fault string
	// Captcha is set if it has gone to a CAPTCHA's frame.
	Captcha bool

	// Before is the page as the gesture began, and Earlier the page when the one before it had settled.
	Earlier, Before *browserfleet.Snapshot
	// After is the page when it had settled, and Later the page when the person went on.
	After, Later *browserfleet.Snapshot
}

// Element returns the element that the gesture is on, or nil.
func (g *Gesture) Element() *browserfleet.Element {
	ref, _ := g.Args["ref"].(string)
	return g.Before.Element(ref)
}

// A Listener hears what a person does. An error from it ends the reading.
type Listener interface {
	// Look returns the page as it is now.
	Look(context.Context) (*browserfleet.Snapshot, error)
	// Begin is called before a gesture reaches the page.
	Begin(context.Context, *Gesture) error
	// Playing is called before each input of a gesture.
	Playing()
	// Settled is called when the page has come to rest after a gesture, which may yet go on.
	Settled(*Gesture)
	// Take is called with each whole gesture, once the next begins.
	Take(context.Context, *Gesture) error

	// Permits reports whether an input may reach the page although no tool can do the same. what is like [Gesture.Fault].
	Permits(what string) bool
	// Notify has something to tell the person.
	Notify(notice string)
	// IsCaptcha reports whether an error of SessionOptions.Vet means that the input goes to a CAPTCHA.
	IsCaptcha(error) bool
	// NotePassword is called before a password that has been typed can be sent.
	NotePassword(password string)
	// Upload answers the file chooser of an element, and returns the file's name, or "" if it has none to give.
	Upload(ctx context.Context, ref string) (name string)

	// Point and Finish get the inputs of those names. Finish reports whether the reading is over.
	Point(context.Context, browserfleet.Input) error
	Finish(context.Context) (over bool, err error)
}

// elementAmong returns the innermost of a target's elements that a page has, or nil.
// One that only reacts to the mouse gives way to a control of the same name around it.
func elementAmong(target browserfleet.Target, page *browserfleet.Snapshot) (found *browserfleet.Element) {
	for _, ref := range target.Refs {
		e := page.Element(ref)
		switch {
		case e == nil || e.Role == "scrollable":
		case found == nil || found.Role == "clickable" && found.Name == e.Name:
			found = e
		default:
			return found
		}
	}
	return found
}
