// Package embedded owns the stores in the data directory: one for each embedded
// run, and one for `trawl serve`. Each is a NATS server inside the process that opens it.
package embedded

import (
	"context"
	"log/slog"
	"path/filepath"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

// Config describes a store in a directory.
type Config struct {
	Dir string
	// Listen opens the server to whoever can reach this address. Without it, it is for this user's commands alone.
	Listen string
	// Durable syncs every write, so that the store comes through a power cut whole.
	Durable bool
	// Observer may be nil.
	Observer store.Observer
	Logger   *slog.Logger
}

// A Store is a store in the data directory. It must be closed.
type Store struct {
	*store.Store
	URL string

	server *natsServer // nil if another process runs it
}

// Open starts a server on a directory, and connects to it. If another process has the directory, the error is [ErrInUse].
func Open(ctx context.Context, cfg Config) (*Store, error) {
	server, err := startServer(ctx, cfg)
	if err != nil {
		return nil, err
	}
	conn := streams.Config{Name: "trawl", URL: server.url, Local: server.server, Ephemeral: cfg.Listen == "", Logger: cfg.Logger}
	opened, err := store.Open(ctx, conn, cfg.Observer)
	if err != nil {
		server.close()
		return nil, err
	}
	return &Store{Store: opened, URL: server.url, server: server}, nil
}

// HasOwnServer reports whether this process runs the store's server.
func (s *Store) HasOwnServer() bool { return s.server != nil }

// Dir returns the store's directory, or "" if another process runs its server.
func (s *Store) Dir() string {
	if s.server == nil {
		return ""
	}
	return s.server.dir
}

// Close disconnects, and stops the server if it is this process's.
func (s *Store) Close() {
	s.Store.Close()
	if s.server != nil {
		s.server.close()
	}
}

// ServeDir returns the directory of the store of `trawl serve`.
func ServeDir(s *config.Settings) string { return filepath.Join(s.DataDir, "serve") }

// ServingAt returns the URL of a `trawl serve` on the same data directory, or "".
func ServingAt(s *config.Settings) string { return runningAt(ServeDir(s)) }
