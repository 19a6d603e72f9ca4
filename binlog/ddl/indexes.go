package ddl

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"daybook/internal/row"
)

func findIndex(indexes []row.Index, name string) int {
	return slices.IndexFunc(indexes, func(index row.Index) bool { return strings.EqualFold(index.Name, name) })
}

// applyKeys gives the new table its indexes and foreign keys.
func (ch *change) applyKeys(old, table *row.Table, slots []slot) {
	for _, t := range ch.constraintDrops { // any other name is that of a CHECK
		if findForeignKey(old.ForeignKeys, t.name) >= 0 {
			ch.foreignKeyDrops = append(ch.foreignKeyDrops, t)
		} else if i := findIndex(old.Indexes, t.name); i >= 0 && old.Indexes[i].Unique {
			ch.indexDrops = append(ch.indexDrops, t)
		}
	}
	ch.keepIndexes(old, table, slots)
	ch.keys = slices.DeleteFunc(ch.keys, func(key *keySpec) bool { return key.ifAbsent && ch.exists(key, old) })
	for i, key := range ch.keys {
		if key.foreignKey == nil || !ch.isServed(i, table) {
			ch.addIndex(key, old, table)
		}
	}
	ch.applyForeignKeys(old, table, slots)
	if i := findIndex(table.Indexes, primaryName); i >= 0 && !ch.unsure {
		for _, name := range table.Indexes[i].Columns {
			table.Columns[row.Find(table.Columns, name)].Nullable = false
		}
	}
}

// exists decides MariaDB's IF NOT EXISTS.
func (ch *change) exists(key *keySpec, old *row.Table) bool {
	ch.require(key.name != "" && findTarget(slices.Concat(ch.indexDrops, ch.foreignKeyDrops), key.name) < 0)
	if key.foreignKey != nil {
		exists := findForeignKey(old.ForeignKeys, key.name) >= 0
		ch.require(exists || findIndex(old.Indexes, key.name) < 0)
		return exists
	}
	return findIndex(old.Indexes, key.name) >= 0
}

// successor finds the column that takes an old one's place in keys. A column that is dropped and added again
// in one statement keeps its place.
func successor(slots []slot, name string) int {
	return slices.IndexFunc(slots, func(s slot) bool {
		if s.old != nil {
			return strings.EqualFold(s.old.Name, name)
		}
		return strings.EqualFold(s.Name, name)
	})
}

func (ch *change) keepIndexes(old, table *row.Table, slots []slot) {
	for _, t := range slices.Concat(ch.indexDrops, ch.indexRenames) {
		ch.require(t.ifExists || findIndex(old.Indexes, t.name) >= 0)
	}
	for _, index := range old.Indexes {
		if findTarget(ch.indexDrops, index.Name) >= 0 {
			continue
		}
		if i := findTarget(ch.indexRenames, index.Name); i >= 0 {
			index.Name = ch.indexRenames[i].to
		}
		names, retyped := index.Columns, table.Engine != old.Engine
		index.Columns = nil
		var parts []keyPart
		for _, name := range names {
			i := successor(slots, name)
			if i >= 0 {
				index.Columns, parts = append(index.Columns, slots[i].Name), append(parts, keyPart{column: slots[i].Name})
			}
			retyped = retyped || i < 0 || slots[i].old == nil || !reflect.DeepEqual(slots[i].Type, slots[i].old.Type)
		}
		if len(index.Columns)+index.Expressions == 0 {
			continue
		}
		if ch.mayHash(&index, table) && (retyped || index.Hashed) {
			// The server decides afresh, by the lengths of prefixes, which are not kept.
			long := ch.isLong(parts, table)
			ch.require(long == index.Hashed && (!long || !retyped))
		}
		table.Indexes = append(table.Indexes, index)
	}
}

func (ch *change) mayHash(index *row.Index, table *row.Table) bool {
	return ch.dialect.MariaDB && index.Unique && index.Name != primaryName && table.Engine != "memory"
}

