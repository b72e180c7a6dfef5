package browsercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/trawlfleet/trawl/internal/browser/action"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// The commands that show the page.

// Sizes of a snapshot, in bytes.
const (
	defaultMax = 20_000
	leastMax   = 200
	mostMax    = 5_000_000
)

type snapshotArgs struct {
	Max int `json:"max,omitempty" jsonschema:"the most bytes of the page to show, from the viewport on (default 20000)"`
}

func (a *snapshotArgs) runOn(ctx context.Context, d *Driver, _ *browserSession) (*Reply, error) {
	limit := cmp.Or(a.Max, defaultMax)
	if limit < leastMax || limit > mostMax {
		return nil, usagef("max must be from %d to %d bytes", leastMax, mostMax)
	}
	return d.report(ctx, "", limit)
}

type readArgs struct {
	Query string `json:"query,omitempty" cli:"arg" jsonschema:"words to look for; the first row of a virtual list that has them comes into view"`
	Part  int    `json:"part,omitempty" jsonschema:"which part of 12,000 bytes to show (default 1)"`
}

func (a *readArgs) runOn(ctx context.Context, d *Driver, s *browserSession) (*Reply, error) {
	if a.Part < 0 {
		return nil, usagef("part must be 1 or more")
	}
	shown, err := s.look(ctx)
	if err != nil {
		return nil, err
	}
	reading, err := (&action.Reader{Browser: s}).Read(ctx, shown, a.Query, a.Part)
	if err != nil {
		return nil, err
	}
	reply := &Reply{URL: shown.URL, Title: shown.Title}
	if reading.Rows > 0 { // whose refs the caller needs
		if reply, err = d.report(ctx, "", 0); err != nil {
			return nil, err
		}
	}
	if reading.Text != "" {
		reading.Summary += "\n" + page.Quote(reading.Text)
	}
	reply.Text = strings.TrimSpace(reading.Summary + "\n" + reply.Text)
	return reply, nil
}

type htmlArgs struct {
	Target string `json:"target,omitempty" cli:"arg" jsonschema:"a ref, like e12, or a CSS selector (default: the page)"`
}

func (a *htmlArgs) runOn(ctx context.Context, _ *Driver, s *browserSession) (_ *Reply, err error) {
	var ref string
	if a.Target != "" {
		ref, err = s.refOf(ctx, a.Target)
	}
	if err != nil {
		return nil, err
	}
	html, err := s.HTML(ctx, ref, page.MaxBytes)
	if errors.Is(err, browserfleet.ErrTooLarge) {
		err = fmt.Errorf("%w: the limit is %d MiB; name a part of it", err, page.MaxBytes>>20)
	}
	return &Reply{Text: html}, err
}

type screenshotArgs struct {
	Full bool   `json:"full,omitempty" jsonschema:"take the whole page, up to 16,384 pixels of it, and not just the viewport"`
	File string `json:"file,omitempty" cli:"path" jsonschema:"the .png or .jpg file to write (default: a new one among the session's downloads)"`
}

func (a *screenshotArgs) runOn(ctx context.Context, d *Driver, s *browserSession) (_ *Reply, err error) {
	const quality = 90
	var picture []byte
	switch extension := strings.ToLower(filepath.Ext(a.File)); {
	case a.File == "" || extension == ".png":
		picture, err = s.PNG(ctx, a.Full)
	case extension != ".jpg" && extension != ".jpeg":
		return nil, usagef("the file's name must end in .png or .jpg")
	case a.Full:
		picture, err = s.Screenshot(ctx, quality)
	default:
		picture, err = s.ViewportScreenshot(ctx, quality)
	}
	if err != nil {
		return nil, err
	}
	reply, err := d.write(a.File, "screenshot.png", picture)
	reply.Image = picture
	return reply, err
}

type pdfArgs struct {
	File string `json:"file,omitempty" cli:"path" jsonschema:"the file to write (default: a new one among the session's downloads)"`
}

func (a *pdfArgs) runOn(ctx context.Context, d *Driver, s *browserSession) (*Reply, error) {
	pdf, err := s.PDF(ctx)
	if err != nil {
		return nil, err
	}
	return d.write(a.File, "page.pdf", pdf)
}

// write saves data at path, or if that is "" under a name like fallback.
func (d *Driver) write(path, fallback string, data []byte) (_ *Reply, err error) {
	if path == "" {
		path, err = d.keep(fallback, data)
	} else if file, opening := d.cfg.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666); opening != nil {
		err = opening
	} else {
		_, err = file.Write(data)
		err = errors.Join(err, file.Close())
	}
	return &Reply{Text: path, File: path}, err
}
