package agent

import (
	"context"
	"regexp"
	"slices"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// observe takes in the downloads that have arrived, and the page as it is now.
func (r *run) observe(ctx context.Context) error {
	if err := r.takeDownloads(ctx); err != nil {
		return err
	}
	page, err := r.Browser.Snapshot(ctx)
	if err == nil {
		err = r.Approver.See(ctx, page)
	}
	if err != nil {
		return err
	}
	r.page, r.unmaskedURL = page, page.URL
	maskPage(page, &r.Keys.Strict)
	r.result.FinalURL, r.result.Title, r.result.HTTPStatus = page.URL, page.Title, page.Status
	r.sources.addPage(page, r.typedOpenly, r.editedRefs)
	for _, notice := range r.Browser.TakeNotices() {
		r.notify(notice.Text)
		r.Approver.SeeFailure(notice.Request)
		if notice.Request == (browserfleet.FailedRequest{}) { // a dialog may hold the answer
			r.sources.texts.add(notice.Text)
		}
		if notice.Request.Status/100 == 5 {
			r.lastServerErrorStep = len(r.result.Steps) + 1
		}
	}
	return nil
}

// notify keeps the latest few notices for the model.
func (r *run) notify(notices ...string) {
	const most = 12
	for _, notice := range notices {
		if !slices.Contains(r.pendingNotices, notice) {
			r.pendingNotices = append(r.pendingNotices[max(len(r.pendingNotices)+1-most, 0):], notice)
		}
	}
}

// pageSource returns the current page's HTML.
func (r *run) pageSource(ctx context.Context) (*page.Source, error) {
	doc, err := r.Browser.Document(ctx, page.MaxBytes)
	if err != nil {
		return nil, err
	}
	return page.Rendered(r.Keys.Strict.Text(doc.URL), doc.Status, r.Keys.Strict.Text(doc.HTML)), nil
}

var listedOptions = regexp.MustCompile(` options: ("([^"\\]|\\.)*"(, )?)+(and \d+ more)?`)

// maskPage takes secrets out of a snapshot, before anything is made of it.
func maskPage(page *browserfleet.Snapshot, mask *secret.Mask) {
	if mask.IsEmpty() {
		return
	}
	mask.Each(&page.URL, &page.Title)
	mask.List(page.Tabs)
	for i := range page.Lines {
		line := &page.Lines[i]
		if slices.ContainsFunc(line.Options, mask.Finds) { // the gap in a list of months would tell which it is
			line.Text, line.Options = listedOptions.ReplaceAllString(line.Text, ""), nil
		}
		mask.Each(&line.Text, &line.Content)
		mask.List(line.Values)
		if line.Cell != nil {
			mask.Each(&line.Cell.Text)
		}
		if e := line.Element; e != nil {
			mask.Each(&e.Name, &e.Row, &e.Key, &e.Href, &e.Option, &e.Classes)
		}
	}
}
