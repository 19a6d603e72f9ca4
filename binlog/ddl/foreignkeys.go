package ddl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"daybook/internal/row"
)

func findForeignKey(keys []row.ForeignKey, name string) int {
	return slices.IndexFunc(keys, func(key row.ForeignKey) bool { return strings.EqualFold(key.Name, name) })
}

func (ch *change) addsUnnamedForeignKey() bool {
	return slices.ContainsFunc(ch.keys, func(key *keySpec) bool { return key.foreignKey != nil && key.foreignKey.Name == "" })
}

func (ch *change) applyForeignKeys(old, table *row.Table, slots []slot) {
	if table.Engine != "innodb" { // other engines accept foreign keys and keep none
		return
	}
	for _, t := range ch.foreignKeyDrops {
		ch.require(t.ifExists || findForeignKey(old.ForeignKeys, t.name) >= 0)
	}
	prefix := table.Name.Table + foreignKeyInfix
	last, lastKept := 0, 0
	for _, key := range old.ForeignKeys {
		n := 0
		if suffix, ok := strings.CutPrefix(key.Name, prefix); ok {
			n = number(suffix)
		}
		if last = max(last, n); findTarget(ch.foreignKeyDrops, key.Name) >= 0 {
			continue
		}
		lastKept = max(lastKept, n)
		key.Columns, key.ParentColumns = ch.follow(key.Columns, slots), slices.Clone(key.ParentColumns)
		if key.Parent == table.Name {
			key.ParentColumns = ch.follow(key.ParentColumns, slots)
		}
		table.ForeignKeys = append(table.ForeignKeys, key)
	}
	for _, spec := range ch.keys {
		if spec.foreignKey == nil {
			continue
		}
		key := ch.newForeignKey(*spec.foreignKey, table)
		if key.Name == "" {
			last++
			key.Name = prefix + strconv.Itoa(last)
			// Whether a dropped key's number is used again depends on how the server chose to alter the table.
			lastKept++
			ch.require(last == lastKept || !ch.dialect.MariaDB && ch.version() >= 80000)
		} else {
			ch.require(!strings.HasPrefix(key.Name, prefix) || !ch.addsUnnamedForeignKey())
		}
		table.ForeignKeys = append(table.ForeignKeys, key)
	}
}

// follow gives the new names of old columns.
func (ch *change) follow(names []string, slots []slot) []string {
	names = slices.Clone(names)
	for n, name := range names {
		i := successor(slots, name)
		if ch.require(i >= 0); i >= 0 {
			names[n] = slots[i].Name
		}
	}
	return names
}

func (ch *change) newForeignKey(key row.ForeignKey, table *row.Table) row.ForeignKey {
	key.Parent.Database = cmp.Or(key.Parent.Database, table.Name.Database)
	parent := table
	if key.Parent != table.Name {
		parent, _ = ch.catalog.Table(key.Parent)
	}
	if key.ParentColumns == nil && parent != nil && !ch.dialect.MariaDB {
		if i := findIndex(parent.Indexes, primaryName); i >= 0 {
			key.ParentColumns = parent.Indexes[i].Columns
		}
	}
	ch.require(len(key.ParentColumns) == len(key.Columns))
	key.Columns, key.ParentColumns = spelledAsIn(table, key.Columns), spelledAsIn(parent, key.ParentColumns)
	return key
}

// spelledAsIn gives names in the letter case of a table's columns, as far as those are known.
func spelledAsIn(table *row.Table, names []string) []string {
	names = slices.Clone(names)
	for n := 0; table != nil && n < len(names); n++ {
		if i := row.Find(table.Columns, names[n]); i >= 0 {
			names[n] = table.Columns[i].Name
		}
	}
	return names
}
