package browserfleet

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-rod/rod/lib/proto"
)

// maxScreenshotHeight is how many pixels of a page's length a screenshot shows.
const maxScreenshotHeight = 16_384

// Screenshot returns a JPEG of the whole page, at a quality from 1 to 100.
func (s *Session) Screenshot(ctx context.Context, quality int) (jpeg []byte, err error) {
	return s.shoot(ctx, true, proto.PageCaptureScreenshot{Format: proto.PageCaptureScreenshotFormatJpeg, Quality: &quality})
}

// ViewportScreenshot returns a JPEG of the viewport.
func (s *Session) ViewportScreenshot(ctx context.Context, quality int) (jpeg []byte, err error) {
	return s.shoot(ctx, false, proto.PageCaptureScreenshot{
		Format: proto.PageCaptureScreenshotFormatJpeg, Quality: &quality, OptimizeForSpeed: true,
	})
}

// PNG returns a picture of the viewport, or of the whole page.
func (s *Session) PNG(ctx context.Context, whole bool) ([]byte, error) {
	return s.shoot(ctx, whole, proto.PageCaptureScreenshot{Format: proto.PageCaptureScreenshotFormatPng})
}

func (s *Session) shoot(ctx context.Context, whole bool, request proto.PageCaptureScreenshot) (picture []byte, err error) {
	err = s.capture(ctx, func(page client) error {
		if whole {
			metrics, err := proto.PageGetLayoutMetrics{}.Call(page)
			if err != nil {
				return err
			}
			width := float64(metrics.CSSLayoutViewport.ClientWidth)
			height := max(metrics.CSSContentSize.Height, float64(metrics.CSSLayoutViewport.ClientHeight))
			if !s.opts.HandsOn {
				width = float64(cmp.Or(s.opts.Viewport.Width, viewportWidth)) // whether or not there is a scroll bar
			}
			request.CaptureBeyondViewport = true
			request.Clip = &proto.PageViewport{Width: width, Height: min(height, maxScreenshotHeight), Scale: 1}
		}
		shot, err := request.Call(page)
		if err == nil {
			picture = shot.Data
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("take a screenshot: %w", err)
	}
	return picture, nil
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
