package ocr

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// limits bound one run of Tesseract. Only Linux enforces those on processor time and memory.
type limits struct {
	cpu, wall time.Duration
	memory    uint64 // bytes of address space
	output    int    // bytes
}

// A tesseract is the installed program.
type tesseract struct {
	path   string
	limits limits
}

func findTesseract() (tesseract, error) {
	path, err := exec.LookPath("tesseract")
	if err != nil {
		return tesseract{}, fmt.Errorf("%w: Tesseract is not on PATH; install the package tesseract-ocr (tesseract with Homebrew)",
			ErrUnavailable)
	}
	return tesseract{path: path, limits: limits{cpu: time.Minute, wall: 3 * time.Minute, memory: 1 << 30, output: 16 << 20}}, nil
}

// recognize returns the text of a picture as hOCR.
func (t tesseract) recognize(ctx context.Context, picture *image.Gray, dpi int, language string) ([]byte, error) {
	// The option stands for the configuration file "hocr", which a TESSDATA_PREFIX of the user's own may lack.
	hocr, err := t.run(ctx, picture, "stdin", "stdout", "--dpi", strconv.Itoa(dpi), "-l", language, "-c", "tessedit_create_hocr=1")
	if failure, ok := errors.AsType[*exitError](err); ok && strings.Contains(failure.stderr, "Failed loading language") {
		return nil, missingLanguage(language)
	}
	return hocr, err
}

// orientation returns how far a picture must be turned clockwise to be upright, if Tesseract can tell.
func (t tesseract) orientation(ctx context.Context, picture *image.Gray, dpi int) (degrees int, isKnown bool, err error) {
	const minConfidence = 2 // a page of print gives over 10
	report, err := t.run(ctx, picture, "stdin", "stdout", "--dpi", strconv.Itoa(dpi), "-l", "osd", "--psm", "0")
	if errors.As(err, new(*exitError)) {
		return 0, false, nil // there are too few characters, or the data for orientation is not installed
	}
	if err != nil {
		return 0, false, err
	}
	match := regexp.MustCompile(`Rotate: (0|90|180|270)\s+Orientation confidence: (\d+)`).FindSubmatch(report)
	if match == nil {
		return 0, false, nil
	}
	degrees, _ = strconv.Atoi(string(match[1]))     // digits
	confidence, _ := strconv.Atoi(string(match[2])) // digits
	return degrees, confidence >= minConfidence, nil
}

func (t tesseract) languages(ctx context.Context) ([]string, error) {
	listing, err := t.run(ctx, nil, "--list-langs")
	_, names, _ := strings.Cut(string(listing), "\n") // the first line is a title
	return slices.DeleteFunc(strings.Fields(names), func(name string) bool { return name == "osd" }), err
}

// run runs the program with a picture, which may be nil, as its input, and returns its output.
func (t tesseract) run(ctx context.Context, picture *image.Gray, args ...string) ([]byte, error) {
	limited, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	timer := time.AfterFunc(t.limits.wall, func() {
		stop(fmt.Errorf("%w: Tesseract took more than %s", ErrTooLarge, t.limits.wall))
	})
	defer timer.Stop()
	stdout := &boundedBuffer{limit: t.limits.output, onFull: func() {
		stop(fmt.Errorf("%w: Tesseract wrote more than %d bytes", ErrTooLarge, t.limits.output))
	}}
	stderr := &boundedBuffer{limit: 64 << 10, onFull: func() {}}

	cmd := exec.CommandContext(limited, t.path, args...)
	cmd.Env = environment()
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	cmd.WaitDelay = time.Second
	err := t.feed(cmd, picture)

	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, context.Cause(limited)
	case isOutOfMemory(string(stderr.data)): // it may then exit with 0, having read only a part of the page
		return nil, fmt.Errorf("%w: Tesseract needed more than %d MiB of memory", ErrTooLarge, t.limits.memory>>20)
	case err == nil:
		return stdout.data, nil
	case cmd.ProcessState == nil:
		return nil, fmt.Errorf("run %s: %w", t.path, err)
	case isOutOfCPU(cmd.ProcessState):
		return nil, fmt.Errorf("%w: Tesseract needed more than %s of processor time", ErrTooLarge, t.limits.cpu)
	}
	return nil, &exitError{cause: err, stderr: string(stderr.data)}
}

// feed starts cmd, gives it the picture, and waits for it. The limits are in force before it gets any of the picture.
func (t tesseract) feed(cmd *exec.Cmd, picture *image.Gray) error {
	// Linux kills the child when the thread that started it ends, so no other goroutine may take that thread and end it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	dieWithParent(cmd)

	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err = t.limits.impose(cmd.Process.Pid)
	if err == nil && picture != nil {
		_ = writePGM(stdin, picture) // if the program has ended, its status says why
	}
	_ = stdin.Close()
	return errors.Join(err, cmd.Wait())
}

// environment returns the few variables that Tesseract needs. The rest of a worker's may hold secrets.
func environment() []string {
	variables := []string{"OMP_THREAD_LIMIT=1"}
	for _, name := range []string{"PATH", "TESSDATA_PREFIX", "LD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			variables = append(variables, name+"="+value)
		}
	}
	return variables
}

func writePGM(w io.Writer, picture *image.Gray) error {
	width, height := picture.Rect.Dx(), picture.Rect.Dy()
	if _, err := fmt.Fprintf(w, "P5\n%d %d\n255\n", width, height); err != nil {
		return err
	}
	for y := range height {
		if _, err := w.Write(row(picture, y)); err != nil {
			return err
		}
	}
	return nil
}

// isOutOfMemory looks for what C++ and Leptonica, Tesseract's library for pictures, print when an allocation fails.
func isOutOfMemory(stderr string) bool {
	signs := []string{"bad_alloc", "alloc fail", "allocation fail", "Cannot allocate memory"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(stderr, sign) })
}

// An exitError says that Tesseract failed within its limits.
type exitError struct {
	cause  error
	stderr string
}

func (e *exitError) Error() string {
	return fmt.Sprintf("tesseract: %v: %.300s", e.cause, strings.Join(strings.Fields(e.stderr), " "))
}

func (e *exitError) Unwrap() error { return e.cause }

// A boundedBuffer keeps the first bytes that are written to it, and calls onFull when it drops any.
type boundedBuffer struct {
	data   []byte
	limit  int
	onFull func()
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	kept := min(len(p), b.limit-len(b.data))
	b.data = append(b.data, p[:kept]...)
	if kept < len(p) {
		b.onFull()
	}
	return len(p), nil
}
