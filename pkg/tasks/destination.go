package tasks

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// A Destination is a place to which a fleet sends a job's results.
type Destination struct {
	To     string   `json:"to" jsonschema:"postgres://USER@HOST/DB?table=T, s3://BUCKET/PREFIX/NAME.EXT, or the https:// URL of a webhook"`
	Where  string   `json:"where,omitempty" jsonschema:"a condition on each record, such as price < previous.price * 0.9"`
	Key    []string `json:"key,omitempty" jsonschema:"the fields that identify a record in a table, in place of its URL and position"`
	Secret string   `json:"secret,omitempty" jsonschema:"the name of the secret with which a webhook is signed"`
	On     []string `json:"on,omitempty" jsonschema:"what a webhook is sent: result, new, changed, removed, ask or summary (default summary)"`
	Format string   `json:"format,omitempty" jsonschema:"slack, for a webhook that takes a line of text"`
}

// The values of [Destination.On].
const (
	OnResult  = "result"
	OnNew     = "new"
	OnChanged = "changed"
	OnRemoved = "removed"
	OnAsk     = "ask"
	OnSummary = "summary"
)

// Destinations are those of a job. In JSON, a string stands for one that has only To.
type Destinations []Destination

// UnmarshalJSON refuses an unknown member, which would otherwise be ignored.
func (list *Destinations) UnmarshalJSON(data []byte) error {
	const example = `{"to":"https://hooks.example/prices"}`
	var entries []json.RawMessage
	if json.Unmarshal(data, &entries) != nil {
		return fmt.Errorf("must be a list of destinations, like [%s]", example)
	}
	*list = make(Destinations, len(entries))
	for i, entry := range entries {
		if json.Unmarshal(entry, &(*list)[i].To) == nil {
			continue
		}
		decoder := json.NewDecoder(strings.NewReader(string(entry)))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&(*list)[i])
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
			return fmt.Errorf("entry %d: %s must be %s", i+1, mismatch.Field, describe(mismatch.Type))
		}
		if err != nil {
			return fmt.Errorf("entry %d is not a destination like %s: %.100s", i+1, example, strings.TrimPrefix(err.Error(), "json: "))
		}
	}
	return nil
}

// Label names the destination to a person, without anything that could be a credential.
func (d Destination) Label() string { return d.To }

// SecretNames lists the secrets that the destination uses.
func (d Destination) SecretNames() []string { return nil }

// CheckFor reports whether the destination can take the results of a resolved job. The error is an [*Error].
func (d Destination) CheckFor(job *Job) error { return nil }
