package tasks_test

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestFieldsOfReadingAreChecked(t *testing.T) {
	t.Parallel()
	for fields, message := range map[string]string{
		`"actions":{"do":"click"}`:                                "actions: must be a list of steps",
		`"actions":["click"]`:                                     "step 1 is not a step like",
		`"actions":[{"do":"screenshot"},{"do":"tap"}]`:            `step 2: do is "tap"`,
		`"actions":[{"do":"click"}]`:                              "step 1: click needs selector",
		`"actions":[{"do":"click","selector":"a","key":"x"}]`:     "click takes no key",
		`"actions":[{"do":"click","css":"a"}]`:                    `unknown field "css"`,
		`"actions":[{"do":"wait"}]`:                               "wait needs ms, text or selector",
		`"actions":[{"do":"wait","ms":"1s"}]`:                     "ms must be a whole number",
		`"actions":[{"do":"wait","ms":600001}]`:                   "from 1 to 600000",
		`"actions":[{"do":"scroll","direction":"in"}]`:            `the direction "in"`,
		`"actions":[{"do":"type","selector":"a","text":"{{x}}"}]`: "{{x}} has no value",
		`"actions":[{"do":"screenshot"}],"render":"never"`:        "actions: what it asks for needs a browser",
		`"actions":[{"do":"screenshot"}],"prompt":"Buy it"`:       "actions: has no effect on an agent",
		`"actions":[{"do":"click","selector":"a","count":4}]`:     "count must be from 1 to 3",
		`"actions":[{"do":"select","selector":"a"}]`:              "select needs value or values",
		`"actions":[{"do":"scroll","text":"a","amount":1}]`:       "scroll takes text by itself",
		`"expand":"always","render":"never"`:                      "expand: what it asks for needs a browser",
		`"expand":"never","max_scrolls":3`:                        "max_scrolls: has no effect",
		`"include_tags":["p["]`:                                   "is not a CSS selector",
		`"ocr":"always"`:                                          "ocr: ",
		`"locale":"Deutsch (Schweiz)"`:                            "is not a language tag",
		`"timezone":"Berlin"`:                                     "is not the name of a time zone",
		`"device":"tablet"`:                                       "device",
		`"vars":{"month":"May"}`:                                  `vars: "month" is not used`,
		`"approve":"none"`:                                        "approve: applies only",

		`"actions":[{"do":"type","selector":"a","text":"{{secret:PW}}"}]`: `uses the secret "PW", which the job does not name`,
	} {
		job, err := tasks.ParseJob([]byte(`{"url":"a.example",` + fields + `}`))
		if err == nil {
			_, err = job.Resolve()
		}
		testkit.Fails(t, err, message)
	}
}

func TestResolveFillsInActionsAndLeavesTheJobAsItIs(t *testing.T) {
	t.Parallel()
	job := tasks.Job{
		URL: "a.example", Locale: "pt_br", Vars: tasks.Pairs{"port": "Oban"},
		Actions: tasks.Actions{{Do: tasks.DoType, Selector: "#from", Text: "{{port}}"}},
	}
	resolved := testkit.Must(job.Resolve())
	testkit.Equal(t, "texts", [3]string{resolved.Actions[0].Text, job.Actions[0].Text, resolved.Locale}, [3]string{"Oban", "{{port}}", "pt-BR"})
}

func TestOCRAndItsLocaleNeedNoBrowser(t *testing.T) {
	t.Parallel()
	job := tasks.Job{URL: "a.example/scan.pdf", OCR: tasks.OCRAuto, Locale: "de"}
	testkit.Equal(t, "needs a browser", testkit.Must(job.Resolve()).NeedsBrowser(), false)
	job.Render = tasks.RenderNever
	testkit.Equal(t, "ocr", testkit.Must(job.Resolve()).OCR, tasks.OCRAuto)
}
