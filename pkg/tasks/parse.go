package tasks

import (
	"bytes"
	"encoding/json"

	"github.com/trawlfleet/trawl/internal/job/textfile"
)

// ParseJob reads a submission: a job as JSON, or one bare URL. It checks the
// form only; [Job.Resolve] checks the meaning.
//
// The error is an [*Error]. With it comes as much of the job as could be read,
// so that a refusal can be addressed to the id that was asked for.
func ParseJob(data []byte) (Job, error) {
	var job Job
	if len(data) > MaxJobBytes {
		return job, Invalidf("", "the job is larger than the limit of %d MiB; split it into several", MaxJobBytes>>20)
	}
	data, err := textfile.Decode(data)
	if err != nil {
		return job, Invalidf("", "the job is %v", err)
	}
	switch text := bytes.TrimSpace(data); {
	case len(text) == 0:
		return job, Invalidf("", `the job is empty; send a URL, or JSON like {"url":"https://example.com"}`)
	case text[0] == '{':
		err := decodeFields(data, &job)
		return job, err
	case bytes.ContainsAny(text, " \t\r\n\"'") || text[0] == '[':
		return job, Invalidf("", `a job is one JSON object, like {"urls":["https://example.com"]}, or one bare URL; `+
			`this starts with %.40q`, text)
	default:
		job.URL = string(text)
		return job, nil
	}
}

// decodeFields reads the object field by field, because encoding/json would
// match names in any case, let a repeated one win, and stop at the first fault.
func decodeFields(data []byte, job *Job) error {
	first := textfile.CheckJSON(data)
	if first != nil {
		first = Invalidf("", "the job is %v", first)
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	_, _ = dec.Token() // the opening brace
	seen := map[string]bool{}
	for dec.More() {
		token, _ := dec.Token()
		name, ok := token.(string)
		var value json.RawMessage
		if !ok || dec.Decode(&value) != nil {
			break
		}
		if first != nil && name != "id" {
			continue
		}
		err := job.Set(name, value)
		if seen[name] {
			err = Invalidf(name, "is given twice; keep one")
		}
		seen[name] = true
		if first == nil {
			first = err
		}
	}
	return first
}
