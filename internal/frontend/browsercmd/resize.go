package browsercmd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

const minSide, maxSide = 100, 8192

type resizeArgs struct {
	Width  int  `json:"width,omitempty" cli:"arg" jsonschema:"in pixels, from 100 to 8192 (default 1280, or 390 with mobile)"`
	Height int  `json:"height,omitempty" cli:"arg" jsonschema:"the same (default 800, or 844 with mobile)"`
	Mobile bool `json:"mobile,omitempty" jsonschema:"behave as a phone does: touch, the viewport tag, and its user agent"`
}

func (a *resizeArgs) run(ctx context.Context, d *Driver) (*Reply, error) {
	v := browserfleet.DefaultViewport()
	if a.Mobile {
		v = browserfleet.Viewport{Width: 390, Height: 844, Mobile: true}
	}
	v.Width, v.Height = cmp.Or(a.Width, v.Width), cmp.Or(a.Height, v.Height)
	if min(v.Width, v.Height) < minSide || max(v.Width, v.Height) > maxSide {
		return nil, usagef("the width and the height must be from %d to %d", minSide, maxSide)
	}
	if d.session == nil {
		if err := d.replaceSession(ctx, nil, d.cfg.Browser.Visible, ""); err != nil {
			return nil, err
		}
	}
	s, err := d.page()
	if err != nil {
		return nil, err
	}
	d.viewport = v
	if err := s.Resize(ctx, v); err != nil {
		return nil, err
	}
	return d.report(ctx, "The viewport is "+describeViewport(v)+".", 0)
}

func describeViewport(v browserfleet.Viewport) string {
	size := fmt.Sprintf("%d by %d", v.Width, v.Height)
	if v.Mobile {
		return size + ", as a phone"
	}
	return size
}
