package llm

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// A dialect is what is known of a model at an endpoint: mostly what it has refused.
type dialect uint

const (
	viaResponses dialect = 1 << iota
	noResponses          // it needs them, and its gateway has none
	needsReasoning
	needsSignatures
	noCarry
	noImages
	noMaxTokens // it wants max_completion_tokens
	noTokenLimit
	noTemperature
	noTopP
	noFrequencyPenalty
	noPresencePenalty
	noEffort
	noToolChoice
	noSystemRole
	noJSONSchema
	noJSONMode
	noTools
	callsTools // it has made a call in the API's own way
	usesPhases // it has given a message a phase

	// habits are what the model has shown of itself, as against what it has refused.
	habits = callsTools | usesPhases
)

func (d dialect) has(flag dialect) bool { return d&flag != 0 }

func (d dialect) speaksResponses() bool { return d.has(viaResponses) && !d.has(noResponses) }

// A quirk is one thing that an endpoint may refuse or insist on.
type quirk struct {
	flag      dialect
	remedy    string
	complaint *regexp.Regexp
	applies   func(sent Request) bool
}

// quirks are in the order in which they are tried. A complaint often mentions
// more than its cause, so the narrow ones come first.
var quirks = []quirk{
	{viaResponses, "the Responses API", words(`v1/responses|responses api|chatcompletion operation does not work`), always},
	{noEffort, "no reasoning effort", effortComplaint, func(r Request) bool { return r.Sampling.ReasoningEffort != "" }},
	{needsReasoning, "reasoning_content in every turn", missingReasoningComplaint, always},
	{needsSignatures, "a thought signature on every call", words(`missing.*thought_signature`), always},
	{noCarry, "no reasoning sent back", carryComplaint, always},
	{noImages, "no images", words(`image|\bvision|multi-?modal|content.* must be a string|'user' after role 'tool'`), hasImage},
	{noMaxTokens, "max_completion_tokens for max_tokens", words(`max_tokens`), hasLimit},
	{noTokenLimit, "no token limit", words(`max_(completion_|output_)?tokens`), hasLimit},
	{noTemperature, "no temperature", words(`temperature`), func(r Request) bool { return r.Sampling.Temperature != nil }},
	{noTopP, "no top_p", words(`top_p`), func(r Request) bool { return r.Sampling.TopP != nil }},
	{noFrequencyPenalty, "no frequency_penalty", words(`frequency_?penalty|penalty is not`), hasFrequencyPenalty},
	{noPresencePenalty, "no presence_penalty", words(`presence_?penalty|penalty is not`), hasPresencePenalty},
	{noToolChoice, "no tool_choice", words(`tool.choice`), hasTools},
	{noSystemRole, "no system role", words(`system (role|message)|'system'|developer instruction|must alternate`), hasSystem},
	{noJSONSchema, "no JSON schema", words(`response.format|text\.format|schema|grammar|structured output`), hasSchema},
	{noJSONMode, "no JSON mode", words(`response.format|text\.format|json.(mode|object)`), hasSchema},
	{noTools, "tools described in the prompt", toolsComplaint, hasTools},
}

var (
	carryComplaint = words(`reasoning_(content|details)|['"\x60.]reasoning['"\x60:]|extra_content|thought.signature|encrypted.content|` +
		`thinking.? ?blocks?|signature.*thinking|thinking.*signature`)
	effortComplaint = words(`reasoning.?effort|does not support thinking|thinking (level|budget)|think value`)

	missingReasoningComplaint = words(`reasoning_content.*(passed back|missing)|missing.*reasoning_content`)
	toolsComplaint            = words(`\btools\b|(tool|function).(use|calling|choice)|for function|grammar|must alternate`)
)

// particular matches a complaint about one request's values. The next job's may be fine.
var particular = words(`invalid schema|\$ref|\$defs|too (large|big|small|low|high)|exceed|> ?\d|` +
	`(above|below) (max|min)imum|\brange\b|must be (between|less|greater|at |[<>])`)

func words(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?is)` + pattern) }

func always(Request) bool      { return true }
func hasLimit(r Request) bool  { return r.Sampling.MaxTokens != nil }
func hasTools(r Request) bool  { return len(r.Tools) > 0 }
func hasSchema(r Request) bool { return r.Schema != nil }

func hasFrequencyPenalty(r Request) bool { return r.Sampling.FrequencyPenalty != nil }
func hasPresencePenalty(r Request) bool  { return r.Sampling.PresencePenalty != nil }

func hasImage(r Request) bool {
	return slices.ContainsFunc(r.Messages, func(m Message) bool { return len(m.Image) > 0 })
}

func hasSystem(r Request) bool {
	return slices.ContainsFunc(r.Messages, func(m Message) bool { return m.Role == RoleSystem })
}

// concession returns what to add to d to get past a failure of req, or 0 if
// nothing would help. It is lasting unless this request alone was at fault.
func (d dialect) concession(req Request, failure *Error) (flag dialect, lasting bool) {
	if failure.Status == http.StatusNotFound && d.speaksResponses() && hasTools(req) {
		return noResponses | noTools, true
	}
	if failure.Kind != KindBadRequest {
		return 0, false
	}
	// A model may well be called "vision" or "tool-use".
	name := regexp.MustCompile(`\b` + regexp.QuoteMeta(strings.ToValidUTF8(req.Model, "")) + `\b`)
	complaint := name.ReplaceAllString(failure.Message, "") + " " + failure.problem.param
	sent := d.recast(req)
	for _, q := range quirks {
		if !d.has(q.flag) && q.applies(sent) && q.complaint.MatchString(complaint) {
			return q.flag, !particular.MatchString(complaint)
		}
	}
	return 0, false
}

// options returns the sampling fields of a request's body.
func (d dialect) options(s Sampling) object {
	options := object{}
	set := func(name string, value *float64, refused bool) {
		if number := marshal(value); value != nil && !refused && len(number) > 0 { // NaN has no JSON
			options[name] = number
		}
	}
	set("temperature", s.Temperature, d.has(noTemperature))
	set("top_p", s.TopP, d.has(noTopP))
	set("frequency_penalty", s.FrequencyPenalty, d.has(noFrequencyPenalty) || d.speaksResponses())
	set("presence_penalty", s.PresencePenalty, d.has(noPresencePenalty) || d.speaksResponses())

	switch effort := marshal(s.ReasoningEffort); {
	case s.ReasoningEffort == "" || d.has(noEffort):
	case d.speaksResponses():
		options["reasoning"] = marshal(object{"effort": effort})
	default:
		options["reasoning_effort"] = effort
	}

	switch limit := marshal(s.MaxTokens); {
	case s.MaxTokens == nil || d.has(noTokenLimit):
	case d.speaksResponses():
		options["max_output_tokens"] = limit
	case d.has(noMaxTokens):
		options["max_completion_tokens"] = limit
	default:
		options["max_tokens"] = limit
	}
	return options
}

func (d dialect) String() string {
	var remedies []string
	for _, q := range quirks {
		if d.has(q.flag) && (q.flag != viaResponses || d.speaksResponses()) {
			remedies = append(remedies, q.remedy)
		}
	}
	return cmp.Or(strings.Join(remedies, ", "), "no changes")
}
