package inprocess

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// writeFiles makes a directory of files, and returns it and their paths. Their names have slashes.
func writeFiles(t *testing.T, files map[string]string) (dir string, paths []string) {
	t.Helper()
	dir = t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		testkit.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		testkit.Check(t, os.WriteFile(path, []byte(content), 0o600))
		paths = append(paths, path)
	}
	return dir, paths
}

func contentOf(path ...string) string {
	return string(testkit.Must(os.ReadFile(filepath.Join(path...))))
}

func TestConvertGivesWhatAScrapeDoes(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"page.html": "<meta charset=windows-1252><title>Fees</title><h1>Caf\xe9</h1><p>See <a href='https://example.com/'>this</a>.",
		"fees.xlsx": string(feesWorkbook()),
		"unnamed":   string(testkit.DOCX(`<p><r><t>Guide</t></r></p>`)),
		"fees.CSV":  "Boat;Fee\nYacht;30\n",
		"notes.md":  "<b>Notes</b>\n\n# One\n\n* a\n",
		"notes.txt": "<p> is a tag\n",
	}
	dir, paths := writeFiles(t, files)
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		if r.URL.Path == "/page.html" {
			w.Header().Set("Content-Type", "text/html")
		}
		fmt.Fprint(w, files[r.URL.Path[1:]])
	}))
	const formats = "--formats=markdown,text,html,links"
	scrape := []string{"scrape", formats}
	for name := range files {
		scrape = append(scrape, site.URL+"/"+name)
	}
	u := newUser(t)
	scraped := u.job(0, scrape...)
	converted := u.job(0, append([]string{"convert", formats}, paths...)...)
	contents := func(r *tasks.Result) []any {
		return []any{r.Title, *r.Markdown, *r.Text, *r.HTML, r.Links, r.ContentHash}
	}
	for name := range files {
		got := converted.Result(t, weburl.OfFile(filepath.Join(dir, name)))
		testkit.Equal(t, name, contents(got), contents(scraped.Result(t, site.URL+"/"+name)))
	}
	testkit.Equal(t, "one file", u.run(0, "convert", filepath.Join(dir, "page.html"), "--include-tags", "h1").stdout.String(), "# Café\n")
}

func TestConvertExtractsFieldsOnAFleetWithNoAccessToTheFiles(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		return testkit.Found(map[string]any{"tax": r.Find(`\|\s*Dinghy\s*\|\s*\|\s*([^|\s]*)`)})
	})
	u := newUser(t).withModel(model).serve()
	input := u.file("fees.xlsx", string(feesWorkbook()))
	id := strings.TrimSpace(u.run(0, "convert", input, "--fields", "tax", "--detach").stdout.String())
	testkit.Check(t, os.Remove(input))

	table := filepath.Join(t.TempDir(), "fees.csv")
	u.run(0, "results", id, "--follow", "-o", table)
	testkit.Contains(t, contentOf(table), weburl.OfFile(input), "50%")
}

func TestConvertGivesEachBadFileAResult(t *testing.T) {
	t.Parallel()
	dir, paths := writeFiles(t, map[string]string{"good.txt": "fine", "empty.txt": "", "huge.pdf": "", "cut.docx": "PK"})
	testkit.Check(t, os.Truncate(filepath.Join(dir, "huge.pdf"), page.MaxBytes+1))
	testkit.Check(t, os.Mkdir(filepath.Join(dir, "folder"), 0o700))
	args := append([]string{"convert", filepath.Join(dir, "missing"), filepath.Join(dir, "folder")}, paths...)
	u := newUser(t)
	testkit.Equal(t, "outcomes", u.job(3, args...).Outcomes(weburl.OfFile(dir)), outcomes{
		"/good.txt": "done", "/cut.docx": "unreadable_file", "/huge.pdf": "too_large",
		"/empty.txt": "unreadable_file", "/missing": "unreadable_file", "/folder": "unreadable_file",
	})
	c := u.run(3, args...)
	testkit.Contains(t, c.stdout.String(), "good.txt <==", "fine")
	testkit.Contains(t, c.stderr.String(), "missing: there is no such file", "folder: it is a directory", "empty.txt: the file is empty",
		"huge.pdf: the file is larger than the limit of 32 MiB", "cut.docx: the document is damaged")
	u.run(1, "convert", filepath.Join(dir, "missing"))
}

