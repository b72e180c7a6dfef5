package browserfleet

import (
	"context"
	"fmt"

	"github.com/go-rod/rod/lib/proto"
)

// MaxScreenshotHeight is how many pixels of a page's length a screenshot shows.
const MaxScreenshotHeight = 16_384

// Screenshot returns a JPEG of the whole page, at a quality from 1 to 100.
func (s *Session) Screenshot(ctx context.Context, quality int) (jpeg []byte, err error) {
	err = s.capture(ctx, func(page client) error {
		metrics, err := proto.PageGetLayoutMetrics{}.Call(page)
		if err != nil {
			return err
		}
		height := min(max(metrics.CSSContentSize.Height, viewportHeight), MaxScreenshotHeight)
		shot, err := proto.PageCaptureScreenshot{
			Format: proto.PageCaptureScreenshotFormatJpeg, Quality: &quality,
			CaptureBeyondViewport: true, Clip: &proto.PageViewport{Width: viewportWidth, Height: height, Scale: 1},
		}.Call(page)
		if err == nil {
			jpeg = shot.Data
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("take a screenshot: %w", err)
	}
	return jpeg, nil
}

// Glance returns a JPEG of the viewport.
func (s *Session) Glance(ctx context.Context, quality int) (jpeg []byte, err error) {
	err = s.capture(ctx, func(page client) error {
		shot, err := proto.PageCaptureScreenshot{Format: proto.PageCaptureScreenshotFormatJpeg, Quality: &quality, OptimizeForSpeed: true}.Call(page)
		if err == nil {
			jpeg = shot.Data
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("take a screenshot: %w", err)
	}
	return jpeg, nil
}

// PDF prints the page.
func (s *Session) PDF(ctx context.Context) (pdf []byte, err error) {
	err = s.capture(ctx, func(page client) error {
		printed, err := proto.PagePrintToPDF{PrintBackground: true}.Call(page)
		if err == nil {
			pdf = printed.Data
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("print the page: %w", err)
	}
	return pdf, nil
}
