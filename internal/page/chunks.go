package page

import (
	"strings"

	"github.com/trawlfleet/trawl/internal/page/chunk"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Chunks returns the page's Markdown in chunks. With main, it leaves out boilerplate. The error is a [*tasks.Error].
func (p *Page) Chunks(main bool, opts chunk.Options) ([]tasks.Chunk, error) {
	_, fragment, _ := strings.Cut(p.URL, "#")
	isRoute := strings.HasPrefix(strings.TrimPrefix(fragment, "!"), "/") // an anchor in its place would lead to another page
	doc := chunk.Document{URL: p.URL}
	var err error
	doc.Markdown, err = p.markdownWithAnchors(main, func(offset int, name string) {
		if !isRoute {
			doc.Anchors = append(doc.Anchors, chunk.Anchor{Offset: offset, Name: name})
		}
	})
	if err != nil {
		return nil, err
	}
	chunks, err := chunk.Split(doc, opts)
	if err != nil {
		return nil, tasks.Errorf(tasks.CodeTooLarge, "%v", err)
	}
	return chunks, nil
}
