package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

var (
	thoughtStart = regexp.MustCompile(`^(<(think|thinking|thought)>|\[THINK\])`)
	thoughtEnd   = regexp.MustCompile(`</(think|thinking|thought)>|\[/THINK\]`)
	fenced       = regexp.MustCompile("(?s)```\\w*(.*)```")

	// What stands before a written call's first brace: the tool's name, or only a sign that a call follows.
	namedLead = regexp.MustCompile(`(?:<tool_call>\s*)?(?:<function=|\[TOOL_CALLS\])([\w.-]+)(?:>|\[ARGS\])?\s*$`)
	plainLead = regexp.MustCompile("(^|<tool_call>|\\[TOOL_CALLS\\]|<\\|python_tag\\|>|```\\w*)[\\s\\[]*$")
	firstName = regexp.MustCompile(`^\{\s*"name"\s*:\s*"([\w.-]+)"`)

	taggedCall = regexp.MustCompile(`(?s)^([^{]*?)(?:<tool_call>\s*)?<function=([\w.-]+)>` +
		`((?:\s*<parameter=.*?</parameter>)*?)\s*</function>`)
	taggedArg = regexp.MustCompile(`(?s)<parameter=([^>]+)>\n?(.*?)\n?</parameter>`)
)

// withoutThoughts returns what follows a model's reasoning. The opening tag may
// be missing, since some chat templates write it for the model.
func withoutThoughts(text string) string {
	text = strings.TrimSpace(text)
	end := thoughtEnd.FindStringIndex(text)
	switch opened := thoughtStart.MatchString(text); {
	case end == nil && opened:
		return ""
	case end == nil:
		return text
	case !opened:
		if before, value := firstObject(text); len(before) < end[0] && end[0] < len(before)+len(value) {
			return text // the answer quotes the tag
		}
	}
	return strings.TrimSpace(text[end[1]:])
}

// unfence returns the JSON in a code fence, or else text as it is.
func unfence(text string) string {
	m := fenced.FindStringSubmatchIndex(text)
	// A fence after a brace may be one that the answer quotes.
	if m == nil || strings.ContainsAny(text[:m[0]], `{["`) || !json.Valid([]byte(text[m[2]:m[3]])) {
		return text
	}
	return strings.TrimSpace(text[m[2]:m[3]])
}

// firstObject splits text at its first brace. value is the object there, or as
// much as there is of one that was cut off, or empty. It looks no further, as a
// whole object inside a broken one is not what the model meant.
func firstObject(text string) (before, value string) {
	start := strings.IndexByte(text, '{')
	if start < 0 {
		return text, ""
	}
	var raw json.RawMessage
	if err := json.NewDecoder(strings.NewReader(text[start:])).Decode(&raw); errors.Is(err, io.ErrUnexpectedEOF) {
		return text[:start], text[start:]
	}
	return text[:start], string(raw)
}

// writtenCall finds the first call that a model wrote as text, and the words
// before it. Unless the model was asked to write one, a call must be marked as
// such and name one of tools, so that JSON in passing stays text.
func writtenCall(text string, tools []Tool, asked bool) (call ToolCall, preamble string, ok bool) {
	before, value := firstObject(text)
	if m := taggedCall.FindStringSubmatch(text); m != nil {
		call, preamble = ToolCall{Name: m[2], Args: taggedArgs(m[3], find(tools, m[2]))}, m[1]
	} else if m := namedLead.FindStringSubmatch(before); m != nil && value != "" {
		call, preamble = ToolCall{Name: m[1], Args: value}, strings.TrimSuffix(before, m[0])
	} else if asked || plainLead.MatchString(before) {
		call, preamble = envelope(value), plainLead.ReplaceAllString(before, "")
	}
	return call, strings.TrimSpace(preamble), call.Name != "" && (asked || find(tools, call.Name) != nil)
}

func find(tools []Tool, name string) *Tool {
	if i := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return &tools[i]
	}
	return nil
}

// envelope reads {"name":…,"arguments":…} and its near misses.
func envelope(value string) ToolCall {
	fields := parseObject([]byte(value))
	if m := firstName.FindStringSubmatch(value); fields == nil && m != nil {
		return ToolCall{Name: m[1], Args: value} // cut off, and so not JSON
	}
	if inner := parseObject(fields["function"]); inner != nil {
		fields = inner
	}
	name := cmp.Or(fields.text("name"), fields.text("tool"))
	for _, key := range []string{"arguments", "parameters", "args"} {
		if args, ok := fields[key]; ok {
			return ToolCall{Name: name, Args: plainArgs(string(args))}
		}
	}
	delete(fields, "name")
	delete(fields, "tool")
	return ToolCall{Name: name, Args: string(marshal(fields))}
}

// taggedArgs reads <parameter=name>value</parameter>, where only the tool's
// schema tells the number 7 from the text "7".
func taggedArgs(text string, tool *Tool) string {
	var properties object
	if tool != nil {
		properties = parseObject(parseObject(tool.Parameters)["properties"])
	}
	args := object{}
	for _, m := range taggedArg.FindAllStringSubmatch(text, -1) {
		name, value := m[1], json.RawMessage(m[2])
		if !json.Valid(value) || parseObject(properties[name]).text("type") == "string" {
			value = marshal(m[2])
		}
		args[name] = value
	}
	return string(marshal(args))
}
