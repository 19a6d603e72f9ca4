package expr

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	"github.com/pingcap/tidb/pkg/parser/opcode"
	literals "github.com/pingcap/tidb/pkg/parser/test_driver"

	"daybook/internal/row"
)

const (
	maxDepth = 500
	// elsewhere is the remedy for what no expression can do.
	elsewhere = "keep the value in a generated column of the table, or compute it in the warehouse"
)

// builder turns syntax into nodes. After a refusal it carries on with NULLs, and its nodes are not used.
type builder struct {
	cursor
	columns     []row.Column
	zone        *time.Location
	inCondition bool

	// path leads from the root to the syntax that is being built.
	path    []ast.ExprNode
	inputs  []int
	refusal error
}

// refuse records the first reason why the expression cannot be used, with the part that it is about.
func (b *builder) refuse(reason string, args ...any) *node {
	if b.refusal == nil {
		b.refusal = fmt.Errorf("in %.200s: %s", spell(b.path[len(b.path)-1]), fmt.Sprintf(reason, args...))
	}
	return null()
}

func (b *builder) root(syntax ast.ExprNode) *node {
	n := b.build(syntax)
	if !b.inCondition {
		return n
	}
	b.path = append(b.path, syntax)
	return isTruth(b.truth(n), true)
}

func (b *builder) build(syntax ast.ExprNode) *node {
	b.path = append(b.path, syntax)
	before := len(b.inputs)
	n := b.translate(syntax)
	n.varies = len(b.inputs) > before
	b.path = b.path[:len(b.path)-1]
	return n
}

func (b *builder) translate(syntax ast.ExprNode) *node {
	if len(b.path) > maxDepth {
		return b.refuse("the expression is nested too deeply, as the limit is %d levels: use IN instead of a long chain of OR", maxDepth)
	}
	switch s := syntax.(type) {
	case *ast.ParenthesesExpr:
		return b.build(s.Expr)
	case *ast.ColumnNameExpr:
		return b.column(s.Name)
	case *literals.ValueExpr:
		return b.literal(s)
	case *ast.UnaryOperationExpr:
		return b.prefix(s.Op, b.build(s.V))
	case *ast.BinaryOperationExpr:
		return b.infix(s.Op, b.build(s.L), b.build(s.R))
	case *ast.IsNullExpr:
		return notIf(s.Not, b.isNull(b.build(s.Expr), s.Not))
	case *ast.IsTruthExpr:
		return notIf(s.Not, isTruth(b.truth(b.build(s.Expr)), s.True != 0))
	case *ast.BetweenExpr:
		return notIf(s.Not, b.between(b.buildAll(s.Expr, s.Left, s.Right)))
	case *ast.PatternInExpr:
		if s.Sel != nil {
			return b.build(s.Sel)
		}
		return notIf(s.Not, b.in(b.buildAll(append([]ast.ExprNode{s.Expr}, s.List...)...)))
	case *ast.PatternLikeOrIlikeExpr:
		return notIf(s.Not, b.like(s))
	case *ast.CaseExpr:
		return b.caseWhen(s)
	case *ast.FuncCastExpr:
		return b.cast(b.build(s.Expr), s)
	case *ast.SetCollationExpr:
		return b.collate(b.build(s.Expr), s.Collate)
	case *ast.FuncCallExpr:
		return b.call(s)
	case *ast.SubqueryExpr, *ast.ExistsSubqueryExpr, *ast.CompareSubqueryExpr, *ast.AggregateFuncExpr, *ast.WindowFuncExpr:
		return b.refuse("a subquery or an aggregate needs other rows: list the values, or compute it in the warehouse")
	case *ast.VariableExpr, *literals.ParamMarkerExpr:
		return b.refuse("a variable is not part of the row: write its value instead")
	case *ast.PatternRegexpExpr:
		return b.refuse("REGEXP is not supported: use LIKE")
	case *ast.RowExpr:
		return b.refuse("a row of values is not supported: compare the columns one by one")
	}
	return b.refuse("this syntax is not supported: " + elsewhere)
}

func (b *builder) buildAll(syntax ...ast.ExprNode) []*node {
	nodes := make([]*node, len(syntax))
	for i, s := range syntax {
		nodes[i] = b.build(s)
	}
	return nodes
}

func (b *builder) prefix(op opcode.Op, a *node) *node {
	switch op {
	case opcode.Plus:
		return a
	case opcode.Minus:
		return b.negate(b.number(a))
	case opcode.Not, opcode.Not2:
		return notIf(true, b.truth(a))
	default:
		return b.refuse("this operator is not supported: " + elsewhere)
	}
}

func (b *builder) infix(op opcode.Op, x, y *node) *node {
	switch op {
	case opcode.LogicAnd:
		return connect(false, b.truth(x), b.truth(y))
	case opcode.LogicOr:
		return connect(true, b.truth(x), b.truth(y))
	case opcode.LogicXor:
		if x.kind > intKind || y.kind > intKind {
			return b.refuse("MySQL's versions differ on whether a fraction is true here: compare each operand with 0")
		}
		return binary(boolean, b.truth(x), b.truth(y), func(out, x, y *value) *value { return out.setInt(x.int ^ y.int) })
	case opcode.EQ, opcode.NE, opcode.LT, opcode.LE, opcode.GT, opcode.GE, opcode.NullEQ:
		return b.compare(op, x, y)
	case opcode.Plus, opcode.Minus, opcode.Mul, opcode.Div, opcode.Mod:
		return b.arithmetic(op, b.number(x), b.number(y))
	case opcode.IntDiv:
		return b.wholeQuotient(b.number(x), b.number(y))
	case opcode.And, opcode.Or, opcode.Xor:
		return b.bitwise(op, x, y)
	default:
		return b.refuse("this operator is not supported: multiply, or use DIV")
	}
}

func (b *builder) literal(s *literals.ValueExpr) *node {
	if s.Type.GetFlag()&mysql.UnderScoreCharsetFlag != 0 {
		return b.refuse("a character set before a literal is not supported: leave it out")
	}
	switch v := s.GetValue().(type) {
	case nil:
		return null()
	case int64:
		return constant(integer(len(fmt.Sprint(v))), &value{int: v})
	case uint64:
		return constant(shape{kind: intKind, unsigned: v > math.MaxInt64, whole: intDigits}, &value{int: int64(v)})
	case float64:
		return constant(shape{kind: doubleKind}, &value{double: v})
	case *literals.MyDecimal:
		whole, fraction, _ := strings.Cut(v.String(), ".")
		if len(fraction) > maxScale || len(whole)+len(fraction) > maxDigits {
			return b.refuse("the number has too many digits: write at most 65, and 30 after the point")
		}
		number := new(value)
		number.decimal.setText([]byte(v.String()))
		return constant(shape{kind: decimalKind, whole: len(whole), scale: len(fraction)}, number)
	case string:
		if !utf8.ValidString(v) {
			return b.refuse("the text is not UTF-8: write bytes as x'...'")
		}
		text := generatedText()
		text.repertoire = repertoireOf(v)
		return constant(text, &value{text: []byte(v)})
	case literals.BinaryLiteral:
		return constant(shape{kind: textKind, quirk: hexadecimal, collation: findCollation("binary"), coercibility: coercible}, &value{text: v})
	}
	return b.refuse("this literal is not supported: write a number or quoted text")
}
