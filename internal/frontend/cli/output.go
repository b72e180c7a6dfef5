package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/internal/job/fileformat"
	"github.com/trawlfleet/trawl/internal/job/secretref"
	"github.com/trawlfleet/trawl/internal/output/destination"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func addOutputFlags(flags *pflag.FlagSet, path, explode *string) {
	flags.StringVarP(path, "output", "o", "",
		"write the results to a "+fileformat.List(".")+" `file`, a DIR/ of Markdown files, or a postgres:// or s3:// URL; "+
			"or the archive to a .warc.gz file")
	flags.StringVar(explode, "explode", "", "in a .csv or .xlsx file, give each item of this list `field` a row")
}

var errExplodeNeedsOutput = usageError{errors.New("--explode makes rows of a table; add -o with a .csv or .xlsx file")}

const (
	// flushInterval is how often a table is given the results so far.
	flushInterval = time.Second
	// lastSaveTimeout is how long a command that has been interrupted goes on saving its results.
	lastSaveTimeout = 10 * time.Second
)

// outputPath returns the part of -o that ends in its format.
func outputPath(output string) string {
	if a, err := address.ParseTyped(output); err == nil {
		return a.Path
	}
	return output
}

// shownOutput returns the value of -o for a message.
func shownOutput(output string) string {
	if address.IsURL(output) {
		return tasks.Destination{To: output}.Label()
	}
	return output
}

// dropOutputSecrets takes from a job the names of the secrets that only -o uses. They need no listing, and are not for the workers.
func dropOutputSecrets(job *tasks.Job, output string) {
	if secretref.Names(output) == nil {
		return
	}
	written, _ := json.Marshal(job) // Resolve refuses a job that does not encode
	inJob := slices.Concat(secretref.Names(string(written)), job.Deliver.SecretNames())
	job.Secrets = slices.DeleteFunc(job.Secrets, func(name string) bool {
		return slices.Contains(secretref.Names(output), name) && !slices.Contains(inJob, name)
	})
}

// prepareDestination checks the table or the bucket of a printer's output, before any page is fetched for it.
func (s *session) prepareDestination(ctx context.Context, p *printer, explode string) error {
	if explode != "" {
		return usagef("--explode makes rows of a .csv or .xlsx file, and -o names none; leave it out")
	}
	secretsFile := cmp.Or(s.settings.SecretsFile, s.settings.Variable("TRAWL_SECRETS_FILE")) // `trawl results` has no flag for it
	typed := destination.Typed{Variable: s.settings.Variable, SecretsFile: secretsFile}
	to := tasks.Destination{To: p.output}
	p.output = shownOutput(p.output)
	p.connect = func(ctx context.Context, submitted time.Time) (sink.Sink, error) {
		return typed.Open(ctx, destination.Delivery{Job: p.job, Submitted: submitted, To: to, WriteWARC: p.writeWARC})
	}
	trial, err := p.connect(ctx, time.Time{})
	if err != nil {
		return usageError{outputError(err)}
	}
	trial.Close()
	return nil
}

// outputError keeps a destination's refusal from passing for one of the job.
func outputError(err error) error {
	if sink.IsRefusal(err) {
		return errors.New(err.Error())
	}
	return err
}

// begin connects to a table or a bucket, now that the job has been accepted.
func (p *printer) begin(ctx context.Context, job *tasks.Summary) (err error) {
	if p.connect != nil {
		p.sink, err = p.connect(ctx, job.Submitted)
	}
	return outputError(err)
}

// save writes a result to the output.
func (p *printer) save(ctx context.Context, r *tasks.Result) error {
	err := p.sink.Write(ctx, r)
	if err == nil && time.Since(p.lastFlush) > flushInterval {
		_, err = p.sink.Flush(ctx)
		p.lastFlush = time.Now()
	}
	return outputError(err)
}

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
