package sitemap

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// A textReader reads a URL from each line.
type textReader struct {
	lines    *bufio.Scanner
	maxToken int
}

func newTextReader(r io.Reader, maxToken int) *textReader {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxToken)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexAny(data, "\r\n"); i >= 0 {
			return i + 1, data[:i], nil
		}
		// After a failure, the last line may be half a URL.
		if atEOF && len(data) > 0 && lines.Err() == nil {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return &textReader{lines, maxToken}
}

func (t *textReader) next() (Entry, error) {
	for t.lines.Scan() {
		if url, ok := lineURL(t.lines.Text()); ok {
			return Entry{URL: url}, nil
		}
	}
	switch err := t.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return Entry{}, errLongToken(t.maxToken)
	case err != nil:
		return Entry{}, err
	}
	return Entry{}, io.EOF
}

// lineURL takes only an absolute URL, since any text is a relative one.
func lineURL(line string) (url string, ok bool) {
	line, _, _ = strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, byteOrderMark)), "\t")
	u, err := weburl.Parse(textfile.Guess(line))
	if err != nil {
		return "", false
	}
	return u.String(), true
}
