package pipeline

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// The first task to claim some content keeps its page. Another is skipped only once that task's stored
// result is seen to hold the content, so no failure can lose it. In any doubt, a page is kept.

// maxDeferrals bounds how often a task waits for others. After that it keeps its page.
const maxDeferrals = 6

// compareContent returns Done if the task is to read p, which is src parsed, and is no duplicate.
func (t *Task) compareContent(ctx context.Context, src *page.Source, p *page.Page) worker.Outcome {
	if t.Need != message.NeedComparing {
		t.Traits.Likeness = message.Likeness{Content: t.digest(src, p), Tier: t.Result.Tier}
	}
	if t.Traits.Content == "" || t.IsReread() {
		return worker.Outcome{Kind: worker.Done}
	}
	if t.keepsOwnResult() {
		return worker.OutcomeOf(t.countRepeat(ctx, p.Canonical()))
	}
	deferrals, err := t.deferralsBeforeClaim(ctx, p)
	if err != nil {
		return worker.OutcomeOf(err)
	}
	if t.Tries.Deferrals < len(deferrals) && t.mayDefer() {
		return t.deferPage(src, deferrals[t.Tries.Deferrals])
	}
	return t.claimOrSkip(ctx, src, p)
}

// keepsOwnResult reports whether the page is one that the user has listed, or that the earlier job has read.
// To skip the latter would hide a change, or pass for a removal.
func (t *Task) keepsOwnResult() bool { return t.Depth == 0 || t.earlier != nil }