func TestARetryOfAConversionUsesTheStoredFiles(t *testing.T) {
	t.Parallel()
	var works atomic.Bool
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer {
		if works.Load() {
			return testkit.Found(map[string]any{"fee": 30})
		}
		return testkit.Found(map[string]any{"fee": []any{"no number", "at all"}})
	})
	u := newUser(t).withModel(model)
	input := u.file("fee.txt", "The fee is 30.")
	u.run(1, "convert", input, input+".missing", "--fields", "fee:number", "--id", "fees")
	testkit.Check(t, os.Remove(input))
	works.Store(true)
	testkit.Equal(t, "data", string(u.job(3, "retry", "fees").Result(t, weburl.OfFile(input)).Data), `{"fee":30}`)
}

func TestNothingInAConvertedFileIsFollowed(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	site := testkit.NewSite(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	dir, _ := writeFiles(t, map[string]string{
		"other.html":   "PRIVATE",
		"refresh.html": `<meta http-equiv=refresh content="0; url=` + site.URL + `"><p>Moved`,
		"local.html":   `<meta http-equiv=refresh content="0; url=other.html"><p>Moved<iframe src="other.html"></iframe>`,
		"shell.html":   fmt.Sprintf(`<div id=root></div><script src="%s/app.js"></script><img src="%[1]s/a.png"><iframe src="%[1]s">`, site.URL),
	})
	u := newUser(t).with("TRAWL_ALLOW_PRIVATE", "127.0.0.0/8")
	c := u.run(0, "convert", filepath.Join(dir, "refresh.html"), filepath.Join(dir, "local.html"), filepath.Join(dir, "shell.html"))
	testkit.Lacks(t, c.stdout.String(), "PRIVATE")
	testkit.Contains(t, c.stderr.String(), "3 done", "a file is never opened in a browser")
	testkit.Equal(t, "requests", requests.Load(), int32(0))
}

func TestASubmittedJobCannotMakeAWorkerReadAFile(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	private := weburl.OfFile(u.file("private.txt", "PRIVATE"))
	job := fmt.Sprintf(`{"inputs":[{"name":"private.txt","url":%q,"sha256":%q}]}`, private, strings.Repeat("0", 64))
	c := u.run(1, "submit", u.file("job.json", job), "--json")
	testkit.Equal(t, "code", c.feed().Results[0].Error.Code, tasks.CodeUnreadableFile)
	testkit.Lacks(t, c.stdout.String(), "PRIVATE")
	testkit.Contains(t, u.run(2, "scrape", private).stderr.String(), "only http and https")
}

func TestConvertMirrorsDirectoriesAndReplacesOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	dir, paths := writeFiles(t, map[string]string{"a/Q1 (50%) #1.txt": "first", "b/Q1 (50%) #1.txt": "second", "notes.txt": "third"})
	out, _ := writeFiles(t, map[string]string{"notes.txt.md": "the user's own"})
	u := newUser(t)
	for range 2 {
		u.run(0, append([]string{"convert", "-o", out}, paths...)...)
	}
	testkit.Contains(t, contentOf(out, "a/Q1 (50%) #1.txt.md"), weburl.OfFile(dir), "first")
	testkit.Contains(t, contentOf(out, "b/Q1 (50%) #1.txt.md"), "second")
	testkit.Equal(t, "the user's file", contentOf(out, "notes.txt.md"), "the user's own")
	beside := testkit.Must(filepath.Glob(filepath.Join(out, "notes.txt~*.md")))
	testkit.Equal(t, "files beside it", len(beside), 1)
	testkit.Contains(t, contentOf(beside[0]), "third")

	u.run(0, "convert", "-o", out, u.file("later.txt", "fourth"))
	testkit.Contains(t, contentOf(out, "llms.txt"), "## Files", "(a/Q1%20%2850%25%29%20%231.txt.md)", "(later.txt.md)", "(notes.txt~")
}

