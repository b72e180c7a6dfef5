package agentworker

import (
	"context"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// capture returns the page that the session shows now.
func (t *task) capture(ctx context.Context, session *browserfleet.Session) (*page.Source, error) {
	doc, err := session.Document(ctx, page.MaxBytes)
	if err != nil {
		return nil, err
	}
	t.Result.FinalURL, t.Result.HTTPStatus = doc.URL, doc.Status
	src := page.Rendered(t.Keys.Strict.Text(doc.URL), doc.Status, t.Keys.Strict.Text(doc.HTML))
	for name, values := range doc.Header {
		if name != "Content-Type" {
			src.Header[name] = values
		}
	}
	return src, nil
}

func (t *task) takePictures(ctx context.Context, session *browserfleet.Session) (err error) {
	if t.Spec.Wants(tasks.FormatScreenshot) {
		t.Result.Screenshot, err = session.Screenshot(ctx, *t.Spec.ScreenshotQuality)
	}
	if err == nil && t.Spec.Wants(tasks.FormatPDF) {
		t.Result.PDF, err = session.PDF(ctx)
	}
	return err
}
