package approval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// maxDepth is how far into a JSON body values are told apart. What is deeper is one value.
const maxDepth = 8

// A value is one that a request sends. The name of one inside JSON is its path, as in order.items[0].id.
type value struct{ name, text string }

// valuesOf returns what a request's body holds.
func valuesOf(r *browserfleet.Request) []value {
	media, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	body := strings.TrimSpace(r.Body)
	switch {
	case body == "":
		return nil
	case media == "multipart/form-data":
		return partValues(multipart.NewReader(strings.NewReader(r.Body), params["boundary"]))
	case strings.ContainsAny(body[:1], "{[") && json.Valid([]byte(body)):
		return jsonValues("", json.RawMessage(body), maxDepth)
	case strings.Contains(body, "=") && (media == "application/x-www-form-urlencoded" || !strings.ContainsAny(body, " \n{<")):
		return queryValues(body)
	}
	return []value{{"body", strings.ToValidUTF8(r.Body, "?")}}
}

// queryValues keeps the order of a form, and a value that is badly escaped as it is.
func queryValues(query string) (values []value) {
	unescape := func(text string) string {
		plain, err := url.QueryUnescape(text)
		if err != nil {
			return text
		}
		return strings.ToValidUTF8(plain, "?")
	}
	for pair := range strings.SplitSeq(query, "&") {
		if name, text, _ := strings.Cut(pair, "="); pair != "" {
			values = append(values, value{unescape(name), unescape(text)})
		}
	}
	return values
}

func partValues(parts *multipart.Reader) (values []value) {
	for {
		part, err := parts.NextPart()
		if err != nil {
			return values
		}
		content, _ := io.ReadAll(part) // what could be read is shown
		values = append(values, value{part.FormName(), cmp.Or(part.FileName(), strings.ToValidUTF8(string(content), "?"))})
	}
}

func jsonValues(path string, data json.RawMessage, depth int) (values []value) {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	switch {
	case depth > 0 && json.Unmarshal(data, &object) == nil && len(object) > 0:
		for _, name := range slices.Sorted(maps.Keys(object)) {
			values = append(values, jsonValues(strings.TrimPrefix(path+"."+name, "."), object[name], depth-1)...)
		}
	case depth > 0 && json.Unmarshal(data, &list) == nil && len(list) > 0:
		for i, item := range list {
			itemPath := cmp.Or(path, "body") // plain items share a name, as those of a form's list do
			if item[0] == '{' || item[0] == '[' {
				itemPath = fmt.Sprintf("%s[%d]", path, i)
			}
			values = append(values, jsonValues(itemPath, item, depth-1)...)
		}
	default:
		text := string(data)
		_ = json.Unmarshal(data, &text) // a string is shown without its quotes
		values = []value{{cmp.Or(path, "body"), text}}
	}
	return values
}