func TestConvertReadsCopiesAndComparesRuns(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for i := range message.ManyURLs + 1 {
		files[fmt.Sprintf("copy%c.html", 'a'+i)] = "<h1 id=fees>Fees</h1><p>Thirty"
	}
	_, paths := writeFiles(t, files)
	u := newUser(t).with("TRAWL_RATE", "0.001") // files wait for no turn
	args := append([]string{"convert", "--formats", "chunks", "--name", "fees", "--since", "last"}, paths...)
	testkit.Equal(t, "done", u.job(0, args...).Summary.Counts[tasks.StatusDone], len(paths))

	testkit.Check(t, os.WriteFile(paths[0], []byte("<h1 id=fees>Fees</h1><p>Forty"), 0o600))
	feed := u.job(0, args...)
	r := feed.Result(t, weburl.OfFile(paths[0]))
	testkit.Equal(t, "the changed file", []any{r.Change, len(r.RemovedChunks), r.Chunks[0].URL}, []any{tasks.ChangeChanged, 1, r.URL + "#fees"})
	testkit.Equal(t, "another file", feed.Result(t, weburl.OfFile(paths[1])).Change, tasks.ChangeSame)
}

func TestConvertRefuses(t *testing.T) {
	t.Parallel()
	const table = "a,b\n1,2\n"
	dir, _ := writeFiles(t, map[string]string{"in.csv": table, "in.csv.md": table, "out.partial.csv": table})
	at := func(name string) string { return filepath.Join(dir, name) }
	input := at("in.csv")
	testkit.Check(t, os.Link(input, at("link.csv")))
	u := newUser(t)
	for want, args := range map[string][]string{
		"like `trawl convert FILE...`":  {},
		"unknown flag: --render":        {input, "--render", "always"},
		"unknown flag: --download":      {input, "--download", "**"},
		"--robots has no effect":        {input, "--robots", "off"},
		"need a browser, in which":      {input, "--formats", "screenshot"},
		"use `trawl scrape`":            {"https://example.com/a.pdf"},
		"standard input":                {"-"},
		"in.csv, which is one of":       {input, "-o", input},
		"link.csv, which is one of":     {input, "-o", at("link.csv")},
		"out.partial.csv, which is one": {at("out.partial.csv"), "-o", at("out.csv")},
		"in.csv.md, which is one of":    {input, at("in.csv.md"), "-o", dir},
	} {
		testkit.Contains(t, u.run(2, append([]string{"convert"}, args...)...).stderr.String(), want)
	}
	testkit.Equal(t, "the input", contentOf(input), table)
	testkit.Lacks(t, u.run(0, "convert", "--help").stdout.String(), "--robots", "--browser-bin", "--limit", "--proxy")
}

func TestConvertLearnsARecipeFromFiles(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for i := range 40 {
		files[fmt.Sprintf("lamp%d.html", i)] = fmt.Sprintf("<h1>Lamp %d</h1><table><tr><th>Price<td class=price>$%d.50</table>", i, 100+i)
	}
	_, paths := writeFiles(t, files)
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		return testkit.Found(map[string]any{"name": r.Find(`(Lamp \d+)`)})
	})
	for _, u := range []*user{newUser(t).withModel(model), newUser(t).withModel(model).serve()} {
		summary := u.job(0, append([]string{"convert", "--fields", "name"}, paths...)...).Summary
		testkit.Equal(t, "done, and some by a recipe", []any{summary.Counts[tasks.StatusDone], summary.ByVia[tasks.ViaRecipe] > 0},
			[]any{len(paths), true})
		testkit.Contains(t, u.run(0, "recipes", "list").stdout.String(), "(files)")
		other := newUser(t)
		other.run(0, "recipes", "import", other.file("recipes.json", u.run(0, "recipes", "export", "(files)").stdout.String()))
	}
}
