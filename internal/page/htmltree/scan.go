package htmltree

import (
	"bytes"
	"iter"

	"golang.org/x/net/html/atom"
)

// A Tag is a tag as it stands in a document.
type Tag struct {
	Name       atom.Atom // 0 for a comment, or a name that HTML does not define
	IsEnd      bool
	Attributes int
	Raw        []byte
	Before     []byte // the text since the last tag, unless that was a script or the like
}

// Scan yields the tags of a document in any ASCII-compatible encoding. It is for
// what must be known before parsing: it allocates nothing, and is many times
// faster than the tokenizer.
func Scan(document []byte) iter.Seq[Tag] {
	return func(yield func(Tag) bool) {
		foreign := 0 // within SVG and MathML, no element holds raw text
		for rest := document; ; {
			start := indexTag(rest)
			if start < 0 {
				return
			}
			tag, ok := readTag(rest[start:])
			tag.Before = rest[:start]
			if !yield(tag) || !ok {
				return
			}
			rest = rest[start+len(tag.Raw):]
			isForeign := tag.Name == atom.Svg || tag.Name == atom.Math
			switch {
			case isForeign && tag.IsEnd:
				foreign = max(foreign-1, 0)
			case isForeign && !bytes.HasSuffix(tag.Raw, []byte("/>")):
				foreign++
			case !tag.IsEnd && foreign == 0 && holdsRawText(tag.Name):
				rest = skipRawText(rest, tag.Name.String())
			}
		}
	}
}

func indexTag(text []byte) int {
	for i := 0; ; {
		next := bytes.IndexByte(text[i:], '<')
		i += next + 1
		if next < 0 || i == len(text) {
			return -1
		}
		if c := text[i]; opensMarkup(c) {
			return i - 1
		}
	}
}

// readTag reads the tag that text starts with, and reports whether it has an end.
func readTag(text []byte) (tag Tag, closed bool) {
	start := 1
	if text[1] == '/' {
		tag.IsEnd, start = true, 2
	}
	if start == len(text) || !isLetter(text[start]) {
		return readComment(text)
	}
	i := start
	for i < len(text) && !endsName(text[i]) {
		i++
	}
	tag.Name = lookup(text[start:i])
	for i < len(text) && text[i] != '>' {
		if endsName(text[i]) {
			i++
		} else {
			tag.Attributes++
			i = skipAttribute(text, i)
		}
	}
	tag.Raw = text[:min(i+1, len(text))]
	return tag, i < len(text)
}

func readComment(text []byte) (tag Tag, closed bool) {
	isLong := bytes.HasPrefix(text, []byte("<!--"))
	for end := 0; ; {
		next := bytes.IndexByte(text[end:], '>')
		if next < 0 {
			return Tag{Raw: text}, false
		}
		end += next + 1
		if raw := text[:end]; !isLong || bytes.HasSuffix(raw, []byte("-->")) || bytes.HasSuffix(raw[4:], []byte("--!>")) {
			return Tag{Raw: raw}, true
		}
	}
}

func skipAttribute(text []byte, i int) int {
	for i++; i < len(text) && !endsName(text[i]) && text[i] != '='; {
		i++
	}
	i = skipSpace(text, i)
	if i == len(text) || text[i] != '=' {
		return i
	}
	i = skipSpace(text, i+1)
	if i < len(text) && (text[i] == '"' || text[i] == '\'') {
		if length := bytes.IndexByte(text[i+1:], text[i]); length >= 0 {
			return i + length + 2
		}
		return len(text)
	}
	for i < len(text) && !isSpace(text[i]) && text[i] != '>' {
		i++
	}
	return i
}

func skipSpace[T string | []byte](text T, i int) int {
	for i < len(text) && isSpace(text[i]) {
		i++
	}
	return i
}

// skipRawText returns text from the end tag of the named element on.
func skipRawText(text []byte, name string) []byte {
	for {
		i := bytes.Index(text, []byte("</"))
		end := i + len("</") + len(name)
		if i < 0 || end >= len(text) {
			return nil
		}
		if endsName(text[end]) && bytes.EqualFold(text[i+2:end], []byte(name)) {
			return text[i:]
		}
		text = text[i+2:]
	}
}

func holdsRawText(name atom.Atom) bool {
	switch name {
	case atom.Script, atom.Style, atom.Title, atom.Textarea, atom.Noscript, atom.Noframes, atom.Noembed, atom.Iframe, atom.Xmp:
		return true
	}
	return false
}

func lookup(name []byte) atom.Atom {
	var lower [len("blockquote")]byte
	if len(name) > len(lower) {
		return 0
	}
	for i, c := range name {
		lower[i] = c
		if isLetter(c) {
			lower[i] |= 0x20
		}
	}
	return atomOf(string(lower[:len(name)]))
}

// opensMarkup reports whether a "<" is more than text when c follows it.
func opensMarkup(c byte) bool { return isLetter(c) || c == '/' || c == '!' || c == '?' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isSpace(c byte) bool  { return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f' }
func endsName(c byte) bool { return isSpace(c) || c == '/' || c == '>' }
