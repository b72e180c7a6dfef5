package tasks

import (
	"encoding/json"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/dataschema"
)

// A FieldList names the fields of a record, each like "name" or "price:number". An entry may
// have several, separated by commas. In JSON, a string stands for a list of one.
type FieldList []string

// UnmarshalJSON implements [json.Unmarshaler].
func (list *FieldList) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*list = FieldList{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(list))
}

// withSchemaWrittenOut returns the job with a schema in place of fields and list.
func (j *Job) withSchemaWrittenOut() (_ *Job, err error) {
	r := *j
	r.SchemaFields, r.List = nil, false
	if j.SchemaFields != nil {
		if len(j.Schema) > 0 {
			return nil, Invalidf("fields", "and schema both give the schema; keep one")
		}
		r.Schema, err = dataschema.FromFields(strings.Join(j.SchemaFields, ","))
		if err != nil {
			return nil, Invalidf("fields", "%v", err)
		}
	}
	if j.List {
		r.Schema, err = dataschema.ListOf(r.Schema)
		if err != nil {
			return nil, Invalidf("list", "%v", err)
		}
	}
	return &r, nil
}
