package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/output/playwright"
)

type flowsCommand struct {
	*session
	store *flow.Store
}

func newFlows(p Process) *cobra.Command {
	sub := verbsOf(p, func(s *session, home roles.Home) *flowsCommand { return &flowsCommand{s, roles.Flows(home)} })
	cmd := sub("flows", "Review and share the flows that repeat an agent's work without a model", cobra.NoArgs, (*flowsCommand).list)
	cmd.Long = cmd.Short + ".\n\nA NAME is a flow's id, or a site."
	cmd.Example = `  trawl flows list
  trawl flows show portal.example
  trawl flows export portal.example > portal.flows.json
  trawl flows export 3f9a01c2b7de --playwright > portal.spec.js
  trawl flows import portal.flows.json
  trawl flows forget 3f9a01c2b7de`
	var asTest bool
	export := sub("export [NAME...]", "Print flows as a file to review, edit and import", cobra.ArbitraryArgs,
		func(c *flowsCommand, ctx context.Context, names []string) error {
			if asTest {
				return c.exportTests(ctx, names)
			}
			return c.export(ctx, names)
		})
	export.Flags().BoolVar(&asTest, "playwright", false, "print them as tests for Playwright instead")
	cmd.AddCommand(
		sub("list [NAME...]", "List flows", cobra.ArbitraryArgs, (*flowsCommand).list),
		sub("show NAME...", "Print the steps of flows", cobra.MinimumNArgs(1), (*flowsCommand).show),
		export,
		sub("import FILE|-...", "Put the flows of a file in use", cobra.MinimumNArgs(1), (*flowsCommand).importFiles),
		sub("forget NAME...", "Remove flows, which the next run records afresh", cobra.MinimumNArgs(1), (*flowsCommand).forget),
	)
	return cmd
}

// find returns the flows that names stand for, or all if there are none.
func (c *flowsCommand) find(ctx context.Context, names []string) ([]*flow.Flow, error) {
	flows, damaged, err := c.store.All(ctx)
	if err != nil {
		return nil, err
	}
	for _, problem := range damaged {
		say(c.Stderr, "%v", problem)
	}
	slices.SortStableFunc(flows, func(a, b *flow.Flow) int { return cmp.Compare(a.Site, b.Site) })
	return selectNamed(flows, names, "flow", func(f *flow.Flow, name string) bool { return name == f.ID() || name == f.Site })
}

func (c *flowsCommand) list(ctx context.Context, names []string) error {
	flows, err := c.find(ctx, names)
	if err != nil {
		return err
	}
	var listed []map[string]any
	rows := [][]string{{"ID", "SITE", "STEPS", "ANSWER", "RECORDED", "PROMPT"}}
	for _, f := range flows {
		listed = append(listed, map[string]any{
			"id": f.ID(), "site": f.Site, "start": f.Start, "prompt": f.Prompt,
			"steps": len(f.Steps), "answer": f.Answer.From, "day": f.Day,
		})
		rows = append(rows, []string{f.ID(), f.Site, strconv.Itoa(len(f.Steps)), string(f.Answer.From), f.Day,
			fmt.Sprintf("%.60s", oneLine(f.Prompt))})
	}
	return printList(c.session, listed, table(rows))
}

func (c *flowsCommand) show(ctx context.Context, names []string) error {
	if c.json {
		return c.export(ctx, names)
	}
	flows, err := c.find(ctx, names)
	for _, f := range flows {
		rows := [][]string{{"STEP", "TOOL", "ON", "WITH", "REPLAY", "THEN"}}
		for i, step := range f.Steps {
			rows = append(rows, append([]string{strconv.Itoa(i + 1), step.Tool}, describeStep(step)...))
		}
		err = cmp.Or(err, write(c.Stdout, fmt.Sprintf("Flow %s, from %s%s\n%s\n\n%s\nThe answer comes from: %s\n",
			f.ID(), f.Site, f.Start, f.Prompt, table(rows), f.Answer.From)))
	}
	return err
}

func describeStep(step flow.Step) []string {
	var elements, args []string
	for _, name := range []string{"ref", "from", "to"} {
		if l := step.Elements[name]; l != nil {
			elements = append(elements, strings.TrimSuffix(fmt.Sprintf("%s %.40q in %.40q", l.Role, l.Name, l.Row), " in []"))
		}
	}
	for name, value := range step.Args {
		args = append(args, fmt.Sprintf("%s=%.40q", name, fmt.Sprint(value)))
	}
	slices.Sort(args)
	then := step.Expect.Path
	if step.Expect.File != "" {
		then = "a download"
	}
	if step.Repeat != nil {
		then = "repeats until " + string(step.Repeat.Until)
	}
	return []string{strings.Join(elements, " onto "), strings.Join(args, " "), string(cmp.Or(step.Replay, "always")), then}
}

// findSome is find for a command that has nothing to print without a flow.
func (c *flowsCommand) findSome(ctx context.Context, names []string) ([]*flow.Flow, error) {
	flows, err := c.find(ctx, names)
	if err == nil && len(flows) == 0 {
		err = errors.New("there are no flows yet; an agent leaves one when it succeeds in a browser, and so does `trawl record`")
	}
	return flows, err
}

func (c *flowsCommand) export(ctx context.Context, names []string) error {
	flows, err := c.findSome(ctx, names)
	if err != nil {
		return err
	}
	return printDocuments(c.session, flows)
}

func (c *flowsCommand) exportTests(ctx context.Context, names []string) error {
	if c.json {
		return usagef("--playwright prints JavaScript; leave out --json")
	}
	flows, err := c.findSome(ctx, names)
	if err != nil {
		return err
	}
	code, err := playwright.Export(flows)
	if err != nil {
		return err
	}
	return write(c.Stdout, code)
}

func (c *flowsCommand) importFiles(ctx context.Context, paths []string) error {
	flows, err := parseDocuments(c.session, paths, flow.Parse)
	if err != nil {
		return err
	}
	var ids []string
	for _, f := range flows {
		if err := c.store.Save(ctx, f); err != nil {
			return err
		}
		ids = append(ids, f.ID())
	}
	return c.list(ctx, ids)
}

func (c *flowsCommand) forget(ctx context.Context, names []string) error {
	names, err := removeDamaged(ctx, names, c.store.All, c.store.Remove)
	if err != nil || len(names) == 0 {
		return err
	}
	flows, err := c.find(ctx, names)
	for _, f := range flows {
		if err := c.store.Forget(ctx, f); err != nil {
			return err
		}
		say(c.Stderr, "Forgot %s.", f.ID())
	}
	return err
}
