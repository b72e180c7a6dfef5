package pipeline

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
)

// A section stands in for a template where no book has one: the pages of a job
// whose URLs have the same start and depth.
type section struct {
	job, host, first string
	depth            int
}

func (t *Task) sectionOf(p *page.Page) section {
	s := section{job: t.Job}
	if u, err := url.Parse(p.URL); err == nil {
		segments := strings.Split(strings.TrimPrefix(u.Path, "/"), "/")
		s.host, s.depth = u.Host, len(segments)
		if s.depth > 1 {
			s.first = segments[0]
		}
	}
	return s
}

// renderImpossible keeps a worker without a browser from trying it on every page.
const renderImpossible recipe.Render = "impossible"

// A probeResult says whether a browser supplied values that a fetched page lacked.
type probeResult struct {
	verdict  recipe.Render // unknown if the browser failed
	rendered reading       // set if rendering helps
}

// probe renders a page whose reading is incomplete, and has the model read it again.
// Any outcome but Done ends the stage.
func (t *Task) probe(ctx context.Context, fetched reading, judgment []string) (probeResult, worker.Outcome) {
	before := *t.Result
	p, hasNewWords, err := t.can.Render(ctx, fetched.page)
	switch outcome := worker.OutcomeOf(err); {
	case outcome.IsOutage():
		// A browser stage waits for the site without calling the model on each try.
		return probeResult{}, worker.HandOff(message.NeedBrowser, t.Page.URL, t.Page)
	case outcome.Kind == worker.Postponed:
		return probeResult{}, outcome
	}

	var rendered reading
	if hasNewWords {
		var narrowed *page.Page
		narrowed, err = p.Narrow(t.Spec.IncludeTags, t.Spec.ExcludeTags)
		if err == nil {
			rendered, err = t.readWithModel(ctx, narrowed, judgment)
		}
		if err != nil {
			// The page may have the values, so it must not pass as one that lacks them.
			return probeResult{}, worker.OutcomeOf(err)
		}
	}
	section := t.sectionOf(fetched.page)
	fetchedValues, _ := fetched.count()
	if renderedValues, _ := rendered.count(); renderedValues > fetchedValues && err == nil {
		t.pipeline.probed.Add(section, recipe.RenderHelps)
		t.reportLinks(p)
		return probeResult{recipe.RenderHelps, rendered}, worker.Outcome{Kind: worker.Done}
	}

	// The fetched reading stands.
	t.Result.Tier, t.Result.FinalURL, t.Result.HTTPStatus = before.Tier, before.FinalURL, before.HTTPStatus
	if err != nil {
		t.pipeline.probed.Add(section, renderImpossible)
		return probeResult{verdict: recipe.RenderUnknown}, worker.Outcome{Kind: worker.Done}
	}
	t.pipeline.probed.Add(section, recipe.RenderUseless)
	return probeResult{verdict: recipe.RenderUseless}, worker.Outcome{Kind: worker.Done}
}

// count returns how many values a reading has, and whether it lacks any.
func (r reading) count() (filled int, isIncomplete bool) {
	var data any
	if r.answer == nil || json.Unmarshal(r.answer.Data, &data) != nil {
		return 0, true
	}
	var visit func(any)
	visit = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, member := range value {
				visit(member)
			}
		case []any:
			isIncomplete = isIncomplete || len(value) == 0
			for _, item := range value {
				visit(item)
			}
		case nil:
			isIncomplete = true
		default:
			filled++
		}
	}
	visit(data)
	return filled - len(r.answer.Ungrounded), isIncomplete || len(r.answer.Ungrounded) > 0
}
