package mapper

import (
	"context"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/page/document"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// convert processes the input that the task's URL names. Its content comes from the object store, never from a disk.
func (t *task) convert(ctx context.Context) worker.Outcome {
	i := slices.IndexFunc(t.Spec.Inputs, func(f tasks.File) bool { return f.URL == t.URL })
	if i < 0 {
		return worker.OutcomeOf(tasks.Errorf(tasks.CodeUnreadableFile, "it is not among the job's files; convert it again"))
	}
	file := t.Spec.Inputs[i]
	switch {
	case file.Unreadable != "" && file.Size > page.MaxBytes:
		return worker.OutcomeOf(tasks.Errorf(tasks.CodeTooLarge, "%s", file.Unreadable))
	case file.Unreadable != "":
		return worker.OutcomeOf(tasks.Errorf(tasks.CodeUnreadableFile, "%s", file.Unreadable))
	}
	content, err := t.ReadInput(ctx, file)
	if errors.Is(err, streams.ErrObjectLost) {
		err = tasks.Errorf(tasks.CodeUnreadableFile, "the file changed while it was being sent, or its copy has expired; convert it again")
	}
	if err != nil {
		return worker.OutcomeOf(err)
	}
	t.Result.FinalURL = t.URL
	return t.Process(ctx, &page.Source{URL: t.URL, Header: http.Header{"Content-Type": {contentTypeOf(t.URL)}}, Body: content})
}

// contentTypeOf returns the type that a server would send a file with, or "" to leave it to the content.
// Package mime is no use here, since its answers differ from one machine to the next.
func contentTypeOf(name string) string {
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".html", ".htm":
		return "text/html"
	case ".xhtml":
		return "application/xhtml+xml"
	case ".txt", ".md", ".markdown", ".mdx", ".csv", ".tsv": // package page tells these apart by their names
		return "text/plain"
	case ".json":
		return "application/json"
	case ".xml":
		return "application/xml"
	case ".pdf":
		return "application/pdf"
	default:
		return document.MediaTypeOf(extension)
	}
}
