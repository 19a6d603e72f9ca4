package expr

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"daybook/internal/row"
)

func notIf(negated bool, a *node) *node {
	if !negated {
		return a
	}
	return unary(boolean, a, func(out, x *value) *value { return out.setInt(1 - x.int) })
}

// connect makes OR, which a true operand decides, or AND, which a false one does.
func connect(decider bool, left, right *node) *node {
	decides := func(v *value) bool { return v != nil && (v.int != 0) == decider }
	return &node{shape: boolean, eval: func() *value {
		x := left.eval()
		if decides(x) {
			return x
		}
		if y := right.eval(); decides(y) || x != nil {
			return y
		}
		return nil
	}}
}

// test makes a condition that is never NULL.
func test(a *node, holds func(*value) bool) *node {
	out := new(value)
	return &node{shape: boolean, eval: func() *value { return out.setBool(holds(a.eval())) }}
}

func isTruth(a *node, wanted bool) *node {
	return test(a, func(x *value) bool { return x != nil && (x.int != 0) == wanted })
}

// isNull also finds the zero date in a DATE or DATETIME column that is NOT NULL, as MySQL's WHERE does.
func (b *builder) isNull(a *node, negated bool) *node {
	c := a.column
	if negated || !b.inCondition || c == nil || c.Nullable || c.Type.Kind != row.Date && c.Type.Kind != row.DateTime {
		return test(a, func(x *value) bool { return x == nil })
	}
	if slices.ContainsFunc(b.path[:len(b.path)-1], hidesFromWhere) {
		return b.refuse("MySQL's versions differ on whether the zero date is NULL here: write %s = '0000-00-00'", c.Name)
	}
	return test(a, func(x *value) bool { return x == nil || x.int == 0 })
}

// hidesFromWhere reports whether the operands of some syntax are no longer conditions that every kept row must meet.
func hidesFromWhere(syntax ast.ExprNode) bool {
	switch s := syntax.(type) {
	case *ast.ParenthesesExpr:
		return false
	case *ast.BinaryOperationExpr:
		return s.Op != opcode.LogicAnd
	}
	return true
}
