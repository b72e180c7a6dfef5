//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A rig is NATS and Redis, and the processes that have been started on them.
type rig struct {
	*bench
	dir, natsAt string
	env         []string
	processes   []*process
	nats, redis *process
	web         *web // nil unless the rig has started one
}

// A process is a program that runs until it is killed.
type process struct {
	name  string
	cmd   *exec.Cmd
	log   testkit.Buffer
	ended chan struct{}
	peak  int64 // its largest resident size, in bytes, once it is killed
}

func (b *bench) newRig(ctx context.Context, settings ...string) (r *rig, err error) {
	r = &rig{bench: b}
	r.dir, err = os.MkdirTemp(b.scratch, "")
	if err != nil {
		return nil, err
	}
	r.natsAt, err = freeAddress(ctx)
	if err != nil {
		return nil, err
	}
	r.env = harness.Environ("NATS_URL="+r.natsAt, "REDIS_URL=unix://"+r.dir+"/redis", "TRAWL_ALLOW_PRIVATE=127.0.0.0/8")
	r.env = append(append(r.env, "TRAWL_DATA_DIR="+r.dataDir()), settings...)
	err = r.startRedis(ctx)
	if err == nil {
		err = r.startNATS(ctx)
	}
	if err != nil {
		r.close()
	}
	return r, err
}

// newRigWithWeb starts a rig, and some hosts of w. Closing the rig closes w too.
func (b *bench) newRigWithWeb(ctx context.Context, w *web, hosts int, settings ...string) (*rig, error) {
	r, err := b.newRig(ctx, settings...)
	if err != nil {
		return nil, err
	}
	r.web = w
	if err := w.listen(ctx, hosts); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *rig) dataDir() string { return filepath.Join(r.dir, "data") }

func freeAddress(ctx context.Context) (string, error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.3:0")
	if err != nil {
		return "", err
	}
	return l.Addr().String(), l.Close()
}

func (r *rig) close() {
	for _, p := range slices.Backward(r.processes) {
		p.kill()
	}
	if r.web != nil {
		r.web.close()
	}
	_ = os.RemoveAll(r.dir)
}

func (r *rig) startNATS(ctx context.Context) (err error) {
	host, port, _ := net.SplitHostPort(r.natsAt)
	r.nats, err = r.start(ctx, "Server is ready", "nats-server", "-js", "-sd", r.dir, "-a", host, "-p", port)
	return err
}

func (r *rig) startRedis(ctx context.Context) (err error) {
	r.redis, err = r.start(ctx, "eady to accept", "redis-server", "--port", "0", "--unixsocket", r.dir+"/redis", "--save", "")
	return err
}

// startRoles starts some roles, and returns them once they have reached NATS.
func (r *rig) startRoles(ctx context.Context, names ...string) ([]*process, error) {
	var started []*process
	for _, name := range names {
		p, err := r.start(ctx, `"started"`, name)
		if err != nil {
			return nil, err
		}
		started = append(started, p)
	}
	return started, nil
}

func (r *rig) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	env := r.env
	if name == "nats-server" {
		env = append(slices.Clip(env), "GOGC=50") // as in the compose file and the manifests
	}
	if name != "redis-server" {
		name = filepath.Join(r.bin, name)
	}
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env, cmd.Dir = env, r.dir
	return cmd
}

// start runs a program, and waits until it logs ready.
func (r *rig) start(ctx context.Context, ready, name string, args ...string) (*process, error) {
	p := &process{name: name, cmd: r.command(ctx, name, args...), ended: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = &p.log, &p.log
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	r.processes = append(r.processes, p)
	go func() {
		defer close(p.ended)
		_ = p.cmd.Wait() // it is killed
	}()
	return p, p.awaitLog(ctx, ready)
}

func (p *process) awaitLog(ctx context.Context, text string) error {
	for !strings.Contains(p.log.String(), text) {
		select {
		case <-p.ended:
			return fmt.Errorf("%s has ended:\n%.2000s", p.name, p.log.String())
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakSoFar returns the largest resident size of a process that is running. The figure in its rusage would start from the size of this one.
func (p *process) peakSoFar() (bytes int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if m := highWaterMark.FindSubmatch(status); m != nil {
		bytes, _ = strconv.ParseInt(string(m[1]), 10, 64) // digits
	}
	return bytes << 10
}

// cpu returns the CPU time of a process that has ended.
func (p *process) cpu() time.Duration {
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

func (p *process) kill() {
	select {
	case <-p.ended:
		return
	default:
	}
	p.peak = p.peakSoFar()
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.ended
}

// cost returns the CPU time of the processes of this name, and the largest
// resident size that any has had, in bytes. They must have ended.
func (r *rig) cost(name string) (cpu time.Duration, peak int64) {
	for _, p := range r.processes {
		if p.name == name {
			cpu += p.cpu()
			peak = max(peak, p.peak)
		}
	}
	return cpu, peak
}

// trawl runs a command, and returns what it prints.
func (r *rig) trawl(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	cmd := r.command(ctx, "trawl", args...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("trawl %s: %w\n%.2000s", args[0], err, stderr.String())
	}
	return out, nil
}

// submit leaves a job on some URLs to the fleet.
func (r *rig) submit(ctx context.Context, kind, id string, urls []string, flags ...string) error {
	_, err := r.trawl(ctx, strings.Join(urls, "\n"), append([]string{kind, "--id", id, "--urls-file", "-", "--detach"}, flags...)...)
	return err
}

func (r *rig) status(ctx context.Context, id string) (s tasks.Summary, _ error) {
	out, err := r.trawl(ctx, "", "status", id, "--json")
	if err != nil {
		return s, err
	}
	return s, json.Unmarshal(out, &s)
}

// finish waits for a job, and returns how long it took from its submission. Each of its pages must be done.
func (r *rig) finish(ctx context.Context, id string, pages int) (time.Duration, error) {
	for {
		s, err := r.status(ctx, id)
		switch {
		case err != nil:
			return 0, err
		case s.Status == tasks.StatusRunning:
			err = stopwatch.Sleep(ctx, 2*time.Second)
		case s.Counts[tasks.StatusDone] != pages || s.Tasks != pages:
			return 0, fmt.Errorf("the job %s ended with %v, and has %d pages", id, s.Counts, pages)
		default:
			return time.Duration(s.DurationMS) * time.Millisecond, nil
		}
		if err != nil {
			return 0, err
		}
	}
}

// await waits until holds returns true.
func await(ctx context.Context, holds func() bool) (err error) {
	for err == nil && !holds() {
		err = stopwatch.Sleep(ctx, 20*time.Millisecond)
	}
	return err
}

func megabytes(bytes int64) int64 { return bytes / 1e6 }
