package ocr

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image"
	"strings"
)

// An element is an element of hOCR. Its class says what it is, and its title holds its properties.
type element struct {
	Class    string    `xml:"class,attr"`
	Title    string    `xml:"title,attr"`
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// parseHOCR returns the lines of a page, with their boxes measured from origin.
func parseHOCR(hocr []byte, origin image.Point) ([]Line, error) {
	var root element
	if err := xml.Unmarshal(bytes.ToValidUTF8(hocr, nil), &root); err != nil {
		return nil, fmt.Errorf("read Tesseract's output: %w", err)
	}
	return root.appendLines(nil, origin), nil
}

// appendLines takes any element with words in it for a line, since a heading and a caption have classes of their own.
func (e element) appendLines(lines []Line, origin image.Point) []Line {
	var words []Word
	for _, child := range e.Children {
		if child.Class != "ocrx_word" {
			lines = child.appendLines(lines, origin)
			continue
		}
		text := strings.TrimSpace(child.allText())
		if text != "" {
			words = append(words, Word{Text: text, Box: child.box().Sub(origin), Confidence: child.number("x_wconf")})
		}
	}
	if len(words) == 0 {
		return lines
	}
	line := Line{Words: words, Box: e.box().Sub(origin), Height: e.number("x_size")}
	if line.Height <= 0 {
		line.Height = float64(line.Box.Dy())
	}
	return append(lines, line)
}

// allText includes the text in a word's <strong> and <em>.
func (e element) allText() string {
	var text strings.Builder
	text.WriteString(e.Text)
	for _, child := range e.Children {
		text.WriteString(child.allText())
	}
	return text.String()
}

func (e element) box() (box image.Rectangle) {
	_, _ = fmt.Sscan(e.property("bbox"), &box.Min.X, &box.Min.Y, &box.Max.X, &box.Max.Y) // or it stays empty
	return box
}

func (e element) number(name string) (value float64) {
	_, _ = fmt.Sscan(e.property(name), &value) // or it stays 0
	return value
}

// property returns a value from a title such as "bbox 3 1 43 18; x_wconf 95".
func (e element) property(name string) string {
	for property := range strings.SplitSeq(e.Title, ";") {
		if value, ok := strings.CutPrefix(strings.TrimSpace(property), name+" "); ok {
			return value
		}
	}
	return ""
}
