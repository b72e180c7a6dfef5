package sitemap

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
)

type format int

const (
	unknownFormat format = iota
	xmlFormat
	textFormat
)

// recognize looks past junk, such as a PHP warning with tags of its own.
func recognize(head []byte) format {
	tokens := html.NewTokenizer(bytes.NewReader(head))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		name, _ := tokens.TagName()
		switch _, local := splitName(string(name)); {
		case isRoot(local):
			return xmlFormat
		case local == "html", local == "head", local == "body":
			return unknownFormat
		}
	}
	text := strings.TrimSpace(strings.TrimPrefix(string(head), byteOrderMark))
	if strings.HasPrefix(text, "<") {
		return unknownFormat
	}
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if _, ok := lineURL(line); ok {
			return textFormat
		}
	}
	return unknownFormat
}

func isRoot(local string) bool {
	return local == "urlset" || local == "sitemapindex" || local == "rss" || local == "rdf" || local == "feed"
}

func splitName(name string) (prefix, local string) {
	i := strings.IndexByte(name, ':') + 1
	return name[:i], name[i:]
}
