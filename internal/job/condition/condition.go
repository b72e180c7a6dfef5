// Package condition owns a test of records that code runs, such as
// `price < 50 && in_stock`: a job's where, or a prompt's condition as a model
// states it. The language is CEL, checked against the job's schema.
package condition

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

const (
	// MaxBytes is the longest that a condition may be.
	MaxBytes = 4 << 10
	// maxCost bounds the work for one record, in CEL's units of about one operation.
	maxCost = 100_000

	// wholeRecord names the record, for a field whose own name means something else in CEL.
	wholeRecord = "data"
	// previousRecord names what the record was in an earlier job. A field of this name hides it.
	previousRecord = "previous"
)

// ErrTooCostly means that testing one record would take more work than the limit.
var ErrTooCostly = fmt.Errorf("it takes more than the limit of %d operations for one record", maxCost)

// A Condition is safe for concurrent use.
type Condition struct {
	program cel.Program
	data    *shape.Shape
	source  string

	usesPrevious bool
}

// Compile checks source against the records that a valid JSON Schema describes.
func Compile(source string, schema json.RawMessage) (*Condition, error) {
	return compile(source, schema, wholeRecord)
}

// CompileWithPrevious is Compile for a condition that may also name previous, as in price < previous.price.
func CompileWithPrevious(source string, schema json.RawMessage) (*Condition, error) {
	return compile(source, schema, wholeRecord, previousRecord)
}

// compile takes the names of the variables that stand for a whole record.
func compile(source string, schema json.RawMessage, recordNames ...string) (*Condition, error) {
	if len(source) > MaxBytes {
		return nil, fmt.Errorf("is longer than the limit of %d bytes", MaxBytes)
	}
	data := shape.Of(schema)
	record := data.Records()
	if record == nil {
		return nil, errors.New("needs a schema with fields to test; add one, as with --fields 'name,price:number'")
	}
	env, err := newEnv(record, recordNames)
	if err != nil {
		return nil, err
	}
	tree, issues := env.Parse(encodeNames(source))
	if issues.Err() == nil {
		useOneNumberType(tree.NativeRep())
		tree, issues = env.Check(tree)
	}
	if issues.Err() != nil {
		return nil, explain(issues.Errors()[0].Message, record)
	}
	if err := checkDates(tree.NativeRep()); err != nil {
		return nil, err
	}
	if kind := tree.OutputType().Kind(); kind != types.BoolKind && kind != types.DynKind {
		return nil, errors.New("must be true or false for a record, like price < 50 && in_stock")
	}
	program, err := env.Program(tree, cel.CostLimit(maxCost))
	if err != nil {
		return nil, err
	}
	c := &Condition{program: program, data: data, source: source}
	for _, reference := range tree.NativeRep().ReferenceMap() {
		c.usesPrevious = c.usesPrevious || reference.Name == previousRecord && record.Field(previousRecord) == nil
	}
	if _, err := c.Holds(map[string]any{}); err != nil {
		return nil, err // it fails whatever the record
	}
	return c, nil
}

func newEnv(record *shape.Shape, recordNames []string) (*cel.Env, error) {
	registry, err := types.NewRegistry()
	if err != nil {
		return nil, err
	}
	objects := &objectTypes{Provider: registry, shapes: map[string]*shape.Shape{}}
	options := []cel.EnvOption{
		cel.CustomTypeProvider(objects),
		cel.CrossTypeNumericComparisons(true),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateDurationLiterals()),
		ext.Strings(),
	}
	for _, name := range recordNames {
		if record.Field(name) == nil {
			options = append(options, cel.Variable(name, objects.declare(record)))
		}
	}
	for _, field := range record.Fields {
		options = append(options, cel.Variable(encodeName(field.Name), objects.declare(field.Shape)))
	}
	return cel.NewEnv(options...)
}

// wrongTypes matches the checker's message for an operator, and the types that it was given.
var wrongTypes = regexp.MustCompile(`no matching overload for '([^']+)' applied to '\((.*)\)'`)

// explain adds to one of CEL's messages what a user needs to mend the condition.
func explain(message string, record *shape.Shape) error {
	message, _, _ = strings.Cut(decodeNames(message), " (in container")
	if strings.HasPrefix(message, "Syntax error") {
		return fmt.Errorf(`%.300s; write it like price < 50 && brand == "Acme", with || for or and ! for not`, message)
	}
	if m := wrongTypes.FindStringSubmatch(message); m != nil {
		given := strings.NewReplacer("wrapper(", "", ")", "", "double", "number", "bool", "boolean", ", ", " and ").Replace(m[2])
		message = fmt.Sprintf("%s does not work on %s; give a field its type, as in price:number", strings.Trim(m[1], "_@"), given)
	}
	var fields []string
	for _, field := range record.Fields {
		fields = append(fields, strings.TrimSpace(field.Name+" "+string(field.Kind)))
	}
	return fmt.Errorf("%.300s; the fields are: %.600s", message, strings.Join(fields, ", "))
}

// UsesPrevious reports whether the condition names the earlier record.
func (c *Condition) UsesPrevious() bool { return c.usesPrevious }

// Holds reports whether a decoded record passes. As in SQL, one for which a null
// leaves the outcome open does not. The error is [ErrTooCostly], or says what could not be worked out.
func (c *Condition) Holds(record any) (bool, error) { return c.HoldsAfter(nil, record) }

// HoldsAfter is Holds for a record that was previous in an earlier job. That is nil for a new one.
func (c *Condition) HoldsAfter(previous, record any) (bool, error) {
	fields, _ := toCEL(c.data.Records(), record).(map[string]any)
	variables := map[string]any{wholeRecord: fields}
	if c.usesPrevious {
		variables[previousRecord] = toCEL(c.data.Records(), previous)
	}
	maps.Copy(variables, fields)
	outcome, _, err := c.program.Eval(variables)
	if errors.As(err, new(interpreter.EvalCancelledError)) {
		return false, ErrTooCostly
	}
	if err != nil && !missingValue.MatchString(err.Error()) {
		return false, fmt.Errorf("it cannot be worked out: %.300s", err.Error())
	}
	return outcome == types.True, nil
}

// missingValue matches what CEL says of an operation on a null, or on a member or an item that is not there.
var missingValue = regexp.MustCompile(`no such (overload|key|attribute)|index out of|null`)
