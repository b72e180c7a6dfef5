package trawl

import (
	"context"
	"encoding/json"
	"iter"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Record is a page's data as a Go value. The result has its URL and its evidence.
type Record[T any] struct {
	Value T
	*Result
}

// Extract runs a job for one page, with the schema of T, and returns its data.
// A task that gives none, since the page has none for instance, is an [*Error].
//
// A field is named by its json tag, and described by its jsonschema tag. It must
// be on the page, unless it is a pointer or a slice, or has omitempty.
func Extract[T any](ctx context.Context, f *Fleet, job Job) (Record[T], error) {
	if job.Kind.FollowsLinks() || len(job.URLs) > 1 || len(job.URLs) == 1 && job.URL != "" {
		return Record[T]{}, invalid("urls", "Extract reads one page; use ExtractAll for more")
	}
	for record, err := range extract[T](ctx, f, job, true) {
		return record, err
	}
	return Record[T]{}, tasks.Errorf(tasks.CodeNotFound, "the job has ended without a result")
}

// ExtractAll is [Extract] for a list of pages or a crawl. It passes over the pages
// that are skipped, and goes on after one that fails, for which it yields the
// result and its [*Error]. An error without a result ends it. So does leaving
// the loop, which cancels the job.
func ExtractAll[T any](ctx context.Context, f *Fleet, job Job) iter.Seq2[Record[T], error] {
	return extract[T](ctx, f, job, false)
}

func extract[T any](ctx context.Context, f *Fleet, job Job, single bool) iter.Seq2[Record[T], error] {
	return func(yield func(Record[T], error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		run, err := startFor[T](ctx, f, job)
		if err != nil {
			yield(Record[T]{}, err)
			return
		}
		defer run.Close()
		for result, err := range run.Results() {
			if err != nil {
				yield(Record[T]{}, err)
				return
			}
			if (single || result.Status != tasks.StatusSkipped) && !yield(decode[T](result)) {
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

func startFor[T any](ctx context.Context, f *Fleet, job Job) (*Run, error) {
	if job.Schema != nil {
		return nil, invalid("schema", "it is taken from the type; leave it out, or use Start")
	}
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Time](): {Type: "string", Format: "date-time", Examples: []any{"2026-03-31T00:00:00Z"}},
	}})
	if err == nil {
		job.Schema, err = json.Marshal(schema)
	}
	if err != nil {
		return nil, invalid("schema", err.Error())
	}
	return f.Start(ctx, job)
}

func decode[T any](result *Result) (Record[T], error) {
	record := Record[T]{Result: result}
	if result.Error != nil {
		return record, result.Error
	}
	if err := json.Unmarshal(result.Data, &record.Value); err != nil {
		return record, tasks.Errorf(tasks.CodeSchemaMismatch, "the data of %s does not fit its type: %v", result.URL, err)
	}
	return record, nil
}

func invalid(field, message string) error {
	return &Error{Code: tasks.CodeInvalidJob, Field: field, Message: field + ": " + message}
}
