package agentworker

import (
	"context"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// clearView declines a consent dialog that blocks the open page, and loads its lazy frames.
func (t *task) clearView(ctx context.Context) error {
	consent, err := t.declineConsent(ctx)
	if err != nil {
		return err
	}
	if consent == browserfleet.ConsentWithheld {
		t.MarkPartial(tasks.PartialConsent, "the page shows little but a consent dialog, which Trawl cannot decline; answer it in actions")
	}
	return t.session.LoadLazyFrames(ctx)
}

// declineConsent leaves the dialog alone if one of the job's actions answers it.
func (t *task) declineConsent(ctx context.Context) (browserfleet.Consent, error) {
	var selectors []string
	for _, step := range t.Spec.Actions {
		if step.Do == tasks.DoClick {
			selectors = append(selectors, step.Selector)
		}
	}
	if blocks, err := t.session.AsksForConsent(ctx, selectors); err != nil || !blocks {
		return browserfleet.ConsentNotAsked, err
	}
	if t.Spec.CarriesLogin() {
		defer t.gate.refuseWrites()()
	}
	return t.session.DeclineConsent(ctx)
}

// showAll takes the job's actions on the open page, which is p, and expands it. It returns the page as it then is,
// and puts the pictures and the responses that the job asks for into the result.
func (t *task) showAll(ctx context.Context, p *page.Page) (*page.Page, error) {
	p, err := t.afterActions(ctx, p)
	if err != nil {
		return nil, err
	}
	// Trying a control may spoil the page, so the pictures are first taken before that.
	var hasPictures bool
	takePictures := func() error {
		hasPictures = true
		return t.takePictures(ctx, t.session)
	}
	expanded, err := t.expand(ctx, p.URL, takePictures)
	if err == nil && expanded != nil {
		t.hasExpanded, t.rendered = true, t.sourceOf(expanded)
		p, err = page.Parse(t.rendered)
	}
	if err == nil && (expanded != nil || !hasPictures) {
		err = takePictures()
	}
	if err != nil {
		return nil, err
	}
	if t.unreadFrames > 0 {
		t.MarkPartial(tasks.PartialLoadFailed, "%d of the site's frames could not be read", t.unreadFrames)
	}
	return p, t.keepResponses(ctx)
}

// afterActions returns the page as the job's actions leave it.
func (t *task) afterActions(ctx context.Context, p *page.Page) (*page.Page, error) {
	if len(t.Spec.Actions) == 0 {
		return p, nil
	}
	if err := t.runActions(ctx); err != nil {
		return nil, err
	}
	if _, err := t.session.Downloads(ctx, func(f browserfleet.File) error { return t.KeepFile(ctx, f.Name, f.Data) }); err != nil {
		return nil, err
	}
	src, err := t.capture(ctx, t.session)
	if err != nil {
		return nil, err
	}
	if err := t.Access.Judge(ctx, src, nil); err != nil {
		return nil, err
	}
	if err := page.CheckStatus(src.Status); err != nil {
		return nil, err
	}
	t.rendered = src
	return page.Parse(src)
}
