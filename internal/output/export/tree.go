package export

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A tree writes a Markdown file for each page that is done, with its screenshot
// and its PDF beside it. A page that failed leaves its file from an earlier run alone.
type tree struct {
	// Names are safe already. The root also stops a symbolic link that leads out.
	root    *os.Root
	scratch scratch
}

func createTree(dir string, opts Options) (Writer, error) {
	held := []tasks.Format{tasks.FormatMarkdown, tasks.FormatText, tasks.FormatScreenshot, tasks.FormatPDF}
	if len(opts.Formats) > 0 && !slices.ContainsFunc(opts.Formats, func(f tasks.Format) bool { return slices.Contains(held, f) }) {
		return nil, errors.New("a directory holds Markdown, which the job does not ask for; " +
			"add markdown to its formats, or write a .jsonl file")
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, withoutPath(err)
	}
	scratch := newScratch(dir, "")
	probe := scratch.name() // it is removed even if writing fails halfway
	if err := cmp.Or(root.WriteFile(probe, nil, 0o600), root.Remove(probe)); err != nil {
		root.Close()
		return nil, withoutPath(err)
	}
	return &tree{root, scratch}, nil
}

func (t *tree) Write(r *tasks.Result) error {
	isRemoved := r.Change == tasks.ChangeRemoved
	if r.Status != tasks.StatusDone && !isRemoved {
		return nil
	}
	u, err := weburl.Parse(r.URL)
	if err != nil {
		return fmt.Errorf("cannot name a file for %.100q: %w", r.URL, err)
	}
	if isRemoved {
		return t.markRemoved(filepath.FromSlash(fileName(u)), r)
	}
	for ending, content := range map[string][]byte{"": document(r), ".jpg": r.Screenshot, ".pdf": r.PDF} {
		name := filepath.FromSlash(fileName(u)) + ending
		if content == nil {
			continue
		}
		if err := t.replace(name, content); err != nil {
			return t.explain(name, err)
		}
	}
	return nil
}

// markRemoved keeps the earlier file of a page that is gone from passing for a current one.
func (t *tree) markRemoved(name string, r *tasks.Result) error {
	earlier, err := t.root.ReadFile(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && len(r.Previous) == 0:
		return nil
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return t.explain(name, err)
	}
	if err := t.replace(name, removedDocument(r, earlier)); err != nil {
		return t.explain(name, err)
	}
	return nil
}

func (t *tree) explain(name string, err error) error {
	return cannotWrite(filepath.Join(t.root.Name(), name), withoutPath(err))
}

// replace never leaves half a file under name.
func (t *tree) replace(name string, content []byte) error {
	if err := t.root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	temp := t.scratch.name()
	err := t.root.WriteFile(temp, content, 0o666)
	if err == nil {
		err = t.root.Rename(temp, name)
	}
	if err != nil {
		_ = t.root.Remove(temp)
	}
	return err
}

func (t *tree) Close() error {
	t.scratch.sweep()
	return t.root.Close()
}

func (t *tree) ClosePartial() (string, error) { return "", t.Close() }

func (t *tree) Discard() { _ = t.root.Close() } // it may be closed already
