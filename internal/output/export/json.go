package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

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
	data, err := marshal(value)
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s%s", before, data, after)
	}
	return err
}

// marshal leaves the ampersands of URLs readable, as json.Marshal does not.
func marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	err := enc.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

// A member is one property of a JSON object.
type member struct {
	name  string
	value json.RawMessage
}

// members returns an object's properties in their order, which a map would lose.
// It returns none for any other value.
func members(object json.RawMessage) (all []member) {
	if !isObject(object) {
		return nil
	}
	dec := json.NewDecoder(bytes.NewReader(object))
	_, _ = dec.Token() // the opening brace
	for dec.More() {
		token, _ := dec.Token()
		m := member{}
		m.name, _ = token.(string)
		if dec.Decode(&m.value) != nil {
			break
		}
		all = append(all, m)
	}
	return all
}

func isObject(value json.RawMessage) bool {
	return bytes.HasPrefix(bytes.TrimSpace(value), []byte("{"))
}
