//go:build unix

// Package sinkserver owns real destinations on loopback: PostgreSQL, an S3 server and a webhook's receiver.
// Each can be killed with Stop, and comes back with Start on the same port and with the same data.
package sinkserver

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// Host is the address of every server.
const Host = "127.0.0.1"

// keeper runs a server, and sends it the signal $0 when its own standard input
// closes. The kernel closes that pipe if the test's process dies.
const keeper = `"$@" & read -r _; kill -"$0" $!; wait`

// A process is a server's, and may be started again.
type process struct {
	args   []string
	dir    string
	signal string              // the one that ends it without a clean shutdown
	user   *syscall.Credential // nil for the test's own

	output   testkit.Buffer
	cmd      *exec.Cmd
	lifeline io.Closer
}

// start returns once ready has succeeded.
func (p *process) start(ready func(context.Context) error) (err error) {
	cmd := exec.Command("/bin/sh", append([]string{"-c", keeper, p.signal}, p.args...)...) //nolint:noctx // Stop ends it
	cmd.Dir, cmd.Env = p.dir, []string{"HOME=" + p.dir, "TMPDIR=" + p.dir}
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.user, Setpgid: true}
	p.lifeline, err = cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd = cmd
	for deadline := time.Now().Add(testkit.Timeout); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		err = ready(ctx)
		cancel()
		if err == nil {
			return nil
		}
	}
	p.Stop()
	return fmt.Errorf("%s did not start: %w\n%.5000s", p.args[0], err, p.output.String())
}

// Stop kills the server, if it runs.
func (p *process) Stop() {
	if p.cmd != nil {
		_ = p.lifeline.Close()
		_ = p.cmd.Wait()
		p.cmd = nil
	}
}
