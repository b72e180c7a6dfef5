package export

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

const indexName = "llms.txt"

// writeIndex lists a tree's pages by site, in the form of llmstxt.org. It leaves alone an index that the user has written or edited.
func writeIndex(dir *directory, m *manifest) error {
	earlier, exists := dir.read(indexName)
	if !exists && len(m.pages) == 0 {
		return nil
	}
	content := indexOf(m)
	if exists && checksumOf(earlier) != m.index && !bytes.Equal(earlier, content) {
		return nil
	}
	if err := dir.update(indexName, content); err != nil {
		return err
	}
	m.index = checksumOf(content)
	return nil
}

func indexOf(m *manifest) []byte {
	pages := slices.DeleteFunc(m.sorted(), func(e *entry) bool { return e.Gone })
	slices.SortStableFunc(pages, func(a, b *entry) int { return strings.Compare(a.section()+"/", b.section()+"/") })
	var sections bytes.Buffer
	var sites []string
	for _, e := range pages {
		site := e.section()
		if len(sites) == 0 || sites[len(sites)-1] != site {
			sites = append(sites, site)
			fmt.Fprintf(&sections, "\n## %s\n\n", asMarkdown(site))
		}
		fmt.Fprintf(&sections, "- [%s](%s)\n", cmp.Or(asMarkdown(e.Title), asMarkdown(e.URL)), e.link())
	}
	title := "Pages"
	if len(sites) == 1 {
		title = asMarkdown(sites[0])
	}
	return fmt.Appendf(nil, "# %s\n\n> Pages saved as Markdown. Each file's front matter has its URL.\n%s", title, sections.Bytes())
}

// section returns the heading under which the index lists a page.
func (e *entry) section() string {
	if weburl.IsFile(e.URL) {
		return "Files"
	}
	site, _, _ := strings.Cut(e.File, "/")
	return site
}

// link returns the target of a link to a page's file. Only a converted file's name can have characters that are special there.
func (e *entry) link() string {
	if weburl.IsFile(e.URL) {
		return (&url.URL{Path: e.File}).String()
	}
	return e.File
}

// asMarkdown returns text as one line that cannot become markup.
func asMarkdown(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	var out strings.Builder
	for _, r := range strings.Join(words, " ") {
		if strings.ContainsRune("\\`*_[]<>&~$", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
