package cascade

import (
	"cmp"
	"slices"
	"strings"

	"daybook/internal/row"
)

// The server keeps a child's foreign keys pointed at their parent through a rename, and logs nothing of that.

// WithParentRenamed gives a child's definition once its parent has another name.
func WithParentRenamed(child *row.Table, from, to row.TableName) *row.Table {
	return withKeysTo(child, from, func(key *row.ForeignKey) { key.Parent = to })
}

// RenamedColumns gives the new name of each column that has one, by its old name in lower case.
func RenamedColumns(old, next *row.Table) map[string]string {
	renamed := map[string]string{}
	for _, column := range next.Columns {
		i := row.FindID(old.Columns, column.ID)
		if i >= 0 && old.Columns[i].Name != column.Name {
			renamed[strings.ToLower(old.Columns[i].Name)] = column.Name
		}
	}
	return renamed
}

// WithParentColumnsRenamed gives a child's definition once its parent's columns have what RenamedColumns gave.
func WithParentColumnsRenamed(child *row.Table, parent row.TableName, renamed map[string]string) *row.Table {
	return withKeysTo(child, parent, func(key *row.ForeignKey) {
		key.ParentColumns = slices.Clone(key.ParentColumns)
		for i, name := range key.ParentColumns {
			key.ParentColumns[i] = cmp.Or(renamed[strings.ToLower(name)], name)
		}
	})
}

func withKeysTo(child *row.Table, parent row.TableName, edit func(*row.ForeignKey)) *row.Table {
	next := *child
	next.ForeignKeys = slices.Clone(child.ForeignKeys)
	for i := range next.ForeignKeys {
		if next.ForeignKeys[i].Parent == parent {
			edit(&next.ForeignKeys[i])
		}
	}
	return &next
}
