package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/job/textfile"
)

// This file has what the commands for recipes, flows and approvals have in common.

const maxImportBytes = 64 << 20

// A verb is a subcommand that works on a C, which is made for each run.
type verb[C any] func(c C, ctx context.Context, args []string) error

// verbsOf returns a maker of the commands whose C open makes from the home.
func verbsOf[C any](
	p Process, open func(*session, roles.Home) C,
) func(use, short string, args cobra.PositionalArgs, run verb[C]) *cobra.Command {
	return func(use, short string, args cobra.PositionalArgs, run verb[C]) *cobra.Command {
		return newClient(p, &cobra.Command{Use: use, Short: short, Args: args}, func(ctx context.Context, s *session, args []string) error {
			return s.withHome(ctx, func(home roles.Home) error { return run(open(s, home), ctx, args) })
		})
	}
}

// parseDocuments reads files that each hold one JSON object or an array of them.
// It returns none unless all are sound, so that an import is not left half done.
func parseDocuments[T any](s *session, paths []string, parse func([]byte) (T, error)) (all []T, err error) {
	for _, path := range paths {
		data, err := s.readFile(path, maxImportBytes)
		if err != nil {
			return nil, usageError{err}
		}
		var documents []json.RawMessage
		data = textfile.TidyJSON(data)
		if json.Unmarshal(data, &documents) != nil || len(documents) == 0 {
			documents = []json.RawMessage{data}
		}
		for _, document := range documents {
			parsed, err := parse(document)
			if err != nil {
				return nil, usagef("%s: %w", path, err)
			}
			all = append(all, parsed)
		}
	}
	return all, nil
}

// printDocuments prints what parseDocuments reads: one as an object, and several
// as an array. People may edit it, so it is indented, unless --json asks for a line.
func printDocuments[T any](s *session, documents []T) error {
	var v any = documents
	if len(documents) == 1 {
		v = documents[0]
	}
	var line, indented bytes.Buffer
	if err := writeJSON(&line, v); err != nil {
		return err
	}
	if s.json {
		return write(s.Stdout, line.String())
	}
	_ = json.Indent(&indented, line.Bytes(), "", "  ") // it has just been encoded
	return write(s.Stdout, indented.String())
}

// selectNamed returns the items that have one of names, or all of them if there are no names.
// A name that no item has is an error, in which noun says what an item is, as in "flow".
func selectNamed[T any](items []T, names []string, noun string, hasName func(item T, name string) bool) ([]T, error) {
	for _, name := range names {
		if !slices.ContainsFunc(items, func(item T) bool { return hasName(item, name) }) {
			return nil, fmt.Errorf("there is no %s or site %q; `trawl %[1]ss` lists them", noun, name)
		}
	}
	selected := append([]T{}, items...) // never nil, since an empty selection is exported as [] and not as null
	return slices.DeleteFunc(selected, func(item T) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return hasName(item, name) })
	}), nil
}

// removeDamaged removes those of names that are the keys of documents which
// cannot be read, and so cannot be found by any other name. It returns the rest.
func removeDamaged[T any](
	ctx context.Context, names []string,
	readAll func(context.Context) (all T, damaged map[string]error, err error), remove func(context.Context, string) error,
) (rest []string, err error) {
	_, damaged, err := readAll(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if damaged[name] == nil {
			rest = append(rest, name)
		} else if err := remove(ctx, name); err != nil {
			return nil, err
		}
	}
	return rest, nil
}
