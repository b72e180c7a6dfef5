// Package textfile owns turning a file's bytes into text, and tidying JSON that was written by hand.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	// UTF-16 with no byte order mark shows its order in its first two characters, as in appendix F of the XML standard.
	littleEndianStart = regexp.MustCompile(`^([^\x00]\x00){2}`)
	bigEndianStart    = regexp.MustCompile(`^(\x00[^\x00]){2}`)

	xmlDeclaration = regexp.MustCompile(`<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)`)
)

// NewDecoder returns a converter to UTF-8 for a file that starts with head.
// A byte order mark, which is dropped, and UTF-16 both overrule the declared encoding.
func NewDecoder(head []byte, declared encoding.Encoding) transform.Transformer {
	switch {
	case littleEndianStart.Match(head):
		declared = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bigEndianStart.Match(head):
		declared = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return unicode.BOMOverride(declared.NewDecoder())
}

// XMLEncoding returns the encoding that an XML declaration in head names, or nil.
func XMLEncoding(head []byte) encoding.Encoding {
	match := xmlDeclaration.FindSubmatch(head)
	if match == nil {
		return nil
	}
	enc, _ := htmlindex.Get(string(match[1])) // nil for an unknown name
	return enc
}

// FromUTF16 converts data to UTF-8 if it is UTF-16, and drops a byte order
// mark. It leaves any other encoding as it is.
func FromUTF16(data []byte) []byte {
	text, _, _ := transform.Bytes(NewDecoder(data, encoding.Nop), data) // decoders replace what they cannot read
	return bytes.TrimPrefix(text, []byte("\uFEFF"))                     // some tools add a second mark
}

// Guess returns text as it is if it is UTF-8, and otherwise reads it as
// Windows-1252, the likeliest encoding of a file that names none.
func Guess(text string) string {
	if !utf8.ValidString(text) {
		text, _ = charmap.Windows1252.NewDecoder().String(text) // every byte has a meaning
	}
	return text
}

// Decode returns data as UTF-8 without a byte order mark. It reads UTF-16 too,
// and refuses other encodings, which it could only guess at.
func Decode(data []byte) ([]byte, error) {
	data = FromUTF16(data)
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("not UTF-8 text at line %d; save it as UTF-8", number)
		}
	}
	return data, nil
}

// Read decodes what r holds, which may be at most limit bytes.
func Read(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, fmt.Errorf("larger than the limit of %d KiB", limit>>10)
	}
	return Decode(data)
}

// ReadFile is Read for the file at path.
func ReadFile(path string, limit int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := Read(f, limit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}
