package pipeline

import (
	"context"
	"net/http"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// This file holds every reason to open a page in a browser, in the order in which a task
// meets them: the job, the response, the parsed page, and the page's data.

// StartsInBrowser reports whether a job's pages are not even fetched first. An
// agent's saved login may be in storage, which only a browser can use.
func StartsInBrowser(job *tasks.Job) bool { return job.Kind == tasks.KindAgent && job.Profile != "" }

// RefusalNeedsBrowser reports whether a page that the site refused over HTTP is worth opening in a browser.
// That is so if the job asks for one, or for an agent, which can sign in or ask a person. err is the fetch's.
func (t *Task) RefusalNeedsBrowser(src *page.Source, err error) bool {
	if t.Spec.ReadsArchive() {
		return false
	}
	isAgent := t.Spec.Kind == tasks.KindAgent && t.Spec.Render != tasks.RenderNever
	if err != nil {
		return tasks.AsError(err).Code == tasks.CodeChallenge && (t.Spec.Render == tasks.RenderAlways || isAgent)
	}
	isRefused := src.Status == http.StatusUnauthorized || src.Status == http.StatusForbidden
	return isRefused && (t.Spec.NeedsBrowser() || isAgent)
}

// RedirectNeedsBrowser reports whether a task that needs a session has been redirected
// to a shell, whose scripts may make a sign-in form.
func (t *Task) RedirectNeedsBrowser(src *page.Source) bool {
	return t.Spec.Render != tasks.RenderNever && t.mayBeSignedOut(src.URL) && parsesAs(src, (*page.Page).MayBeShell)
}

// pageNeedsBrowser reports whether the job or the fetched page itself calls for rendering.
func (t *Task) pageNeedsBrowser(ctx context.Context, p *page.Page) (bool, error) {
	if t.Spec.Render == tasks.RenderNever || !p.IsHTML() || t.Result.Tier == tasks.TierBrowser {
		return false, nil
	}
	u, err := weburl.Parse(p.URL)
	if err != nil {
		return false, err
	}
	// An agent first reads even a shell, whose title may be all that is asked.
	if t.Spec.NeedsBrowser() || weburl.IsRoute(u) || t.Spec.Kind != tasks.KindAgent && p.MayBeShell() {
		return true, nil
	}
	if t.Profile == nil {
		return false, nil
	}
	return t.Profile.MayNeedStorage(ctx, u)
}

// dataNeedsBrowser reports whether pages like p are known to lack values until their scripts have run.
func (t *Task) dataNeedsBrowser(d recipe.Decision, p *page.Page) bool {
	return p.IsHTML() && t.mayRender() && t.knownVerdict(d, p) == recipe.RenderHelps
}

// isWorthProbing reports whether a browser might supply values that a reading lacks, and nobody has tried yet.
func (t *Task) isWorthProbing(d recipe.Decision, fetched reading) bool {
	if t.Spec.Kind == tasks.KindAgent || !t.mayRender() || t.knownVerdict(d, fetched.page) != recipe.RenderUnknown {
		return false
	}
	_, isIncomplete := fetched.count()
	return isIncomplete && fetched.page.HasScripts()
}

// mayRender reports whether the page has come over HTTP, and the job leaves the choice of tier to Trawl.
func (t *Task) mayRender() bool {
	return t.Spec.Render == tasks.RenderAuto && t.Result.Tier == tasks.TierHTTP && !t.Spec.ReadsArchive()
}

// knownVerdict returns what probes have shown about pages like p: the recipe book's verdict, or else this worker's.
func (t *Task) knownVerdict(d recipe.Decision, p *page.Page) recipe.Render {
	if d.Template != "" && d.Render != recipe.RenderUnknown {
		return d.Render
	}
	known, _ := t.pipeline.probed.Get(t.sectionOf(p))
	if d.Template != "" && known != renderImpossible {
		return recipe.RenderUnknown // the section may hold other templates
	}
	return known
}
