package approval

import (
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// maxGraphQLTokens bounds the parsing of a document. A longer one is not known to be a query.
const maxGraphQLTokens = 50_000

// graphQLKeys are all that the body of a GraphQL request has. A body with others is something else.
var graphQLKeys = []string{"query", "operationName", "variables", "extensions"}

// isQuery reports whether a request says by its protocol that it only reads.
func isQuery(r *browserfleet.Request) bool {
	if r.Method == "QUERY" {
		return true
	}
	operations, isWhole := graphQLOperations(r)
	return isWhole && !slices.ContainsFunc(operations, mutates)
}

// isMutation reports whether a request says by its protocol that it writes.
func isMutation(r *browserfleet.Request) bool {
	operations, _ := graphQLOperations(r)
	return slices.ContainsFunc(operations, mutates)
}

func mutates(o *ast.OperationDefinition) bool { return o.Operation == ast.Mutation }

// graphQLOperations returns the operations that a request may run, and whether they are all that it holds.
func graphQLOperations(r *browserfleet.Request) (operations []*ast.OperationDefinition, isWhole bool) {
	calls := graphQLCalls(r)
	// A server may prefer what the URL says to the body.
	isWhole = len(calls) > 0 && !r.Partial && !r.URL.Query().Has("query")
	for _, call := range calls {
		text, _ := call["query"].(string)
		document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: text}, maxGraphQLTokens)
		if err != nil || len(document.Operations) == 0 {
			isWhole = false
			continue
		}
		for key := range call {
			isWhole = isWhole && slices.Contains(graphQLKeys, key)
		}
		name, _ := call["operationName"].(string)
		isChosen := name != "" && document.Operations.ForName(name) != nil && !r.URL.Query().Has("operationName")
		for _, operation := range document.Operations {
			if !isChosen || operation.Name == name {
				operations = append(operations, operation)
			}
		}
	}
	return operations, isWhole
}

// graphQLCalls returns the parts of a body that could be GraphQL requests, in any of the ways to send one.
func graphQLCalls(r *browserfleet.Request) []map[string]any {
	var one map[string]any
	var batch []map[string]any
	media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch {
	case r.Method == browserfleet.MethodSocket:
		var message struct {
			Type    string
			Payload map[string]any
		}
		if json.Unmarshal([]byte(r.Body), &message) == nil && (message.Type == "subscribe" || message.Type == "start") {
			return []map[string]any{message.Payload}
		}
		if json.Unmarshal([]byte(r.Body), &one) == nil {
			return []map[string]any{one}
		}
	case r.Method != http.MethodPost:
	case media == "application/graphql":
		return []map[string]any{{"query": r.Body}}
	case json.Unmarshal([]byte(r.Body), &one) == nil:
		return []map[string]any{one}
	case json.Unmarshal([]byte(r.Body), &batch) == nil:
		return batch
	case media == "application/x-www-form-urlencoded" && !r.Document:
		return formAsCall(r.Body)
	}
	return nil
}

func formAsCall(body string) []map[string]any {
	fields, err := url.ParseQuery(body)
	if err != nil {
		return nil
	}
	call := map[string]any{}
	for name, values := range fields {
		if len(values) > 1 {
			return nil
		}
		call[name] = values[0]
	}
	return []map[string]any{call}
}

// keepAlive matches the messages by which graphql-ws, SignalR and Phoenix keep a socket open.
var keepAlive = regexp.MustCompile(`^(\{"type":"(ping|pong|connection_init)"\}|\{"type":6\}\x1e|` +
	`\[null,"\d+","phoenix","heartbeat",\{\}\])$`)

// isKeepAlive reports whether a message is a known protocol's heartbeat, the first of which may come after an input.
func isKeepAlive(r *browserfleet.Request) bool {
	if r.Method != browserfleet.MethodSocket {
		return false
	}
	isEngineIO := r.URL.Query().Has("EIO") && slices.Contains([]string{"2", "3", "5"}, strings.TrimSuffix(r.Body, "probe"))
	return isEngineIO || keepAlive.MatchString(r.Body)
}
