package browsercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// report says what was done, what has happened since the last report, and where the
// page is. It shows up to limit bytes of the page; for 0, only a changed page, and less of it.
func (d *Driver) report(ctx context.Context, done string, limit int) (*Reply, error) {
	s := d.session
	lines := slices.Concat([]string{done}, d.saveDownloads(ctx), s.notices())
	now, err := s.look(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.unreached(time.Time{}); err != nil {
		lines = append(lines, err.Error()+".")
	} else if now.Status >= http.StatusBadRequest {
		lines = append(lines, fmt.Sprintf("The site answered %d %s.", now.Status, http.StatusText(now.Status)))
	}
	if len(now.Tabs) > 1 {
		lines = append(lines, fmt.Sprintf("This is tab %d of %d.", now.Tab, len(now.Tabs)))
	}
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	lines = append(lines, "URL: "+now.URL)
	view := now.ViewWithin(cmp.Or(limit, browserfleet.MaxViewBytes))
	if limit == 0 && s.shown != nil && s.shown.URL == now.URL && s.shown.ViewWithin(browserfleet.MaxViewBytes).Text == view.Text {
		lines = append(lines, sameAsBefore(now.StyleChanges(s.shown)))
	} else {
		lines = append(lines, page.Quote(fmt.Sprintf("Title: %s\n%s", now.Title, cmp.Or(view.Text, "(nothing is visible)"))))
		if view.Above+view.Below > 0 {
			const hint = "%d lines above and %d below are not shown; scroll, or take a snapshot with a larger max."
			lines = append(lines, fmt.Sprintf(hint, view.Above, view.Below))
		}
	}
	s.shown = now
	return &Reply{Text: strings.TrimPrefix(strings.Join(lines, "\n"), "\n"), URL: now.URL, Title: now.Title}, nil
}

// sameAsBefore is the report on a page whose text and states have not changed.
func sameAsBefore(styleChanges []string) string {
	if len(styleChanges) == 0 {
		return "The page shows the same as before."
	}
	return "The page says the same as before, but " + page.QuoteWithin(styleChanges[0]) + "."
}

// look takes a snapshot, in which the browser's own error page has the address that was asked for.
func (s *browserSession) look(ctx context.Context) (*browserfleet.Snapshot, error) {
	now, err := s.Snapshot(ctx)
	if err == nil && strings.HasPrefix(now.URL, "chrome-error:") {
		now.URL = s.currentURL()
	}
	return now, err
}

// saveDownloads waits a little for a new download, and not again for one that is slow.
func (d *Driver) saveDownloads(ctx context.Context) (said []string) {
	timeout := 5 * time.Second
	if d.session.pending > 0 {
		timeout = 0
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	pending, err := d.session.Downloads(ctx, func(file browserfleet.File) error {
		path, err := d.keep(file.Name, file.Data)
		if err == nil {
			said = append(said, "Downloaded "+path)
		}
		return err
	})
	if err != nil && !errors.Is(err, ctx.Err()) {
		said = append(said, "A download was not saved: "+err.Error())
	}
	d.session.pending = pending
	if pending > 0 {
		said = append(said, fmt.Sprintf("Downloads still on their way: %d.", pending))
	}
	return said
}

func (d *Driver) keep(name string, data []byte) (path string, err error) {
	if err := os.MkdirAll(d.cfg.Downloads, 0o700); err != nil {
		return "", err
	}
	return export.SaveDownload(d.cfg.Downloads, name, data)
}

// notices returns what the page does not show, and has not been told yet.
func (s *browserSession) notices() []string {
	since, notices := s.reported, s.Notices()
	s.reported = time.Now()
	s.FailedRequests() // discarded, since the notices tell of them
	thrown := slices.DeleteFunc(s.Console(), func(m browserfleet.ConsoleMessage) bool {
		return m.Level != "uncaught" || !m.Time.After(since)
	})
	if len(thrown) > 0 {
		notices = append(notices, fmt.Sprintf("Uncaught errors: %d; see console. The first is %.200q", len(thrown), thrown[0].Text))
	}
	refused := slices.DeleteFunc(s.exchanges(), func(x browserfleet.Exchange) bool { return x.Refusal == "" || !x.Time.After(since) })
	if len(refused) > 0 {
		notices = append(notices, fmt.Sprintf("Requests that Trawl has refused: %d; see network.", len(refused)))
	}
	return notices
}
