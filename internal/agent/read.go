package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/internal/page"
)

// read shows a part of the page or of a file, or of the lines there that match a query.
func (r *run) read(ctx context.Context, call *toolCall) (string, error) {
	readSource := r.readPage
	if call.File != "" {
		readSource = r.readFile
	}
	reading, err := readSource(ctx, call)
	if reading.Text != "" {
		call.excerpt = page.Quote(reading.Text)
	}
	return reading.Summary, err
}

func (r *run) readPage(ctx context.Context, call *toolCall) (action.Reading, error) {
	if r.reader == nil {
		r.reader = &action.Reader{Browser: r.Browser, Mask: r.Keys.Strict.Text}
	}
	reading, err := r.reader.Read(ctx, r.page, call.Query, call.Part)
	if err != nil {
		return reading, err
	}
	for _, line := range r.page.Lines {
		if line.Part != nil && !r.editedRefs[line.Part.Area] {
			r.sources.texts.add(r.reader.Scanned(line.Part.Area))
		}
	}
	call.foundRow = reading.Rows == 1
	if call.replayed && !call.foundRow {
		return action.Reading{}, fmt.Errorf("%d rows have %.100q, and in the recording one had", reading.Rows, call.Query)
	}
	return reading, nil
}

func (r *run) readFile(ctx context.Context, call *toolCall) (action.Reading, error) {
	text, err := r.fileText(ctx, call.File)
	if err != nil {
		return action.Reading{}, err
	}
	r.hasReadFile = true
	lines := strings.Split(strings.TrimRight(escapeRefs(strings.ReplaceAll(text, "\r", "")), "\n"), "\n")
	reading, err := action.Excerpt(fmt.Sprintf("%q", call.File), lines, call.Query, call.Part, true)
	r.sources.texts.add(reading.Text)
	return reading, err
}
