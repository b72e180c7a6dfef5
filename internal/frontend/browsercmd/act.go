package browsercmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// The commands that act on the page.

var refPattern = regexp.MustCompile(`^(?:@|\[?ref=)?(e\d+)\]?$`)

// refOf returns the ref of a target, which is a ref or a CSS selector.
func (f *browserSession) refOf(ctx context.Context, target string) (string, error) {
	target = strings.TrimSpace(target)
	if target == "" {
		return "", usagef("the target is empty; give a ref, like e12, or a CSS selector")
	}
	if m := refPattern.FindStringSubmatch(target); m != nil {
		return m[1], nil
	}
	ref, _, err := f.Locate(ctx, target)
	return ref, err
}

// act does something to the page, and reports what has come of it.
func (p *Driver) act(ctx context.Context, done string, do func(*browserSession) error) (*Reply, error) {
	f, err := p.page()
	if err == nil {
		err = do(f)
	}
	if err != nil {
		return nil, err
	}
	return p.report(ctx, done, 0)
}

// actOn is act for an element. done has a %s for it.
func (p *Driver) actOn(ctx context.Context, target, done string, do func(f *browserSession, ref string) error) (*Reply, error) {
	return p.act(ctx, strings.Replace(done, "%s", target, 1), func(f *browserSession) error {
		ref, err := f.refOf(ctx, target)
		if err != nil {
			return err
		}
		err = do(f, ref)
		if err != nil && !refPattern.MatchString(strings.TrimSpace(target)) {
			err = fmt.Errorf("%.200s is %s: %w", target, ref, err)
		}
		return err
	})
}

type clickArgs struct {
	Target string `json:"target" pilot:"arg" jsonschema:"a ref, like e12, or a CSS selector"`
}

func (a *clickArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	return p.actOn(ctx, a.Target, "Clicked %s.", func(f *browserSession, ref string) error { return f.Click(ctx, ref) })
}

type hoverArgs clickArgs

func (a *hoverArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	return p.actOn(ctx, a.Target, "The mouse is on %s.", func(f *browserSession, ref string) error { return f.Hover(ctx, ref) })
}

type typeArgs struct {
	Target string `json:"target" pilot:"arg" jsonschema:"a ref, like e12, or a CSS selector"`
	Text   string `json:"text" pilot:"arg" jsonschema:"what the field is to hold"`
	Submit bool   `json:"submit,omitempty" jsonschema:"press Enter afterwards"`
}

func (a *typeArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	return p.actOn(ctx, a.Target, "Typed into %s.", func(f *browserSession, ref string) error { return f.Type(ctx, ref, a.Text, a.Submit) })
}

type pressArgs struct {
	Key string `json:"key" pilot:"arg" jsonschema:"a key, like Enter, Escape, ArrowDown or Control+a"`
}

func (a *pressArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	return p.act(ctx, "Pressed "+a.Key+".", func(f *browserSession) error { return f.Press(ctx, a.Key) })
}

type selectArgs struct {
	Target string `json:"target" pilot:"arg" jsonschema:"a ref, like e12, or a CSS selector"`
	Value  string `json:"value" pilot:"arg" jsonschema:"the option's text or value"`
}

func (a *selectArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	return p.actOn(ctx, a.Target, "Chose an option of %s.", func(f *browserSession, ref string) error {
		_, err := f.Select(ctx, ref, a.Value)
		return err
	})
}

type uploadArgs struct {
	Target string   `json:"target" pilot:"arg" jsonschema:"the file field, or the button that opens it"`
	Files  []string `json:"files" pilot:"arg,path" jsonschema:"paths of up to 20 files, of 64 MiB each"`
}

func (a *uploadArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	if len(a.Files) == 0 || len(a.Files) > tasks.MaxInputs {
		return nil, usagef("give from 1 to %d files", tasks.MaxInputs)
	}
	var files []browserfleet.File
	for _, path := range a.Files {
		data, err := attachment.Read(func(path string) (*os.File, error) { return p.cfg.OpenFile(path, os.O_RDONLY, 0) }, path)
		if err != nil {
			return nil, UsageError(err.Error())
		}
		name := filepath.Base(path)
		if slices.ContainsFunc(files, func(f browserfleet.File) bool { return f.Name == name }) {
			return nil, usagef("two files are named %q; rename one", name)
		}
		files = append(files, browserfleet.File{Name: name, Data: data})
	}
	return p.actOn(ctx, a.Target, "Chose the files for %s.", func(f *browserSession, ref string) error { return f.Upload(ctx, ref, files...) })
}

type scrollArgs struct {
	Direction string `json:"direction,omitempty" pilot:"arg" jsonschema:"up, down, left, right, top or bottom (default down)"`
	To        string `json:"to,omitempty" jsonschema:"a ref or a CSS selector to bring into view, in place of a direction"`
	Amount    int    `json:"amount,omitempty" jsonschema:"how many pixels (default: nearly a screen)"`
	In        string `json:"in,omitempty" jsonschema:"a ref or a CSS selector inside the area to scroll (default: the page)"`
}

func (a *scrollArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	direction := cmp.Or(a.Direction, "down")
	switch {
	case a.To != "" && *a != scrollArgs{To: a.To}:
		return nil, usagef("to names where to scroll, and takes no direction, amount or area")
	case a.To != "":
		return p.actOn(ctx, a.To, "Scrolled to %s.", func(f *browserSession, ref string) error { return f.ScrollTo(ctx, ref) })
	case !slices.Contains([]string{"up", "down", "left", "right", "top", "bottom"}, direction):
		return nil, usagef("%.40q is not a direction; use up, down, left, right, top or bottom", direction)
	case a.Amount < 0 || a.Amount > 0 && (direction == "top" || direction == "bottom"):
		return nil, usagef("amount must be positive, and goes with up, down, left or right")
	}
	f, err := p.page()
	var ref string
	if err == nil && a.In != "" {
		ref, err = f.refOf(ctx, a.In)
	}
	if err != nil {
		return nil, err
	}
	moved, err := f.Scroll(ctx, ref, direction, a.Amount)
	if err != nil {
		return nil, err
	}
	return p.report(ctx, fmt.Sprintf("Scrolled by %d pixels.", moved), 0)
}

type backArgs struct{}

func (*backArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	return p.act(ctx, "Went back.", func(f *browserSession) error { return f.Back(ctx) })
}

type tabArgs struct {
	Number int `json:"number" pilot:"arg" jsonschema:"the tab's number, from 1, as tabs lists it"`
}

func (a *tabArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	return p.act(ctx, fmt.Sprintf("Turned to tab %d.", a.Number), func(f *browserSession) error { return f.SwitchTab(ctx, a.Number) })
}

type evalArgs struct {
	Script string `json:"script" pilot:"arg" jsonschema:"JavaScript, as for the console; await works, and a promise is waited for"`
}

func (a *evalArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	f, err := p.page()
	if err != nil {
		return nil, err
	}
	value, err := f.Eval(ctx, a.Script)
	if ctx.Err() != nil {
		f.unstick(context.WithoutCancel(ctx))
	}
	if err != nil {
		return nil, err
	}
	return &Reply{Text: export.DescribeData(value), Data: value}, nil
}

// unstick stops a script that never ends. A page that answers has none, and its next one must not be stopped.
func (f *browserSession) unstick(ctx context.Context) {
	soon, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := f.ShowsElement(soon, "html"); err != nil {
		f.Interrupt(ctx)
	}
}
