package expr

import (
	"fmt"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"daybook/internal/row"
)

const intDigits = 20

// builder turns syntax into nodes.
type builder struct {
	cursor
	columns     []row.Column
	zone        *time.Location
	inCondition bool
	inputs      []int
	refusal     error
}

func (b *builder) refuse(reason string, args ...any) *node {
	b.refusal = fmt.Errorf(reason, args...)
	return null()
}

func (b *builder) root(syntax ast.ExprNode) *node {
	if c, ok := syntax.(*ast.ColumnNameExpr); ok && !b.inCondition {
		return b.column(c.Name)
	}
	return b.refuse("%s is not supported: name a column", spell(syntax))
}
