package urllist

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A quoted string is left to the reader of tables, unless it has JSON's escapes.
var jsonStart = regexp.MustCompile(`^(?:\s*#.*\n)*\s*(?:\{\s*["'}]|\[\s*["'{\[\]]|"[^"\n]*\\[/u][^"\n]*"\s*(?:\n|$))`)

func isJSON(text string) bool { return jsonStart.MatchString(text) }

// readJSON reads a series of values. An array is streamed, so that an error has
// the line of its element.
func (l *list) readJSON(text string) error {
	text = withoutComments(text)
	dec := json.NewDecoder(strings.NewReader(text))
	for inArray := false; ; {
		rest := strings.TrimLeft(text[dec.InputOffset():], " \t\n,")
		var err error
		switch {
		case rest == "" && !inArray:
			return nil
		case !inArray && rest[0] == '[', inArray && strings.HasPrefix(rest, "]"):
			_, err = dec.Token()
			inArray = !inArray
		default:
			var value any
			err = dec.Decode(&value)
			if err == nil {
				err = l.addValue(value)
			}
		}
		if _, ok := errors.AsType[*json.SyntaxError](err); ok || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = fmt.Errorf(`it is not valid JSON (%w); write each entry like {"url":"https://example.com"}`, err)
		}
		if err != nil {
			return atLine(lineAt(text, len(text)-len(rest)), err)
		}
	}
}

// withoutComments keeps the lines' numbers. No JSON string spans lines, so none is harmed.
func withoutComments(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			line = "\n"
		}
		out.WriteString(line)
	}
	return out.String()
}

func (l *list) addValue(value any) error {
	switch value := value.(type) {
	case string:
		return l.add(value)
	case map[string]any:
		return l.addObject(value)
	case []any:
		for _, element := range value {
			if err := l.addValue(element); err != nil {
				return err
			}
		}
		return nil
	}
	return errors.New(`a value that should be a URL is not a string; write it like "https://example.com"`)
}

func (l *list) addObject(object map[string]any) error {
	if object["type"] == tasks.TypeSummary && object["url"] == nil {
		return nil // the last line of Trawl's own output
	}
	names := slices.Sorted(maps.Keys(object))
	values := make([]string, len(names))
	for i, name := range names {
		values[i], _ = object[name].(string)
	}
	columns := pickColumn(names, values)
	switch {
	case len(columns) == 0 && len(names) == 1:
		return l.addValue(object[names[0]]) // a wrapper, such as {"pages":[…]}
	case len(columns) == 0:
		return errors.New(`the object has no URL; give it a field like "url":"https://example.com"`)
	case len(columns) > 1 && rankName(names[columns[0]]) != named:
		return fmt.Errorf(`%.40q and %.40q both hold URLs; name the one to read "url"`, names[columns[0]], names[columns[1]])
	}
	// An object that lacks its URL must not give its image's instead.
	field := names[columns[0]]
	if l.field != "" && l.field != field && min(rankName(l.field), rankName(field)) < synonym {
		return fmt.Errorf(`the URL is in %.40q here and in %.40q above; give every object a field "url"`, field, l.field)
	}
	l.field = field
	for _, column := range columns { // a job has both url and urls
		if err := l.addValue(object[names[column]]); err != nil {
			return err
		}
	}
	return nil
}
