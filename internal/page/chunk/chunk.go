// Package chunk owns the cutting of a page's Markdown into chunks, for search and retrieval.
//
// The Markdown is read as blocks, and a block that is too large is broken into
// pieces that fit. Runs of pieces then become chunks. Where a run ends depends on the
// text around it and never on a count from the page's start, so an edit stays local.
package chunk

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"sort"
	"strings"

	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// The limits for one page.
const (
	maxBytes  = 32 << 20
	maxPieces = 2_000_000
	maxChunks = 100_000
)

// ErrTooLarge is the one error of Split.
var ErrTooLarge = fmt.Errorf("the page is too large for chunks: the limits are %d MiB of Markdown, %d places to cut it and %d chunks; "+
	"raise chunk_tokens, or read a part with include_tags", maxBytes>>20, maxPieces, maxChunks)

// A Document is the Markdown of a page.
type Document struct {
	Markdown string
	URL      string
	Anchors  []Anchor // in order
}

// An Anchor is a place in a document to which a URL's fragment can lead.
type Anchor struct {
	Offset int // in bytes
	Name   string
}

// Options says how to cut a document.
type Options struct {
	// MaxTokens bounds each chunk's text. It is at least [tasks.MinChunkTokens].
	MaxTokens int
	// Page names the page in every run. It keeps the ids of equal texts on two pages apart.
	Page string
	// Earlier has the page's chunks from an earlier run, if any. Those that still hold are cut as they were.
	Earlier []tasks.Chunk
	// Mask hides secrets, and may be nil. It is applied first, since no mask finds a secret that has been cut in two.
	Mask func(string) string
}

// A splitter holds the work on one document.
type splitter struct {
	text      string
	maxTokens int
	tokenizer *codec.Codec
	pieces    []piece
}

// Split returns the chunks of doc, in order. The list is never nil.
func Split(doc Document, opts Options) ([]tasks.Chunk, error) {
	if opts.Mask != nil {
		doc = doc.masked(opts.Mask)
	}
	if len(doc.Markdown) > maxBytes {
		return nil, ErrTooLarge
	}
	s := &splitter{text: doc.Markdown, maxTokens: opts.MaxTokens, tokenizer: codec.NewCl100kBase()}
	if !s.readPieces() {
		return nil, ErrTooLarge
	}
	runs := s.cut(opts.Earlier)
	if len(runs) > maxChunks {
		return nil, ErrTooLarge
	}
	chunks := make([]tasks.Chunk, 0, len(runs))
	repeats := map[string]int{}
	for _, r := range runs {
		text := s.textOf(r)
		last := s.pieces[r.to-1]
		chunks = append(chunks, tasks.Chunk{
			ID:       idOf(opts.Page, text, repeats[text]),
			Text:     text,
			Headings: last.section.path(),
			URL:      doc.urlAt(max(s.pieces[r.from].start, last.section.start)),
			Tokens:   s.count(text),
		})
		repeats[text]++
	}
	return chunks, nil
}

// idOf returns the id of a text that the page has had a number of times before.
func idOf(page, text string, repeat int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%d\n%s", page, repeat, text))
	return hex.EncodeToString(sum[:16])
}

func (s *splitter) count(text string) int {
	tokens, err := s.tokenizer.Count(text)
	if err != nil {
		return len(text) // no token is shorter than a byte
	}
	return tokens
}

// urlAt returns the URL of the last anchor that is not after offset.
func (d Document) urlAt(offset int) string {
	after := sort.Search(len(d.Anchors), func(i int) bool { return d.Anchors[i].Offset > offset })
	if after == 0 {
		return d.URL
	}
	address, _, _ := strings.Cut(d.URL, "#")
	fragment := url.URL{Fragment: d.Anchors[after-1].Name}
	return address + fragment.String()
}

// masked returns d with mask applied, and its anchors moved to match. It drops them if a secret spans one.
func (d Document) masked(mask func(string) string) Document {
	out := Document{Markdown: mask(d.Markdown), URL: d.URL}
	if out.Markdown == d.Markdown {
		return d
	}
	from, to := 0, 0
	for _, anchor := range d.Anchors {
		part := mask(d.Markdown[from:anchor.Offset])
		if to+len(part) > len(out.Markdown) || out.Markdown[to:to+len(part)] != part {
			return Document{Markdown: out.Markdown, URL: d.URL}
		}
		from = anchor.Offset
		to += len(part)
		out.Anchors = append(out.Anchors, Anchor{Offset: to, Name: anchor.Name})
	}
	return out
}
