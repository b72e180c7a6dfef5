package testkit

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

// NATS starts a server with JetStream in this process, and returns its URL.
func NATS(t *testing.T) string {
	t.Helper()
	return StartNATS(t, &server.Options{}).ClientURL()
}

// StartNATS is NATS with options, to which it adds a loopback port and a store.
func StartNATS(t *testing.T, opts *server.Options) *server.Server {
	t.Helper()
	opts.Host, opts.Port, opts.JetStream, opts.StoreDir = "127.0.0.1", server.RANDOM_PORT, true, t.TempDir()
	opts.NoSigs, opts.NoLog = true, true
	s, err := server.NewServer(opts)
	Check(t, err)
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(Timeout) {
		t.Fatal("NATS did not start")
	}
	return s
}

// A Redis is a redis-server process that keeps nothing on disk.
type Redis struct {
	// URL stays the same across restarts. It names a Unix socket, since a port
	// could be taken meanwhile.
	URL string

	t           *testing.T
	bin, socket string
	args        []string
	cmd         *exec.Cmd
}

// StartRedis starts a Redis that is stopped when the test ends. args add to its command line.
func StartRedis(t *testing.T, args ...string) *Redis {
	t.Helper()
	bin, err := exec.LookPath("redis-server")
	if err != nil {
		Missing(t, err)
	}
	dir, err := os.MkdirTemp("", "redis") //nolint:usetesting // t.TempDir may be too long for a socket
	Check(t, err)
	r := &Redis{t: t, bin: bin, args: args, socket: filepath.Join(dir, "socket")}
	r.URL = "unix://" + r.socket
	t.Cleanup(func() {
		r.Stop()
		Check(t, os.RemoveAll(dir))
	})
	r.Start()
	return r
}

// Start starts the server, empty.
func (r *Redis) Start() {
	r.t.Helper()
	r.cmd = exec.CommandContext(r.t.Context(), r.bin, append([]string{"--port", "0", "--unixsocket", r.socket, "--save", ""}, r.args...)...)
	r.cmd.Dir = filepath.Dir(r.socket)
	Check(r.t, r.cmd.Start())
	Eventually(r.t, "Redis listens", func() bool {
		conn, err := new(net.Dialer).DialContext(r.t.Context(), "unix", r.socket)
		return err == nil && conn.Close() == nil
	})
}

// Signal sends the running server a signal.
func (r *Redis) Signal(sig os.Signal) {
	r.t.Helper()
	Check(r.t, r.cmd.Process.Signal(sig))
}

// Stop kills the server.
func (r *Redis) Stop() {
	if r.cmd != nil {
		_ = r.cmd.Process.Kill()
		_ = r.cmd.Wait()
		r.cmd = nil
	}
}