// isLong reports whether MariaDB can keep a unique key only as a hash.
func (ch *change) isLong(parts []keyPart, table *row.Table) bool {
	const otherBytes = 32 // no type that is not a string is wider
	least, most, limit := 0, 0, 1000
	if table.Engine == "innodb" {
		limit = 3072
	}
	for _, part := range parts {
		t := &table.Columns[row.Find(table.Columns, part.column)].Type
		switch length := cmp.Or(part.prefix, t.Length); {
		case length == 0 && (blobSize(t) >= 0 || t.Kind == row.Binary && !strings.HasSuffix(t.Name, "binary")):
			return true
		case length > 0 && t.Kind == row.Text:
			least += length * row.MaxCharBytes(t.Charset)
		case t.Kind == row.Binary:
			least += length
		default:
			most += otherBytes
		}
	}
	ch.require(least+most <= limit || least > limit && table.Engine != "aria")
	return least > limit
}

func startsWith(columns, prefix []string) bool {
	return len(columns) >= len(prefix) && slices.EqualFunc(columns[:len(prefix)], prefix, strings.EqualFold)
}

// isServed reports whether another index makes that of the i-th new key, a foreign one, needless.
func (ch *change) isServed(i int, table *row.Table) bool {
	columns := ch.keys[i].foreignKey.Columns
	for j, other := range ch.keys {
		var whole []string
		for _, part := range other.parts {
			if part.prefix == 0 {
				whole = append(whole, part.column)
			} else {
				whole = append(whole, "")
			}
		}
		if !other.search && startsWith(whole, columns) && (other.foreignKey == nil || len(whole) > len(columns) || j > i) {
			return true
		}
	}
	return slices.ContainsFunc(table.Indexes, func(index row.Index) bool { return startsWith(index.Columns, columns) })
}

func (ch *change) addIndex(key *keySpec, old, table *row.Table) {
	index := row.Index{Name: key.name, Unique: key.unique}
	for _, part := range key.parts {
		if part.column == "" {
			index.Expressions++
		} else if i := row.Find(table.Columns, part.column); i >= 0 {
			index.Columns = append(index.Columns, table.Columns[i].Name)
		} else {
			ch.unsure = true
			return
		}
	}
	if index.Name == "" {
		index.Name = ch.indexName(&index, old, table)
	}
	if ch.mayHash(&index, table) {
		ch.require(index.Expressions == 0)
		index.Hashed = !ch.unsure && (key.hash || ch.isLong(key.parts, table))
	}
	if i := findIndex(table.Indexes, index.Name); i >= 0 {
		// The server found the name free, so this was an index that it had made for a foreign key and since removed.
		ch.require(!table.Indexes[i].Unique && table.Indexes[i].Expressions == 0)
		table.Indexes = slices.Delete(table.Indexes, i, i+1)
	}
	table.Indexes = append(table.Indexes, index)
}

// indexName gives the name that the server makes up.
func (ch *change) indexName(index *row.Index, old, table *row.Table) string {
	base := "functional_index"
	if index.Expressions == 0 {
		base = index.Columns[0]
	}
	ch.require(len(base) < 60) // longer ones are cut
	for name, n := base, 2; ; name, n = base+"_"+strconv.Itoa(n), n+1 {
		i := findIndex(table.Indexes, name)
		reserved := index.Expressions > 0 && slices.ContainsFunc(ch.keys, func(k *keySpec) bool { return strings.EqualFold(k.name, name) })
		if i < 0 && !reserved && !strings.EqualFold(name, primaryName) {
			return name
		}
		// The server silently removes an index that it made for a foreign key once another serves, which frees the
		// name. The catalogue does not tell such an index from one that was asked for.
		ch.require(i < 0 || !mayBeGone(i, index, old, table))
	}
}

// mayBeGone reports whether the i-th index may be one that the server made for a foreign key, and no longer has once
// another is added.
func mayBeGone(i int, added *row.Index, old, table *row.Table) bool {
	index := table.Indexes[i]
	if index.Unique {
		return false
	}
	isItsKey := func(key row.ForeignKey) bool { return slices.EqualFunc(key.Columns, index.Columns, strings.EqualFold) }
	if slices.ContainsFunc(old.ForeignKeys, isItsKey) {
		return true
	}
	// Its own foreign key may have been dropped. That is worth a re-read only for the name of an index that may come
	// to identify the rows.
	serves := func(other row.Index) bool {
		return other.Name != index.Name && startsWith(other.Columns, index.Columns)
	}
	return added.Unique && len(old.ForeignKeys) > 0 && (serves(*added) || slices.ContainsFunc(table.Indexes, serves))
}
