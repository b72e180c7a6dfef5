package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

type jsonLines struct{}

func (jsonLines) encode(w io.Writer, r *tasks.Result) error { return writeJSON(w, "", r, "\n") }
func (jsonLines) finish(io.Writer) error                    { return nil }

// A jsonArray keeps each result on a line, so that line tools still work on it.
type jsonArray struct{ started bool }

func (a *jsonArray) encode(w io.Writer, r *tasks.Result) error {
	before := ",\n"
	if !a.started {
		before, a.started = "[\n", true
	}
	return writeJSON(w, before, r, "")
}

func (a *jsonArray) finish(w io.Writer) error {
	end := "\n]\n"
	if !a.started {
		end = "[]\n"
	}
	_, err := io.WriteString(w, end)
	return err
}

func writeJSON(w io.Writer, before string, value any, after string) error {
	data, err := shape.Marshal(value)
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s%s", before, data, after)
	}
	return err
}

func isObject(value json.RawMessage) bool {
	return bytes.HasPrefix(bytes.TrimSpace(value), []byte("{"))
}
