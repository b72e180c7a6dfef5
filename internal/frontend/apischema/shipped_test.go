package apischema_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/trawlfleet/trawl/internal/frontend/apischema"
	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

var update = flag.Bool("update", false, "rewrite "+shippedPath)

const shippedPath = "../../../docs/job.schema.json"

// ranges has the least and the most of each number. A test holds them to [tasks.Job.Resolve].
var ranges = map[string][2]float64{
	"limit": {0, 1<<31 - 1}, "depth": {0, 1<<31 - 1}, "rate": {0, 1<<31 - 1}, "screenshot_quality": {1, 100}, "max_steps": {1, 1000},
	"budget_tokens": {0, 1e15}, "budget_usd": {0, 100_000}, "audit": {0, 1}, "temperature": {0, 2}, "top_p": {0, 1},
	"max_scrolls": {1, 100_000}, "max_tokens": {1, 10_000_000}, "frequency_penalty": {-2, 2}, "presence_penalty": {-2, 2},
	"chunk_tokens": {32, 32_768}, "max_concurrency": {1, 1<<31 - 1},
}

// shipped returns the schema of a job that stands in a file. It says more than
// [apischema.Job], which is also sent to models and so keeps to what all of them take.
func shipped() *jsonschema.Schema {
	job := apischema.Job()
	job.Schema, job.Title = "https://json-schema.org/draft/2020-12/schema", "A Trawl job"
	job.AnyOf = []*jsonschema.Schema{{Required: []string{"url"}}, {Required: []string{"urls"}}}
	fields := job.Properties
	for name, bounds := range ranges {
		fields[name].Minimum, fields[name].Maximum = &bounds[0], &bounds[1]
	}
	for _, name := range []string{"id", "retry_of", "since", "profile"} {
		fields[name].Pattern = `^[A-Za-z0-9_-]{1,64}$`
	}
	fields["id"].Not = &jsonschema.Schema{Pattern: `^job-[0-9]+$`}
	const duration = `(0|([0-9.]+(ns|us|µs|ms|s|m|h))+)`
	for _, name := range []string{"timeout", "nav_timeout", "site_patience", "max_wait", "ask_timeout"} {
		fields[name].Pattern = `^` + duration + `$`
	}
	fields["action_delay"].Pattern = `^` + duration + `( *- *` + duration + `)?$`
	for _, name := range []string{"vars", "headers", "cookies"} {
		fields[name].AdditionalProperties = &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}
	}
	path := &jsonschema.Schema{Type: "string", Description: "a path, for trawl submit"}
	fields["inputs"].Items = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{path, fields["inputs"].Items}}
	return job
}

func TestTheShippedSchemaIsCurrent(t *testing.T) {
	t.Parallel()
	want := append(testkit.Must(json.MarshalIndent(shipped(), "", "  ")), '\n')
	if *update {
		testkit.Check(t, os.WriteFile(shippedPath, want, 0o644))
	}
	testkit.Equal(t, "docs/job.schema.json, which -update rewrites", string(testkit.Must(os.ReadFile(shippedPath))), string(want))
}

// judge returns a check that the schema and Trawl itself both take a job, or both refuse it.
func judge(t *testing.T) func(job string, valid bool) {
	t.Helper()
	compiler := validator.NewCompiler()
	testkit.Check(t, compiler.AddResource("job.json", testkit.Must(validator.UnmarshalJSON(bytes.NewReader(testkit.Must(json.Marshal(shipped())))))))
	schema := testkit.Must(compiler.Compile("job.json"))
	return func(text string, valid bool) {
		t.Helper()
		if err := schema.Validate(testkit.Must(validator.UnmarshalJSON(strings.NewReader(text)))); (err == nil) != valid {
			t.Errorf("%s: the schema says %v", text, err)
		}
		job, err := tasks.ParseJob([]byte(text))
		if err == nil {
			_, err = attachment.Take(&job, os.Open)
		}
		if err == nil {
			_, err = job.Resolve()
		}
		if (err == nil) != valid {
			t.Errorf("%s: Trawl says %v", text, err)
		}
	}
}

func TestTheSchemaTakesEveryDocumentedJob(t *testing.T) {
	t.Parallel()
	check := judge(t)
	for pattern, job := range map[string]*regexp.Regexp{
		"examples/*.job.json":  regexp.MustCompile(`(?s)(.+)`),
		"k8s/batch/*/job.json": regexp.MustCompile(`(?s)(.+)`),
		"README.md":            regexp.MustCompile(`trawl\.submit '(.*?)'`),
		"docs/api.md":          regexp.MustCompile(`/v1/jobs -d '(.*?)'`),
		"docs/jobs.md":         regexp.MustCompile("(?s)```json\n(\\{\"id\".*?)```"),
	} {
		found := 0
		for _, path := range testkit.Must(filepath.Glob("../../../" + pattern)) {
			for _, m := range job.FindAllSubmatch(testkit.Must(os.ReadFile(path)), -1) {
				check(string(m[1]), true)
				found++
			}
		}
		if found == 0 {
			t.Errorf("there is no job in %s", pattern)
		}
	}
}

func TestTheSchemaAndTrawlAgree(t *testing.T) {
	t.Parallel()
	check := judge(t)
	check(`{"prompt":"No URL"}`, false)
	for fields, valid := range map[string]bool{
		`"verify":{"text":"{{n}} {{all}}"},"vars":{"n":3,"all":true}`: true, `"inputs":["apischema.go"]`: true, `"timeout":"1m30s"`: true, `"ask_timeout":"0s"`: true,
		`"action_delay":"0.5s-3s"`: true, `"id":"job-a"`: true, `"site_patience":"0s"`: true,

		`"max_step":3`: false, `"kind":"spider"`: false, `"formats":["docx"]`: false, `"formats":"text"`: false, `"max_steps":1.5`: false,
		`"timeout":90`: false, `"timeout":"90"`: false, `"action_delay":"1-3s"`: false, `"id":"a b"`: false, `"id":"job-7"`: false,
		`"vars":{"a":[]}`: false, `"verify":{"title":"x"}`: false, `"schema":"product.json"`: false, `"template":{}`: false,
	} {
		check(`{"url":"a.example","prompt":"Look",`+fields+`}`, valid)
	}

	for name, field := range shipped().Properties {
		if field.Type != "integer" && field.Type != "number" {
			continue
		}
		if field.Minimum == nil {
			t.Errorf("add %s to ranges", name)
			continue
		}
		kind := tasks.KindCrawl
		if name == "max_steps" {
			kind = tasks.KindAgent
		}
		least, most := *field.Minimum, *field.Maximum
		for value, valid := range map[float64]bool{least - 1: false, least: true, most: true, most + 1: false} {
			check(fmt.Sprintf(`{"url":"a.example","prompt":"Look","formats":["screenshot","chunks"],"kind":%q,%q:%.0f}`, kind, name, value), valid)
		}
	}
}
