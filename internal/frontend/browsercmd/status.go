package browsercmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

type statusArgs struct{}

// A Status describes a session.
type Status struct {
	Session string `json:"session"`
	Open    bool   `json:"open"`
	// Mode is headless, window or attached; or ended, if the window has been closed.
	Mode     string                `json:"mode,omitempty"`
	URL      string                `json:"url,omitempty"`
	Tabs     int                   `json:"tabs,omitempty"`
	Profile  string                `json:"profile,omitempty"`
	Viewport browserfleet.Viewport `json:"viewport,omitzero"`
	PID      int                   `json:"pid,omitempty"` // of the process that holds it
}

// Closed returns what status says of a session that is not open.
func Closed(name string) *Reply {
	return (&Reply{Text: fmt.Sprintf("The session %s is not open.", name)}).with(Status{Session: name})
}

func (*statusArgs) run(_ context.Context, p *Driver) (*Reply, error) { return p.status(), nil }

// noteStatus keeps what status is to say while a command holds the turn.
func (p *Driver) noteStatus() { p.lastStatus.Store(p.status()) }

func (p *Driver) status() *Reply {
	f := p.flight
	if f == nil {
		return Closed(p.cfg.Name)
	}
	tabs, _ := f.Tabs()
	s := Status{Session: p.cfg.Name, Open: true, URL: f.here(), Tabs: len(tabs), Profile: f.profile, Viewport: p.viewport, PID: os.Getpid()}
	switch {
	case f.Err() != nil:
		s.Mode = "ended"
	case p.isPersonal():
		s.Mode = "attached"
	case f.visible:
		s.Mode = "window"
	default:
		s.Mode = "headless"
	}
	lines := []string{"Session: " + s.Session, "Mode: " + s.Mode, "URL: " + cmp.Or(s.URL, "about:blank"), fmt.Sprint("Tabs: ", s.Tabs)}
	if s.Profile != "" {
		lines = append(lines, "Profile: "+s.Profile)
	}
	if s.Viewport.Width > 0 {
		lines = append(lines, "Viewport: "+describeViewport(s.Viewport))
	}
	return (&Reply{Text: strings.Join(append(lines, fmt.Sprint("Process: ", s.PID)), "\n"), URL: s.URL}).with(s)
}
