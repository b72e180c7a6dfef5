package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/weburl"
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
		return nil, errors.New("a directory holds Markdown, which the job does not ask for; add markdown to its formats, or write a .jsonl file")
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, withoutPath(err)
	}
	scratch := newScratch(dir, "")
	probe := scratch.name()
	if err := cmp.Or(root.WriteFile(probe, nil, 0o600), root.Remove(probe)); err != nil {
		root.Close()
		return nil, withoutPath(err)
	}
	return &tree{root, scratch}, nil
}

func (t *tree) Write(r *tasks.Result) error {
	if r.Status != tasks.StatusDone {
		return nil
	}
	u, err := weburl.Parse(r.URL)
	if err != nil {
		return fmt.Errorf("cannot name a file for %.100q: %w", r.URL, err)
	}
	for ending, content := range map[string][]byte{"": document(r), ".jpg": r.Screenshot, ".pdf": r.PDF} {
		name := filepath.FromSlash(fileName(u)) + ending
		if content == nil {
			continue
		}
		if err := t.replace(name, content); err != nil {
			return cannotWrite(filepath.Join(t.root.Name(), name), withoutPath(err))
		}
	}
	return nil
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

func document(r *tasks.Result) []byte {
	var out bytes.Buffer
	// Every escape of a quoted Go string means the same in YAML.
	fmt.Fprintf(&out, "---\nurl: %q\ntitle: %q\n---\n", r.URL, strings.ToValidUTF8(r.Title, "\uFFFD"))
	if body := cmp.Or(r.Markdown, r.Text); body != nil && *body != "" {
		fmt.Fprintf(&out, "\n%s\n", strings.TrimRight(*body, "\n"))
	}
	var data bytes.Buffer
	if json.Indent(&data, r.Data, "", "  ") == nil {
		fmt.Fprintf(&out, "\n```json\n%s\n```\n", data.Bytes()) // no line of JSON can close the fence
	}
	return out.Bytes()
}
