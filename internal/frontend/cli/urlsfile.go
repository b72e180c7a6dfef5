package cli

import (
	tablefile "github.com/trawlfleet/trawl/internal/job/table"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// addURLsFile adds the URLs of --urls-file to job.
func (r *jobRun) addURLsFile(job *tasks.Job) error {
	if r.urlsFile == "" || r.rows.path != "" { // readRows refuses the two together
		return nil
	}
	in, err := r.openInput(r.urlsFile)
	if err != nil {
		return usagef("--urls-file: %w", err)
	}
	defer in.Close()
	list, err := tablefile.ReadURLs(in, tablefile.Options{Sheet: r.rows.sheet}, job.URLColumn)
	if err != nil {
		return usagef("--urls-file %s: %w", r.urlsFile, err)
	}
	for _, notice := range list.Notices {
		say(r.Stderr, "%s: %s", r.urlsFile, oneLine(notice))
	}
	job.URLs = append(job.URLs, list.URLs...)
	job.URLColumn = "" // it has done its work, and a job has it only with rows
	return nil
}
