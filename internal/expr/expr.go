// Package expr evaluates MySQL expressions over batches of rows. Every part of an expression has a type that is
// known before any row is seen, and whatever might not give MySQL's own answer is refused then.
//
// The evaluator is Daybook's own because a filter must give the same answer for a row from the log as for one that is
// read, and the log's rows never pass through the server. The Go engines that evaluate MySQL's SQL, those of TiDB,
// Vitess and go-mysql-server, box every value, and give an answer also where they differ from MySQL. This one takes
// TiDB's parser and Vitess's collations, and refuses all that its tests have not compared with real servers. Its list
// of functions is closed: a generated column in the source does whatever else is needed.
package expr

import (
	"cmp"
	"slices"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"daybook/internal/row"
)

// Options are the settings of the session that an expression is evaluated in.
type Options struct {
	// Zone is the time zone in which TIMESTAMP columns are seen. Nil means UTC.
	Zone *time.Location
}

// Expression is a checked expression. It is never changed, so goroutines may share it.
type Expression struct {
	// Type holds every result without loss.
	Type row.Type
	// Inputs are the positions of the columns that it reads, in order.
	Inputs []int

	syntax    ast.ExprNode
	columns   []row.Column
	zone      *time.Location
	condition bool
}

// Compile checks an expression that gives a column's values.
func Compile(text string, columns []row.Column, options Options) (*Expression, error) {
	return compile(text, columns, options, false)
}

// CompileCondition checks a filter. It gives 1 where MySQL's WHERE keeps the row and otherwise 0, never NULL.
func CompileCondition(text string, columns []row.Column, options Options) (*Expression, error) {
	return compile(text, columns, options, true)
}

func compile(text string, columns []row.Column, options Options, condition bool) (*Expression, error) {
	syntax, err := parse(text)
	if err != nil {
		return nil, err
	}
	e := &Expression{syntax: syntax, columns: slices.Clone(columns), zone: cmp.Or(options.Zone, time.UTC), condition: condition}
	b := e.newBuilder()
	root := b.root(syntax)
	if b.refusal != nil {
		return nil, b.refusal
	}
	slices.Sort(b.inputs)
	e.Inputs, e.Type = slices.Compact(b.inputs), root.rowType()
	if condition {
		e.Type = row.BooleanType
	}
	return e, nil
}

func (e *Expression) newBuilder() *builder {
	return &builder{columns: e.columns, zone: e.zone, inCondition: e.condition}
}

// Evaluator evaluates one expression in one goroutine.
type Evaluator struct {
	expression *Expression
	cursor     *cursor
	root       *node
	result     row.Vector
	rounded    decimal
}

// NewEvaluator makes an evaluator with working memory of its own.
func (e *Expression) NewEvaluator() *Evaluator {
	b := e.newBuilder()
	return &Evaluator{expression: e, cursor: &b.cursor, root: b.root(e.syntax)}
}

// Evaluate gives a value for each row. The batch has all the columns that the expression was compiled for. The
// result is valid until the next call, or until the batch changes. An error never holds a row's values.
func (e *Evaluator) Evaluate(rows *row.Batch) (*row.Vector, error) {
	if e.root.column != nil {
		return &rows.Columns[e.expression.Inputs[0]], nil
	}
	e.result.Reset(&e.expression.Type)
	e.cursor.rows = rows
	e.cursor.failure = nil
	for i := range rows.Len() {
		e.cursor.at = i
		e.cursor.turn++
		if e.store(e.root.eval()); e.cursor.failure != nil {
			return nil, e.cursor.failure
		}
	}
	return &e.result, nil
}
