package trawl

import (
	"bytes"
	"context"
	"encoding/json"
	"iter"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Record is a page's data as a Go value. The result has its URL and its evidence,
// and is empty beside an error that is about no page.
//
// Ungrounded points to the values that the model worked out, and Rejected to its
// guesses that the page does not bear out, which Value leaves empty. In a job with
// Since, Diff says what has changed, and a removed page's Value is its last data.
type Record[T any] struct {
	Value T
	Result
}

// Extract runs a job for one page, with the schema of T, and returns its data.
// A task that gives none, since the page has none for instance, is an [*Error].
//
// A field is named by its json tag, and described by its jsonschema tag. It must
// be on the page, unless it can be nil or has omitempty. If it is not, the error
// has [tasks.CodeNotFound], and the record has the other values.
//
// With [tasks.KindCrawl] and [tasks.PerSite] it gives the record of one site.
//
// A type without fields, such as a string, needs a Prompt. As in any job, a
// Prompt without a Kind makes an agent; with [tasks.KindScrape] the page is only read.
func Extract[T any](ctx context.Context, f *Fleet, job Job) (Record[T], error) {
	isWholeArchive := job.ReadsArchive() && job.URL == "" && len(job.URLs) == 0
	if job.FollowsLinks() || job.HasRows() || isWholeArchive || len(job.URLs) > 1 || len(job.URLs) == 1 && job.URL != "" {
		return Record[T]{}, tasks.Invalidf("urls", "Extract reads one page; use ExtractAll for more")
	}
	for record, err := range extract[T](ctx, f, job, true) {
		return record, err
	}
	return Record[T]{}, tasks.Errorf(tasks.CodeNotFound, "the job has ended without a result")
}

// ExtractAll is [Extract] for a list of pages or a crawl. It passes over the pages
// that are skipped, and goes on after one that fails, for which it yields the
// result and its [*Error]. A page that is removed comes with [tasks.CodeRemoved].
//
// An error about no page ends it, and says why if the job is not complete.
// Leaving the loop ends it too, and cancels the job.
func ExtractAll[T any](ctx context.Context, f *Fleet, job Job) iter.Seq2[Record[T], error] {
	return extract[T](ctx, f, job, false)
}

func extract[T any](ctx context.Context, f *Fleet, job Job, single bool) iter.Seq2[Record[T], error] {
	return func(yield func(Record[T], error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		run, schema, err := startFor[T](ctx, f, job)
		if err != nil {
			yield(Record[T]{}, err)
			return
		}
		defer run.Close()
		defer cancel() // before that, so that a loop that panics leaves no job behind
		for result, err := range run.Results() {
			if err != nil {
				yield(Record[T]{}, err)
				return
			}
			isWanted := single || result.Status != tasks.StatusSkipped || result.Change == tasks.ChangeRemoved
			if isWanted && !yield(decode[T](schema, result)) {
				if !single { // which is ending by itself
					cancel()
				}
				_, _ = run.Wait() // for the job to end; the caller wants no more
				return
			}
		}
		if _, err := run.Wait(); err != nil {
			yield(Record[T]{}, err)
		}
	}
}

func startFor[T any](ctx context.Context, f *Fleet, job Job) (*Run, *jsonschema.Schema, error) {
	if job.Schema != nil {
		return nil, nil, tasks.Invalidf("schema", "it is taken from the type; leave it out, or use Start")
	}
	schema, err := schemaOf(reflect.TypeFor[T](), nil)
	if err == nil {
		job.Schema, err = json.Marshal(schema)
	}
	switch {
	case err != nil:
		return nil, nil, tasks.Invalidf("schema", "%v", err)
	case schema.Type == "":
		return nil, nil, tasks.Invalidf("schema", "the type allows any value; use a struct, or map[string]any")
	case job.Prompt == "" && !bytes.Contains(job.Schema, []byte(`"properties":`)):
		return nil, nil, tasks.Invalidf("prompt", "the type has no fields that say what to extract; say it in Prompt")
	}
	run, err := f.Start(ctx, job)
	return run, schema, err
}

func decode[T any](schema *jsonschema.Schema, result *Result) (Record[T], error) {
	record := Record[T]{Result: *result}
	if result.Change == tasks.ChangeRemoved && result.Previous != nil {
		_, _ = fill(&record.Value, schema, result.Previous) // the earlier job may have had another type
	}
	if result.Error != nil {
		return record, result.Error
	}
	missing, err := fill(&record.Value, schema, result.Data)
	switch {
	case err != nil:
		return record, tasks.Errorf(tasks.CodeSchemaMismatch, "the page's data does not fit its type: %v", err)
	case missing != nil:
		return record, tasks.Errorf(tasks.CodeNotFound,
			"the page has no value for %.200s; make a field that may be missing a pointer", strings.Join(missing, ", "))
	}
	return record, nil
}

// fill decodes data into target, and returns the pointers of the required values that data lacks.
func fill(target any, schema *jsonschema.Schema, data json.RawMessage) (missing []string, err error) {
	value, err := shape.Decode(data)
	if err != nil {
		return nil, err
	}
	conformed, _ := json.Marshal(conform(schema, value, "", &missing)) // it has just been decoded
	return missing, json.Unmarshal(conformed, target)
}
