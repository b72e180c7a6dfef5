package browsercmd

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// maxSocketPath is within what every system takes.
	maxSocketPath       = 100
	sessionPollInterval = 10 * time.Millisecond
	sessionStartTimeout = time.Minute
	// usageStatus is how a process exits that has been given a bad setting.
	usageStatus = 2
)

// A SessionSocket is where the process that holds a session of `trawl browser` is found.
type SessionSocket struct {
	Name   string
	socket string
}

// FindSessionSocket returns the socket of the session in the settings. The default session is the working directory's.
func FindSessionSocket(s *config.Settings) (*SessionSocket, error) {
	digest := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:12] }
	sock := &SessionSocket{Name: s.Session}
	if sock.Name == "" {
		dir, err := os.Getwd()
		if err == nil {
			dir, err = filepath.EvalSymlinks(dir)
		}
		if err != nil {
			return nil, fmt.Errorf("%w; name a session with --session", err)
		}
		sock.Name = "dir-" + digest(dir)
	}
	if !tasks.ValidID(sock.Name) {
		return nil, config.BadSetting("--session", errors.New("it must be 1 to 64 letters, digits, hyphens or underscores"))
	}
	dir, err := filepath.Abs(filepath.Join(s.DataDir, "browser"))
	if err != nil {
		return nil, err
	}
	file := digest(dir+"\x00"+sock.Name) + ".sock"
	if len(filepath.Join(dir, file)) > maxSocketPath {
		dir = filepath.Join(shortTempDir(), fmt.Sprintf("trawl-browser-%d.sockets", os.Getuid()))
	}
	sock.socket = filepath.Join(dir, file)
	return sock, makePrivateDir(dir)
}

// Call runs a command in the session. If none is running, and the command is one that starts
// it, it runs what holder returns, which must lead to [SessionSocket.Serve] in another process.
func (sock *SessionSocket) Call(
	ctx context.Context, command Command, action Action, settings map[string]string, holder func() *exec.Cmd,
) (*Reply, error) {
	logPath := sock.socket + ".log"
	exited := make(chan error, 1)
	exited <- nil
	deadline := time.Now().Add(sessionStartTimeout)
	for ; time.Now().Before(deadline) && ctx.Err() == nil; _ = stopwatch.Sleep(ctx, sessionPollInterval) {
		if reply, err := Call(ctx, sock.socket, command, action, settings); !errors.Is(err, ErrNoServer) || !command.Starts {
			return reply, err
		}
		select {
		case err := <-exited:
			if err != nil {
				said, _ := os.ReadFile(logPath)
				why := fmt.Sprintf("the session did not start: %.2000s",
					cmp.Or(strings.TrimPrefix(strings.TrimSpace(string(said)), "trawl: "), err.Error()))
				if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == usageStatus {
					return nil, UsageError(why)
				}
				return nil, errors.New(why)
			}
			// The last one, if any, has met another, or been ended by a command that came before this one.
			if err := startDetached(holder(), logPath, exited); err != nil {
				return nil, fmt.Errorf("start the session: %w", err)
			}
		default:
		}
	}
	return nil, fmt.Errorf("the session did not start within %s; see %s", sessionStartTimeout, logPath)
}

func startDetached(cmd *exec.Cmd, logPath string, exited chan<- error) error {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	cmd.Stderr, cmd.SysProcAttr = log, detached()
	if err := errors.Join(cmd.Start(), log.Close()); err != nil {
		return err
	}
	go func() { exited <- cmd.Wait() }() // it outlives this command, unless it fails
	return nil
}

// Serve holds the session until it is closed or idle. It returns at once if another process does.
func (sock *SessionSocket) Serve(ctx context.Context, s *config.Settings, settings map[string]string, log *slog.Logger) error {
	lock := flock.New(sock.socket + ".lock")
	for {
		locked, err := lock.TryLock()
		if err != nil {
			return err
		}
		if locked {
			break
		}
		// Its holder is either serving, or on its way in or out.
		if _, err := os.Stat(sock.socket); err == nil || stopwatch.Sleep(ctx, sessionPollInterval) != nil {
			return nil
		}
	}
	defer func() { _ = lock.Unlock() }()
	_ = os.Remove(sock.socket) // of a process that was killed

	d, closeDriver, err := OpenDriver(ctx, s, DriverOptions{Name: sock.Name, ByHand: true, OpenFile: os.OpenFile}, log)
	if err != nil {
		return err
	}
	defer closeDriver()
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", sock.socket)
	if err != nil {
		return err
	}
	(&Server{Driver: d, Settings: settings, Idle: s.BrowserIdle}).Serve(ctx, listener)
	return nil
}
