package approval

import (
	"fmt"
	"mime"
	"regexp"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

var (
	// idSegment matches a segment of a path that is a number, a UUID or a long run of hex digits.
	idSegment = regexp.MustCompile(`^(\d+|[\da-fA-F]{8}(-[\da-fA-F]{4}){3}-[\da-fA-F]{12}|[\da-fA-F]{16,})$`)
	// operationField matches the names of the fields by which programs choose among the operations at one address.
	operationField = regexp.MustCompile(`(?i)^(\[\d+\]\.|params\.)?(_?method|_?action|op|operation|operationName|do|cmd|command|` +
		`type|event|intent)$|sha256Hash$`)
	// eventName matches the start of a message of Socket.IO.
	eventName = regexp.MustCompile(`^\d+(?:/[^,]*,)?\d*\["([^"]*)"`)
)

// kindOf returns what a request has in common with others that do the same to other records.
func kindOf(h *heldRequest) tasks.RequestKind {
	segments := strings.Split(h.URL.EscapedPath(), "/")
	for i, segment := range segments {
		segments[i] = strings.ReplaceAll(segment, "*", "%2A")
		if idSegment.MatchString(segment) {
			segments[i] = "*"
		}
	}
	kind := tasks.RequestKind{
		Site: h.URL.Host, Method: h.Method, Path: "/" + strings.Join(segments[1:], "/"),
		Operation: operationOf(h.Request),
	}
	if names := fixedFieldNames(h); len(names) > 0 {
		kind.Operation = strings.TrimPrefix(kind.Operation+"; fields="+strings.Join(names, ","), "; ")
	}
	if h.action.concern != "" && h.action.input != nil {
		kind.Control = h.action.input.Name
	}
	return kind
}

// fixedFieldNames returns the names that a form sends whatever is filled in: those of its hidden fields and of its
// button. They tell "Search" from "Delete" in one form, and a preview from the confirmation that goes to the same address.
func fixedFieldNames(h *heldRequest) (names []string) {
	media, _, _ := mime.ParseMediaType(h.Header.Get("Content-Type"))
	isEncodedAsForm := media == "application/x-www-form-urlencoded" || media == "multipart/form-data"
	isSentByScript := h.action.submits && isEncodedAsForm
	if !h.Document && !isSentByScript {
		return nil
	}
	shown := shownFields(h.action.form)
	for _, v := range valuesOf(h.Request) {
		isShown := slices.ContainsFunc(shown, func(f browserfleet.FormField) bool { return f.Name == v.name })
		if !isShown && !machineField.MatchString(v.name) && !operationField.MatchString(v.name) {
			names = append(names, number.ReplaceAllString(v.name, "*"))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func operationOf(r *browserfleet.Request) string {
	var parts []string
	operations, _ := graphQLOperations(r)
	for _, operation := range operations {
		parts = append(parts, fmt.Sprintf("%s %s", operation.Operation, strings.Join(selectedNames(operation.SelectionSet), ",")))
	}
	values := append(queryValues(r.URL.RawQuery), valuesOf(r)...)
	for _, v := range values {
		if operationField.MatchString(v.name) {
			parts = append(parts, v.name+"="+v.text)
		}
	}
	for _, name := range []string{"X-Http-Method-Override", "Soapaction", "Next-Action", "X-Amz-Target"} {
		if text := r.Header.Get(name); text != "" {
			parts = append(parts, name+": "+text)
		}
	}
	if len(parts) == 0 && r.Method == browserfleet.MethodSocket {
		return messageShape(r.Body, values)
	}
	slices.Sort(parts)
	return strings.Join(slices.Compact(parts), "; ")
}

// messageShape stands for the operation of a message that names none, since all of a socket's messages share its path.
func messageShape(body string, values []value) string {
	if event := eventName.FindStringSubmatch(body); event != nil {
		return "event=" + event[1]
	}
	var names []string
	for _, v := range values {
		if v.name == "body" {
			return number.ReplaceAllString(body, "*")
		}
		names = append(names, v.name)
	}
	return strings.Join(slices.Compact(names), ",")
}

func selectedNames(selections ast.SelectionSet) (names []string) {
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			names = append(names, s.Name)
		case *ast.FragmentSpread:
			names = append(names, "..."+s.Name)
		case *ast.InlineFragment:
			names = append(names, selectedNames(s.SelectionSet)...)
		}
	}
	return names
}
