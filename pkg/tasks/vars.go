package tasks

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Pairs maps names to text: the values for {{name}} placeholders, headers or cookies.
type Pairs map[string]string

// UnmarshalJSON accepts numbers and booleans as well as strings.
func (v *Pairs) UnmarshalJSON(data []byte) error {
	var raw map[string]json.RawMessage
	if json.Unmarshal(data, &raw) != nil {
		return errors.New(`must be an object, like {"name":"value"}`)
	}
	*v = make(Pairs, len(raw))
	for name, value := range raw {
		text := string(value)
		switch value[0] {
		case '{', '[', 'n':
			return fmt.Errorf("the value of %.40q must be a string, a number or a boolean", name)
		case '"':
			if err := json.Unmarshal(value, &text); err != nil {
				return err
			}
		}
		(*v)[name] = text
	}
	return nil
}

var placeholder = regexp.MustCompile(`\{\{\s*([\pL_][\pL\pN_.-]*)\s*\}\}`)

// fill replaces the placeholders of template, stopping with an error once the
// text passes limit. escape sees the text before each value.
func (v Pairs) fill(template string, limit int, escape func(before, value string) string) (string, error) {
	var out strings.Builder
	last := 0
	for _, m := range placeholder.FindAllStringSubmatchIndex(template, -1) {
		name := template[m[2]:m[3]]
		value, ok := v[name]
		if !ok {
			return "", fmt.Errorf("{{%.40s}} has no value; add it to vars", name)
		}
		out.WriteString(template[last:m[0]])
		out.WriteString(escape(out.String(), value))
		last = m[1]
		if out.Len() > limit {
			break
		}
	}
	out.WriteString(template[last:])
	if out.Len() > limit {
		return "", fmt.Errorf("is longer than the limit of %d bytes; shorten it", limit)
	}
	return out.String(), nil
}

// checkVars refuses a var that nothing uses. j must be the job as it was written.
func (j *Job) checkVars() error {
	unused := maps.Clone(j.Vars)
	noteUses := func(texts ...string) {
		for i := 0; i < len(texts) && len(unused) > 0; i++ {
			for _, m := range placeholder.FindAllStringSubmatch(texts[i], -1) {
				delete(unused, m[1])
			}
		}
	}
	noteUses(j.Prompt, j.URL)
	noteUses(j.URLs...)
	if j.Verify != nil {
		noteUses(j.Verify.URL, j.Verify.Text, j.Verify.Selector)
	}
	for _, action := range j.Actions {
		noteUses(action.templates()...)
	}
	if len(unused) == 0 {
		return nil
	}
	return errUnusedVar(slices.Min(slices.Collect(maps.Keys(unused))))
}

func errUnusedVar(name string) error {
	return Invalidf("vars", "%.40q is not used; write {{%.40s}} where its value belongs, or remove it", name, name)
}

func verbatim(_, value string) string { return value }

// escapeInURL keeps a value inside the part of the URL that it was put in.
// Slashes stay in a path, and a value at the very start may be a whole URL.
func escapeInURL(before, value string) string {
	if _, rest, ok := strings.Cut(before, "://"); ok {
		before = rest
	}
	switch {
	case strings.ContainsAny(before, "?#"):
		return url.QueryEscape(value)
	case strings.Contains(before, "/"):
		return strings.ReplaceAll(url.PathEscape(value), "%2F", "/")
	}
	return value
}
