package cli

import (
	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A pruneFlag is the value of --prune.
type pruneFlag bool

func (f *pruneFlag) register(flags *pflag.FlagSet) {
	flags.BoolVar((*bool)(f), "prune", false, "after a complete run, remove the files in -o DIR/ whose pages are gone")
}

// check refuses the flag where it could have no effect.
func (f *pruneFlag) check(job *tasks.Job, output string) error {
	switch {
	case !bool(*f):
		return nil
	case !export.IsTree(output) || address.IsURL(output):
		return usagef("--prune removes files from a tree of Markdown; add -o DIR/, or leave it out")
	case job.RetryOf != "":
		return usagef("--prune needs a whole run, and a retry is only the rest of one; leave it out, and prune with the next run")
	}
	return nil
}

// apply has out prune its tree when it finishes, if the flag is set.
func (f *pruneFlag) apply(out *printer) {
	if *f {
		out.tree, _ = out.file.(*export.Tree) // check has seen that it is one
	}
}

// prune removes the files of pages that are gone, and says what it has removed and kept.
func (p *printer) prune(summary *tasks.Summary) error {
	pruned, err := p.tree.Prune(summary)
	for _, path := range pruned.Removed {
		say(p.stderr, "pruned: %s", path)
	}
	for _, path := range pruned.Edited {
		say(p.stderr, "kept: %s: its page is gone, but the file has been edited", path)
	}
	if pruned.Withheld != "" {
		say(p.stderr, "%s", pruned.Withheld)
	}
	return err
}
