package upgrade

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"testing"

	"daybook/test/helpers/oracle"
)

// table says in SQL what the lakes' configs make of a source table.
type table struct {
	query, where string
	// key is empty for a table that has none.
	key []string
	// hashed names the column under a hash mask.
	hashed string
}

var tables = map[string]table{
	"customers": {
		query: "SELECT id, name, phone, IF(email IS NULL, NULL, '***') AS email, vip, note, born FROM customers",
		key:   []string{"id"}, hashed: "phone",
	},
	"orders":   {query: "SELECT *, total * 0.1 AS tax FROM orders", where: "status <> 'draft'", key: []string{"id"}},
	"cards":    {query: "SELECT * FROM cards", key: []string{"number"}, hashed: "number"},
	"visits":   {query: "SELECT * FROM visits"},
	"products": {query: "SELECT * FROM products", key: []string{"id"}},
	"coupons":  {query: "SELECT * FROM coupons", key: []string{"id"}},
	"sales": {
		query: "SELECT *, 'shop.sales_0' AS shard FROM sales_0 UNION ALL SELECT *, 'shop.sales_1' FROM sales_1",
		key:   []string{"id", "shard"},
	},
}

// record is a row by the names of its columns. It has NULL in any column that it lacks.
type record map[string]oracle.Value

func text(s string) oracle.Value { return oracle.Value{Kind: oracle.String, Text: s} }

func (r record) with(column string, value oracle.Value) record {
	copied := maps.Clone(r)
	copied[column] = value
	return copied
}

func (r record) row(columns []string) oracle.Row {
	row := make(oracle.Row, len(columns))
	for i, column := range columns {
		row[i] = r[column]
	}
	return row
}

func tableOf(columns []string, records []record) oracle.Table {
	result := oracle.Table{Columns: columns}
	for _, r := range records {
		result.Rows = append(result.Rows, r.row(columns))
	}
	return result
}

// contents are a table's rows at one moment, by key. In a table without one, each copy of a row has a number.
type contents struct {
	columns []string
	rows    map[string]record
}

func (c contents) records() []record { return slices.Collect(maps.Values(c.rows)) }

// contents gives the rows of one of the tables that meet a condition.
func (s *source) contents(t *testing.T, name, where string) contents {
	definition := tables[name]
	s.unlogged(t, fmt.Sprintf("CREATE OR REPLACE VIEW expected.%s AS %s", name, definition.query))
	selected := oracle.Select(t, s.DB, oracle.Query{Database: "expected", Table: name, Where: where})
	result := contents{columns: selected.Columns, rows: map[string]record{}}
	copies := map[string]int{}
	for _, row := range selected.Rows {
		r := record{}
		for i, column := range selected.Columns {
			r[column] = row[i]
			if column == definition.hashed {
				r[column] = hash(row[i])
			}
		}
		key := fmt.Sprint(r.row(definition.key))
		if len(definition.key) == 0 {
			copies[fmt.Sprint(row)]++
			key = fmt.Sprint(row, copies[fmt.Sprint(row)])
		}
		result.rows[key] = r
	}
	return result
}

func hash(value oracle.Value) oracle.Value {
	if value.Kind == oracle.Null {
		return value
	}
	mac := hmac.New(sha256.New, []byte(maskKey))
	mac.Write([]byte(value.Text))
	return text(hex.EncodeToString(mac.Sum(nil)))
}

// change is what one transaction did to one row. An insert has no before, and a delete no after.
type change struct {
	key, gtid     string
	before, after record
}

// difference gives the changes between two moments. A dropped column changes no row.
func difference(earlier, later contents, gtid string) []change {
	var changes []change
	for key, before := range earlier.rows {
		if later.rows[key] == nil {
			changes = append(changes, change{key: key, gtid: gtid, before: before})
		}
	}
	for key, after := range later.rows {
		before := earlier.rows[key]
		if before == nil || !slices.Equal(before.row(later.columns), after.row(later.columns)) {
			changes = append(changes, change{key: key, gtid: gtid, before: before, after: after})
		}
	}
	return changes
}

func (c change) op() string {
	switch {
	case c.before == nil:
		return "insert"
	case c.after == nil:
		return "delete"
	}
	return "update"
}
