package ocr

import (
	"context"
	"image"
	"image/draw"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestEachLimitEndsTesseract(t *testing.T) {
	t.Parallel()
	testkit.NeedTesseract(t)
	tile := printed(prose)
	poster := image.NewGray(image.Rect(0, 0, 6000, 9000))
	for y := 0; y < poster.Rect.Dy(); y += tile.Rect.Dy() {
		for x := 0; x < poster.Rect.Dx(); x += tile.Rect.Dx() {
			draw.Draw(poster, tile.Rect.Add(image.Pt(x, y)), tile, image.Point{}, draw.Src)
		}
	}
	for want, c := range map[string]struct {
		picture *image.Gray
		lower   func(*limits)
	}{
		"1s of processor time": {poster, func(l *limits) { l.cpu = time.Second }},
		"took more than 50ms":  {poster, func(l *limits) { l.wall = 50 * time.Millisecond }},
		"250 MiB of memory":    {poster, func(l *limits) { l.memory = 250 << 20 }},
		"more than 1000 bytes": {tile, func(l *limits) { l.output = 1000 }},
	} {
		t.Run(want, func(t *testing.T) {
			program := testkit.Must(findTesseract())
			c.lower(&program.limits)
			_, err := program.recognize(t.Context(), c.picture, dpi, english)
			wantError(t, err, ErrTooLarge, want)
		})
	}
}

// shell returns a stand-in for Tesseract that runs a script.
func shell() tesseract {
	return tesseract{path: "/bin/sh", limits: limits{cpu: time.Minute, wall: time.Hour, memory: 1 << 30, output: 1 << 20}}
}

func TestTheChildSeesNoSecrets(t *testing.T) {
	t.Setenv("LLM_API_KEY", "sk-secret")
	variables := string(testkit.Must(shell().run(t.Context(), nil, "-c", "env")))
	testkit.Contains(t, variables, "OMP_THREAD_LIMIT=1")
	testkit.Lacks(t, variables, "sk-secret")
}

// linger runs a child that writes its process id to a file, and then waits.
func linger(ctx context.Context, pidFile string) error {
	_, err := shell().run(ctx, nil, "-c", `echo $$ >"$0"; exec sleep 600`, pidFile)
	return err
}

// expectChildToEnd waits for the child of linger to start, calls end, and waits for the child to be gone.
func expectChildToEnd(t *testing.T, pidFile string, end func()) {
	t.Helper()
	var pid []byte
	testkit.Eventually(t, "the child has started", func() bool {
		pid, _ = os.ReadFile(pidFile)
		return len(pid) > 0
	})
	end()
	testkit.Eventually(t, "the child has ended", func() bool {
		status, err := os.ReadFile(filepath.Join("/proc", strings.TrimSpace(string(pid)), "status"))
		return err != nil || strings.Contains(string(status), "zombie")
	})
}

func TestTheChildDiesWithItsContext(t *testing.T) {
	t.Parallel()
	pidFile := filepath.Join(t.TempDir(), "pid")
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- linger(ctx, pidFile) }()
	expectChildToEnd(t, pidFile, cancel)
	wantError(t, testkit.Receive(t, "the run to end", ended), context.Canceled)
}

func TestTheChildDiesWithItsParent(t *testing.T) {
	t.Parallel()
	const variable = "OCR_TEST_PID_FILE"
	if pidFile := os.Getenv(variable); pidFile != "" {
		t.Fatal(linger(t.Context(), pidFile))
	}
	pidFile := filepath.Join(t.TempDir(), "pid")
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	parent.Env = append(os.Environ(), variable+"="+pidFile)
	testkit.Check(t, parent.Start())
	expectChildToEnd(t, pidFile, func() {
		testkit.Check(t, parent.Process.Kill())
		_ = parent.Wait()
	})
}
