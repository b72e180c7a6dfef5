package cli

import (
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// canDraw reports whether standard error is a terminal that obeys escape sequences.
func (p Process) canDraw() bool { return isTerminal(p.Stderr) && p.Getenv("TERM") != "dumb" }

// A color is the sequence that selects it.
type color string

const (
	red    color = "\x1b[31m"
	green  color = "\x1b[32m"
	yellow color = "\x1b[33m"
)

func colorOf(summary *tasks.Summary) color {
	switch done := summary.Counts[tasks.StatusDone]; {
	case done == 0 && summary.Status != tasks.StatusRunning:
		return red
	case summary.Complete && done+summary.Counts[tasks.StatusSkipped] == summary.Tasks:
		return green
	}
	return yellow
}

// sayIn prints commentary, with its first line in a color where that is welcome.
func (p Process) sayIn(c color, text string) {
	// A console on Windows that sets no TERM may show the sequence itself.
	if !p.canDraw() || p.Getenv("NO_COLOR") != "" || p.Getenv("TERM") == "" {
		say(p.Stderr, "%s", text)
		return
	}
	first, _, _ := strings.Cut(text, "\n")
	_, _ = io.WriteString(p.Stderr, string(c)+printable(first)+"\x1b[0m"+printable(text[len(first):])+"\n")
}

// errNoReader is why a command stops whose output nobody wants any more, as in `trawl crawl … | head`.
var errNoReader = errors.New("standard output has been closed")

// A pipe tells when its reader has gone.
type pipe struct {
	io.Writer
	closed func(cause error)
}

func (p pipe) Write(data []byte) (int, error) {
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	n, err := p.Writer.Write(data)
	if errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && (errors.Is(err, windowsBrokenPipe) || errors.Is(err, windowsNoData)) {
		p.closed(errNoReader)
	}
	return n, err
}
