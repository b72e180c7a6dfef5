package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// markdown is a page of the manual, or a part of one.
type markdown string

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```\n")
	headingLine = regexp.MustCompile(`(?m)^#+ (.*)\n`)
)

// manualPage reads a page by its path from the repository's root.
func manualPage(path string) markdown { return markdown(readFile(filepath.Join("..", path))) }

func manualPaths() (paths []string) {
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*.md"} {
		for _, path := range testkit.Must(filepath.Glob("../" + pattern)) {
			paths = append(paths, strings.TrimPrefix(filepath.ToSlash(path), "../"))
		}
	}
	return paths
}

func (m markdown) prose() string { return fencedBlock.ReplaceAllString(string(m), "") }

// sections returns the headings, and what stands between each and the next.
func (m markdown) sections() (titles []string, bodies []markdown) {
	inBlock := false
	for line := range strings.Lines(string(m)) {
		if strings.HasPrefix(line, "```") {
			inBlock = !inBlock
		}
		if heading := headingLine.FindStringSubmatch(line); heading != nil && !inBlock {
			titles, bodies = append(titles, heading[1]), append(bodies, "")
		} else {
			bodies[len(bodies)-1] += markdown(line)
		}
	}
	return titles, bodies
}

// rows returns those of the tables whose first column has this header, under one heading or, for "", under any.
func (m markdown) rows(t *testing.T, heading, header string) (rows [][]markdown) {
	t.Helper()
	titles, bodies := m.sections()
	for i, body := range bodies {
		for _, table := range regexp.MustCompile(`(?m)^\| `+regexp.QuoteMeta(header)+` \|.*\n.*\n((?:\|.*\n)+)`).FindAllStringSubmatch(string(body), -1) {
			if heading != "" && titles[i] != heading {
				continue
			}
			for line := range strings.Lines(table[1]) {
				var row []markdown
				for _, cell := range regexp.MustCompile(`((?:\\\||[^|])*)\|`).FindAllStringSubmatch(line[1:], -1) {
					row = append(row, markdown(strings.ReplaceAll(strings.TrimSpace(cell[1]), `\|`, "|")))
				}
				rows = append(rows, row)
			}
		}
	}
	if len(rows) == 0 {
		t.Fatalf("the page %q has no table of %q under %q", titles[0], header, heading)
	}
	return rows
}

// code returns what is in backquotes.
func (m markdown) code() []string { return submatches("`([^`]+)`", string(m)) }

// commands returns those of the sh blocks, without their comments.
func (m markdown) commands() (commands []string) {
	for _, block := range fencedBlock.FindAllStringSubmatch(string(m), -1) {
		if block[1] != "sh" {
			continue
		}
		pending := ""
		for line := range strings.Lines(strings.ReplaceAll(block[2], "\\\n", "")) {
			pending += regexp.MustCompile(`(^| +)# .*`).ReplaceAllString(line, "")
			if strings.Count(pending, "'")%2 == 0 && strings.TrimSpace(pending) != "" {
				commands, pending = append(commands, strings.TrimSpace(pending)), ""
			}
		}
		pending = strings.TrimSpace(pending)
		if pending != "" {
			commands = append(commands, pending) // its quote is not closed, as the shell will say
		}
	}
	return commands
}

// submatches returns the first group of each match.
func submatches(pattern, text string) (found []string) {
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, m[1])
	}
	return found
}

// anchorOf returns the id that GitHub gives a heading.
func anchorOf(title string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, title)
}

func TestTheManualsLinksResolve(t *testing.T) {
	t.Parallel()
	linkedByREADME := map[string]bool{"README.md": true}
	for _, path := range manualPaths() {
		withoutCode := regexp.MustCompile("`[^`]+`").ReplaceAllString(manualPage(path).prose(), "")
		for _, link := range submatches(`\]\(([^)]+)\)`, withoutCode) {
			u := testkit.Must(url.Parse(link))
			if u.IsAbs() {
				continue
			}
			target := path
			if u.Path != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(path), u.Path))
			}
			linkedByREADME[target] = linkedByREADME[target] || path == "README.md"
			if _, err := os.Stat(filepath.Join("..", target)); err != nil {
				t.Errorf("%s links to %s, which is not there", path, link)
			} else if u.Fragment != "" {
				titles, _ := manualPage(target).sections()
				if !slices.ContainsFunc(titles, func(title string) bool { return anchorOf(title) == u.Fragment }) {
					t.Errorf("%s links to %s, which has no such heading", path, link)
				}
			}
		}
	}
	for _, path := range manualPaths() {
		if !linkedByREADME[path] {
			t.Errorf("README.md does not link to %s", path)
		}
	}
}
