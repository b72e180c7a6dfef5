package browsercmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// The commands that act on the page.

var refPattern = regexp.MustCompile(`^(?:@|\[?ref=)?(e\d+)\]?$`)

// refOf returns the ref of a target, which is a ref or a CSS selector.
func (s *browserSession) refOf(ctx context.Context, target string) (string, error) {
	target = strings.TrimSpace(target)
	if target == "" {
		return "", usagef("the target is empty; give a ref, like e12, or a CSS selector")
	}
	if m := refPattern.FindStringSubmatch(target); m != nil {
		return m[1], nil
	}
	ref, _, err := s.Locate(ctx, target)
	return ref, err
}

// perform does a browser action, and reports what has come of it. It replaces the action's targets with their refs.
func (d *Driver) perform(ctx context.Context, s *browserSession, a action.Action) (*Reply, error) {
	if err := checkArguments(a); err != nil {
		return nil, UsageError(err.Error())
	}
	written := map[string]string{} // each target as it was given, by its ref
	for _, param := range Params(a) {
		target, _ := param.Value.(*string)
		if !param.isTarget || !param.Required && *target == "" {
			continue
		}
		ref, err := s.refOf(ctx, *target)
		if err != nil {
			return nil, err
		}
		written[ref], *target = *target, ref
	}
	result, err := a.Do(ctx, action.Page{Browser: s, Name: func(ref string) string { return written[ref] }})
	if err == nil {
		return d.report(ctx, summarize(a, result, written), 0)
	}
	for ref, target := range written {
		if !refPattern.MatchString(strings.TrimSpace(target)) {
			err = fmt.Errorf("%.200s is %s: %w", target, ref, err)
		}
	}
	return nil, err
}

// checkArguments refuses arguments that do not go together, or that no page could take.
func checkArguments(a action.Action) error {
	switch a := a.(type) {
	case *action.Click:
		return browserfleet.ClickOptions{Count: a.Count, Button: a.Button}.Check()
	case *action.Select:
		return a.Check()
	case *action.Type:
		if a.Append && a.Replace != "" {
			return errors.New("append and replace do not go together")
		}
	}
	return nil
}

// summarize returns the first line of an action's report. Some commands word it differently from the action itself.
func summarize(a action.Action, result action.Result, written map[string]string) string {
	switch a := a.(type) {
	case *action.Hover:
		return "The mouse is on " + written[a.Ref] + "."
	case *action.Type:
		return "Typed into " + written[a.Ref] + "."
	case *action.Select:
		return "Chose an option of " + written[a.Ref] + "."
	case *action.Upload:
		return "Chose the files for " + written[a.Ref] + "."
	case *action.Scroll:
		if a.To == "" && a.Text == "" {
			return fmt.Sprintf("Scrolled by %d pixels.", result.Scrolled)
		}
	}
	return result.Summary
}

type uploadArgs struct {
	Target string   `json:"target" cli:"arg" jsonschema:"the file field, or the button that opens it"`
	Files  []string `json:"files" cli:"arg,path" jsonschema:"paths of up to 20 files, of 64 MiB each"`
}

func (a *uploadArgs) runOn(ctx context.Context, d *Driver, s *browserSession) (*Reply, error) {
	if len(a.Files) == 0 || len(a.Files) > tasks.MaxInputs {
		return nil, usagef("give from 1 to %d files", tasks.MaxInputs)
	}
	var files []browserfleet.File
	for _, path := range a.Files {
		data, err := attachment.Read(func(path string) (*os.File, error) { return d.cfg.OpenFile(path, os.O_RDONLY, 0) }, path)
		if err != nil {
			return nil, UsageError(err.Error())
		}
		name := filepath.Base(path)
		if slices.ContainsFunc(files, func(f browserfleet.File) bool { return f.Name == name }) {
			return nil, usagef("two files are named %q; rename one", name)
		}
		files = append(files, browserfleet.File{Name: name, Data: data})
	}
	return d.perform(ctx, s, &action.Upload{Ref: a.Target, Files: files})
}

type scrollArgs action.Scroll

func (a *scrollArgs) runOn(ctx context.Context, d *Driver, s *browserSession) (*Reply, error) {
	switch {
	case a.Text != "" && *a != scrollArgs{Text: a.Text}:
		return nil, usagef("text names where to scroll, and takes no other argument")
	case a.To != "" && *a != scrollArgs{To: a.To}:
		return nil, usagef("to names where to scroll, and takes no direction, amount or area")
	case a.Direction != "" && !slices.Contains(action.Directions(), a.Direction):
		return nil, usagef("%.40q is not a direction; use up, down, left, right, top or bottom", a.Direction)
	case a.Amount < 0 || a.Amount > 0 && (a.Direction == "top" || a.Direction == "bottom"):
		return nil, usagef("amount must be positive, and goes with up, down, left or right")
	}
	return d.perform(ctx, s, (*action.Scroll)(a))
}

type evalArgs struct {
	Script string `json:"script" cli:"arg" jsonschema:"JavaScript, as for the console; await works, and a promise is waited for"`
}

func (a *evalArgs) runOn(ctx context.Context, _ *Driver, s *browserSession) (*Reply, error) {
	value, err := s.Eval(ctx, a.Script)
	if ctx.Err() != nil {
		s.stopHungScript(context.WithoutCancel(ctx))
	}
	if err != nil {
		return nil, err
	}
	return &Reply{Text: export.DescribeData(value), Data: value}, nil
}

// stopHungScript stops a script that never ends. A page that answers has none, and its next one must not be stopped.
func (s *browserSession) stopHungScript(ctx context.Context) {
	soon, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := s.ShowsElement(soon, "html"); err != nil {
		s.Interrupt(ctx)
	}
}
