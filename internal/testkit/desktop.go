package testkit

import (
	"bufio"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// A Desktop is an X server of the test's own, with a person's hands. It has no
// window manager, so keys go to the window under the mouse.
type Desktop struct {
	// Flag has a browser show its windows here.
	Flag string

	t       *testing.T
	display string
}

// NewDesktop starts an Xvfb that is stopped when the test ends.
func NewDesktop(t *testing.T) *Desktop {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does a browser draw through X")
	}
	for _, program := range []string{"Xvfb", "xdotool"} {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, err)
		}
	}
	if _, err := browserfleet.Find(true); err != nil {
		Missing(t, err)
	}
	// It picks a free display, and prints its number once it is ready.
	//nolint:noctx // killed, it would leave its socket
	server := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1440x1000x24")
	output := Must(server.StdoutPipe())
	Check(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt)
		_ = server.Wait()
	})
	number, err := bufio.NewReader(output).ReadString('\n')
	Check(t, err)
	display := ":" + strings.TrimSpace(number)
	return &Desktop{Flag: "--display=" + display, t: t, display: display}
}

func (d *Desktop) xdotool(args ...string) (string, error) {
	cmd := exec.CommandContext(d.t.Context(), "xdotool", args...)
	cmd.Env = append(cmd.Environ(), "DISPLAY="+d.display, "LC_ALL=C.UTF-8")
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (d *Desktop) do(args ...string) {
	d.t.Helper()
	if output, err := d.xdotool(args...); err != nil {
		d.t.Fatalf("xdotool %q: %v: %s", args, err, output)
	}
}

// Window waits for a window whose title matches a pattern, and returns its id.
func (d *Desktop) Window(title string) (id string) {
	d.t.Helper()
	Eventually(d.t, "a window is titled "+title, func() bool {
		output, err := d.xdotool("search", "--onlyvisible", "--name", title)
		id, _, _ = strings.Cut(output, "\n")
		return err == nil
	})
	return id
}

// Point moves the mouse to a point of a window, and gives that the keyboard.
func (d *Desktop) Point(window string, x, y int) {
	d.t.Helper()
	d.do("windowraise", window, "windowfocus", window, "mousemove", "--window", window, strconv.Itoa(x), strconv.Itoa(y))
}

// Click clicks a point of a window.
func (d *Desktop) Click(window string, x, y int) {
	d.t.Helper()
	d.Point(window, x, y)
	d.do("click", "1")
}

// TryClick is Click for a window that may be going away.
func (d *Desktop) TryClick(window string, x, y int) {
	_, _ = d.xdotool("windowraise", window, "mousemove", "--window", window, strconv.Itoa(x), strconv.Itoa(y), "click", "1")
}

// Type types text.
func (d *Desktop) Type(text string) {
	d.t.Helper()
	d.do("type", "--", text)
}

// Press presses keys, such as "Return" or "ctrl+v", one after another.
func (d *Desktop) Press(keys ...string) {
	d.t.Helper()
	d.do(append([]string{"key"}, keys...)...)
}
