package sitemap

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/trawlfleet/trawl/internal/job/textfile"
)

// headBytes is how much of a file is searched for what it is.
const headBytes = 64 << 10

// peek returns the start of r, and a reader of all of it, its error included.
func peek(r io.Reader) (head []byte, all io.Reader) {
	head, err := io.ReadAll(io.LimitReader(r, headBytes))
	if err != nil {
		r = failed{err}
	}
	return head, io.MultiReader(bytes.NewReader(head), r)
}

type failed struct{ err error }

func (f failed) Read([]byte) (int, error) { return 0, f.err }

// decompress removes up to two layers of gzip: a server may compress a .gz file
// again. Each layer is bounded, since any of them may expand without end.
func decompress(r io.Reader, limit int) io.Reader {
	for layer := 0; ; layer++ {
		var head []byte
		head, r = peek(&bounded{r: r, limit: limit})
		if layer == 2 || !bytes.HasPrefix(head, []byte(gzipMagic)) {
			return r
		}
		r = &gunzip{source: bufio.NewReader(r)}
	}
}

const gzipMagic = "\x1f\x8b"

// gunzip reads gzip members for as long as there is another. Unlike a bare
// gzip.Reader it ignores junk after the last, such as a cache's comment.
type gunzip struct {
	source *bufio.Reader
	member gzip.Reader
	open   bool
}

func (g *gunzip) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if !g.open {
			if magic, err := g.source.Peek(len(gzipMagic)); string(magic) != gzipMagic {
				return 0, cmp.Or(err, io.EOF)
			}
			if err := g.member.Reset(g.source); err != nil {
				return 0, err
			}
			g.member.Multistream(false)
			g.open = true
		}
		n, err = g.member.Read(p)
		if errors.Is(err, io.EOF) {
			g.open, err = false, nil
		}
	}
	return n, err
}

// bounded fails at its limit, where io.LimitReader would pretend that the file had ended.
type bounded struct {
	r           io.Reader
	read, limit int
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	b.read += n
	if b.read > b.limit {
		return max(0, n-(b.read-b.limit)), fmt.Errorf("%w: it is over %d MiB", ErrTooLarge, b.limit>>20)
	}
	return n, err
}

var declaration = regexp.MustCompile(`<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)`)

// decode converts to UTF-8. The bytes outrank the declaration, which often says
// UTF-16 only because the generator's strings were.
func decode(r io.Reader) io.Reader {
	head, r := peek(r)
	if enc := textfile.UTF16(head); enc != nil {
		return enc.NewDecoder().Reader(r)
	}
	if m := declaration.FindSubmatch(head); m != nil && !bytes.HasPrefix(head, []byte(byteOrderMark)) {
		if enc, name := charset.Lookup(string(m[1])); enc != nil && !strings.HasPrefix(name, "utf-") {
			return enc.NewDecoder().Reader(r)
		}
	}
	return r
}

const byteOrderMark = "\uFEFF"
