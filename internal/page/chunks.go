package page

import (
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/page/chunk"
	"github.com/trawlfleet/trawl/internal/page/markdown"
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
	if p.media == pdfType {
		for i := range chunks {
			_, number, _ := strings.Cut(chunks[i].URL, "#"+markdown.PageAnchor)
			chunks[i].Page, _ = strconv.Atoi(number) // it stays 0 if masking has dropped the anchors
		}
	}
	return chunks, nil
}
