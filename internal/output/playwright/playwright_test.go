package playwright_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/output/playwright"
	"github.com/trawlfleet/trawl/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the golden file")

func shopFlow() *flow.Flow {
	return testkit.Must(flow.Parse(testkit.Must(os.ReadFile("testdata/shop.flow.json"))))
}

// The flow has every tool, and texts that would be code if they were not quoted.
func TestAFlowBecomesATestInWhichItsTextsStayText(t *testing.T) {
	t.Parallel()
	const golden = "testdata/shop.spec.golden"
	file := testkit.Must(playwright.Export([]*flow.Flow{shopFlow()}))
	helpers, test, _ := strings.Cut(file, "\ntest(")
	testkit.Contains(t, helpers, `import { expect, test } from "@playwright/test";`, "class Site")
	if *update {
		testkit.Check(t, os.WriteFile(golden, []byte("test("+test), 0o600))
	}
	testkit.Equal(t, "the test", "test("+test, string(testkit.Must(os.ReadFile(golden))))
}

func TestWhatNoTestCanDoIsAnError(t *testing.T) {
	t.Parallel()
	for want, change := range map[string]func(*flow.Flow){
		"step 2 (hover) is one that a model decides":     func(f *flow.Flow) { f.Steps[1].Replay = flow.Never },
		"step 5 (select) holds only for the day":         func(f *flow.Flow) { f.Steps[4].Replay = flow.SameDay },
		"step 11 (scroll) is repeated until a list":      func(f *flow.Flow) { f.Steps[10].Repeat = &flow.Repeat{Until: flow.UntilUnchanged} },
		"step 13 (read) searches a list":                 func(f *flow.Flow) { f.Steps[12].Tool = "read" },
		`step 1 (type) has the argument "slowly"`:        func(f *flow.Flow) { f.Steps[0].Args["slowly"] = true },
		`step 9 (drag) lacks its element "to"`:           func(f *flow.Flow) { delete(f.Steps[8].Elements, "to") },
		"it is a dry run's":                              func(f *flow.Flow) { f.DryRun = true },
		"each row of its job has a start URL of its own": func(f *flow.Flow) { f.Start = "{{the row's URL}}" },
	} {
		f := shopFlow()
		change(f)
		_, err := playwright.Export([]*flow.Flow{f})
		testkit.Fails(t, err, f.ID(), want)
	}
}
