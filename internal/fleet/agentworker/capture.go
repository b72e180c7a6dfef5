package agentworker

import (
	"context"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// capture returns the page that the session shows now.
func (t *task) capture(ctx context.Context, session *browserfleet.Session) (*page.Source, error) {
	doc, err := session.Document(ctx, page.MaxBytes)
	if err != nil {
		return nil, err
	}
	return t.sourceOf(doc), nil
}

// sourceOf returns a document as the task's page.
func (t *task) sourceOf(doc *browserfleet.Document) *page.Source {
	t.Result.FinalURL, t.Result.HTTPStatus = doc.URL, doc.Status
	t.hasInnerText, t.unreadFrames = doc.HasInnerText, doc.UnreadFrames
	src := page.Rendered(t.Keys.Strict.Text(doc.URL), doc.Status, t.Keys.Strict.Text(doc.HTML))
	for name, values := range doc.Header {
		if name != "Content-Type" {
			src.Header[name] = values
		}
	}
	return src
}

// keepResponses gives the result the JSON that the page has fetched, if the job asks for it.
func (t *task) keepResponses(ctx context.Context) error {
	if !t.Spec.Wants(tasks.FormatResponses) {
		return nil
	}
	responses, err := t.session.Responses(ctx)
	t.Result.Responses = []tasks.Response{}
	for _, r := range responses {
		kept := tasks.Response{Method: r.Method, URL: secret.MaskQuery(r.URL), Status: r.Status, Omitted: r.Omitted}
		kept.Body = secret.MaskMembers(r.Body)
		t.Result.Responses = append(t.Result.Responses, kept)
	}
	return err
}

func (t *task) takePictures(ctx context.Context, session *browserfleet.Session) (err error) {
	if t.Spec.Wants(tasks.FormatScreenshot) {
		t.Result.Screenshot, err = t.screenshot(ctx, session, t.Spec.FullPage)
	}
	if err == nil && t.Spec.Wants(tasks.FormatPDF) {
		t.Result.PDF, err = session.PDF(ctx)
	}
	return err
}

// screenshot shows the whole page, unless fullPage is set to false.
func (t *task) screenshot(ctx context.Context, session *browserfleet.Session, fullPage *bool) ([]byte, error) {
	if fullPage != nil && !*fullPage {
		return session.ViewportScreenshot(ctx, *t.Spec.ScreenshotQuality)
	}
	return session.Screenshot(ctx, *t.Spec.ScreenshotQuality)
}

// markup returns the HTML that the session shows now, with its secrets masked.
func (t *task) markup(ctx context.Context) ([]byte, error) {
	src, err := t.capture(ctx, t.session)
	if err != nil {
		return nil, err
	}
	p, err := page.Parse(src)
	if err != nil {
		return nil, err
	}
	defer p.Release()
	return []byte(t.Keys.All.Text(p.HTML())), nil
}

// archiveRendering gives the job's archive the page that this stage has rendered, if the result is of that.
func (t *task) archiveRendering(ctx context.Context, outcome worker.Outcome) error {
	switch {
	case outcome.Kind == worker.Postponed || outcome.Need == message.NeedBrowser:
		return nil // it will be rendered again
	case t.rendered != nil && t.Result.Tier == tasks.TierBrowser:
		return t.ArchiveRendering(ctx, t.rendered)
	case t.Need == message.NeedBrowser && (t.Result.Partial != nil || t.Result.Tier == tasks.TierBrowser):
		return t.ArchiveRendering(ctx, nil)
	}
	return nil
}
