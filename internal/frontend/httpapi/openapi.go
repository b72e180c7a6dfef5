package httpapi

import (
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
		for _, name := range slices.Sorted(maps.Keys(r.query)) {
			kind := "string"
			if name == "limit" || name == "offset" {
				kind = "integer"
			}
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
				"required":    true,
				"description": "At most " + strconv.FormatInt(r.maxBody, 10) + " bytes.",
				"content":     schemas.content(r.takes),
			}
		}
		if r.public {
			operation["security"] = []object{}
		} else {
			operation["description"] = "A named token needs the right " + string(r.neededRight()) + "."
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
			content[kind] = object{}
		}
	default:
		content["application/json"] = object{"schema": c.schema(reflect.TypeOf(example))}
	}
	return content
}

func (c components) schema(t reflect.Type) any {
	switch {
	case t.Kind() == reflect.Slice:
		return object{"type": "array", "items": c.schema(t.Elem())}
	case t.Name() == "":
		return apischema.Of(t)
	}
	name := strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
	c[name] = apischema.Of(t)
	if t == reflect.TypeFor[tasks.Job]() {
		c[name] = apischema.Job()
	}
	return object{"$ref": "#/components/schemas/" + name}
}
