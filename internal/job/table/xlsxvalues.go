package table

import (
	"bufio"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/numberformat"
)

// richText is a string of a workbook: plain, or in runs of several styles.
type richText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

func (t richText) String() string { return unescape(t.Plain + strings.Join(t.Runs, "")) }

// escapedCharacter is how a workbook writes what XML cannot hold, such as _x000D_.
var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedCharacter.ReplaceAllStringFunc(text, func(match string) string {
		code, _ := strconv.ParseInt(match[2:6], 16, 32)
		return string(rune(code))
	})
}

// sharedStrings keeps on disk the texts that cells refer to by number.
type sharedStrings struct {
	texts   *os.File
	offsets *os.File // where each text starts, and then where the last ends
	count   int64
}

const offsetBytes = 8

func (b *workbook) readStrings(part string, t *Table) (s *sharedStrings, err error) {
	s = &sharedStrings{}
	if part == "" {
		return s, nil
	}
	if s.texts, err = t.createTemp(); err != nil {
		return nil, err
	}
	if s.offsets, err = t.createTemp(); err != nil {
		return nil, err
	}
	texts, offsets := bufio.NewWriter(s.texts), bufio.NewWriter(s.offsets)
	var size uint64
	_, _ = offsets.Write(make([]byte, offsetBytes)) // Flush returns any error
	err = b.stream(part, []string{"si"}, func(decoder *xml.Decoder, start *xml.StartElement) error {
		var text richText
		if err := decoder.DecodeElement(&text, start); err != nil {
			return damaged(err)
		}
		written, _ := texts.WriteString(text.String())
		size += uint64(written)
		s.count++
		_, err := offsets.Write(binary.BigEndian.AppendUint64(nil, size))
		return err
	})
	return s, errors.Join(err, texts.Flush(), offsets.Flush())
}

func (s *sharedStrings) at(number string) (string, error) {
	i, err := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	if err != nil || i < 0 || i >= s.count {
		return "", errors.New("a text is missing")
	}
	var bounds [2 * offsetBytes]byte
	if _, err := s.offsets.ReadAt(bounds[:], i*offsetBytes); err != nil {
		return "", err
	}
	start, end := binary.BigEndian.Uint64(bounds[:]), binary.BigEndian.Uint64(bounds[offsetBytes:])
	text := make([]byte, end-start)
	_, err = s.texts.ReadAt(text, int64(start))
	return string(text), err
}

// cellFormats shows numbers as a workbook's styles say.
type cellFormats struct {
	byStyle  []numberformat.Format
	date1904 bool // the workbook counts days from 1904, as Excel for the Mac once did
	writer   numberformat.Writer
}

func (b *workbook) readFormats(part string, date1904 bool) (*cellFormats, error) {
	formats := &cellFormats{date1904: date1904}
	if part == "" {
		return formats, nil
	}
	type entry struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Codes  []entry `xml:"numFmts>numFmt"`
		Styles []entry `xml:"cellXfs>xf"`
	}
	if err := b.decode(part, &styles); err != nil {
		return nil, err
	}
	codes := map[int]string{}
	for _, format := range styles.Codes {
		if numberformat.IsTooLong(format.Code) {
			return nil, fmt.Errorf("the number format %.40q is too long; save the sheet as CSV", format.Code)
		}
		codes[format.ID] = format.Code
	}
	for _, style := range styles.Styles {
		formats.byStyle = append(formats.byStyle, numberformat.New(style.ID, codes[style.ID]))
	}
	return formats, nil
}

func (f *cellFormats) show(value string, style int) (string, Original, error) {
	const daysTo1904 = 1462
	number, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return "", Original{}, fmt.Errorf("%.40q is not a number", value)
	}
	format := at(f.byStyle, max(style, 0))
	if f.date1904 && format.IsDate() {
		number += daysTo1904
	}
	text, err := f.writer.Show(number, format)
	return text, Original{Value: strconv.FormatFloat(number, 'g', -1, 64), Format: format.Code, FormatID: format.ID}, err
}
