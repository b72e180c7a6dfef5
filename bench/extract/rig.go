package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/testkit"
)

// A rig is one site, a stand-in model that knows its values, and a data directory.
type rig struct {
	*bench
	site, model *httptest.Server
	dir         string
	calls       atomic.Int64
	// selects and condition are what the model says of a job's prompt.
	selects   bool
	condition string
}

// newRig takes a truth that returns nil for a page that holds no match.
func (b *bench) newRig(site http.Handler, schema []byte, truth func(path string) any) (*rig, error) {
	dir, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "schema.json"), schema, 0o600); err != nil {
		return nil, err
	}
	r := &rig{bench: b, dir: dir, site: httptest.NewServer(site)}
	r.model = harness.NewModel(r.standIn(truth))
	return r, nil
}

func (r *rig) close() {
	r.site.Close()
	r.model.Close()
}

// standIn answers from the line that names the page, whatever else it is asked.
func (r *rig) standIn(truth func(path string) any) func(*testkit.Request) testkit.Answer {
	return func(req *testkit.Request) testkit.Answer {
		r.calls.Add(1)
		time.Sleep(r.latency)
		data := truth(pathOf(req.URL()))
		// Labels always encode.
		answer, _ := json.Marshal(map[string]any{"found": data != nil, "data": data, "selects": r.selects, "condition": r.condition})
		message := map[string]string{"role": "assistant", "content": string(answer)}
		const bytesPerToken = 4
		size, _ := strconv.Atoi(req.Header.Get("Content-Length")) // Trawl always sends it
		in, out := size/bytesPerToken, len(answer)/bytesPerToken
		return testkit.Answer{Body: string(testkit.Must(json.Marshal(map[string]any{
			"choices": []any{map[string]any{"finish_reason": "stop", "message": message}},
			"usage":   map[string]int{"prompt_tokens": in, "completion_tokens": out, "total_tokens": in + out},
		})))}
	}
}

func pathOf(link string) string {
	u, err := url.Parse(link)
	if err != nil {
		return link
	}
	return u.RequestURI()
}

// A result is what is read of one that the command prints.
type result struct {
	Type, URL, Via, Recipe string
	Data                   json.RawMessage
}

// A job is what came of one run of the command.
type job struct {
	results map[string]result // the key is a URL's path
	calls   int
}

// command runs trawl against the stand-in, and returns its standard output.
func (r *rig) command(ctx context.Context, args ...string) ([]byte, error) {
	flags := []string{"--rate", "0", "--budget-tokens", "0", "--concurrency", strconv.Itoa(r.concurrency)}
	cmd := exec.CommandContext(ctx, r.trawl, append(args, flags...)...)
	cmd.Env = harness.Environ("LLM_BASE_URL="+r.model.URL+"/v1", "TRAWL_DATA_DIR="+filepath.Join(r.dir, "data"))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	const someFailed = 3 // which the scores then show
	if err != nil && cmd.ProcessState.ExitCode() != someFailed {
		return nil, fmt.Errorf("trawl %s: %w\n%.2000s", args[0], err, stderr.String())
	}
	return stdout, nil
}

// crawlToCSV crawls the site, and returns the rows of its CSV file by their path and column.
func (r *rig) crawlToCSV(ctx context.Context, args ...string) (map[string]map[string]string, error) {
	path := filepath.Join(r.dir, "out.csv")
	if _, err := r.command(ctx, append([]string{"crawl", r.site.URL, "--limit", "0", "-o", path}, args...)...); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	lines, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil {
		return nil, err
	}
	rows := map[string]map[string]string{}
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, column := range lines[0] {
			row[column] = line[i]
		}
		rows[pathOf(row["url"])] = row
	}
	return rows, nil
}

func (r *rig) run(ctx context.Context, args ...string) (job, error) {
	stdout, err := r.command(ctx, append(args, "--schema", filepath.Join(r.dir, "schema.json"), "--json")...)
	if err != nil {
		return job{}, err
	}
	j := job{results: map[string]result{}, calls: int(r.calls.Swap(0))}
	for line := range bytes.Lines(stdout) {
		var res result
		if err := json.Unmarshal(line, &res); err != nil {
			return job{}, fmt.Errorf("trawl %s printed %.200q: %w", args[0], line, err)
		}
		if res.Type == "result" {
			j.results[pathOf(res.URL)] = res
		}
	}
	return j, nil
}

func percent(part, whole int) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
