package export

import (
	"errors"
	"io"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// WARCFormat is the format of a job's archive.
const WARCFormat = "warc.gz"

// A warcFile is written at the job's end, since an archive has responses that belong to no result.
type warcFile struct{ write func(io.Writer) error }

func newWARCFile(opts Options) (encoder, error) {
	if opts.WriteWARC == nil {
		return nil, errors.New("a WARC file is a job's archive, and not its results; use -o")
	}
	return warcFile{opts.WriteWARC}, nil
}

func (warcFile) encode(io.Writer, *tasks.Result) error { return nil }

func (f warcFile) finish(w io.Writer) error { return f.write(w) }
