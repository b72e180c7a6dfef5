package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/trawlfleet/trawl/internal/job/condition"
	"github.com/trawlfleet/trawl/internal/job/secretref"
)

// columnPlaceholder is wider than a var's, since a column may be called "Unit price (€)". A colon marks a secret, or JSON.
var columnPlaceholder = regexp.MustCompile(`\{\{\s*([^{}:\s][^{}:]*?)\s*\}\}`)

// placeholdersIn returns the sorted names of the placeholders in some templates of a job with rows.
func placeholdersIn(templates ...string) (names []string) {
	for _, template := range templates {
		for _, m := range columnPlaceholder.FindAllStringSubmatch(template, -1) {
			names = append(names, m[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// rowValues has what fills a template. Vars are the job's own word, and cells are only data.
type rowValues struct{ vars, cells Pairs }

func (v rowValues) of(name string) (value string, isCell bool) {
	if value, isVar := v.vars[name]; isVar {
		return value, false
	}
	return v.cells[name], true
}

// An escaper returns a cell as it must be written after the text before it.
type escaper func(before, cell string) (string, error)

// fill replaces a template's placeholders in one pass, so that no value is read as a template itself.
func (v rowValues) fill(template string, limit int, escape escaper) (string, error) {
	var out strings.Builder
	last := 0
	for _, m := range columnPlaceholder.FindAllStringSubmatchIndex(template, -1) {
		out.WriteString(template[last:m[0]])
		last = m[1]
		name := template[m[2]:m[3]]
		value, isCell := v.of(name)
		if isCell {
			escaped, err := escape(out.String(), value)
			if err != nil {
				return "", fmt.Errorf("the column %.40q has %.60q: %w", name, value, err)
			}
			value = escaped
		}
		out.WriteString(value)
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

// fillTemplates fills in the job's prompt, verify, where and actions. It changes nothing that j shares with another job.
func (j *Job) fillTemplates(cells Pairs) (err error) {
	values := rowValues{j.Vars, cells}
	if err := j.checkNamesNoSecret(cells); err != nil {
		return err
	}
	j.Prompt, err = values.fill(j.Prompt, maxPromptBytes, escapeInPrompt)
	if err != nil {
		return Invalidf("prompt", "%v", err)
	}
	j.Where, err = values.fill(j.Where, condition.MaxBytes, escapeInCondition)
	if err != nil {
		return Invalidf("where", "%v", err)
	}
	if err := j.checkWhere(); err != nil {
		return err
	}
	if j.Verify != nil {
		j.Verify, err = values.fillVerify(*j.Verify)
		if err != nil {
			return Invalidf("verify", "%v", err)
		}
	}
	j.Actions = slices.Clone(j.Actions)
	for i := range j.Actions {
		if err := values.fillAction(&j.Actions[i]); err != nil {
			return Invalidf("actions", "step %d: %v", i+1, err)
		}
	}
	return nil
}

// checkNamesNoSecret refuses a cell that names a secret. In a job with secrets, it also
// refuses a brace by which the cell could do so together with the text around it.
func (j *Job) checkNamesNoSecret(cells Pairs) error {
	for _, name := range j.columnsIn(append(j.templates(), j.urlTemplate())...) {
		cell := cells[name]
		mayOpen := strings.Contains(cell, "{{") || strings.HasSuffix(cell, "{") || opensSecret.MatchString(cell)
		if secretref.Names(cell) != nil || mayOpen && len(j.Secrets) > 0 {
			return fmt.Errorf("the column %.40q looks like {{secret:NAME}} or a part of that, and a row cannot name a secret", name)
		}
	}
	return nil
}

var opensSecret = regexp.MustCompile(`^\{?\s*secret\s*:`)

func (j *Job) urlTemplate() string {
	if j.Batch == nil {
		return ""
	}
	return j.Batch.URL
}

func (v rowValues) fillVerify(verify Verify) (_ *Verify, err error) {
	for _, check := range []struct {
		text   *string
		escape escaper
	}{{&verify.URL, escapeInURLPart}, {&verify.Text, asText}, {&verify.Selector, escapeInSelector}} {
		template := strings.TrimSpace(*check.text)
		*check.text, err = v.fill(template, maxVerifyBytes, check.escape)
		if err != nil {
			return nil, err
		}
		if template != "" && strings.TrimSpace(*check.text) == "" {
			return nil, fmt.Errorf("%.80s is empty, which checks nothing", template)
		}
	}
	return &verify, nil
}

func (v rowValues) fillAction(a *Action) (err error) {
	waitsForText := a.Do == DoWait && a.Text != ""
	replacesPassage := a.Replace != ""
	a.Values = slices.Clone(a.Values)
	for _, text := range a.texts() {
		if *text, err = v.fill(*text, maxActionBytes, asText); err != nil {
			return err
		}
	}
	if a.Selector, err = v.fill(a.Selector, maxSelectorBytes, escapeInSelector); err != nil {
		return err
	}
	if replacesPassage && a.Replace == "" { // which would replace all
		return errors.New("the passage to replace is empty")
	}
	if waitsForText && a.Text == "" {
		return errors.New("the text to wait for is empty")
	}
	return a.checkArguments()
}

func asText(_, cell string) (string, error) { return cell, nil }

// escapeInPrompt quotes a cell that is empty, or that could pass for further lines of the prompt.
func escapeInPrompt(_, cell string) (string, error) {
	isUnprintable := func(r rune) bool { return !unicode.IsGraphic(r) }
	if cell == "" || strings.ContainsFunc(cell, isUnprintable) {
		return strconv.Quote(cell), nil
	}
	return cell, nil
}

// escapeInSelector writes a cell so that CSS reads it as one name, or as text inside quotes.
func escapeInSelector(before, cell string) (string, error) {
	startsName := strings.HasSuffix(before, "#") || strings.HasSuffix(before, ".") || strings.HasSuffix(before, "=")
	var out strings.Builder
	for i, r := range cell {
		if unicode.IsLetter(r) || unicode.IsDigit(r) && (i > 0 || !startsName) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, `\%x `, r)
		}
	}
	return out.String(), nil
}

var (
	closedString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `|(["'])(?s:.*)`)
	plainNumber  = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
)

// escapeInCondition writes a cell as a part of a CEL string if it stands in quotes, and otherwise as a number or a boolean.
func escapeInCondition(before, cell string) (string, error) {
	strs := closedString.FindAllStringSubmatch(before, -1)
	isInQuotes := len(strs) > 0 && strs[len(strs)-1][1] != ""
	switch lower := strings.ToLower(cell); {
	case isInQuotes:
		quoted := strconv.Quote(cell)
		return strings.ReplaceAll(quoted[1:len(quoted)-1], "'", `\'`), nil
	case plainNumber.MatchString(cell) || lower == "true" || lower == "false":
		return "(" + lower + ")", nil
	}
	return "", errors.New("it is not a number like 12.5, true or false; put the placeholder in quotes if it is text")
}

// checkWhereTemplate refuses a where that is wrong whatever the row. Which type a
// column must have is for CEL to say, so each is tried with each kind of value.
func (j *Job) checkWhereTemplate() (first error) {
	const maxTries = 256
	examples := []string{"1", "true", "2000-01-01", "2000-01-01T00:00:00Z"}
	columns := j.columnsIn(j.Where)
	for try := range maxTries {
		cells, rest := Pairs{}, try
		for _, name := range columns {
			cells[name] = examples[rest%len(examples)]
			rest /= len(examples)
		}
		if rest > 0 {
			return first // every combination has failed
		}
		example := Job{Where: j.Where, Schema: j.Schema, Vars: j.Vars}
		err := example.fillTemplates(cells)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return nil // each row's own check will tell
}
