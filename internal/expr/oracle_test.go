package expr

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"daybook/internal/row"
)

const (
	outOfRangeCode = 1690
)

// agree fails unless the server gives what the expression does, for every row.
func (tb *table) agree(t *testing.T, text string, e *Expression) {
	t.Helper()
	query := "SELECT " + text + " FROM " + tb.name + " WHERE id BETWEEN %d AND %d ORDER BY id"
	switch {
	case e.condition:
		query = "SELECT id FROM " + tb.name + " WHERE id BETWEEN %d AND %d AND (" + text + ") ORDER BY id"
	case e.Type.Kind == row.Double:
		query = strings.Replace(query, text, "("+text+") + 0e0", 1) // shows all the digits of a FLOAT
	}
	if difference := tb.differ(t, e.NewEvaluator(), query, 0, tb.rows.Len()); difference != "" {
		t.Errorf("%s (condition: %t): %s", text, e.condition, difference)
	}
}

// differ describes the first difference in some rows. It halves them until each failure has a row to itself.
func (tb *table) differ(t *testing.T, evaluator *Evaluator, query string, first, end int) string {
	e, rows := evaluator.expression, row.NewBatch(tb.columns)
	rows.AppendRange(tb.rows, first, end)
	got, ourErr := evaluator.Evaluate(rows)
	want, types, err := tb.query(t.Context(), strings.Replace(query, "BETWEEN %d AND %d", fmt.Sprintf("BETWEEN %d AND %d", first, end-1), 1))
	if serverErr := new(mysql.MySQLError); err != nil && (!errors.As(err, &serverErr) || serverErr.Number != outOfRangeCode) {
		return err.Error()
	}
	if err != nil || ourErr != nil {
		return tb.differInFailure(t, evaluator, query, first, end, ourErr, err)
	}
	if !e.condition && !sameType(&e.Type, types[0]) {
		_, scale, _ := types[0].DecimalSize()
		return fmt.Sprintf("the type is %+v, want %s with scale %d", e.Type, types[0].DatabaseTypeName(), scale)
	}
	for i := range end - first {
		ours, theirs := tb.spell(&e.Type, got, i), "0"
		if !e.condition {
			theirs = canonical(&e.Type, want[i][0])
		} else if len(want) > 0 && digitsOf(string(want[0][0])) == first+i {
			theirs, want = "1", want[1:]
		}
		if ours != theirs {
			return fmt.Sprintf("got %q, want %q for%s", ours, theirs, tb.inputs(e, first+i))
		}
	}
	return ""
}

func (tb *table) differInFailure(t *testing.T, evaluator *Evaluator, query string, first, end int, ours, theirs error) string {
	if middle := (first + end) / 2; middle > first {
		if difference := tb.differ(t, evaluator, query, first, middle); difference != "" {
			return difference
		}
		return tb.differ(t, evaluator, query, middle, end)
	}
	// Where SELECT drops digits or shows more than a column holds, storing the value fails.
	tooWide := errors.Is(ours, errDecimalRange) && evaluator.expression.Type.Length == maxDigits
	if ours != nil && theirs != nil || tooWide || tb.lazy {
		return ""
	}
	return fmt.Sprintf("got error %v, want %v for%s", ours, theirs, tb.inputs(evaluator.expression, first))
}

func (tb *table) inputs(e *Expression, i int) (text string) {
	for _, c := range e.Inputs {
		text += fmt.Sprintf(" %s=%q", tb.columns[c].Name, tb.spell(&tb.columns[c].Type, &tb.rows.Columns[c], i))
	}
	return text
}

func (tb *table) spell(t *row.Type, v *row.Vector, i int) string {
	switch {
	case v.Nulls[i]:
		return canonical(t, nil)
	case t.Kind == row.Timestamp && v.Ints[i] != 0:
		return canonical(t, time.UnixMicro(v.Ints[i]).In(tb.zone).AppendFormat(nil, "2006-01-02 15:04:05.999999"))
	case t.Kind == row.Double:
		return canonical(t, row.AppendDouble(nil, math.Float64frombits(uint64(v.Ints[i]))))
	}
	return canonical(t, row.AppendText([]byte{}, t, v, i))
}

// canonical drops the zeros that a column of the type would put back.
func canonical(t *row.Type, value []byte) string {
	text := string(value)
	switch {
	case value == nil:
		return "(NULL)"
	case t.Kind > row.Decimal:
		return text
	case t.Kind == row.Double:
		f, _ := strconv.ParseFloat(text, 64)
		text = fmt.Sprint(f)
	case strings.Contains(text, "."):
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if text == "-0" {
		return "0"
	}
	return strings.TrimSuffix(text, " 00:00:00")
}

// sameType allows an integer for a decimal without a scale and the reverse, as versions differ in that.
func sameType(ours *row.Type, theirs *sql.ColumnType) bool {
	name := theirs.DatabaseTypeName()
	_, scale, _ := theirs.DecimalSize()
	switch {
	case name == "NULL":
		return true
	case strings.HasSuffix(name, "INT"), name == "YEAR":
		return ours.Kind == row.Int || ours.Kind == row.Decimal && ours.Scale == 0
	case name == "DECIMAL":
		return (ours.Kind == row.Int || ours.Kind == row.Decimal) && int64(ours.Scale) >= scale
	case strings.HasSuffix(name, "BINARY"), strings.HasSuffix(name, "BLOB"):
		return ours.Kind == row.Binary
	case strings.HasSuffix(name, "CHAR"), strings.HasSuffix(name, "TEXT"):
		return ours.Kind == row.Text
	}
	return strings.EqualFold(name, ours.Name)
}
