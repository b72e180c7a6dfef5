package trawl

import (
	"cmp"
	"context"
	"io"

	"github.com/trawlfleet/trawl/internal/fleet/client"
)

// WriteWARC waits for the job to end, and writes its archive as a .warc.gz file.
// The error is an [*Error] if the job has not set Archive.
func (r *Run) WriteWARC(w io.Writer) error {
	summary, err := r.run.Wait()
	if err != nil {
		return err
	}
	return r.explain(client.WriteWARC(r.run.Context, r.run.Store, summary, w))
}

// WriteProof writes the archived page of one of the job's results, with the evidence for each value marked,
// as HTML that loads and runs nothing. The error is an [*Error] if the job has set neither Archive nor From.
func (r *Run) WriteProof(w io.Writer, result *Result) error {
	return r.explain(client.WriteProof(r.run.Context, r.run.Store, result, w))
}

// explain gives the end of the run as the cause of a failure, if it has ended. err may be nil.
func (r *Run) explain(err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(context.Cause(r.run.Context), err)
}
