package cli

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func addOutputFlags(flags *pflag.FlagSet, path, explode *string) {
	flags.StringVarP(path, "output", "o", "",
		"write the results to a .jsonl, .json, .csv, .xlsx, .chunks.jsonl or .warc.gz `file`, or to a DIR/ of Markdown files")
	flags.StringVar(explode, "explode", "", "in a .csv or .xlsx file, give each item of this list `field` a row")
}

var errExplodeNeedsOutput = usageError{errors.New("--explode makes rows of a table; add -o with a .csv or .xlsx file")}

// prepareTable gives a CSV or XLSX file the rows of a job in fleet.
func (s *session) prepareTable(ctx context.Context, fleet *client.Fleet, job string, file export.Writer) error {
	return client.PrepareTable(ctx, fleet.Store, job, export.TableOf(file), func(earlier string, use func(*store.Store) error) error {
		record, err := fleet.Jobs.Record(ctx, earlier)
		switch {
		case err != nil:
			return err
		case record != nil && !record.Copied:
			return use(fleet.Store)
		}
		err = s.withJob(ctx, earlier, func(other *client.Fleet, _ *tasks.Summary) error { return use(other.Store) })
		if errors.As(err, new(unknownJobError)) {
			return store.ErrNoJob
		}
		return err
	})
}

// mentionLimits says what has not fitted into the file.
func (p *printer) mentionLimits() {
	if table := export.TableOf(p.file); table != nil {
		for _, notice := range table.Notices() {
			say(p.stderr, "%s: %s", p.output, notice)
		}
	}
}
