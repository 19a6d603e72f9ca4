package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"daybook/internal/row"
)

const database = "shop"

func nameOf(table string) row.TableName { return row.TableName{Database: database, Table: table} }

// record is one row, by its columns' names. It is replaced rather than changed.
type record map[string]int64

func (r record) with(column string, value int64) record {
	changed := maps.Clone(r)
	changed[column] = value
	return changed
}

// spell gives the row's values in these columns as one line.
func (r record) spell(columns []string) string {
	var cells []string
	for _, column := range columns {
		if value, isSet := r[column]; isSet {
			cells = append(cells, fmt.Sprint(column, "=", value))
		} else {
			cells = append(cells, column+"=NULL")
		}
	}
	return strings.Join(cells, " ")
}

// table is a table of the model. Every column is an INT NOT NULL. A column named id is the primary key, and one named
// order_id refers to orders with ON DELETE CASCADE.
type table struct {
	columns []string
	rows    []record
}

func (t table) hasKey() bool { return slices.Contains(t.columns, "id") }

// lines spells the rows in an order that does not depend on how they came.
func (t table) lines() []string {
	lines := []string{}
	for _, r := range t.rows {
		lines = append(lines, r.spell(t.columns))
	}
	slices.Sort(lines)
	return lines
}

// find gives the position of the row with r's key, or without a key that of an equal row, or -1.
func (t table) find(r record) int {
	return slices.IndexFunc(t.rows, func(other record) bool {
		if t.hasKey() {
			return other["id"] == r["id"]
		}
		return other.spell(t.columns) == r.spell(t.columns)
	})
}

// put adds a row, in place of any with the same key.
func (t *table) put(r record) {
	if t.hasKey() {
		t.remove(r)
	}
	t.rows = append(slices.Clip(t.rows), r)
}

func (t *table) remove(r record) {
	if i := t.find(r); i >= 0 {
		t.rows = slices.Delete(slices.Clone(t.rows), i, i+1)
	}
}

func (t table) createStatement(name string) string {
	var parts []string
	for _, column := range t.columns {
		parts = append(parts, column+" INT NOT NULL")
	}
	if t.hasKey() {
		parts = append(parts, "PRIMARY KEY (id)")
	}
	return fmt.Sprintf("CREATE TABLE %s (%s)", name, strings.Join(parts, ", "))
}

// definition is what the catalogue says of the table.
func (t table) definition(name string) *row.Table {
	definition := &row.Table{Name: nameOf(name), Engine: "innodb", Collation: collation}
	for _, column := range t.columns {
		definition.Columns = append(definition.Columns, row.Column{Name: column, Type: row.Type{Kind: row.Int, Name: "int"}})
	}
	if t.hasKey() {
		definition.Indexes = []row.Index{{Name: "PRIMARY", Columns: []string{"id"}, Unique: true}}
	}
	if slices.Contains(t.columns, "order_id") {
		definition.ForeignKeys = []row.ForeignKey{
			{Name: "of_order", Columns: []string{"order_id"}, Parent: nameOf("orders"), ParentColumns: []string{"id"}, OnDelete: "CASCADE"},
		}
	}
	return definition
}

// fits reports whether a definition has the table's columns.
func (t table) fits(definition *row.Table) bool {
	return slices.EqualFunc(t.columns, definition.Columns, func(name string, column row.Column) bool { return name == column.Name })
}

func (t table) batch(definition *row.Table) *row.Batch {
	batch := row.NewBatch(definition.Columns)
	for _, r := range t.rows {
		for i, column := range t.columns {
			batch.Columns[i].AppendInt(r[column])
		}
	}
	return batch
}
