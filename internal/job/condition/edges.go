package condition

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/job/shape"
)

var isoDate = regexp.MustCompile(`^\d{4}-\d\d(-\d\d|$)`)

// checkDates refuses an order of dates that are not in ISO form. Dates are compared as text.
func checkDates(tree *ast.AST) (err error) {
	orderings := []string{operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if !slices.Contains(orderings, e.AsCall().FunctionName()) {
			return
		}
		for _, side := range e.AsCall().Args() {
			text, _ := side.AsLiteral().(types.String)
			if _, _, isDate := literal.AsDate(string(text)); isDate && !isoDate.MatchString(string(text)) {
				err = fmt.Errorf(`write the date %q as year-month-day, like "2026-01-31"`, text)
			}
		}
	}))
	return err
}

// IsBorderline reports whether a record stands right at one of the condition's limits, where
// it matters whether that is "under" or "up to": a date that the condition
// names, or a number whose least change would alter the outcome.
func (c *Condition) IsBorderline(data json.RawMessage) bool {
	record, _ := shape.Decode(data) // no data has no values
	holds, _ := c.Holds(record)
	for leaf := range c.data.Leaves(record) {
		switch value := leaf.Value.(type) {
		case string:
			if isoDate.MatchString(value) && strings.Contains(c.source, value) {
				return true
			}
		case json.Number:
			number, _ := value.Float64()
			for _, towards := range []float64{math.Inf(-1), math.Inf(1)} {
				nudged := json.Number(strconv.FormatFloat(math.Nextafter(number, towards), 'g', -1, 64))
				other, _ := shape.Decode(data)
				if otherHolds, _ := c.Holds(shape.Replace(other, leaf.Pointer, nudged)); otherHolds != holds {
					return true
				}
			}
		}
	}
	return false
}
