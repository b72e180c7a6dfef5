package llm

import (
	"encoding/json"
	"slices"
	"strings"
)

// A dialect is the set of things that a model at an endpoint has refused.
type dialect uint

const (
	noMaxTokens dialect = 1 << iota // it wants max_completion_tokens
	noTemperature
	noTopP
	noFrequencyPenalty
	noPresencePenalty
	noToolChoice
	noSystemRole
	noJSONSchema
	noJSONMode
	noImages
)

// A quirk is one thing that an endpoint may refuse.
type quirk struct {
	flag  dialect
	name  string
	hints []string // what its refusal mentions, besides the name
	used  func(Request) bool
}

func hasSchema(r Request) bool { return r.Schema != nil }

func hasImage(r Request) bool {
	return slices.ContainsFunc(r.Messages, func(m Message) bool { return len(m.Image) > 0 })
}

var quirks = []quirk{
	{noImages, "image", []string{"vision", "multimodal", "content must be a string"}, hasImage},
	{noMaxTokens, "max_tokens", nil, func(r Request) bool { return r.Sampling.MaxTokens != nil }},
	{noTemperature, "temperature", nil, func(r Request) bool { return r.Sampling.Temperature != nil }},
	{noTopP, "top_p", nil, func(r Request) bool { return r.Sampling.TopP != nil }},
	{noFrequencyPenalty, "frequency_penalty", nil, func(r Request) bool { return r.Sampling.FrequencyPenalty != nil }},
	{noPresencePenalty, "presence_penalty", nil, func(r Request) bool { return r.Sampling.PresencePenalty != nil }},
	{noToolChoice, "tool_choice", []string{"tool choice"}, func(r Request) bool { return len(r.Tools) > 0 }},
	{noSystemRole, "system role", []string{"'system'"}, func(Request) bool { return true }},
	{noJSONSchema, "json_schema", []string{"response_format", "schema", "grammar"}, hasSchema},
	{noJSONMode, "json_object", []string{"response_format", "json mode"}, hasSchema},
}

func (d dialect) has(flag dialect) bool { return d&flag != 0 }

// adapt gives up the first thing in req that failure complains of, and reports
// whether there was one.
func (d *dialect) adapt(req Request, failure *Error) bool {
	complaint := strings.ToLower(failure.Message + " " + failure.param)
	mentioned := func(word string) bool { return strings.Contains(complaint, word) }
	for _, q := range quirks {
		if !d.has(q.flag) && q.used(req) && (mentioned(q.name) || slices.ContainsFunc(q.hints, mentioned)) {
			*d |= q.flag
			return true
		}
	}
	return false
}

// options returns the sampling fields of the request's body.
func (d dialect) options(req Request) map[string]json.RawMessage {
	var options map[string]json.RawMessage
	data, _ := json.Marshal(req.Sampling) // only NaN fails, and then none is sent
	_ = json.Unmarshal(data, &options)
	if limit, ok := options["max_tokens"]; ok && d.has(noMaxTokens) {
		options["max_completion_tokens"] = limit
	}
	for _, q := range quirks {
		if d.has(q.flag) {
			delete(options, q.name)
		}
	}
	return options
}

func (d dialect) String() string {
	var names []string
	for _, q := range quirks {
		if d.has(q.flag) {
			names = append(names, q.name)
		}
	}
	return strings.Join(names, ", ")
}
