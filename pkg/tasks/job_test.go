package tasks_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func resolve(submission string) (*tasks.Job, error) {
	job, err := tasks.ParseJob([]byte(submission))
	if err != nil {
		return nil, err
	}
	return job.Resolve()
}

func TestRefusalsNameTheFieldAndTheFix(t *testing.T) {
	t.Parallel()
	with := func(fields string) string { return `{"url":"https://a.example",` + fields + `}` }
	for _, c := range []struct{ job, field, want string }{
		{"", "", "the job is empty"},
		{"{\n  \"url\": \"a.example\",\n}", "", "line 3, column 1"},
		{`{"url":"a.example"`, "", "unexpected end"},
		{`{"url":"a.example"} {"url":"b.example"}`, "", "after top-level value"},
		{`["a.example"]`, "", "one JSON object"},
		{"crawl this for me", "", "one bare URL"},
		{"{\"prompt\":\"caf\xe9\"}", "", "UTF-8"},
		{`{}`, "url", "is missing"},
		{"ftp://a.example/x", "url", "only http and https"},
		{"file:///etc/passwd", "url", "only http and https"},
		{"javascript:alert(1)", "url", "only http and https"},
		{"/just/a/path", "url", "has no host"},
		{"https://a.example/" + strings.Repeat("x", 9000), "url", "8192"},
		{`{"urls":["a.example","mailto:me@a.example"]}`, "urls", "entry 2"},
		{`{"urls":"a.example"}`, "urls", "a list of strings"},
		{with(`"promt":"x"`), "promt", `did you mean "prompt"`},
		{with(`"$schema":"job.json"`), "$schema", "remove it"},
		{with(`"limt":1`), "limt", `did you mean "limit"`},
		{with(`"URL":"x"`), "URL", `did you mean "url"`},
		{with(`"max_depth":2`), "max_depth", `did you mean "depth"`},
		{with(`"url":"https://b.example"`), "url", "given twice"},
		{with(`"id":"a.b"`), "id", "letters, digits"},
		{with(`"id":"job-12"`), "id", "keeps for itself"},
		{with(`"name":"a\nb"`), "name", "one line"},
		{with(`"kind":"spider"`), "kind", `"crawl"`},
		{with(`"kind":"agent"`), "prompt", "needs a prompt"},
		{with(`"render":"yes"`), "render", `"always"`},
		{with(`"formats":["docx"]`), "formats", `"markdown"`},
		{with(`"timeout":90`), "timeout", `like "90s"`},
		{with(`"timeout":"-1s"`), "timeout", "positive"},
		{with(`"timeout":"25h"`), "timeout", "24h"},
		{with(`"prompt":"x","action_delay":"3s-1s"`), "action_delay", `"1s-3s"`},
		{with(`"kind":"crawl","limit":-1`), "limit", "from 0"},
		{with(`"kind":"crawl","limit":1.5`), "limit", "whole number"},
		{with(`"prompt":"x","max_steps":0`), "max_steps", "from 1 to 1000"},
		{with(`"prompt":"x","temperature":3`), "temperature", "from 0 to 2"},
		{with(`"rate":-1`), "rate", "requests a second"},
		{with(`"allow":["https://a.example/"]`), "allow", "not a domain"},
		{with(`"block":["*.a.example"]`), "block", "includes its subdomains"},
		{with(`"kind":"crawl","scope":["ftp://a.example"]`), "scope", "only http and https"},
		{with(`"prompt":"find {{thing}}"`), "prompt", "{{thing}} has no value"},
		{with(`"vars":{"a":[1]}`), "vars", "a string, a number"},
		{with(`"prompt":"` + strings.Repeat("{{a}}", 100) + `","vars":{"a":"` + strings.Repeat("x", 1000) + `"}`), "prompt", "limit of 65536"},
		{with(`"schema":"product.json"`), "schema", "must be a JSON Schema object"},
		{with(`"schema":{"type":"text"}`), "schema", "/type"},
		{with(`"schema":{"name":"string"}`), "schema", "would allow anything"},
		{with(`"schema":{"$ref":"file:///etc/passwd"}`), "schema", "are not followed"},
		{with(`"schema":{"$ref":"#/$defs/missing"}`), "schema", "missing"},
		{with(`"schema":` + strings.Repeat(`{"items":`, 70) + `{}` + strings.Repeat(`}`, 70)), "schema", "64 levels"},

		// A field is never accepted and ignored.
		{with(`"kind":"map","prompt":"x"`), "prompt", "no effect on a map"},
		{with(`"limit":5`), "limit", "where links are followed"},
		{with(`"scope":["*"]`), "scope", "no effect on a scrape"},
		{with(`"kind":"crawl","max_steps":5`), "max_steps", "only to an agent"},
		{with(`"temperature":0`), "temperature", "without a model call"},
		{with(`"secrets":["A"]`), "secrets", "has no effect"},
		{with(`"prompt":"Go","secrets":["A@other.example"]`), "secrets", "only the operator"},
		{with(`"prompt":"Go","secrets":["A=hunter2"]`), "secrets", "and not its value"},
		{with(`"prompt":"Use {{secret:B}}","secrets":["A"]`), "prompt", `"B", which the job does not name`},
		{with(`"headers":{"Authorization":"Bearer {{secret:A}}"}`), "headers", "add it to secrets"},
		{with(`"proxy":"http://{{secret:A}}:1","secrets":["A"]`), "proxy", "only as its user or password"},
		{`{"url":"a.example/?key={{secret:A}}"}`, "url", "cannot hold a secret"},
		{with(`"approve":"none"`), "approve", "only to an agent"},
		{with(`"prompt":"Go","approve":"all"`), "approve", "is not one of"},
		{with(`"prompt":"Go","approve":"none","preapprove":["Pay"]`), "preapprove", "no effect"},
		{with(`"prompt":"Go","ask_timeout":"25h"`), "ask_timeout", "must be from"},
	} {
		t.Run(fmt.Sprintf("%.60s", c.job), func(t *testing.T) {
			t.Parallel()
			_, err := resolve(c.job)
			refusal, ok := errors.AsType[*tasks.Error](err)
			if !ok {
				t.Fatalf("got %v, want a refusal", err)
			}
			testkit.Equal(t, "field", refusal.Field, c.field)
			testkit.Contains(t, refusal.Message, c.field, c.want)
		})
	}
}

