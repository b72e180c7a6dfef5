package httpapi

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/frontend/apischema"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

type object = map[string]any

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// openAPI describes routes, with schemas that are derived from the types that they read and write.
func openAPI(routes []route) object {
	schemas, paths := components{}, map[string]object{}
	for _, r := range routes {
		parameters := []object{}
		for _, m := range pathParameter.FindAllStringSubmatch(r.path, -1) {
			parameters = append(parameters, object{"name": m[1], "in": "path", "required": true, "schema": object{"type": "string"}})
		}
		kinds := map[string]string{"limit": "integer", "offset": "integer", "follow": "boolean", "summary": "boolean"}
		for _, name := range slices.Sorted(maps.Keys(r.query)) {
			kind := cmp.Or(kinds[name], "string")
			parameters = append(parameters, object{
				"name": name, "in": "query", "description": r.query[name], "schema": object{"type": kind},
			})
		}
		operation := object{"operationId": r.name, "summary": r.about, "parameters": parameters, "responses": object{
			strconv.Itoa(r.status): object{"description": "Success.", "content": schemas.content(r.gives)},
			"default":              object{"description": "A failure, with a stable code.", "content": schemas.content(problem{})},
		}}
		if r.takes != nil {
			operation["requestBody"] = object{
				"required":    !r.isBodyOptional,
				"description": "At most " + strconv.FormatInt(r.maxBody, 10) + " bytes.",
				"content":     schemas.content(r.takes),
			}
		}
		if r.public {
			operation["security"] = []object{}
		} else {
			operation["description"] = fmt.Sprintf("The rights that a named token needs: %s.", r.neededRights())
		}
		if paths[r.path] == nil {
			paths[r.path] = object{}
		}
		paths[r.path][strings.ToLower(r.method)] = operation
	}
	return object{
		"openapi": "3.1.0", "info": object{"title": "Trawl", "version": "1", "license": object{"name": "MIT"}},
		"paths": paths, "security": []object{{"token": []string{}}, {}},
		"components": object{"schemas": schemas, "securitySchemes": object{
			"token": object{
				"type": "http", "scheme": "bearer", "description": "TRAWL_API_TOKEN or one of TRAWL_API_TOKENS, if the fleet has any.",
			},
		}},
	}
}

// components holds the schemas of named types.
type components map[string]any

func (c components) content(example any) object {
	content := object{}
	switch example := example.(type) {
	case nil:
	case media:
		for _, kind := range example {
			content[kind] = c.describeMedia(kind)
		}
	default:
		content["application/json"] = object{"schema": c.schema(reflect.TypeOf(example))}
	}
	return content
}

// describeMedia knows that only results come as JSON among other media.
func (c components) describeMedia(kind string) object {
	switch kind {
	case "application/json":
		return object{"schema": c.schema(reflect.TypeFor[[]tasks.Result]())}
	case "application/x-ndjson":
		return object{"x-itemSchema": c.schema(reflect.TypeFor[tasks.Result]())}
	case "application/octet-stream":
		return object{"schema": object{"type": "string", "format": "binary"}}
	}
	return object{}
}

func (c components) schema(t reflect.Type) any {
	if t.Kind() == reflect.Slice {
		return object{"type": "array", "items": c.schema(t.Elem())}
	}
	schema, named := apischema.WithReferences(t, "#/components/schemas/")
	for name, definition := range named {
		c[name] = definition
	}
	return schema
}
