package tasks

import (
	"reflect"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// ConvertsFiles reports whether the job is a scrape of its inputs, as `trawl convert` submits. Each of those has a
// file: URL, by which its result is named. A worker takes the content from the object store, and opens no path.
func (j *Job) ConvertsFiles() bool { return len(j.Inputs) > 0 && weburl.IsFile(j.Inputs[0].URL) }

// AppliesToFiles reports whether the field with this JSON name can have an effect on a job that converts files.
func AppliesToFiles(field string) bool {
	switch field {
	case "id", "name", "since", "timeout", "max_concurrency",
		"formats", "main_content", "chunk_tokens", "include_tags", "exclude_tags", "locale", "ocr",
		"prompt", "schema", "fields", "list", "where", "vars", "learn", "audit", "budget_tokens", "budget_usd",
		"model", "temperature", "top_p", "max_tokens", "frequency_penalty", "presence_penalty":
		return true
	}
	return false
}

// resolveFiles takes the place of resolveURLs in a job that converts files.
// It leaves the job no field by which a file's content could lead to a request.
func (j *Job) resolveFiles() error {
	if j.Kind != KindScrape {
		return Invalidf("kind", "must be scrape for inputs that have a file: URL")
	}
	for _, field := range j.Fields() {
		isAllowed := AppliesToFiles(field.Name) || slices.Contains([]string{"kind", "inputs", "retry_of"}, field.Name)
		if !isAllowed && !reflect.ValueOf(field.Value).Elem().IsZero() {
			return Invalidf(field.Name, "has no effect on files that are converted; remove it")
		}
	}
	if j.NeedsBrowser() {
		return Invalidf("formats", "screenshot, pdf and responses need a browser, in which no file is opened; remove them")
	}
	if len(j.Inputs) > MaxConvertedFiles {
		return Invalidf("inputs", "has %d files and the limit is %d; convert them in several runs", len(j.Inputs), MaxConvertedFiles)
	}
	j.URLs = make([]string, len(j.Inputs))
	for i, f := range j.Inputs {
		if _, ok := weburl.FilePath(f.URL); !ok {
			return Invalidf("inputs", "entry %d needs a url that names it, like file:///report.pdf, not %.100q", i+1, f.URL)
		}
		isSent := f.Unreadable != "" || sha256Pattern.MatchString(f.SHA256)
		if f.Path != "" || f.Object != "" || !isSent {
			return Invalidf("inputs", "entry %d has not been sent, and a worker reads no path; use `trawl convert`", i+1)
		}
		j.URLs[i] = f.URL
	}
	j.Render, j.Vars = RenderNever, nil
	return nil
}
