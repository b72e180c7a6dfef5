package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/evidence"
	"github.com/trawlfleet/trawl/internal/flow"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxRepairs is how often the model may correct an answer that breaks the schema.
const maxRepairs = 2

// An ending is returned by a tool that ends the run. Its err is nil for success.
type ending struct{ err error }

func (e *ending) Error() string { return "the run has ended" }

func (r *run) done(ctx context.Context, a *args) (string, error) {
	// The model may have thought for longer than a download or a page took.
	if err := r.observe(ctx); err != nil {
		return "", err
	}
	if wall := r.refusal(); wall != nil {
		return "", &ending{wall}
	}
	if r.downloading && !r.heldForDownload {
		r.heldForDownload = true
		return "", errors.New("a download is still on its way; wait for it, or call done again to end without it")
	}
	if err := r.verify(ctx); err != nil {
		return "", err
	}
	if len(r.Job.Schema) > 0 || a.Data != nil && string(a.Data) != "null" {
		if problem := r.Schema.Check(a.Data); problem != nil {
			if r.repairs++; r.repairs > maxRepairs {
				return "", &ending{tasks.Errorf(tasks.CodeSchemaMismatch, "the model's answer breaks the schema, even after %d repair rounds: %v", maxRepairs, problem)}
			}
			return "", fmt.Errorf(`"data" breaks the schema: %w; call done again with it corrected`, problem)
		}
		if r.result.Data = a.Data; a.replayed {
			r.result.Via = tasks.ViaFlow
		}
	}

	end := r.ending(ctx)
	end.Purpose = flow.Purpose{Wants: flow.Wants(a.Wants), Judged: a.Judged}
	if end.Data = r.result.Data; end.Data != nil && !r.Flow.IsAboutFiles(end) {
		r.ground(end.Page)
	}
	outcome := "Finished."
	if r.Job.UsesFlows() && !r.helped && !r.Gate.HasDenied() {
		if !a.replayed {
			outcome += r.probeBeforeFinish(ctx)
		}
		r.Flow.Finish(end, a.replayed)
	}
	return outcome, &ending{}
}

// verify returns what does not hold of the job's checks.
func (r *run) verify(ctx context.Context) error {
	v := r.Job.Verify
	if v == nil {
		return nil
	}
	var unmet []string
	if !v.MatchesURL(r.page.URL) {
		unmet = append(unmet, fmt.Sprintf("the URL must hold %q", v.URL))
	}
	if !r.page.Shows(v.Text) {
		unmet = append(unmet, fmt.Sprintf("the page must show %q", v.Text))
	}
	if v.Selector != "" {
		shown, err := r.Browser.ShowsElement(ctx, v.Selector)
		if err != nil {
			return err
		}
		if !shown {
			unmet = append(unmet, fmt.Sprintf("the page must show an element that matches %q", v.Selector))
		}
	}
	if have := len(r.result.Files); have < v.Files {
		unmet = append(unmet, fmt.Sprintf("%d files must have been downloaded, not %d", v.Files, have))
	}
	if unmet != nil {
		return fmt.Errorf("the task is not done, since verify does not hold: %s; go on, or give_up", strings.Join(unmet, ", and "))
	}
	return nil
}

func (r *run) giveUp(ctx context.Context, a *args) (string, error) {
	if wall := cmp.Or(r.refusal(), r.failingRequests()); wall != nil {
		return "", &ending{wall}
	}
	if n := r.obstacle(); n != nil && !r.helped {
		r.helped = true
		return r.handOff(ctx, n, a)
	}
	return "", &ending{tasks.Errorf(tasks.CodeGaveUp, "the agent gave up: %s", cmp.Or(a.Why, a.Reason, "it gave no reason"))}
}

// ground looks for the answer's values in the last page, which may be nil, and
// then in the text of all that the run has read.
func (r *run) ground(last *page.Page) {
	earlier, _ := page.Parse(&page.Source{
		URL: r.page.URL, Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/plain; charset=utf-8"}},
		Body: []byte(r.Keys.All.Text(strings.Join(r.sources.texts, "\n"))),
	})
	result := r.result
	for _, p := range []*page.Page{last, earlier} {
		if p == nil {
			continue
		}
		report, err := evidence.Locate(p, r.Schema, result.Data)
		if err != nil {
			continue
		}
		if result.Evidence == nil {
			result.Evidence, result.Ungrounded = map[string]tasks.Evidence{}, report.Ungrounded
		}
		for pointer, found := range report.Evidence {
			if _, known := result.Evidence[pointer]; !known {
				result.Evidence[pointer] = found
			}
		}
		result.Ungrounded = slices.DeleteFunc(result.Ungrounded, func(pointer string) bool { return !slices.Contains(report.Ungrounded, pointer) })
	}
}

// maxSourceBytes bounds the text in which evidence is looked for. The oldest goes first.
const maxSourceBytes = 2 << 20

// sources is the text of the pages, frames and files that a run has read.
type sources struct {
	texts []string
	size  int
}

// addPage leaves out the values of fields, which the model may have typed itself.
func (s *sources) addPage(p *browserfleet.Snapshot) {
	var text strings.Builder
	for _, line := range p.Lines {
		if e := line.Element; e != nil {
			line.Text = e.Name + "\n" + e.Href
		}
		text.WriteString(line.Text + "\n")
	}
	s.add(text.String())
}

func (s *sources) add(text string) {
	if text = text[:min(len(text), maxSourceBytes)]; slices.Contains(s.texts, text) {
		return
	}
	s.texts, s.size = append(s.texts, text), s.size+len(text)
	for s.size > maxSourceBytes {
		s.texts, s.size = s.texts[1:], s.size-len(s.texts[0])
	}
}
