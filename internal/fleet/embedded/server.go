package embedded

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/store/docstore"
)

// Files in a store's directory, beside JetStream's own.
const (
	lockFile    = "lock"
	addressFile = "address" // the URL of the server, while it runs
	summaryFile = "summary.json"
	typedFile   = "typed.json"

	runFormat = 1 // of those two
)

// lockTimeout outlasts a command that has a store open just to read it.
const lockTimeout = 3 * time.Second

// ErrInUse means that another process has a store open.
var ErrInUse = errors.New("in use by another process")

// A natsServer is an embedded NATS server on a directory that it has locked. Two
// servers on one directory would both start, and one's messages would vanish.
type natsServer struct {
	dir    string
	url    string
	lock   *flock.Flock
	server *server.Server
}

func startServer(ctx context.Context, cfg Config) (_ *natsServer, err error) {
	dir := cfg.Dir
	opts := &server.Options{
		JetStream: true, StoreDir: dir, SyncAlways: cfg.Durable, NoSigs: true, Host: "127.0.0.1", Port: server.RANDOM_PORT,
		SyncInterval: 2 * time.Second, // which is also when it frees the memory and the room of what has been purged
	}
	if cfg.Listen == "" {
		opts.Authorization = rand.Text()
	} else if !parseListen(cfg.Listen, opts) {
		return nil, config.Errorf("--nats-listen: %q is not an address; write it like %s", cfg.Listen, config.DefaultNATSAddress)
	}

	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; set TRAWL_DATA_DIR to a directory that can be written", err)
	}
	s := &natsServer{dir: dir, lock: flock.New(filepath.Join(dir, lockFile))}
	if err := s.acquire(ctx); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.close()
		}
	}()

	s.server, err = server.NewServer(opts)
	if err != nil {
		return nil, err
	}
	logger := &serverLog{log: cfg.Logger, fatal: make(chan error, 1)}
	s.server.SetLogger(logger, false, false)
	s.server.Start() // it returns once the server listens, or has failed to
	select {
	case err := <-logger.fatal:
		return nil, fmt.Errorf("start the embedded NATS server: %w", err)
	default:
	}
	if !s.server.ReadyForConnections(time.Minute) {
		return nil, errors.New("the embedded NATS server did not start")
	}

	s.url = s.server.ClientURL()
	if opts.Authorization != "" {
		s.url = "nats://" + opts.Authorization + "@" + s.server.Addr().String()
	}
	return s, docstore.ReplaceFile(filepath.Join(dir, addressFile), []byte(s.url))
}

func parseListen(listen string, opts *server.Options) bool {
	host, portText, err := net.SplitHostPort(listen)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	opts.Host, opts.Port = host, cmp.Or(int(port), server.RANDOM_PORT)
	return err == nil && portErr == nil
}

func (s *natsServer) acquire(ctx context.Context) error {
	locked, err := s.lock.TryLock()
	if !locked && err == nil {
		waiting, cancel := context.WithTimeout(ctx, lockTimeout)
		defer cancel()
		locked, err = s.lock.TryLockContext(waiting, 20*time.Millisecond)
		if waiting.Err() != nil && !locked {
			return cmp.Or(context.Cause(ctx), ErrInUse)
		}
	}
	return err
}

func (s *natsServer) close() {
	// A stale address is harmless: it is read only while the lock is held.
	_ = os.Remove(filepath.Join(s.dir, addressFile))
	if s.server != nil {
		s.server.Shutdown()
		s.server.WaitForShutdown()
	}
	_ = s.lock.Unlock()
}

// runningAt returns the URL of the server that another process runs on dir, or "".
func runningAt(dir string) string {
	url, err := os.ReadFile(filepath.Join(dir, addressFile))
	if err != nil {
		return ""
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	if free, err := lock.TryRLock(); free || err != nil {
		_ = lock.Unlock()
		return ""
	}
	return string(url)
}

// whileUnused calls do unless a process has the store in dir. Then the error is ErrInUse.
func whileUnused(dir string, do func() error) error {
	lock := flock.New(filepath.Join(dir, lockFile))
	if locked, err := lock.TryLock(); !locked {
		return cmp.Or(err, ErrInUse)
	}
	if runtime.GOOS == "windows" {
		_ = lock.Unlock() // there, any open file keeps a directory in its place
	}
	defer func() { _ = lock.Unlock() }()
	return do()
}

// serverLog passes on what an embedded server has to say.
type serverLog struct {
	log   *slog.Logger
	fatal chan error
}

func (l *serverLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}

func (l *serverLog) Errorf(format string, args ...any) {
	l.log.Warn("embedded NATS: " + fmt.Sprintf(format, args...))
}

func (l *serverLog) Warnf(format string, args ...any) {
	l.log.Debug("embedded NATS: " + fmt.Sprintf(format, args...))
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}
