package browsercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// The commands that show the page, and the report that ends those that act.

// Sizes of a snapshot, in bytes.
const (
	defaultMax = 20_000
	leastMax   = 200
	mostMax    = 5_000_000
)

// report says what was done, what has happened since the last report, and where the
// page is. It shows up to limit bytes of the page; for 0, only a changed page, and less of it.
func (p *Driver) report(ctx context.Context, done string, limit int) (*Reply, error) {
	f := p.flight
	lines := slices.Concat([]string{done}, p.saveDownloads(ctx), f.news())
	now, err := f.look(ctx)
	if err != nil {
		return nil, err
	}
	if err := f.unreached(time.Time{}); err != nil {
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
	if limit == 0 && f.shown != nil && f.shown.URL == now.URL && f.shown.ViewWithin(browserfleet.MaxViewBytes).Text == view.Text {
		lines = append(lines, "The page shows the same as before.")
	} else {
		lines = append(lines, page.Quote(fmt.Sprintf("Title: %s\n%s", now.Title, cmp.Or(view.Text, "(nothing is visible)"))))
		if view.Above+view.Below > 0 {
			lines = append(lines, fmt.Sprintf("%d lines above and %d below are not shown; scroll, or take a snapshot with a larger max.", view.Above, view.Below))
		}
	}
	f.shown = now
	return &Reply{Text: strings.TrimPrefix(strings.Join(lines, "\n"), "\n"), URL: now.URL, Title: now.Title}, nil
}

// look takes a snapshot, in which the browser's own error page has the address that was asked for.
func (f *browserSession) look(ctx context.Context) (*browserfleet.Snapshot, error) {
	now, err := f.Snapshot(ctx)
	if err == nil && strings.HasPrefix(now.URL, "chrome-error:") {
		now.URL = f.here()
	}
	return now, err
}

// saveDownloads waits a little for a new download, and not again for one that is slow.
func (p *Driver) saveDownloads(ctx context.Context) (said []string) {
	patience := 5 * time.Second
	if p.flight.pending > 0 {
		patience = 0
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	pending, err := p.flight.Downloads(ctx, func(file browserfleet.File) error {
		path, err := p.keep(file.Name, file.Data)
		if err == nil {
			said = append(said, "Downloaded "+path)
		}
		return err
	})
	if err != nil && !errors.Is(err, ctx.Err()) {
		said = append(said, "A download was not saved: "+err.Error())
	}
	p.flight.pending = pending
	if pending > 0 {
		said = append(said, fmt.Sprintf("Downloads still on their way: %d.", pending))
	}
	return said
}

func (p *Driver) keep(name string, data []byte) (path string, err error) {
	if err := os.MkdirAll(p.cfg.Downloads, 0o700); err != nil {
		return "", err
	}
	return export.SaveDownload(p.cfg.Downloads, name, data)
}

// news returns what the page does not show, and has not been told yet.
func (f *browserSession) news() []string {
	since, news := f.reported, f.Notices()
	f.reported = time.Now()
	f.FailedRequests() // which the notices have told of
	thrown := slices.DeleteFunc(f.Console(), func(m browserfleet.ConsoleMessage) bool { return m.Level != "uncaught" || !m.Time.After(since) })
	if len(thrown) > 0 {
		news = append(news, fmt.Sprintf("Uncaught errors: %d; see console. The first is %.200q", len(thrown), thrown[0].Text))
	}
	refused := slices.DeleteFunc(f.exchanges(), func(x browserfleet.Exchange) bool { return x.Refusal == "" || !x.Time.After(since) })
	if len(refused) > 0 {
		news = append(news, fmt.Sprintf("Requests that Trawl has refused: %d; see network.", len(refused)))
	}
	return news
}

type snapshotArgs struct {
	Max int `json:"max,omitempty" jsonschema:"the most bytes of the page to show, from the viewport on (default 20000)"`
}

func (a *snapshotArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	limit := cmp.Or(a.Max, defaultMax)
	if limit < leastMax || limit > mostMax {
		return nil, usagef("max must be from %d to %d bytes", leastMax, mostMax)
	}
	if _, err := p.page(); err != nil {
		return nil, err
	}
	return p.report(ctx, "", limit)
}

type htmlArgs struct {
	Target string `json:"target,omitempty" cli:"arg" jsonschema:"a ref, like e12, or a CSS selector (default: the page)"`
}

func (a *htmlArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	f, err := p.page()
	var ref string
	if err == nil && a.Target != "" {
		ref, err = f.refOf(ctx, a.Target)
	}
	if err != nil {
		return nil, err
	}
	html, err := f.HTML(ctx, ref, page.MaxBytes)
	if errors.Is(err, browserfleet.ErrTooLarge) {
		err = fmt.Errorf("%w: the limit is %d MiB; name a part of it", err, page.MaxBytes>>20)
	}
	return &Reply{Text: html}, err
}

type screenshotArgs struct {
	Full bool   `json:"full,omitempty" jsonschema:"take the whole page, up to 16,384 pixels of it, and not just the viewport"`
	File string `json:"file,omitempty" cli:"path" jsonschema:"the .png or .jpg file to write (default: a new one among the session's downloads)"`
}

func (a *screenshotArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	const quality = 90
	f, err := p.page()
	if err != nil {
		return nil, err
	}
	var picture []byte
	switch extension := strings.ToLower(filepath.Ext(a.File)); {
	case a.File == "" || extension == ".png":
		picture, err = f.PNG(ctx, a.Full)
	case extension != ".jpg" && extension != ".jpeg":
		return nil, usagef("the file's name must end in .png or .jpg")
	case a.Full:
		picture, err = f.Screenshot(ctx, quality)
	default:
		picture, err = f.ViewportScreenshot(ctx, quality)
	}
	if err != nil {
		return nil, err
	}
	reply, err := p.write(a.File, "screenshot.png", picture)
	reply.Image = picture
	return reply, err
}

type pdfArgs struct {
	File string `json:"file,omitempty" cli:"path" jsonschema:"the file to write (default: a new one among the session's downloads)"`
}

func (a *pdfArgs) run(ctx context.Context, p *Driver) (*Reply, error) {
	f, err := p.page()
	if err != nil {
		return nil, err
	}
	pdf, err := f.PDF(ctx)
	if err != nil {
		return nil, err
	}
	return p.write(a.File, "page.pdf", pdf)
}

// write saves data at path, or if that is "" under a name like fallback.
func (p *Driver) write(path, fallback string, data []byte) (_ *Reply, err error) {
	if path == "" {
		path, err = p.keep(fallback, data)
	} else if file, opening := p.cfg.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666); opening != nil {
		err = opening
	} else {
		_, err = file.Write(data)
		err = errors.Join(err, file.Close())
	}
	return &Reply{Text: path, File: path}, err
}
