// Package harness holds what the benchmarks share: running their parts, keeping
// score of their targets, installing and measuring peers, and standing in for a model.
package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// Main calls run with a directory for its files, and exits with 1 if it fails.
func Main(name string, run func(ctx context.Context, scratch string) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	scratch, err := os.MkdirTemp("", "bench") // short, since a socket's path must be
	if err == nil {
		err = errors.Join(run(ctx, scratch), os.RemoveAll(scratch))
	}
	stop()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}

// A Part is a piece of a benchmark that can be run alone.
type Part struct {
	Name string
	Run  func(context.Context) error
}

// A Report prints findings, and remembers the targets that were missed.
type Report struct {
	Out    io.Writer
	missed []error
}

// Run runs the parts that are named, or all if none is. Its error lists the missed targets.
func (r *Report) Run(ctx context.Context, names []string, parts ...Part) error {
	var known []string
	for _, part := range parts {
		known = append(known, part.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no part named %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	for _, part := range parts {
		if len(names) > 0 && !slices.Contains(names, part.Name) {
			continue
		}
		r.Say("\n== %s", part.Name)
		if err := part.Run(ctx); err != nil {
			return fmt.Errorf("%s: %w", part.Name, err)
		}
	}
	return errors.Join(r.missed...)
}

// Say prints a line.
func (r *Report) Say(format string, args ...any) { fmt.Fprintf(r.Out, format+"\n", args...) }

// Want prints a finding, and whether it meets its target.
func (r *Report) Want(met bool, format string, args ...any) {
	if met {
		r.Say("met: "+format, args...)
		return
	}
	r.Say("MISSED: "+format, args...)
	r.missed = append(r.missed, fmt.Errorf("missed: "+format, args...))
}

// Median returns the middle one of some values, or the higher of the two there.
func Median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// Environ returns the environment with more added, and without the user's own
// fleet, key and settings, which must play no part. The choice of a browser stays.
func Environ(more ...string) []string {
	return append(slices.DeleteFunc(os.Environ(), func(v string) bool {
		prefix, _, _ := strings.Cut(v, "_")
		isSetting := slices.Contains([]string{"TRAWL", "LLM", "OPENAI", "NATS", "REDIS", "OTEL"}, prefix)
		return isSetting && !strings.HasPrefix(v, "TRAWL_BROWSER_BIN=")
	}), more...)
}

// NewModel starts a stand-in for a model, which answers as script says.
func NewModel(script func(*testkit.Request) testkit.Answer) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := &testkit.Request{Context: r.Context(), Header: r.Header}
		if err := json.NewDecoder(r.Body).Decode(request); err != nil || len(request.Messages) == 0 {
			http.Error(w, "not a chat request", http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, script(request).Body) // the caller has gone
	}))
}

// Prompt returns what a request shows its model: the JSON of the tools, and the
// text and the calls of each message.
func Prompt(r *testkit.Request) string {
	prompt := fmt.Appendf(nil, "%s", r.Tools)
	for _, m := range r.Messages {
		prompt = fmt.Appendf(prompt, "%s\n%s%s\n", m.Role, m.Content, m.Calls)
	}
	return string(prompt)
}
