package browserfleet

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// maxDocumentFrames is how many frames are put in their places in one document.
const maxDocumentFrames = 50

// A Document is what a page shows, as HTML.
type Document struct {
	Location
	Header http.Header // that it came with
	HTML   string

	// HasInnerText is set if some of its text is from a shadow root or a frame.
	HasInnerText bool
	// UnreadFrames counts the frames of its own site that could not be read.
	UnreadFrames int
}

// Document serializes the page, unless that takes more than limit characters. The content of shadow
// roots and of the site's own frames stands in its place. An element that its style may hide has that
// style in the attribute data-trawl-computed.
func (s *Session) Document(ctx context.Context, limit int) (*Document, error) {
	defer s.noteRead(ctx)
	var doc *Document
	err := s.onCurrentTab(ctx, func(ctx context.Context, top *frame) (err error) {
		w := &documentWriter{Session: s, room: limit}
		w.doc.HTML, err = w.write(ctx, top)
		doc = &w.doc
		return err
	})
	if err != nil {
		return nil, err
	}
	s.activity.update(func() { doc.Status, doc.Header = s.activity.current.status, s.activity.current.header })
	return doc, nil
}

// LoadLazyFrames loads the frames of the page's own site that wait to be scrolled to.
func (s *Session) LoadLazyFrames(ctx context.Context) error {
	var areAny bool
	if err := s.query(ctx, &areAny, "loadLazyFrames", domainOf(s.currentURL())); err != nil || !areAny {
		return err
	}
	return s.Settle(ctx)
}

// A documentWriter is a [Document] in the making.
type documentWriter struct {
	*Session
	doc    Document
	room   int // how many more characters fit
	frames int
}

// An embeddedFrame is a frame as the page around it knows it.
type embeddedFrame struct {
	Ref string
	URL string // "" if the page gives its content itself
	// HTML is the frame's element, which stands for a frame that is not read.
	HTML string
}

// write returns the HTML of a frame, with the frames in it. That is "" for a frame that has gone on to another site.
func (w *documentWriter) write(ctx context.Context, f *frame) (string, error) {
	if err := w.giveClosedRoots(ctx, f); err != nil && !fromBrowser(err) { // a document that has just been replaced has none yet
		return "", err
	}
	var part struct {
		Location
		HTML         string
		Frames       []embeddedFrame
		HasInnerText bool
	}
	if err := w.callWithRefs(ctx, f, &part, "serialize", w.room); err != nil {
		return "", err
	}
	switch {
	case f.parent == nil:
		w.doc.Location = part.Location
	case !w.isOwn(part.URL):
		return "", nil
	case part.Status >= http.StatusBadRequest:
		return "", fmt.Errorf("the frame's address answered %d", part.Status)
	}
	if part.HTML == "" {
		return "", ErrTooLarge
	}
	w.room -= utf8.RuneCountInString(part.HTML)
	w.doc.HasInnerText = w.doc.HasInnerText || part.HasInnerText

	var replacements []string
	for _, child := range part.Frames {
		replacements = append(replacements, `<div data-trawl-frame="`+child.Ref+`"></div>`, w.writeChild(ctx, f, child))
	}
	if replacements == nil {
		return part.HTML, nil
	}
	return strings.NewReplacer(replacements...).Replace(part.HTML), nil
}

// writeChild returns what stands in a frame's place: its content, or else its element.
func (w *documentWriter) writeChild(ctx context.Context, parent *frame, child embeddedFrame) string {
	if !w.isOwn(child.URL) {
		return child.HTML
	}
	w.frames++
	if w.frames > maxDocumentFrames {
		w.doc.UnreadFrames++
		return child.HTML
	}
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	var content string
	f, err := w.reachFrame(ctx, parent, child.Ref)
	if err == nil {
		content, err = w.write(ctx, f)
	}
	hasAddress := strings.HasPrefix(child.URL, "http")
	switch {
	case err != nil && hasAddress:
		w.doc.UnreadFrames++
		return child.HTML
	case content == "":
		return child.HTML
	case hasAddress: // a crawl still follows it
		return `<a href="` + html.EscapeString(child.URL) + `"></a>` + content
	}
	return content
}

// isOwn reports whether a frame's address is of the page's site. One that the page fills itself is.
func (w *documentWriter) isOwn(address string) bool {
	return address == "" || strings.HasPrefix(address, "about:") || domainOf(address) == domainOf(w.doc.URL)
}

// domainOf returns the registrable domain of an address, or "".
func domainOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return weburl.Domain(u.Hostname())
}

func (s *Session) currentURL() (address string) {
	s.activity.update(func() { address = s.activity.current.url })
	return address
}
