package export

import (
	"encoding/json"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// unsealed returns a page's file without its checksum, which must be right.
func unsealed(t *testing.T, path string) string {
	t.Helper()
	file := []byte(content(t, path))
	if !isIntact(file) {
		t.Errorf("%s does not have its checksum:\n%s", path, file)
	}
	return string(withoutFields(file, checksumField))
}

func TestTree(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	page := done("https://example.com/docs/intro", `{"a":1}`)
	page.Title, page.Markdown = "Say \"hi\": é\n---", new("# Hi\n")
	page.Published, page.Modified, page.ContentHash = "2020-01-02", "May\n---\nurl: x", "c0ffee"
	save(t, dir, Options{}, page)
	save(t, dir, Options{}, failed(page.URL, tasks.CodeNetwork, 0))
	want := `---
url: "https://example.com/docs/intro"
title: "Say \"hi\": é\n---"
published: "2020-01-02"
modified: "May\n---\nurl: x"
content_hash: "c0ffee"
---

# Hi

` + "```json\n{\n  \"a\": 1\n}\n```\n"
	if diff := cmp.Diff(want, unsealed(t, filepath.Join(dir, "example.com", "docs", "intro.md"))); diff != "" {
		t.Error(diff)
	}
}

func TestTreeTellsOfGuessesAndChanges(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "example.com", "lamp.md")
	const head, body = "---\nurl: \"https://example.com/lamp\"\ntitle: \"\"\n", "---\n\n# Lamp\n"
	page := done("https://example.com/lamp", "")
	page.Markdown, page.Change, page.Diff = new("# Lamp"), tasks.ChangeChanged, json.RawMessage(`{"/count": {"from": 6, "to": 12}}`)
	page.Ungrounded, page.Rejected = []string{"/count"}, map[string]json.RawMessage{"/price": json.RawMessage("\"\\n---\u0085\"")}
	save(t, dir, Options{}, page)
	want := head + `change: "changed"
diff: {"/count":{"from":6,"to":12}}
ungrounded: ["/count"]
rejected: {"/price":"\n---\u0085"}
` + body
	if diff := cmp.Diff(want, unsealed(t, path)); diff != "" {
		t.Error(diff)
	}

	gone := failed(page.URL, tasks.CodeRemoved, 1)
	gone.Change, gone.Previous = tasks.ChangeRemoved, json.RawMessage(`{"count":12}`)
	save(t, dir, Options{}, gone)
	if diff := cmp.Diff(head+"change: \"removed\"\nprevious: {\"count\":12}\n"+body, unsealed(t, path)); diff != "" {
		t.Error(diff)
	}
}

func TestTreeDoesNotFollowALinkOut(t *testing.T) {
	t.Parallel()
	dir, outside := t.TempDir(), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(dir, "example.com")); err != nil {
		t.Skip(err)
	}
	w, err := Create(dir, Options{})
	must(t, err)
	defer w.Close()
	err = w.Write(done("https://example.com/a", ""))
	if leaked, _ := os.ReadDir(outside); err == nil || len(leaked) > 0 {
		t.Errorf("wrote %v, with the error %v", leaked, err)
	}
}

func TestFileNames(t *testing.T) {
	t.Parallel()
	for raw, want := range map[string]string{
		"https://example.com":              "example.com/index.md",
		"https://example.com/a?utm_id=1#b": "example.com/a.md",
		"https://example.com/a/":           "example.com/a/index.md",
		"https://example.com/a.html":       "example.com/a.html.md",
		"https://example.com/日本/café":      "example.com/日本/café.md",
		"http://example.com:81/a":          "example.com_81_http/a.md",
		"http://127.0.0.1:81/a":            "127.0.0.1_81/a.md",
		"https://example.com/a/index":      "example.com/a/index~*.md",
		"https://example.com/a?page=2":     "example.com/a-page-2~*.md",
		"https://example.com/#/cart":       "example.com/index-cart~*.md",
		"https://example.com/a.md/Go":      "example.com/a.md~*/Go~*.md",
		"https://example.com/..%2Fnul.txt": "example.com/nul_txt~*.md",
	} {
		u, err := weburl.Parse(raw)
		must(t, err)
		if ok, _ := path.Match(want, fileName(u)); !ok {
			t.Errorf("%s goes to %s, want %s", raw, fileName(u), want)
		}
	}
}

// checkName returns the name of the page at raw as the loosest file system sees it, with the page's key.
func checkName(t *testing.T, raw string) (folded, key string) {
	t.Helper()
	u, err := weburl.Parse(raw)
	if err != nil {
		return "", ""
	}
	name := fileName(u)
	if !fs.ValidPath(name) || len(name) > 200 || strings.ContainsAny(name, "<>:\"\\|?* \x00") {
		t.Fatalf("%s goes to %q", raw, name)
	}
	for i, part := range strings.Split(name, "/") {
		isFile := i == strings.Count(name, "/")
		if deviceName.MatchString(part) || strings.Trim(part, ".") != part || i > 0 && strings.HasSuffix(part, ".md") != isFile {
			t.Fatalf("%s goes to %q", raw, name)
		}
	}
	return norm.NFD.String(cases.Fold().String(strings.ToUpper(name))), weburl.Key(u, false)
}

func TestNamesNeverCollide(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 1))
	sites := strings.Fields("https://a.test http://a.test https://a.test:81 https://a.test_81 https://a.test. http://[::1] http://con https://..")
	pieces := strings.Fields("a A / / / . .. %2F %5C %00 .md .html index ? #/ ~ - _ : con é e%CC%81 ß ss ı i %FF " + strings.Repeat("x", 70))
	owners := map[string]string{}
	for range 20_000 {
		raw := sites[rng.IntN(len(sites))] + "/"
		for range rng.IntN(8) {
			raw += pieces[rng.IntN(len(pieces))]
		}
		name, key := checkName(t, raw)
		if owner, taken := owners[name]; taken && owner != key {
			t.Fatalf("%s and %s share %s", owner, key, name)
		}
		owners[name] = key
	}
}

func FuzzFileName(f *testing.F) {
	f.Add("example.com/a/%2e%2e%2fb?c", "example.com/A.md/")
	f.Fuzz(func(t *testing.T, a, b string) {
		nameA, keyA := checkName(t, "https://"+a)
		if nameB, keyB := checkName(t, "https://"+b); (nameA == nameB) != (keyA == keyB) {
			t.Errorf("%s goes to %s, and %s to %s", keyA, nameA, keyB, nameB)
		}
	})
}
