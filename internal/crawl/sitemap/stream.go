package sitemap

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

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

// decode converts r to UTF-8. It ignores a declaration of UTF-16, which often says only what
// the generator's strings were. Bytes that are wrongly declared UTF-8 are left for [textfile.Guess].
func decode(r io.Reader) io.Reader {
	head, r := peek(r)
	declared := textfile.XMLEncoding(head)
	if name, _ := htmlindex.Name(declared); declared == nil || strings.HasPrefix(name, "utf-") {
		declared = encoding.Nop
	}
	return transform.NewReader(r, textfile.NewDecoder(head, declared))
}

const byteOrderMark = "\uFEFF"
