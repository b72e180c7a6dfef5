//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"mime"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

var manuals = []string{"postgresql-doc-15", "python3.11-doc"}

// A manual is a real site, served from memory.
type manual struct {
	*httptest.Server
	files map[string][]byte // the key is a URL's path
	found []string          // the pages that the first contender has found
}

// xmlDeclaration is left out of every page, since Crawl4AI reads nothing of one that has it.
var xmlDeclaration = regexp.MustCompile(`^<\?xml .*?\?>\s*`)

func (b *bench) serveManual(ctx context.Context, name string) (*manual, error) {
	dir, err := b.manual(ctx, name)
	if err != nil {
		return nil, err
	}
	m, root := &manual{files: map[string][]byte{"/robots.txt": []byte("User-agent: *\nDisallow: /private/\n")}}, os.DirFS(dir)
	err = fs.WalkDir(root, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(root, file)
		m.files["/"+file] = xmlDeclaration.ReplaceAll(content, nil)
		return err
	})
	if err == nil {
		m.Server = httptest.NewServer(m)
	}
	return m, err
}

func (m *manual) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	content, ok := m.files[r.URL.Path]
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", cmp.Or(mime.TypeByExtension(cmp.Or(path.Ext(r.URL.Path), ".html")), "text/plain"))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

func (m *manual) start() string { return m.URL + "/index.html" }

var pageInLine = regexp.MustCompile(`http://[\d.:]+(/[^"\s#?]*\.html)`)

// failed matches the line of a page that Trawl or Crawl4AI could not read.
var failed = regexp.MustCompile(`"error":\{"code"|"markdown": ?(null|"")`)

// checkPages requires that an output has the same pages as the first, each named at the start of a line.
func (m *manual) checkPages(_ string, output []byte) error {
	found := map[string]bool{}
	for line := range bytes.Lines(output) {
		match := pageInLine.FindSubmatch(line[:min(len(line), 300)])
		if match != nil && m.files[string(match[1])] != nil && !failed.Match(line) {
			found[string(match[1])] = true
		}
	}
	pages := slices.Sorted(maps.Keys(found))
	if m.found == nil {
		m.found = pages
	}
	if len(pages) == 0 || !slices.Equal(pages, m.found) {
		missing := slices.DeleteFunc(slices.Clone(m.found), func(page string) bool { return found[page] })
		return fmt.Errorf("it found %d pages where Trawl found %d, and lacks %.300s", len(pages), len(m.found), strings.Join(missing, " "))
	}
	return nil
}

// raceOnManuals has Trawl, with a command, and some peers go through each manual. judge sets the targets.
func (b *bench) raceOnManuals(ctx context.Context, command string, judge func(standings), peers ...contender) error {
	for _, name := range manuals {
		m, err := b.serveManual(ctx, name)
		if err != nil {
			return err
		}
		contenders := append([]contender{b.trawlWith(command, "--limit", "0", "--concurrency", concurrency)}, peers...)
		for i, c := range contenders {
			contenders[i].command = append(slices.Clip(c.command), m.start())
		}
		s, err := b.race(ctx, name, m.checkPages, contenders...)
		m.Close()
		if err != nil {
			return err
		}
		b.Say("Each found the same %d pages.", len(m.found))
		judge(s)
	}
	return nil
}

func (b *bench) mapManuals(ctx context.Context) error {
	wget := []string{
		"wget", "--recursive", "--level=inf", "--follow-tags=a", "--delete-after", "--no-directories", "--no-verbose", "--output-file=-",
	}
	return b.raceOnManuals(ctx, "map", func(s standings) {
		b.wantLead(s, "Scrapy", cpuTime, 10)
		b.wantLead(s, "colly", cpuTime, 1.5)
		b.wantLead(s, "Scrapy", peakMemory, 1)
		b.wantLead(s, "colly", peakMemory, 1)
	},
		contender{name: "Scrapy", install: b.python("scrapy", "scrapy_links.py")},
		contender{name: "Crawlee", install: b.crawlee},
		contender{name: "colly", install: b.colly},
		contender{name: "spider", install: b.spider},
		contender{name: "wget", command: wget, drive: forgiveDeadLinks},
	)
}

// forgiveDeadLinks runs wget, which counts a link to a missing page as its own failure.
func forgiveDeadLinks(_ context.Context, cmd *exec.Cmd) error {
	const serverError = 8
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == serverError {
		return nil
	}
	return err
}

func (b *bench) crawlManuals(ctx context.Context) error {
	return b.raceOnManuals(ctx, "crawl", func(s standings) {
		b.wantLead(s, "Scrapy", cpuTime, 6)
		b.wantLead(s, "Crawl4AI", cpuTime, 10)
	},
		contender{name: "Scrapy", install: b.python("scrapy", "scrapy_links.py")},
		contender{name: "Crawl4AI", install: b.python("crawl4ai", "crawl4ai_markdown.py"), once: true},
	)
}

// coldScrape times the whole command, with a new store each time.
func (b *bench) coldScrape(ctx context.Context) error {
	m, err := b.serveManual(ctx, manuals[0])
	if err != nil {
		return err
	}
	defer m.Close()
	many := *b
	many.runs = 31
	s, err := many.race(ctx, "one page", m.checkPages, b.trawlWith("scrape", m.URL+"/tutorial-join.html"))
	if err == nil {
		took := s["Trawl"].Wall
		b.Want(took < 150*time.Millisecond, "a cold scrape takes %s; the target is under 150ms", took.Round(time.Millisecond))
	}
	return err
}
