package agentworker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/polite"
	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A section stands in for a template where no book has one: the pages of a job
// whose URLs have the same start and depth.
type section struct {
	job, host, first string
	depth            int
}

func (t *task) sectionOf(p *page.Page) section {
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

// rendering returns what is known of whether pages like p need a browser for their values.
func (t *task) rendering(d recipe.Decision, p *page.Page) recipe.Render {
	if d.Template != "" && d.Render != recipe.RenderUnknown {
		return d.Render
	}
	known, _ := t.probed.Get(t.sectionOf(p))
	if d.Template != "" && known != renderImpossible {
		return recipe.RenderUnknown // the section may hold other templates
	}
	return known
}

// renderImpossible keeps a worker without a browser from trying it on every page.
const renderImpossible recipe.Render = "impossible"

// timerTimeout is how long a page that has settled is watched for a value that a timer adds.
const timerTimeout = 2 * time.Second

// tryRendering finds out whether a browser supplies values that a reading
// lacks. The verdict is unknown if there was nothing to try, or the browser failed.
// The error is the model's, or says that the task must wait.
func (t *task) tryRendering(ctx context.Context, fetched reading, judgment []string) (verdict recipe.Render, rendered reading, _ error) {
	filled, lacking := fetched.count()
	if t.Spec.Kind == tasks.KindAgent || !lacking || !fetched.page.HasScripts() {
		return recipe.RenderUnknown, rendered, nil
	}
	before := *t.Result
	var grew bool
	var err error
	rendered.page, grew, err = t.watchForWords(ctx, fetched.page)
	if isSiteOutage(err) {
		// The browser's stage waits for the site, and calls no model for each try.
		return recipe.RenderUnknown, rendered, errWantsRendering
	}
	if grew {
		rendered, err = t.readWithModel(ctx, rendered.page, judgment)
	}
	// The page may have the values, so it must not pass as one that lacks them.
	if err != nil && (grew || errors.As(err, new(*message.RetryAfter))) {
		return recipe.RenderUnknown, rendered, err
	}

	verdict = recipe.RenderUseless
	if more, _ := rendered.count(); err == nil && more > filled {
		t.probed.Add(t.sectionOf(fetched.page), recipe.RenderHelps)
		t.Follow(rendered.page)
		return recipe.RenderHelps, rendered, nil
	}
	t.Result.Tier, t.Result.FinalURL, t.Result.HTTPStatus = before.Tier, before.FinalURL, before.HTTPStatus
	if err != nil {
		t.probed.Add(t.sectionOf(fetched.page), renderImpossible)
		return recipe.RenderUnknown, rendered, nil //nolint:nilerr // with no browser, the fetched reading stands
	}
	t.probed.Add(t.sectionOf(fetched.page), verdict)
	return verdict, rendered, nil
}

// watchForWords renders a page until it has words that it lacked as it was fetched, or has had its time.
func (t *task) watchForWords(ctx context.Context, fetched *page.Page) (rendered *page.Page, grew bool, err error) {
	plain := extract.Readable(fetched)
	err = t.browse(ctx, func(session *browserfleet.Session) error {
		for deadline := time.Now().Add(timerTimeout); ; {
			src, err := t.capture(ctx, session)
			if err != nil {
				return err
			}
			rendered, err = page.Parse(src)
			if err != nil {
				return err
			}
			grew = hasNewWords(extract.Readable(rendered), plain)
			if grew || time.Now().After(deadline) {
				return t.Pass.CheckResources(ctx, polite.Render{URL: rendered.URL, Resources: session.Resources()})
			}
			if err := stopwatch.Sleep(ctx, shellPoll); err != nil {
				return err
			}
		}
	})
	if load, ok := failedLoad(ctx, err); ok {
		err = cmp.Or(t.Pass.CheckLoad(ctx, load.resources), err)
	}
	return rendered, grew && err == nil, err
}

// isSiteOutage reports whether err puts a task off, or fails it, because a site is down.
func isSiteOutage(err error) bool {
	if later, ok := errors.AsType[*message.RetryAfter](err); ok {
		return later.Outage != nil
	}
	return err != nil && tasks.AsError(err).Outage
}

// count returns how many values a reading has, and whether it lacks any.
func (r reading) count() (filled int, lacking bool) {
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
			lacking = lacking || len(value) == 0
			for _, item := range value {
				visit(item)
			}
		case nil:
			lacking = true
		default:
			filled++
		}
	}
	visit(data)
	return filled - len(r.answer.Ungrounded), lacking || len(r.answer.Ungrounded) > 0
}

// hasNewWords spares the model a page to which scripts have added nothing.
func hasNewWords(after, before string) bool {
	known := map[string]bool{}
	for word := range strings.FieldsSeq(before) {
		known[word] = true
	}
	for word := range strings.FieldsSeq(after) {
		if !known[word] {
			return true
		}
	}
	return false
}
