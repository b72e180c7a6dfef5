package export

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Tree is the [Writer] of a directory. It writes a Markdown file for each page that is done, with its
// screenshot and its PDF beside it. A page that failed leaves its file from an earlier run alone.
type Tree struct {
	// Submitted is when the job was, and by default when the tree was opened. An older job prunes no page that this one has added.
	Submitted time.Time

	dir  *directory
	opts Options
	// filesRoot is the directory of converted files that the tree mirrors.
	filesRoot string

	// visits has what this run has found, by the name of each page's file.
	visits map[string]*visit
	// manifest is nil until the run ends. It is read late, so that it has what other runs have written meanwhile.
	manifest *manifest
	isClosed bool
}

// A visit is what one run has found of a page.
type visit struct {
	url, title  string
	finding     finding
	attachments map[string]string // the checksums of those that were written, by their endings
	hidesLinks  hiding
}

func createTree(path string, opts Options) (Writer, error) {
	held := []tasks.Format{tasks.FormatMarkdown, tasks.FormatText, tasks.FormatScreenshot, tasks.FormatPDF}
	if len(opts.Formats) > 0 && !slices.ContainsFunc(opts.Formats, func(f tasks.Format) bool { return slices.Contains(held, f) }) {
		return nil, errors.New("a directory holds Markdown, which the job does not ask for; " +
			"add markdown to its formats, or write a .jsonl file")
	}
	dir, err := openDirectory(path)
	if err != nil {
		return nil, err
	}
	return &Tree{Submitted: time.Now(), dir: dir, opts: opts, filesRoot: commonDirectory(opts.Inputs), visits: map[string]*visit{}}, nil
}

// Write saves a page that is done, and notes what any other result says of its page.
func (t *Tree) Write(r *tasks.Result) error {
	isDone, isRemoved := r.Status == tasks.StatusDone, r.Change == tasks.ChangeRemoved
	name, err := t.place(r.URL)
	if err != nil {
		if isDone || isRemoved {
			return fmt.Errorf("cannot name a file for %.100q: %w", r.URL, err)
		}
		return nil
	}
	v := &visit{url: r.URL, title: r.Title, finding: findingOf(r), hidesLinks: hidingOf(r)}
	switch {
	case isRemoved:
		err = t.markRemoved(name, r)
	case isDone:
		v.attachments, err = t.writePage(name, r)
	}
	if err != nil {
		return err
	}
	// Two URLs can share a file. That one of them was read outweighs what became of the other.
	if earlier := t.visits[name]; earlier == nil || earlier.finding != pageRead || isDone {
		t.visits[name] = v
	}
	return nil
}

// place returns the name of the file for the page at a URL.
func (t *Tree) place(pageURL string) (string, error) {
	if weburl.IsFile(pageURL) {
		return t.placeConverted(pageURL), nil
	}
	u, err := weburl.Parse(pageURL)
	if err != nil {
		return "", err
	}
	return fileName(u), nil
}

func (t *Tree) writePage(name string, r *tasks.Result) (attachments map[string]string, err error) {
	content := document(r)
	if earlier, _ := t.dir.read(name); !isCurrent(earlier, content, r) {
		if err := t.dir.replace(name, content); err != nil {
			return nil, err
		}
	}
	for ending, content := range map[string][]byte{screenshotEnding: r.Screenshot, pdfEnding: r.PDF} {
		if content == nil {
			continue
		}
		if err := t.dir.update(name+ending, content); err != nil {
			return nil, err
		}
		if attachments == nil {
			attachments = map[string]string{}
		}
		attachments[ending] = checksumOf(content)
	}
	return attachments, nil
}

// markRemoved keeps the earlier file of a page that is gone from passing for a current one.
// It leaves alone a file that somebody else has written or edited.
func (t *Tree) markRemoved(name string, r *tasks.Result) error {
	earlier, exists := t.dir.read(name)
	if !exists && len(r.Previous) == 0 {
		return nil
	}
	marked := removedDocument(r, earlier)
	fields, _ := splitDocument(earlier)
	switch {
	case exists && !belongsAt(earlier, name):
		return nil
	case !exists || isIntact(earlier):
		return t.dir.update(name, marked)
	case !bytes.Contains(fields, []byte("\n"+checksumField)):
		return t.dir.update(name, withoutFields(marked, checksumField)) // it never had one, so it may have been edited
	}
	return nil
}

// settle reads the manifest, once, and enters what this run has found.
func (t *Tree) settle() (err error) {
	if t.manifest != nil {
		return nil
	}
	t.manifest, err = readManifest(t.dir)
	if err != nil {
		return err
	}
	for name, v := range t.visits {
		t.manifest.enter(name, v, t.opts.Coverage, t.Submitted.UTC())
	}
	return nil
}

// Close writes the index and the manifest.
func (t *Tree) Close() error {
	if t.isClosed {
		return nil
	}
	t.isClosed = true
	var err error
	if len(t.visits) > 0 {
		err = t.record()
	}
	return cmp.Or(err, t.dir.close())
}

func (t *Tree) record() error {
	if err := t.settle(); err != nil {
		return err
	}
	t.manifest.forgetMissing(t.dir)
	return cmp.Or(writeIndex(t.dir, t.manifest), t.manifest.write(t.dir))
}

// ClosePartial is Close, since each page's file is whole.
func (t *Tree) ClosePartial() (string, error) { return "", t.Close() }

// Discard is Close too. The files that have been written stay, so the manifest should list them.
func (t *Tree) Discard() { _ = t.Close() }
