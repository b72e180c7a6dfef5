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
	PID      int                   `json:"pid,omitempty"` // the process that holds the session
}

// Closed returns what status says of a session that is not open.
func Closed(name string) *Reply {
	return (&Reply{Text: fmt.Sprintf("The session %s is not open.", name)}).with(Status{Session: name})
}

func (*statusArgs) run(_ context.Context, d *Driver) (*Reply, error) { return d.status(), nil }

// noteStatus keeps what status is to say while a command holds the turn.
func (d *Driver) noteStatus() { d.lastStatus.Store(d.status()) }

func (d *Driver) status() *Reply {
	s := d.session
	if s == nil {
		return Closed(d.cfg.Name)
	}
	tabs, _ := s.Tabs()
	status := Status{
		Session: d.cfg.Name, Open: true, PID: os.Getpid(),
		URL: s.currentURL(), Tabs: len(tabs), Profile: s.profile, Viewport: d.viewport,
	}
	switch {
	case s.Err() != nil:
		status.Mode = "ended"
	case d.isPersonal():
		status.Mode = "attached"
	case s.visible:
		status.Mode = "window"
	default:
		status.Mode = "headless"
	}
	lines := []string{
		"Session: " + status.Session, "Mode: " + status.Mode,
		"URL: " + cmp.Or(status.URL, "about:blank"), fmt.Sprint("Tabs: ", status.Tabs),
	}
	if status.Profile != "" {
		lines = append(lines, "Profile: "+status.Profile)
	}
	if status.Viewport.Width > 0 {
		lines = append(lines, "Viewport: "+describeViewport(status.Viewport))
	}
	return (&Reply{Text: strings.Join(append(lines, fmt.Sprint("Process: ", status.PID)), "\n"), URL: status.URL}).with(status)
}
