package browsercmd

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
)

// A DriverOptions says who drives a hands-on browser.
type DriverOptions struct {
	// Name is the session's.
	Name string
	// ByHand is set for the operator's own commands, and not for a model's.
	ByHand bool
	// OpenFile opens the files that commands name.
	OpenFile func(name string, flag int, perm os.FileMode) (*os.File, error)
}

// OpenDriver returns a hands-on browser behind the guard, with the lists and profiles of the
// fleet at NATS_URL or else of embedded runs. closeDriver ends its session.
func OpenDriver(ctx context.Context, s *config.Settings, c DriverOptions, log *slog.Logger) (_ *Driver, closeDriver func(), err error) {
	n, err := roles.NewNode(s, "trawl", nil, log)
	if err != nil {
		return nil, nil, err
	}
	home, closeHome, err := client.OpenHome(ctx, s, log)
	if err != nil {
		n.Close()
		return nil, nil, err
	}
	n.UseRules(home)
	d := New(Config{
		Name: c.Name, ByHand: c.ByHand, OpenFile: c.OpenFile, Guard: n.Guard, Downloads: filepath.Join(s.DataDir, "downloads", c.Name),
		Browser:  s.BrowserConfig(log),
		Profiles: func() *profile.Store { return roles.Profiles(s, home, log) },
	})
	return d, func() {
		d.Close()
		closeHome()
		n.Close()
	}, nil
}
