package agent

import (
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// maxSourceBytes bounds the text in which evidence is looked for, and also the links.
const maxSourceBytes = 4 << 20

// sources is what a run has seen of pages, frames, dialogs and files.
type sources struct {
	texts textLog
	// links are kept apart from the text, since the 11 in /p/11 is no evidence of a price.
	links textLog
}

// addPage leaves out the values that the agent has typed itself, and those of the elements that it has edited.
func (s *sources) addPage(p *browserfleet.Snapshot, typed []string, edited map[string]bool) {
	texts := []string{p.Title}
	links := []string{p.URL}
	base, _ := url.Parse(p.URL)
	for _, line := range p.Lines {
		e := line.Element
		if e == nil {
			texts = append(texts, line.Text)
			continue
		}
		texts = append(texts, e.Name)
		for _, value := range slices.Concat(line.Values, line.Options, []string{line.Content}) {
			if value != "" && !slices.Contains(typed, value) && !edited[e.Ref] {
				texts = append(texts, value)
			}
		}
		if target, err := url.Parse(e.Href); err == nil && base != nil && e.Href != "" {
			links = append(links, base.ResolveReference(target).String())
		}
	}
	s.texts.add(strings.Join(texts, "\n"))
	s.links.add(strings.Join(links, "\n"))
}

// asPage returns all the sources as one page at an address.
func (s *sources) asPage(address string, mask *secret.Mask) (*page.Page, error) {
	var body strings.Builder
	for _, text := range s.texts.entries {
		body.WriteString("<p>" + strings.ReplaceAll(html.EscapeString(mask.Text(text)), "\n", "<br>") + "</p>")
	}
	for _, link := range distinctLines(s.links.entries) {
		body.WriteString(`<a href="` + html.EscapeString(mask.Text(link)) + `"></a>`)
	}
	return page.Parse(page.Rendered(address, http.StatusOK, body.String()))
}

// A textLog holds texts of about maxSourceBytes in all. Past that it first drops the lines
// that it has twice, as most are from one look at a page to the next, and then the oldest.
type textLog struct {
	entries []string
	size    int
}

func (l *textLog) add(text string) {
	if slices.Contains(l.entries, text) {
		return
	}
	if l.size+len(text) > maxSourceBytes {
		l.compact()
	}
	l.entries = append(l.entries, text)
	l.size += len(text)
}

func (l *textLog) compact() {
	const keptBytes = maxSourceBytes * 3 / 4
	all := strings.Join(distinctLines(l.entries), "\n")
	if len(all) > keptBytes {
		_, all, _ = strings.Cut(all[len(all)-keptBytes:], "\n")
	}
	l.entries = []string{all}
	l.size = len(all)
}

func distinctLines(texts []string) (lines []string) {
	seen := map[string]bool{}
	for _, text := range texts {
		for line := range strings.SplitSeq(text, "\n") {
			if !seen[line] {
				seen[line] = true
				lines = append(lines, line)
			}
		}
	}
	return lines
}
