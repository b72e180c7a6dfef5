package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"slices"
	"sync/atomic"

	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/frontend/cli"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/demosite"
)

// measurePortal runs the portal's jobs with a scripted model. It counts the text
// of the messages, and the JSON of the calls and the tools, which is more than
// providers charge for those.
func measurePortal(ctx context.Context, out io.Writer, tokens *codec.Codec, dataDir string) error {
	var calls, total atomic.Int64
	model := harness.NewModel(func(r *testkit.Request) testkit.Answer {
		size, _ := tokens.Count(harness.Prompt(r)) // any text has a count
		calls.Add(1)
		total.Add(int64(size))
		return workPortal(r)
	})
	defer model.Close()
	site := httptest.NewServer(demosite.New())
	defer site.Close()
	env := map[string]string{"LLM_BASE_URL": model.URL, "TRAWL_DATA_DIR": dataDir, "TRAWL_BROWSER_BIN": os.Getenv("TRAWL_BROWSER_BIN")}
	const task = demosite.ExportTask
	var missed error
	for _, job := range [][]string{
		{"portal: export", task},
		{"portal: export and compare", task + " List those that differ from the contract.",
			"--inputs", "examples/contract.csv", "--schema", `{"type":"array","items":{"type":"string"}}`},
	} {
		args := []string{"agent", "--allow-private", "localhost", "--verify", "files=1", "--vars", "month=March", "--json"}
		process := cli.Process{
			Args:   slices.Concat(args, []string{site.URL + "/portal/"}, job[1:]),
			Getenv: func(name string) string { return env[name] }, Stdout: io.Discard, Stderr: os.Stderr,
		}
		if cli.Trawl(ctx, process) != 0 {
			return fmt.Errorf("%s did not end done", job[0])
		}
		size := total.Swap(0)
		fmt.Fprintf(out, "%-36s %7d prompt tokens in %d calls (target %d)\n", job[0], size, calls.Swap(0), portalTarget)
		if size >= portalTarget {
			missed = errors.New("the portal job is over its target")
		}
	}
	return missed
}

// workPortal is [testkit.WorkPortal] for a model that signs in with one reply, as it is told to.
func workPortal(r *testkit.Request) testkit.Answer {
	if r.Ref("textbox", "Password") == "" || r.Ref("button", "Accept cookies") != "" {
		return testkit.WorkPortal(r)
	}
	return testkit.RawCalls(
		"type", fmt.Sprintf(`{"ref":%q,"text":%q}`, r.Ref("textbox", "User name"), demosite.User),
		"type", fmt.Sprintf(`{"ref":%q,"text":%q,"submit":true}`, r.Ref("textbox", "Password"), demosite.Password))
}