// digest returns what the page is compared by, or "" if it is not compared. A map lists
// addresses, and does not fetch them all. What was read of a partial page says nothing of the rest.
func (t *Task) digest(src *page.Source, p *page.Page) string {
	if t.Spec.ConvertsFiles() {
		return "" // many copies of one file are no sign of a login wall
	}
	isUnrendered := t.Spec.Render == tasks.RenderNever && p.MayBeShell()
	if t.Spec.Kind == tasks.KindMap || t.Spec.Kind == tasks.KindAgent || t.site != nil || t.Result.Partial != nil || isUnrendered {
		return ""
	}
	content := src.Body
	wantsMarkup := t.Spec.Wants(tasks.FormatHTML) || t.Spec.Wants(tasks.FormatRawHTML)
	if p.IsHTML() && !wantsMarkup && !t.needsLivePage() {
		content = p.Digest()
	}
	hash := sha256.New()
	hash.Write([]byte(t.Site + "\n"))
	if t.Spec.FollowsLinks() {
		hash.Write([]byte(t.RowKey())) // each row's crawl keeps its own pages
	}
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// needsLivePage reports whether the job takes more from a page in the browser than its document.
func (t *Task) needsLivePage() bool {
	return t.Spec.Wants(tasks.FormatScreenshot) || t.Spec.Wants(tasks.FormatPDF) || t.Spec.Wants(tasks.FormatResponses)
}

// deferralsBeforeClaim lists the waits by which a page lets a better twin go first: one that the
// retried job has read, then one that the earlier job has read, and then its canonical URL.
func (t *Task) deferralsBeforeClaim(ctx context.Context, p *page.Page) ([]message.Deferral, error) {
	var deferrals []message.Deferral
	if t.Spec.RetryOf != "" {
		deferrals = append(deferrals, message.Deferral{Content: t.Traits.Content})
	}
	if t.HasBaseline() {
		deferrals = append(deferrals, message.Deferral{})
	}
	canonical := t.canonicalTask(p)
	if canonical == "" || t.pipeline.ended.Contains(taskKey{t.Receipt, canonical}) {
		return deferrals, nil
	}
	end, err := t.EndOf(ctx, canonical)
	if end == nil {
		return append(deferrals, message.Deferral{After: canonical}), err
	}
	t.pipeline.ended.Add(taskKey{t.Receipt, canonical}, struct{}{})
	return deferrals, nil
}

// A taskKey tells a task from those of other jobs, even of one that had the same id.
type taskKey struct {
	receipt uint64
	task    string
}

// canonicalTask returns the id of the other task that p names as its canonical, or "" if the crawl could have none.
func (t *Task) canonicalTask(p *page.Page) string {
	canonical := p.Canonical()
	if canonical == "" || canonical == p.URL {
		return ""
	}
	u, err := url.Parse(canonical)
	if err != nil || !t.Access.InScope(u) || !t.Includes(canonical) {
		return ""
	}
	if id := urlscope.TaskID(t.Spec, u); id != t.ID {
		return id
	}
	return ""
}

// mayDefer reports whether the task can wait for another. A job's actions must not be taken twice.
func (t *Task) mayDefer() bool { return t.Tries.Deferrals < maxDeferrals && len(t.Spec.Actions) == 0 }

func (t *Task) deferPage(src *page.Source, deferral message.Deferral) worker.Outcome {
	t.Tries.Deferrals++
	outcome := worker.HandOff(message.NeedComparing, src.URL, src)
	if t.needsLivePage() {
		outcome = worker.HandOff(message.NeedBrowser, src.URL, nil)
	}
	outcome.Deferral = &deferral
	return outcome
}

// claimOrSkip claims the page's content, or ends the task as a duplicate of the one that holds it.
func (t *Task) claimOrSkip(ctx context.Context, src *page.Source, p *page.Page) worker.Outcome {
	claim, err := t.ClaimContent(ctx)
	for err == nil && claim.Task != t.ID {
		keeper := claim.Task
		end, endErr := t.EndOf(ctx, keeper)
		switch {
		case endErr != nil:
			return worker.OutcomeOf(endErr)
		case end == nil && t.mayDefer():
			return t.deferPage(src, message.Deferral{After: keeper})
		case end == nil:
			return worker.Outcome{Kind: worker.Done}
		case end.Holds(t.Traits.Content):
			return worker.OutcomeOf(t.skipAsDuplicate(claim, p.Canonical()))
		}
		// The keeper has failed, or has ended with other content.
		claim, err = t.UpdateClaim(ctx, func(c *message.Claim) bool {
			if c.Task != keeper {
				return false
			}
			c.Task, c.URL = t.ID, t.URL
			return true
		})
	}
	return worker.OutcomeOf(err)
}

func (t *Task) skipAsDuplicate(claim *message.Claim, canonical string) error {
	t.Traits.Likeness = message.Likeness{}
	if !t.isExpectedTwin(claim.URL, canonical) {
		t.Traits.Repeats = claim.Task
	}
	return message.MarkDuplicate(t.Result, claim.URL)
}

// isExpectedTwin reports whether the task's URL looks like another that has the same content.
// If the page's canonical URL looks like both, the site has said that their queries do not count.
func (t *Task) isExpectedTwin(other, canonical string) bool {
	isDeclared := canonical != "" && !strings.Contains(canonical, "?") && lookAlike(t.URL, canonical) && lookAlike(other, canonical)
	return isDeclared || lookAlike(t.URL, other)
}

func lookAlike(a, b string) bool {
	first, firstErr := url.Parse(a)
	second, secondErr := url.Parse(b)
	return firstErr == nil && secondErr == nil && weburl.LookAlike(first, second)
}

// countRepeat claims the content of a page that keeps its own result. If an unlike URL has
// claimed it, the task is counted among those that repeat it.
func (t *Task) countRepeat(ctx context.Context, canonical string) error {
	claim, err := t.ClaimContent(ctx)
	if err != nil || claim.Task == t.ID || t.isExpectedTwin(claim.URL, canonical) {
		return err
	}
	t.Traits.Repeats = claim.Task
	_, err = t.UpdateClaim(ctx, func(c *message.Claim) bool {
		const keeperAndSelf = 2
		isCounted := slices.ContainsFunc(c.Others, func(other string) bool { return t.isExpectedTwin(other, canonical) })
		t.Traits.IsCommon = !isCounted && len(c.Others)+keeperAndSelf >= message.ManyURLs
		if isCounted || t.Traits.IsCommon {
			return false
		}
		c.Others = append(c.Others, t.URL)
		return true
	})
	return err
}

// claimUnchanged claims the content of a page that the site says has not changed since the earlier job.
func (t *Task) claimUnchanged(ctx context.Context) error {
	t.Traits = t.earlier.Traits
	t.Traits.Repeats, t.Traits.IsCommon = "", false
	if t.Traits.Content == "" || t.IsReread() {
		return nil
	}
	_, err := t.ClaimContent(ctx)
	return err
}

// checkCommon returns an error if the page that the task has read stands in for those of many URLs.
// The result keeps its formats, which show what that page is.
func (t *Task) checkCommon() error {
	if !t.Traits.IsCommon {
		return nil
	}
	t.Result.Data, t.Result.Via, t.Result.Evidence = nil, "", nil
	return tasks.Errorf(tasks.CodeSamePage, "at least %d unlike URLs of %s give this same page, %.100q; "+
		"if it is a login wall, give the job cookies or a profile", message.ManyURLs, t.Site, t.Result.Title)
}
