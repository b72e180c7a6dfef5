package sitemap

import (
	"bytes"
	"errors"
	"io"
	"regexp"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// An xmlReader reads every XML format. It uses HTML's tokenizer, because
// encoding/xml gives up at the first stray byte, and has no bound on a token.
type xmlReader struct {
	tokens   *html.Tokenizer
	base     weburl.Base
	maxToken int

	root string   // the root element's name, while it is open
	item *element // the entry that is being read
}

func newXMLReader(r io.Reader, base weburl.Base, maxToken int) *xmlReader {
	tokens := html.NewTokenizer(r)
	tokens.AllowCDATA(true)
	tokens.SetMaxBuf(maxToken)
	return &xmlReader{tokens: tokens, base: base, maxToken: maxToken}
}

func (x *xmlReader) next() (Entry, error) {
	for {
		var finished *element
		switch kind := x.tokens.Next(); kind {
		case html.ErrorToken:
			return Entry{}, x.failure()
		case html.TextToken:
			if x.item != nil && x.item.text != nil {
				x.item.write(unescape(x.tokens.Raw()))
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			x.tokens.NextIsNotRawText() // as HTML's title and script are
			name, _ := x.tokens.TagName()
			finished = x.start(string(name), kind == html.SelfClosingTagToken)
		case html.EndTagToken:
			name, _ := x.tokens.TagName()
			finished = x.end(string(name))
		}
		if finished != nil {
			if entry, ok := finished.entry(x.base); ok {
				return entry, nil
			}
		}
	}
}

func (x *xmlReader) failure() error {
	switch err := x.tokens.Err(); {
	case errors.Is(err, html.ErrBufferExceeded):
		return errLongToken(x.maxToken)
	case errors.Is(err, io.EOF) && x.root != "":
		return ErrTruncated
	default:
		return err
	}
}

// start returns the previous entry, if the tag shows that it was left unclosed.
func (x *xmlReader) start(name string, empty bool) (finished *element) {
	_, local := splitName(name)
	switch {
	case x.root == "":
		if isRoot(local) && !empty {
			x.root = name
		}
	case x.item != nil && (name != x.item.name || x.item.child != ""):
		x.item.open(name, x.tokens)
		if empty {
			x.item.close(name)
		}
	case !empty && isEntry(x.root, local):
		finished, x.item = x.item, newElement(name)
	}
	return finished
}

func (x *xmlReader) end(name string) (finished *element) {
	switch {
	case name == x.root:
		finished, x.item, x.root = x.item, nil, ""
	case x.item == nil:
	case name == x.item.name:
		finished, x.item = x.item, nil
	default:
		x.item.close(name)
	}
	return finished
}

// isEntry goes by the root, because a feed's <url> is its logo.
func isEntry(root, local string) bool {
	_, root = splitName(root)
	if root == "urlset" || root == "sitemapindex" {
		return local == "url" || local == "sitemap"
	}
	return local == "item" || local == "entry"
}

// HTML would also read an entity that has no semicolon, and so spoil ?a=1&copy=2.
var entity = regexp.MustCompile(`&#?\w{1,32};`)

func unescape(raw []byte) []byte {
	if text, ok := bytes.CutPrefix(raw, []byte("<![CDATA[")); ok {
		return bytes.TrimSuffix(text, []byte("]]>"))
	}
	if bytes.IndexByte(raw, '&') < 0 {
		return raw
	}
	return entity.ReplaceAllFunc(raw, func(e []byte) []byte { return []byte(html.UnescapeString(string(e))) })
}
