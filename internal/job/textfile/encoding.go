package textfile

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// UTF16 returns the form of UTF-16 that a text starting with head is in, or
// nil. Without a byte order mark it goes by the zero bytes of ASCII characters,
// which other text never has.
func UTF16(head []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(head, []byte("\xFF\xFE")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(head, []byte("\xFE\xFF")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	const sample = 4096
	head = head[:min(len(head), sample)]
	var little, big int
	for pair := head; len(pair) >= 2; pair = pair[2:] {
		switch {
		case pair[0] == 0 && pair[1] == 0:
			return nil
		case pair[1] == 0 && isText(pair[0]):
			little++
		case pair[0] == 0 && isText(pair[1]):
			big++
		}
	}
	// A stray zero byte proves nothing: a quarter of the text must be ASCII.
	switch ascii := max(little, big); {
	case ascii < 2 || 4*ascii < len(head)/2:
		return nil
	case little > big:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	default:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
}

func isText(c byte) bool { return ' ' <= c && c <= '~' || c == '\t' || c == '\n' || c == '\r' }

// FromUTF16 converts data to UTF-8 if it is UTF-16, and drops a byte order
// mark. It leaves any other encoding as it is.
func FromUTF16(data []byte) []byte {
	const mark = "\uFEFF"
	data = bytes.TrimPrefix(data, []byte(mark))
	if enc := UTF16(data); enc != nil {
		data, _ = enc.NewDecoder().Bytes(data) // it replaces what it cannot read
	}
	return bytes.TrimPrefix(data, []byte(mark))
}

// Guess returns text as it is if it is UTF-8, and otherwise reads it as
// Windows-1252, the likeliest encoding of a file that names none.
func Guess(text string) string {
	if !utf8.ValidString(text) {
		text, _ = charmap.Windows1252.NewDecoder().String(text) // every byte has a meaning
	}
	return text
}
