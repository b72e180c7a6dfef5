package export

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

const site = "https://example.com/"

func pagesAt(paths ...string) (results []*tasks.Result) {
	for _, path := range paths {
		r := done(site+path, "")
		r.Title, r.Markdown, r.Depth = path, new("Text of "+path), min(len(path), 1)
		results = append(results, r)
	}
	return results
}

func answered(path string, status int) *tasks.Result {
	r := failed(site+path, tasks.CodeHTTPStatus, 1)
	r.HTTPStatus = status
	return r
}

func wholeRun() *tasks.Summary {
	return &tasks.Summary{Complete: true, Counts: map[tasks.Status]int{tasks.StatusDone: 1}, Submitted: time.Now().Add(time.Hour)}
}

func prune(t *testing.T, dir, coverage string, summary *tasks.Summary, results ...*tasks.Result) Pruned {
	t.Helper()
	w, err := Create(dir, Options{Coverage: coverage})
	must(t, err)
	for _, r := range results {
		must(t, w.Write(r))
	}
	pruned, err := w.(*Tree).Prune(summary)
	must(t, err)
	must(t, w.Close())
	return pruned
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestWhatIsPruned(t *testing.T) {
	t.Parallel()
	partial, removed := pagesAt("b")[0], failed(site+"old/a", tasks.CodeRemoved, 1)
	partial.Partial, removed.Change = &tasks.Partial{}, tasks.ChangeRemoved
	limited := func(s *tasks.Summary) { s.Sites = map[string]*tasks.SiteSummary{"": {LimitReached: true}} }
	unlisted := func(s *tasks.Summary) { s.Sites = map[string]*tasks.SiteSummary{"": {SitemapErrors: []string{"403"}}} }
	for name, c := range map[string]struct {
		also     *tasks.Result
		edit     func(*tasks.Summary)
		coverage string
		isPruned bool
	}{
		"no link leads to it":            {isPruned: true},
		"it is missing":                  {also: answered("old/a", 410), isPruned: true},
		"it is missing, within a limit":  {also: answered("old/a", 404), edit: limited, isPruned: true},
		"a recrawl found it removed":     {also: removed, isPruned: true},
		"another link is broken":         {also: answered("typo", 404), isPruned: true},
		"another is always refused":      {also: failed(site+"admin", tasks.CodeRobots, 1), isPruned: true},
		"it fails":                       {also: answered("old/a", 500)},
		"it is refused":                  {also: failed(site+"old/a", tasks.CodeRobots, 1)},
		"it is a duplicate":              {also: failed(site+"old/a", tasks.CodeDuplicate, 1)},
		"another fails":                  {also: answered("b", 403)},
		"another is newly refused":       {also: failed(site+"b", tasks.CodeRobots, 1)},
		"another is partial":             {also: partial},
		"limit was reached":              {edit: limited},
		"a sitemap failed":               {edit: unlisted},
		"depth was reached":              {edit: func(s *tasks.Summary) { s.Dropped = map[tasks.DropReason]int{tasks.DropDepth: 1} }},
		"the run is incomplete":          {also: answered("old/a", 404), edit: func(s *tasks.Summary) { s.Complete = false }},
		"the run is a retry":             {edit: func(s *tasks.Summary) { s.RetryOf = "monday" }},
		"the run is older than the file": {edit: func(s *tasks.Summary) { s.Submitted = time.Unix(0, 0) }},
		"the job is another":             {also: answered("old/a", 404), coverage: "narrower"},
	} {
		dir, summary := t.TempDir(), wholeRun()
		first := pagesAt("old/a", "", "b", "c", "d")
		first[0].Screenshot = []byte("picture")
		save(t, dir, Options{}, first...)
		results := pagesAt("", "c", "d")
		if c.also != nil {
			results = append(results, c.also)
		}
		if c.also == nil || c.also.URL != site+"b" {
			results = append(results, pagesAt("b")...)
		}
		if c.edit != nil {
			c.edit(summary)
		}
		var want []string
		old := filepath.Join(dir, "example.com", "old")
		if c.isPruned {
			want = []string{filepath.Join(old, "a.md.jpg"), filepath.Join(old, "a.md")}
		}
		if got := prune(t, dir, c.coverage, summary, results...); !slices.Equal(got.Removed, want) || exists(old) == c.isPruned {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAPageStaysWhileAnotherJobHasIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	save(t, dir, Options{Coverage: "wide"}, pagesAt("", "a", "b")...)
	save(t, dir, Options{Coverage: "narrow"}, pagesAt("", "a", "b")...)
	for removals, coverage := range []string{"narrow", "wide"} {
		if got := prune(t, dir, coverage, wholeRun(), pagesAt("", "a")...); len(got.Removed) != removals {
			t.Errorf("%s: %+v", coverage, got)
		}
	}
}

func TestANoticeInPlaceOfTheSitePrunesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	save(t, dir, Options{}, pagesAt("", "a", "b")...)
	if got := prune(t, dir, "", wholeRun(), pagesAt("")...); len(got.Removed) > 0 || !strings.Contains(got.Withheld, "most of") {
		t.Errorf("%+v", got)
	}
}

func TestTheUsersFilesAreNeverPruned(t *testing.T) {
	t.Parallel()
	dir, outside := t.TempDir(), t.TempDir()
	at := func(name string) string { return filepath.Join(dir, "example.com", name) }
	save(t, dir, Options{}, pagesAt("", "edited", "link", "moved/a")...)
	must(t, os.WriteFile(at("edited.md"), []byte(content(t, at("edited.md"))+"My note"), 0o600))
	must(t, os.WriteFile(at("added.md"), []byte("Mine"), 0o600))
	must(t, os.WriteFile(at("copy.md"), []byte(content(t, at("index.md"))), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, indexName), []byte("My index"), 0o600))
	for _, name := range []string{"link.md", "moved"} {
		must(t, os.Rename(at(name), filepath.Join(outside, name)))
		if err := os.Symlink(filepath.Join(outside, name), at(name)); err != nil {
			t.Skip(err)
		}
	}
	manifest := content(t, filepath.Join(dir, manifestName)) + "<<<<<<< HEAD\nnull\n"
	for file, path := range map[string]string{
		"example.com/added.md": "added", "example.com/copy.md": "copy", "../" + filepath.Base(outside) + "/link.md": "link",
		filepath.Join(outside, "link.md"): "link",
	} {
		manifest += fmt.Sprintf(`{"file":%q,"url":%q,"jobs":{"":"2000-01-01T00:00:00Z"}}`+"\n", file, site+path)
	}
	must(t, os.WriteFile(filepath.Join(dir, manifestName), []byte(manifest), 0o600))

	results := pagesAt("")
	for _, path := range []string{"edited", "link", "moved/a", "added", "copy"} {
		r := answered(path, 404)
		r.Change = tasks.ChangeRemoved
		results = append(results, r)
	}
	if got := prune(t, dir, "", wholeRun(), results...); len(got.Removed) > 0 || len(got.Edited) != 5 {
		t.Errorf("%+v", got)
	}
	for path, ending := range map[string]string{
		at("edited.md"): "My note", at("added.md"): "Mine", at("link.md"): "link\n", at("moved/a.md"): "moved/a\n",
		at("copy.md"): "Text of \n", filepath.Join(dir, indexName): "My index",
	} {
		if got := content(t, path); !strings.HasSuffix(got, ending) || strings.Contains(got, "removed") {
			t.Errorf("%s holds %q", path, got)
		}
	}
}

func TestUnchangedFilesAreNotRewritten(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	page := pagesAt("a")[0]
	page.Screenshot, page.Change, page.Diff = []byte("picture"), tasks.ChangeChanged, json.RawMessage(`"-a\n+b"`)
	save(t, dir, Options{}, page)
	before := map[string]os.FileInfo{}
	for _, name := range []string{"example.com/a.md", "example.com/a.md.jpg", indexName, manifestName} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		before[name] = info
	}
	page.Change, page.Diff = tasks.ChangeSame, nil
	save(t, dir, Options{}, page)
	for name, earlier := range before {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || !os.SameFile(info, earlier) {
			t.Errorf("%s was rewritten (%v)", name, err)
		}
	}
}

func TestTheIndexListsThePagesOfAllRuns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	save(t, dir, Options{}, pagesAt("", "gone")...)
	hostile := done("https://other.example/a(1)", "")
	hostile.Title = "x](https://evil.example)\n# <b>"
	save(t, dir, Options{}, hostile, answered("gone", 404))
	want := `# Pages

> Pages saved as Markdown. Each file's front matter has its URL.

## example.com

- [https://example.com/](example.com/index.md)

## other.example

- [x\](https://evil.example) # \<b\>](other.example/a-1~`
	got := content(t, filepath.Join(dir, indexName))
	if diff := cmp.Diff(want, got[:max(len(got)-hashLength-len(".md)\n"), 0)]); diff != "" {
		t.Error(diff)
	}
}
