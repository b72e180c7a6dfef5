package page

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

var (
	charsetParam = regexp.MustCompile(`(?i)charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;,"'][^\s;,]*)|["'])`)
	rawTextTag   = regexp.MustCompile(`<(?i:script|style|title|textarea|noscript)`)
)

// decode returns body as valid UTF-8, and the encoding that it was read in.
//
// The order of authority is a browser's: byte order mark, header, page. Unlike
// a browser, it does not believe a claim of UTF-8 that the bytes disprove.
func decode(body []byte, contentType string, k kind) ([]byte, encoding.Encoding) {
	enc := markedEncoding(body)
	if enc == nil {
		enc = encodingIn(contentType)
	}
	if enc == unicode.UTF8 && utf8.Valid(body) { // as most pages are, so their bytes are checked only once
		return bytes.TrimLeft(body, "\uFEFF"), enc
	}
	if enc == nil || enc == unicode.UTF8 && !isMostlyUTF8(body) {
		enc = declaredEncoding(body, k)
	}
	switch {
	case enc != nil && enc != unicode.UTF8:
		if decoded, err := enc.NewDecoder().Bytes(body); err == nil {
			body = decoded
		}
	case isMostlyUTF8(body):
		enc = unicode.UTF8
	default:
		body, enc = repairLatin(body), charmap.Windows1252
	}
	if !utf8.Valid(body) {
		body = bytes.ToValidUTF8(body, []byte("\uFFFD"))
	}
	return bytes.TrimLeft(body, "\uFEFF"), enc
}

// markedEncoding returns the encoding that a byte order mark names, or nil.
func markedEncoding(body []byte) encoding.Encoding {
	const longestMark, lowestStart = 3, 0xEF
	if len(body) == 0 || body[0] < lowestStart {
		return nil
	}
	if _, name, isMarked := charset.DetermineEncoding(body[:min(len(body), longestMark)], ""); isMarked {
		return lookupEncoding(name)
	}
	return nil
}

// lookupEncoding returns nil for a label that browsers do not know.
func lookupEncoding(label string) encoding.Encoding {
	enc, _ := htmlindex.Get(label)
	return enc
}

// encodingIn returns the encoding that a Content-Type names, if any.
func encodingIn(contentType string) encoding.Encoding {
	if strings.EqualFold(contentType, "text/html; charset=utf-8") {
		return unicode.UTF8
	}
	match := charsetParam.FindStringSubmatch(contentType)
	if match == nil {
		return nil
	}
	return lookupEncoding(match[1] + match[2] + match[3])
}

// declaredEncoding returns the encoding that a body names for itself, if any.
func declaredEncoding(body []byte, k kind) (enc encoding.Encoding) {
	const prescan = 1024
	head := body[:min(len(body), prescan)]
	if k == htmlKind {
		enc = metaEncoding(body)
		if enc == nil {
			// A browser's first look at a page does not know scripts from markup.
			enc = metaEncoding(rawTextTag.ReplaceAllLiteral(head, []byte("<p")))
		}
	}
	if enc == nil && (k == htmlKind || k == xmlKind) && bytes.HasPrefix(head, []byte("<?xml")) {
		enc = textfile.XMLEncoding(head)
	}
	switch name, _ := htmlindex.Name(enc); name {
	case "utf-16le", "utf-16be":
		return unicode.UTF8 // or the declaration could not have been read
	case "x-user-defined":
		return charmap.Windows1252
	}
	return enc
}

// metaEncoding obeys the first meta element that names an encoding, however late
// it comes: a browser starts again when it meets one.
func metaEncoding(body []byte) encoding.Encoding {
	const longestMeta, mostMetas = 16 << 10, 1000
	metas := 0
	for tag := range htmltree.Scan(body) {
		if tag.Name != atom.Meta || tag.IsEnd || len(tag.Raw) > longestMeta {
			continue
		}
		metas++
		if metas > mostMetas {
			break
		}
		z := html.NewTokenizer(bytes.NewReader(tag.Raw))
		z.Next()
		meta := &html.Node{Attr: z.Token().Attr}
		enc := lookupEncoding(htmltree.Attr(meta, "charset"))
		if enc == nil && strings.EqualFold(htmltree.Attr(meta, "http-equiv"), "content-type") {
			enc = encodingIn(htmltree.Attr(meta, "content"))
		}
		if enc != nil {
			return enc
		}
	}
	return nil
}

// isMostlyUTF8 tells UTF-8 with a few stray bytes from another encoding, in
// which valid sequences are rare accidents.
func isMostlyUTF8(body []byte) bool {
	if utf8.Valid(body) {
		return true
	}
	var valid, stray int
	for len(body) > 0 {
		r, size := utf8.DecodeRune(body)
		if size > 1 {
			valid++
		} else if r == utf8.RuneError {
			stray++
		}
		body = body[size:]
	}
	return valid >= stray
}

// repairLatin reads as windows-1252 each byte that is not part of a UTF-8
// sequence. Such pages often mix the two: a template in one, a database in the other.
func repairLatin(body []byte) []byte {
	out := make([]byte, 0, len(body)+len(body)/8)
	for len(body) > 0 {
		r, size := utf8.DecodeRune(body)
		// Two bytes beyond the Latin letters are likelier a pair such as "ß«".
		if size == 1 || size == 2 && r > 'ſ' {
			r, size = charmap.Windows1252.DecodeByte(body[0]), 1
		}
		out, body = utf8.AppendRune(out, r), body[size:]
	}
	return out
}
