package condition

import (
	"encoding/json"
	"strconv"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

// objectTypes tells CEL's checker the fields of a schema's objects.
type objectTypes struct {
	types.Provider
	shapes map[string]*shape.Shape // the key is the name of a CEL type
}

// declare returns the type of a value of shape s. Any value may be null.
func (o *objectTypes) declare(s *shape.Shape) *types.Type {
	switch {
	case s == nil:
		return types.DynType
	case s.Kind == shape.String:
		return types.NewNullableType(types.StringType)
	case s.Kind == shape.Number:
		return types.NewNullableType(types.DoubleType)
	case s.Kind == shape.Boolean:
		return types.NewNullableType(types.BoolType)
	case s.Kind == shape.Array:
		return types.NewListType(o.declare(s.Item))
	case len(s.Fields) > 0:
		name := "schema.Object" + strconv.Itoa(len(o.shapes))
		o.shapes[name] = s
		return types.NewObjectType(name)
	}
	return types.DynType
}

func (o *objectTypes) FindStructType(name string) (*types.Type, bool) {
	if o.shapes[name] == nil {
		return o.Provider.FindStructType(name)
	}
	return types.NewTypeTypeWithParam(types.NewObjectType(name)), true
}

func (o *objectTypes) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	s := o.shapes[name].Field(decodeNames(field))
	if s == nil {
		return nil, false
	}
	return &types.FieldType{Type: o.declare(s)}, true
}

// toCEL returns a decoded value as a condition sees it: with every field of the
// schema, under its encoded name; with numbers as doubles; and with no null list.
func toCEL(s *shape.Shape, value any) any {
	switch value := value.(type) {
	case json.Number:
		number, _ := value.Float64() // one out of range is infinite
		return number
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = toCEL(s.Items(), item)
		}
		return items
	case map[string]any:
		if s == nil || len(s.Fields) == 0 {
			return value
		}
		fields := make(map[string]any, len(s.Fields))
		for _, field := range s.Fields {
			fields[encodeName(field.Name)] = toCEL(field.Shape, value[field.Name])
		}
		return fields
	case nil:
		if s.Items() != nil {
			return []any{}
		}
	}
	return value
}

// useOneNumberType rewrites a parsed condition so that its numbers are all
// doubles, as those of JSON are. CEL would refuse price == 50 and price * 2.
func useOneNumberType(tree *ast.AST) {
	factory, nextID := ast.NewExprFactory(), ast.MaxID(tree)
	convert := func(e ast.Expr, function string) {
		nextID++
		inner := factory.NewUnspecifiedExpr(nextID)
		inner.SetKindCase(e)
		e.SetKindCase(factory.NewCall(e.ID(), function, inner))
	}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if whole, ok := e.AsLiteral().(types.Int); ok {
			e.SetKindCase(factory.NewLiteral(e.ID(), types.Double(whole)))
		}
		switch call := e.AsCall(); call.FunctionName() {
		case overloads.Size, overloads.TypeConvertInt:
			convert(e, overloads.TypeConvertDouble)
		case operators.Index:
			if index, ok := call.Args()[1].AsLiteral().(types.Double); ok {
				call.Args()[1].SetKindCase(factory.NewLiteral(call.Args()[1].ID(), types.Int(index)))
			}
		}
	}))
}