func TestARefusedJobKeepsItsID(t *testing.T) {
	t.Parallel()
	for _, submission := range []string{`{"nope":1,"id":"mine"}`, `{"id":"mine","url":`} {
		job, err := tasks.ParseJob([]byte(submission))
		if err == nil || job.ID != "mine" {
			t.Errorf("%s: got the id %q and the error %v", submission, job.ID, err)
		}
	}
}

func TestOnlyTheWaitForAPersonMayBeZero(t *testing.T) {
	t.Parallel()
	for _, field := range []string{"timeout", "nav_timeout", "max_wait"} {
		_, err := resolve(`{"url":"a.example","prompt":"p","` + field + `":"0s"}`)
		testkit.Fails(t, err, field+`: "0s" is not a positive duration`)
	}
	job := testkit.Must(resolve(`{"url":"a.example","prompt":"p","ask_timeout":"0s"}`))
	testkit.Equal(t, "ask_timeout", *job.AskTimeout, 0)
}

func TestDefaults(t *testing.T) {
	t.Parallel()
	scrape := testkit.Must(resolve("\uFEFF Example.COM\r\n"))
	testkit.Equal(t, "a bare URL", scrape, &tasks.Job{
		Kind: tasks.KindScrape, URLs: []string{"https://example.com/"}, Render: tasks.RenderAuto, Formats: []tasks.Format{tasks.FormatMarkdown},
		MainContent: new(true), ScreenshotQuality: new(75),
		Timeout: tasks.Duration(2 * time.Minute), NavTimeout: tasks.Duration(15 * time.Second), BudgetTokens: new(int64(2_000_000)),
	})

	agent := testkit.Must(resolve(`{"url":"localhost:3000","prompt":"hi","formats":null}`))
	testkit.Equal(t, "an agent", fmt.Sprint(agent.Kind, agent.URLs, agent.Formats, *agent.MaxSteps, agent.Timeout, agent.MaxWait),
		"agent[http://localhost:3000/] [] 30 10m0s 5s")

	crawl := testkit.Must(resolve(`{"url":"a.example","kind":"crawl","formats":[]}`))
	testkit.Equal(t, "a crawl", fmt.Sprint(*crawl.Limit, *crawl.Subdomains, crawl.Formats), "1000 true []")
}

func TestVarsStayInTheirPartOfAURL(t *testing.T) {
	t.Parallel()
	job := testkit.Must(resolve(`{"urls":["{{site}}/{{path}}?q={{q}}&n={{n}}"],"prompt":"Find {{ q }}",
		"vars":{"site":"https://a.example","path":"x/y?z","q":"a&b {{n}}","n":7}}`))
	testkit.Equal(t, "URLs", job.URLs, []string{"https://a.example/x/y%3Fz?q=a%26b+%7B%7Bn%7D%7D&n=7"})
	testkit.Equal(t, "prompt", job.Prompt, "Find a&b {{n}}")
}

func FuzzParseJob(f *testing.F) {
	f.Add(`{"url":"a.example","kind":"crawl","depth":0,"scope":["*"],"formats":[]}`)
	f.Add(`{"url":"a.example/{{x}}","vars":{"x":1},"prompt":"p","action_delay":"1s-2s","schema":{"type":"array"}}`)
	f.Add("a.example")
	f.Fuzz(func(t *testing.T, submission string) {
		job, err := resolve(submission)
		if err != nil {
			if tasks.AsError(err).Code != tasks.CodeInvalidJob {
				t.Fatalf("the error is not a refusal: %v", err)
			}
			return
		}
		// Workers read the job back from JSON.
		var stored tasks.Job
		testkit.Check(t, json.Unmarshal(testkit.Must(json.Marshal(job)), &stored))
		testkit.Equal(t, "digest", lineage.Digest(&stored), lineage.Digest(job))
	})
}
