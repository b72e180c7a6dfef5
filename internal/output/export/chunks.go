package export

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/fileformat"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// ChunksFormat is the format, and the ending of a file, that has a chunk on each line.
const ChunksFormat = fileformat.Chunks

// IsChunksFile reports whether path asks for a chunk on each line.
func IsChunksFile(path string) bool {
	return strings.EqualFold(extensionOf(path), "."+ChunksFormat) && !IsTree(path)
}

type chunkLines struct{ jsonLines }

func newChunkLines(opts Options) (encoder, error) {
	if !slices.Contains(opts.Formats, tasks.FormatChunks) {
		return nil, fileformat.ErrNoChunks
	}
	return chunkLines{}, nil
}

func (chunkLines) encode(w io.Writer, r *tasks.Result) error {
	if r.Status != tasks.StatusDone {
		return nil
	}
	for _, chunk := range r.Chunks {
		if err := writeJSON(w, "", chunk, "\n"); err != nil {
			return err
		}
	}
	return nil
}

// describeChunk returns a chunk's text under a line that says which it is.
func describeChunk(chunk tasks.Chunk) string {
	place := strings.TrimSpace(chunk.URL + " " + strings.Join(chunk.Headings, " > "))
	return fmt.Sprintf("--- chunk %s (%d tokens) %s\n%s", chunk.ID, chunk.Tokens, place, chunk.Text)
}
