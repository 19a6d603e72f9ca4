package cascade

import "daybook/internal/row"

// Change says whether rows that a foreign key refers to were deleted, and whether they were given new values.
type Change func(*row.ForeignKey) (deleted, updated bool)

// AnyChange stands for a change of which nothing is known.
func AnyChange(*row.ForeignKey) (deleted, updated bool) { return true, true }

// ChangeOf describes one event of the log. rows has the event's rows under the definition, and is nil where they
// are not known. An update is a row with the earlier values, and then one with the new.
func ChangeOf(op row.Op, definition *row.Table, rows *row.Batch) Change {
	return func(key *row.ForeignKey) (deleted, updated bool) {
		return op == row.Delete, op == row.Update && key.OnUpdate != "" && changesAny(definition, rows, key.ParentColumns)
	}
}

func changesAny(definition *row.Table, rows *row.Batch, columns []string) bool {
	if rows == nil {
		return true
	}
	for _, name := range columns {
		column := row.Find(definition.Columns, name)
		if column < 0 {
			return true
		}
		for i := 0; i < rows.Len(); i += 2 {
			if !rows.Columns[column].Equal(i, i+1) {
				return true
			}
		}
	}
	return false
}
