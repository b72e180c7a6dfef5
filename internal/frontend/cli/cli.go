// Package cli owns the command lines of Trawl's four programs. It has a file
// for each command, and no logic that another front end would need.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/config"
)

// An exitStatus ends the program with that status. As an error it says
// nothing: what there was to say has been printed.
type exitStatus int

const (
	exitOK          exitStatus = 0
	exitFailed      exitStatus = 1
	exitUsage       exitStatus = 2
	exitPartial     exitStatus = 3
	exitInterrupted exitStatus = 130
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// A usageError is a mistake in the command's arguments or settings. It ends the program with exitUsage.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// A Process is what a command sees of the world.
type Process struct {
	Args           []string
	Getenv         func(string) string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Main runs program in this process, and exits. The first signal asks it to
// stop, and a second one ends it.
func Main(program func(context.Context, Process) int) {
	runtime.MemProfileRate = 0 // the NATS server links the profiler in, and nothing reads its samples
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	// The default would end the process at a write to a closed pipe, before it has tidied up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, leave := context.WithCancelCause(ctx)
	var stdout io.Writer = os.Stdout
	if !isTerminal(os.Stdout) {
		stdout = pipe{os.Stdout, leave}
	}
	os.Exit(program(ctx, Process{os.Args[1:], os.Getenv, os.Stdin, stdout, os.Stderr}))
}

// Trawl is the trawl program.
func Trawl(ctx context.Context, p Process) int {
	root := &cobra.Command{
		Use:   "trawl",
		Short: "Crawl sites, extract typed data, and run browser agents",
		Long: `Trawl crawls sites, extracts typed data, and runs browser agents.

With NATS_URL set, a command talks to that fleet. Without it, the command runs
the same services in its own process.`,
		Example: `  trawl scrape https://example.com
  trawl crawl https://example.com --limit 50 -o pages/
  trawl agent https://example.com "Find the contact address"`,
		Version: version(),
	}
	root.AddCommand(
		newMap(p), newScrape(p), newCrawl(p), newAgent(p), newRecord(p), newConvert(p), newSubmit(p),
		newInbox(p), newApprove(p), newDeny(p), newAnswer(p), newTrace(p),
		newJobs(p), newStatus(p), newResults(p), newCancel(p), newRetry(p), newDelete(p), newDeliver(p), newSchedules(p),
		newDomains(p), newRecipes(p), newFlows(p), newApprovals(p), newProfiles(p), newLogin(p),
		newBrowser(p), newMCP(p), newServe(p), newDoctor(p), newVersion(p),
	)
	addCompletion(p, root)
	addExamples(root)
	return execute(ctx, p, root)
}

func execute(ctx context.Context, p Process, root *cobra.Command) int {
	root.SetArgs(append([]string{}, p.Args...)) // cobra takes nil for os.Args
	root.SetOut(p.Stdout)
	root.SetErr(p.Stderr)
	root.SilenceErrors, root.SilenceUsage = true, true
	parsed := false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil || errors.Is(context.Cause(ctx), errNoReader) {
		return int(exitOK)
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if ctx.Err() != nil {
		return int(exitInterrupted)
	}
	p.sayIn(red, root.Name()+": "+err.Error())
	if !parsed && strings.Contains(err.Error(), " arg(s)") { // cobra only counts them
		say(p.Stderr, "Write it like `%s`.", strings.TrimSuffix(cmd.UseLine(), " [flags]"))
	}
	if !parsed {
		say(p.Stderr, "See `%s --help`.", cmd.CommandPath())
	}
	if !parsed || errors.As(err, new(usageError)) || errors.As(err, new(config.Error)) {
		return int(exitUsage)
	}
	return int(exitFailed)
}
