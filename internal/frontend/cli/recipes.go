package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
)

type recipesCommand struct {
	*session
	recipes *recipestore.Store
}

func newRecipes(p Process) *cobra.Command {
	sub := verbsOf(p, func(s *session, home roles.Home) *recipesCommand { return &recipesCommand{s, roles.Recipes(home)} })
	cmd := sub("recipes", "Review and share the recipes that read pages without a model", cobra.NoArgs, (*recipesCommand).list)
	cmd.Long = `Review and share the recipes that read pages without a model.

A NAME is a recipe's, with or without its version; or a site; or the start of a
book's key. A book holds the recipes for one site, prompt and schema.`
	cmd.Example = `  trawl recipes list
  trawl recipes show shop.example
  trawl recipes export shop.example > shop.recipes.json
  trawl recipes import shop.recipes.json
  trawl recipes forget shop.example/p`
	cmd.AddCommand(
		sub("list [NAME...]", "List the templates that have been met, and their recipes", cobra.ArbitraryArgs, (*recipesCommand).list),
		sub("show NAME...", "Print the state of recipes, and their rules", cobra.MinimumNArgs(1), (*recipesCommand).show),
		sub("export [NAME...]", "Print the recipes that are in use as a file to review, edit and import",
			cobra.ArbitraryArgs, (*recipesCommand).export),
		sub("import FILE|-...", "Put the recipes of a file in use", cobra.MinimumNArgs(1), (*recipesCommand).importFiles),
		sub("forget NAME...", "Remove recipes, which are then learned afresh", cobra.MinimumNArgs(1), (*recipesCommand).forget),
	)
	return cmd
}

// A selection is some of a book's templates.
type selection struct {
	book    *recipe.Book
	entries []recipe.Entry
	whole   bool
}

// find returns what names stand for, or everything if there are none.
func (c *recipesCommand) find(ctx context.Context, names []string) (found []selection, err error) {
	books, damaged, err := c.recipes.Books(ctx)
	if err != nil {
		return nil, err
	}
	for key, problem := range damaged {
		say(c.Stderr, "The book %s cannot be read: %v", key, problem)
	}
	slices.SortStableFunc(books, func(a, b *recipe.Book) int { return cmp.Compare(a.Site, b.Site) })

	used := map[string]bool{}
	matches := func(is func(name string) bool) (some bool) {
		for _, name := range names {
			if is(name) {
				used[name], some = true, true
			}
		}
		return some
	}
	for _, book := range books {
		const shortestKey = 6
		s := selection{book: book}
		s.whole = len(names) == 0 || matches(func(name string) bool {
			return name == book.Site || len(name) >= shortestKey && strings.HasPrefix(book.Key(), name)
		})
		s.entries = slices.DeleteFunc(book.List(), func(e recipe.Entry) bool {
			return !matches(func(name string) bool { return e.Name == name || strings.HasPrefix(e.Name, name+"@") }) && !s.whole
		})
		if s.whole || len(s.entries) > 0 {
			found = append(found, s)
		}
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !used[name] }); i >= 0 {
		return nil, fmt.Errorf("there is no recipe, site or book %q; `trawl recipes` lists them", names[i])
	}
	return found, nil
}

// A listedRecipe is one line of `trawl recipes list --json`.
type listedRecipe struct {
	recipe.Entry
	recipe.Subject
	Book string `json:"book"`
}

func (c *recipesCommand) list(ctx context.Context, names []string) error {
	found, err := c.find(ctx, names)
	if err != nil {
		return err
	}
	var listed []listedRecipe
	rows := [][]string{{"NAME", "STATE", "CHECKED", "READS", "BOOK", "PROMPT"}}
	for _, s := range found {
		for _, e := range s.entries {
			listed = append(listed, listedRecipe{e, s.book.Subject, s.book.Key()})
			reads := strings.ReplaceAll(strings.Join(e.Fields, " "), "/", "")
			if e.NoMatch {
				reads = "(no match)"
			}
			rows = append(rows, []string{e.Name, string(e.State), strconv.Itoa(e.Checked), fmt.Sprintf("%.50s", reads), s.book.Key()[:8],
				fmt.Sprintf("%.40s", oneLine(s.book.Prompt))})
		}
	}
	return printList(c.session, listed, table(rows))
}

func (c *recipesCommand) show(ctx context.Context, names []string) error {
	if !c.json {
		if err := c.list(ctx, names); err != nil {
			return err
		}
	}
	return c.export(ctx, names)
}

func (c *recipesCommand) export(ctx context.Context, names []string) error {
	found, err := c.find(ctx, names)
	if err != nil {
		return err
	}
	var files []json.RawMessage
	for _, s := range found {
		var inUse []string
		for _, e := range s.entries {
			if e.State == recipe.Active || e.State == recipe.Suspect {
				inUse = append(inUse, e.Name)
			}
		}
		if len(inUse) == 0 {
			continue
		}
		if s.whole {
			inUse = nil // the book leaves out what would be unsafe to import
		}
		file, err := s.book.Export(inUse...)
		if err != nil {
			return err
		}
		files = append(files, bytes.TrimSpace(file))
	}
	if len(files) == 0 {
		return errors.New("no such recipe is in use yet; a template needs a few pages that the model has read")
	}
	return printDocuments(c.session, files)
}

func (c *recipesCommand) importFiles(ctx context.Context, paths []string) error {
	books, err := parseDocuments(c.session, paths, recipe.Import)
	if err != nil {
		return err
	}
	var keys []string
	for _, imported := range books {
		adopt := func(book *recipe.Book) (bool, error) { return true, book.Adopt(imported) }
		if err := c.recipes.Update(ctx, imported.Subject, adopt); err != nil {
			return err
		}
		keys = append(keys, imported.Key())
	}
	return c.list(ctx, keys)
}

func (c *recipesCommand) forget(ctx context.Context, names []string) error {
	names, err := removeDamaged(ctx, names, c.recipes.Books, c.recipes.Remove)
	if err != nil || len(names) == 0 {
		return err
	}
	found, err := c.find(ctx, names)
	if err != nil {
		return err
	}
	for _, s := range found {
		err := c.recipes.Update(ctx, s.book.Subject, func(book *recipe.Book) (bool, error) {
			for _, e := range s.entries {
				book.Forget(e.Name)
			}
			return true, nil
		})
		if err != nil {
			return err
		}
		for _, e := range s.entries {
			say(c.Stderr, "Forgot %s.", e.Name)
		}
	}
	return nil
}
