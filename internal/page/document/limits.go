package document

import (
	"context"
	"fmt"
	"time"
)

const (
	maxEntries       = 10_000    // in an archive
	maxUnpackedBytes = 128 << 20 // of all entries, and of all that is read if some are read twice

	// These bound the XML of all parts together.
	maxXMLElements = 3_000_000
	maxXMLValues   = 6_000_000 // attributes and texts
	maxXMLDepth    = 200
	maxTokenBytes  = 4 << 20 // from one tag to the next

	// These bound the HTML, and are what a page may have.
	maxElements = 1_000_000
	maxBytes    = 32 << 20

	maxStyleDepth = 20 // how many styles a style may inherit from; any more are ignored
	maxLevels     = 10 // of a list or an outline; deeper items stand at the last

	maxWork = time.Minute
)

var (
	errTooManyEntries  = overLimit("it has more than %d files in it", maxEntries)
	errUnpacksTooLarge = overLimit("it unpacks to more than %d MiB", maxUnpackedBytes>>20)
	errTooMuchXML      = overLimit("its XML has more than %d elements or %d attributes and texts", maxXMLElements, maxXMLValues)
	errTooDeep         = overLimit("its XML is nested deeper than %d elements", maxXMLDepth)
	errLongToken       = overLimit("its XML has a tag or a text of more than %d MiB", maxTokenBytes>>20)
	errTooMuchContent  = overLimit("it comes to more than %d elements or %d MiB as HTML", maxElements, maxBytes>>20)
	errTooMuchWork     = overLimit("reading it takes more than %v of processor time", maxWork)
)

func overLimit(format string, args ...any) error {
	return fmt.Errorf("%w: %s; split it into smaller files", ErrTooLarge, fmt.Sprintf(format, args...))
}

// A progress keeps the first error of a conversion, as a bufio.Writer does. After it, parts read as
// empty and nothing is added to the HTML, so a reader need only ask ok in its loops.
type progress struct {
	ctx context.Context
	err error
}

func (p *progress) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// ok reports whether the conversion may go on.
func (p *progress) ok() bool {
	if p.ctx.Err() != nil {
		p.fail(context.Cause(p.ctx))
	}
	return p.err == nil
}
