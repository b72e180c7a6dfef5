package browserfleet

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

// MarkedScreenshot returns a JPEG of the viewport, in which the elements of a
// snapshot are outlined and labelled with their refs. The marks are drawn on
// the picture, so the page cannot notice them.
func (s *Session) MarkedScreenshot(ctx context.Context, of *Snapshot, quality int) ([]byte, error) {
	picture, err := s.shoot(ctx, false, proto.PageCaptureScreenshot{Format: proto.PageCaptureScreenshotFormatPng, OptimizeForSpeed: true})
	if err != nil {
		return nil, err
	}
	shot, err := png.Decode(bytes.NewReader(picture))
	if err != nil {
		return nil, fmt.Errorf("take a screenshot: %w", err)
	}
	canvas := image.NewRGBA(shot.Bounds())
	draw.Draw(canvas, canvas.Rect, shot, image.Point{}, draw.Src)
	for _, line := range of.Lines {
		if line.Element != nil && !line.Element.Covered && of.isInViewport(line) {
			mark(canvas, line.Box, line.Element.Ref)
		}
	}
	var out bytes.Buffer
	err = jpeg.Encode(&out, canvas, &jpeg.Options{Quality: quality})
	return out.Bytes(), err
}

func mark(canvas draw.Image, box Box, ref string) {
	face, ink := basicfont.Face7x13, image.NewUniform(color.RGBA{R: 200, B: 120, A: 255})
	left, top, right, bottom := int(box.Left), int(box.Top), int(box.Right), int(box.Bottom)
	labelTop := max(top-face.Height, 0)
	for _, area := range []image.Rectangle{
		image.Rect(left, top, right, top+1), image.Rect(left, bottom-1, right, bottom),
		image.Rect(left, top, left+1, bottom), image.Rect(right-1, top, right, bottom),
		image.Rect(left, labelTop, left+len(ref)*face.Advance+2, labelTop+face.Height),
	} {
		draw.Draw(canvas, area, ink, image.Point{}, draw.Src)
	}
	(&font.Drawer{Dst: canvas, Src: image.White, Face: face, Dot: fixed.P(left+1, labelTop+face.Ascent)}).DrawString(ref)
}
