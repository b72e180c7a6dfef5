// Package pipeline owns what a job makes of a page, whichever tier has brought it:
// the links to follow, whether it is wanted, whether it has changed, and its
// place in the result.
package pipeline

import (
	"cmp"
	"context"
	"net/url"

	"github.com/trawlfleet/trawl/internal/crawl/polite"
	"github.com/trawlfleet/trawl/internal/crawl/relevance"
	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Visit is one stage of a task, with what its steps share.
type Visit struct {
	*worker.Work
	Pass *polite.Pass
	// Profile is nil unless the job has one, and Borrow has been called.
	Profile *profile.Loan

	earlier  *store.PreviousResult // nil unless an earlier job read the page
	reusable bool                  // whether it read it as this one would
	// removedTo is where the page redirected to, if an earlier job found it removed for that.
	removedTo string
}

// Begin starts a visit.
func Begin(ctx context.Context, gate *polite.Policy, w *worker.Work) (v *Visit, err error) {
	v = &Visit{Work: w}
	v.Pass, err = gate.Pass(w.Spec, &w.Ticket)
	if err != nil {
		return nil, err
	}
	w.Keys = v.Pass.Keys()
	if w.Audits != "" {
		return v, nil // which reads the page afresh, and has no result to compare
	}
	earlier, err := w.PreviousResult(ctx)
	if earlier != nil && earlier.Status == tasks.StatusDone {
		v.earlier = earlier
		v.reusable, err = earlier.ReadsLike(ctx, w.Spec)
	}
	if earlier != nil && earlier.Change == tasks.ChangeRemoved && earlier.FinalURL != earlier.URL {
		v.removedTo = earlier.FinalURL
	}
	return v, err
}

// Settle takes a stage's outcome, which is nil if all went well. If the task ends
// with this stage, Settle holds its data to the job's where, and compares it
// with the earlier job's. It returns the task's outcome.
func (v *Visit) Settle(ctx context.Context, outcome error) error {
	if outcome == nil && v.IsHandedOff() || v.Audits != "" {
		return outcome
	}
	if outcome == nil {
		outcome = v.applyWhere()
	}
	outcome = v.noteRemoval(ctx, outcome)
	if outcome != nil {
		return outcome
	}
	return v.compare(ctx)
}

// Follow reports the links on p, if the job follows any.
func (v *Visit) Follow(p *page.Page) {
	if !v.Spec.Kind.FollowsLinks() {
		return
	}
	var found message.Step
	if v.Spec.Sitemap != tasks.SitemapOnly && (!v.Pass.ObeysRobots() || !p.NoFollow()) {
		for _, anchor := range p.Anchors() {
			found.Links = append(found.Links, message.Link{anchor.URL, anchor.Text})
		}
	}
	v.Found(p.URL, found)
}

// ErrNotIncluded ends the task of a page outside include.
var ErrNotIncluded = tasks.Errorf(tasks.CodeNotIncluded, "it is outside include")

// Includes reports whether the job's include admits a URL.
func (v *Visit) Includes(raw string) bool {
	include, _ := urlscope.Globs(v.Spec)
	u, err := url.Parse(raw)
	return include.Empty() || err == nil && include.Match(u)
}

// MayBeDuplicate reports whether a redirect could lead the task to a page that
// another task has. One that reads a page again has that page already.
func (v *Visit) MayBeDuplicate() bool {
	return v.Spec.Kind.FollowsLinks() && v.Depth > 0 && !v.IsReread()
}

// Strayed reports whether the task has ended up at another page, which the
// crawl may have already. Only the dispatcher can tell.
func (v *Visit) Strayed(at string) bool {
	u, err := url.Parse(at)
	target, targetErr := url.Parse(v.Target())
	return v.MayBeDuplicate() && err == nil && targetErr == nil && urlscope.TaskID(v.Spec, u) != urlscope.TaskID(v.Spec, target)
}

// Select notes where the page is and its title, which may be unknown. It returns
// an error if the job has no use for the page beyond its links.
func (v *Visit) Select(finalURL, title string) error {
	r := v.Result
	r.FinalURL, r.Title = finalURL, cmp.Or(title, v.Anchor)
	if !v.Includes(finalURL) {
		return ErrNotIncluded
	}
	if v.Spec.Search != "" {
		r.Score = relevance.New(v.Spec.Search).Score(finalURL, title, v.Anchor)
		if r.Score == 0 {
			return tasks.Errorf(tasks.CodeNoMatch, "its URL, title and anchor text have none of the words of search")
		}
	}
	return nil
}

// Deliver puts p into the result, in the formats that need no browser.
func (v *Visit) Deliver(p *page.Page) error {
	r, main := v.Result, *v.Spec.MainContent
	for _, format := range v.Spec.Formats {
		switch format {
		case tasks.FormatMarkdown:
			markdown, err := p.Markdown(main)
			if err != nil {
				return err
			}
			r.Markdown = &markdown
		case tasks.FormatText:
			r.Text = new(p.Text(main))
		case tasks.FormatHTML:
			r.HTML = new(p.HTML())
		case tasks.FormatLinks:
			r.Links = p.Links()
		case tasks.FormatMetadata:
			r.Metadata = p.Metadata()
		default:
		}
	}
	if v.Spec.Kind != tasks.KindAgent {
		v.fingerprint(p)
	}
	return nil
}
