package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
)

type approvalsCommand struct {
	*session
	store *approval.Allowances
}

func newApprovals(p Process) *cobra.Command {
	sub := verbsOf(p, func(s *session, home roles.Home) *approvalsCommand {
		return &approvalsCommand{s, roles.Allowances(home)}
	})
	cmd := sub("approvals", "Review and share the kinds of request that are allowed for good", cobra.NoArgs, (*approvalsCommand).list)
	cmd.Long = cmd.Short + ".\n\n`trawl approve ID --always` adds one. A NAME is an approval's id, or a site."
	cmd.Example = `  trawl approvals list
  trawl approvals export portal.example > portal.approvals.json
  trawl approvals import portal.approvals.json
  trawl approvals forget 3f9a01c2b7de`
	cmd.AddCommand(
		sub("list [NAME...]", "List approvals", cobra.ArbitraryArgs, (*approvalsCommand).list),
		sub("export [NAME...]", "Print approvals as a file to review, edit and import", cobra.ArbitraryArgs, (*approvalsCommand).export),
		sub("import FILE|-...", "Put the approvals of a file in use", cobra.MinimumNArgs(1), (*approvalsCommand).importFiles),
		sub("forget NAME...", "Remove approvals, so that those requests wait again", cobra.MinimumNArgs(1), (*approvalsCommand).forget),
	)
	return cmd
}

// find returns the approvals that names stand for, or all if there are none.
func (c *approvalsCommand) find(ctx context.Context, names []string) ([]approval.Allowance, error) {
	all, damaged, err := c.store.All(ctx)
	if err != nil {
		return nil, err
	}
	for _, problem := range damaged {
		say(c.Stderr, "%v", problem)
	}
	return selectNamed(all, names, "approval", func(a approval.Allowance, name string) bool { return name == a.ID() || name == a.Site })
}

func (c *approvalsCommand) list(ctx context.Context, names []string) error {
	found, err := c.find(ctx, names)
	if err != nil {
		return err
	}
	return c.print(found)
}

func (c *approvalsCommand) print(all []approval.Allowance) error {
	var listed []approval.ListedAllowance
	rows := [][]string{{"ID", "REQUEST", "BY", "SINCE"}}
	for _, a := range all {
		since := ""
		if !a.Time.IsZero() {
			since = a.Time.Format(time.DateOnly)
		}
		listed = append(listed, a.Listed())
		rows = append(rows, []string{a.ID(), oneLine(a.String()), oneLine(a.By), since})
	}
	return printList(c.session, listed, table(rows))
}

func (c *approvalsCommand) export(ctx context.Context, names []string) error {
	found, err := c.find(ctx, names)
	if err != nil {
		return err
	}
	return printDocuments(c.session, found)
}

func (c *approvalsCommand) importFiles(ctx context.Context, paths []string) error {
	files, err := parseDocuments(c.session, paths, approval.ParseAllowances)
	if err != nil {
		return err
	}
	all := slices.Concat(files...)
	for _, a := range all {
		if err := c.store.Add(ctx, a); err != nil {
			return err
		}
	}
	return c.print(all)
}

func (c *approvalsCommand) forget(ctx context.Context, names []string) error {
	names, err := removeDamaged(ctx, names, c.store.All, c.store.Remove)
	if err != nil || len(names) == 0 {
		return err
	}
	found, err := c.find(ctx, names)
	if err != nil {
		return err
	}
	for _, a := range found {
		if err := c.store.Forget(ctx, a.RequestKind); err != nil {
			return err
		}
		say(c.Stderr, "Forgot %s.", oneLine(a.String()))
	}
	return nil
}
