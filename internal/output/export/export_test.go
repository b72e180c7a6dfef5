package export

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

func done(url, data string) *tasks.Result {
	r := &tasks.Result{Type: tasks.TypeResult, URL: url, Status: tasks.StatusDone}
	if data != "" {
		r.Data = json.RawMessage(data)
	}
	return r
}

func failed(url string, code tasks.Code, depth int) *tasks.Result {
	r := &tasks.Result{URL: url, Depth: depth}
	r.Fail(tasks.Errorf(code, "why"))
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t *testing.T, path string, opts Options, results ...*tasks.Result) {
	t.Helper()
	w, err := Create(path, opts)
	must(t, err)
	for _, r := range results {
		must(t, w.Write(r))
	}
	must(t, w.Close())
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestJSON(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new", "parents")
	want := []*tasks.Result{done("https://example.com/?a&b", `{"n":12345678901234567890}`), failed("b", tasks.CodeNetwork, 0)}
	save(t, filepath.Join(dir, "out.JSON"), Options{}, want...)
	save(t, filepath.Join(dir, "out.jsonl"), Options{}, want...)
	lines := strings.Split(strings.TrimSuffix(content(t, filepath.Join(dir, "out.jsonl")), "\n"), "\n")
	for _, array := range []string{content(t, filepath.Join(dir, "out.JSON")), "[" + strings.Join(lines, ",") + "]"} {
		var got []*tasks.Result
		must(t, json.Unmarshal([]byte(array), &got))
		if diff := cmp.Diff(want, got); diff != "" || !strings.Contains(array, "?a&b") {
			t.Errorf("%s\n%s", array, diff)
		}
	}
}

func TestAnEarlierFileSurvivesUntilThereIsABetterOne(t *testing.T) {
	t.Parallel()
	for name, empty := range map[string]string{"a.jsonl": "", "a.json": "[]\n", "a.csv": "url,status,title,error,fetched_at\n"} {
		dir := t.TempDir()
		path := filepath.Join(dir, name)
		expect := func(when, want string) {
			if got := content(t, path); got != want {
				t.Errorf("%s %s: %q, want %q", name, when, got, want)
			}
		}
		save(t, path, Options{})
		expect("with no results", empty)

		must(t, os.WriteFile(path, []byte("earlier"), 0o600))
		w, err := Create(path, Options{})
		must(t, err)
		w.Discard()
		expect("after a run that never began", "earlier")

		w, err = Create(path, Options{})
		must(t, err)
		must(t, w.Write(done("a", "")))
		expect("during a run", "earlier")
		if w.Write(done("b", "{")) == nil || w.Close() == nil {
			t.Errorf("%s: data that is not JSON was written", name)
		}
		expect("after a failure", "earlier")

		save(t, path, Options{}, done("a", ""))
		if left, _ := os.ReadDir(dir); len(left) != 1 || content(t, path) == "earlier" {
			t.Errorf("%s was not replaced cleanly: %v", name, left)
		}
	}
}

func TestPartialResultsGetAFileOfTheirOwn(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{"a.csv": "a.partial.csv", "a.b.jsonl": "a.b.partial.jsonl", "a.JSON": "a.partial.JSON"} {
		dir := t.TempDir()
		path := filepath.Join(dir, name)
		must(t, os.WriteFile(path, []byte("earlier"), 0o600))
		w, err := Create(path, Options{})
		must(t, err)
		must(t, w.Write(done("https://example.com/", "")))
		partial, err := w.ClosePartial()
		must(t, err)
		w.Discard()
		if partial != filepath.Join(dir, want) || content(t, path) != "earlier" || !strings.Contains(content(t, partial), "example.com") {
			t.Errorf("%s: wrote %s, and left %q", name, partial, content(t, path))
		}
	}
}

func TestReplacingKeepsLinksAndModes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link.jsonl")
	must(t, os.WriteFile(target, nil, 0o600))
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes, and links need a privilege")
	}
	must(t, os.Symlink(target, link))
	save(t, link, Options{}, done("a", ""))
	if info, err := os.Stat(target); err != nil || info.Size() == 0 || info.Mode().Perm() != 0o600 {
		t.Errorf("the target is %v, %v", info, err)
	}
}

func TestCreateFailsEarly(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "file"), nil, 0o600))
	for name, want := range map[string]string{
		"out.xls":                         "must end in .jsonl",
		"out":                             "or in a slash",
		"file/out.csv":                    "cannot write",
		"html/":                           "add markdown",
		strings.Repeat("a", 300) + ".csv": "cannot write",
	} {
		if _, err := Create(dir+"/"+name, Options{Formats: []tasks.Format{tasks.FormatHTML}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Create(%.20s) = %v, want %q", name, err, want)
		}
	}
}
