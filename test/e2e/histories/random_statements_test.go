package histories

import (
	"fmt"
	"slices"
	"strings"
)

type column struct {
	name string
	columnType
	generated bool
}

// table is as much of a definition as it takes to write statements that the server will mostly accept. Beside
// these columns it has stamp, which every write sets to a new number.
type table struct {
	name    string
	columns []column
	exists  bool
}

func (r *randomHistory) newColumn(t columnType) column {
	return column{name: fmt.Sprintf("c%d", r.next()), columnType: t}
}

func (r *randomHistory) define(c column) string {
	text := c.name + " " + c.sql
	if c.sql == "GEOMETRY" || c.sql == "JSON" {
		return text
	}
	text += pick(r.dice, " NULL", " NULL", " NOT NULL")
	if !c.noDefault && r.oneIn(2) {
		text += " DEFAULT " + c.literal()
	}
	return text
}

func (r *randomHistory) create(t *table) {
	for attempts := 0; !t.exists && attempts < 20; attempts++ {
		t.columns = nil
		var parts, key []string
		kind := pick(r.dice, "PRIMARY KEY", "PRIMARY KEY", "PRIMARY KEY", "UNIQUE", "nullable", "")
		for range pick(r.dice, 1, 1, 2) {
			c := r.newColumn(r.keyType())
			t.columns, key = append(t.columns, c), append(key, c.name)
			parts = append(parts, c.name+" "+c.sql+map[bool]string{false: " NOT NULL"}[kind == "nullable"])
		}
		for range 1 + r.IntN(6) {
			c := r.newColumn(r.anyType())
			t.columns, parts = append(t.columns, c), append(parts, r.define(c))
		}
		parts = append(parts, "stamp INT")
		r.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		if kind != "" {
			parts = append(parts, strings.Replace(kind, "nullable", "UNIQUE", 1)+" ("+strings.Join(key, ", ")+")")
		}
		t.exists = r.try("CREATE TABLE %s (%s) ENGINE=%s CHARACTER SET %s", t.name, strings.Join(parts, ", "),
			pick(r.dice, "InnoDB", "InnoDB", "InnoDB", "MyISAM"), pick(r.dice, charsets...))
	}
	r.insert(t, 8)
}

func (t *table) writable() []column {
	return slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return c.generated })
}

func (r *randomHistory) value(c column) string {
	if r.oneIn(8) {
		return "NULL"
	}
	return c.literal()
}

func (r *randomHistory) insert(t *table, count int) {
	names, columns := "stamp", t.writable()
	for _, c := range columns {
		names += ", " + c.name
	}
	var rows []string
	for range count {
		row := fmt.Sprint(r.next())
		for _, c := range columns {
			row += ", " + r.value(c)
		}
		for range pick(r.dice, 1, 1, 1, 2) {
			rows = append(rows, "("+row+")")
		}
	}
	r.try(pick(r.dice, "INSERT IGNORE %s (%s) VALUES %s", "REPLACE %s (%s) VALUES %s",
		"INSERT IGNORE %s (%s) VALUES %s ON DUPLICATE KEY UPDATE stamp = VALUES(stamp)"), t.name, names, strings.Join(rows, ", "))
}

func (r *randomHistory) write(t *table) {
	some := fmt.Sprintf("stamp %% 4 = %d LIMIT %d", r.IntN(4), 1+r.IntN(4))
	switch columns := t.writable(); r.IntN(5) {
	case 0, 1:
		r.insert(t, 1+r.IntN(4))
	case 2:
		r.try("DELETE FROM %s WHERE %s", t.name, some)
	default:
		c := pick(r.dice, columns...)
		value := r.value(c)
		if c.sql == "JSON" && r.oneIn(2) {
			value = fmt.Sprintf(pick(r.dice, "JSON_SET(%s, '$[0]', %s)", "JSON_REPLACE(%s, '$[0].k', %s)"), c.name, r.json(0))
		}
		r.try("UPDATE IGNORE %s SET stamp = %d, %s = %s WHERE %s", t.name, r.next(), c.name, value, some)
	}
}

// transact writes alone, or in a transaction of which some or all may be undone.
func (r *randomHistory) transact(t *table) {
	var steps []string
	switch xid := fmt.Sprintf("'%s-%d'", r.database, r.next()); r.IntN(8) {
	case 0:
		steps = []string{"BEGIN", "", "", pick(r.dice, "COMMIT", "ROLLBACK")}
	case 1:
		steps = []string{"BEGIN", "", "SAVEPOINT s", "", "ROLLBACK TO s", "", "COMMIT"}
	case 2:
		steps = []string{"XA START " + xid, "", "XA END " + xid, "XA PREPARE " + xid, pick(r.dice, "XA COMMIT ", "XA ROLLBACK ") + xid}
	default:
		steps = []string{""}
	}
	for _, step := range steps {
		if step == "" {
			r.write(t)
		} else {
			r.try("%s", step)
		}
	}
}

// clause gives one clause of an ALTER TABLE, and the columns after it.
func (r *randomHistory) clause(columns []column) (string, []column) {
	columns = slices.Clone(columns)
	i := r.IntN(len(columns))
	old, place := columns[i], pick(r.dice, "", "", " FIRST", " AFTER stamp")
	switch kind := r.IntN(14); {
	case kind < 3 || old.generated && kind > 4:
		c := r.newColumn(r.anyType())
		return "ADD " + r.define(c) + place, append(columns, c)
	case kind < 5 && i > 0:
		return "DROP " + old.name, slices.Delete(columns, i, i+1)
	case kind < 7:
		columns[i].name = fmt.Sprintf("c%d", r.next())
		return "CHANGE " + old.name + " " + r.define(columns[i]) + place, columns
	case kind < 10:
		columns[i].columnType = r.typeOf(old.family)
		return "MODIFY " + r.define(columns[i]) + place, columns
	case kind == 10 && old.family < 3:
		columns[i].columnType = r.typeOf(pick(r.dice, 0, 2, 7))
		return "MODIFY " + r.define(columns[i]), columns
	case kind == 11 && old.inKey:
		return pick(r.dice, "DROP PRIMARY KEY", "ADD PRIMARY KEY ("+old.name+")", "DROP PRIMARY KEY, ADD PRIMARY KEY ("+old.name+", stamp)"), columns
	case kind == 12:
		c := column{name: fmt.Sprintf("c%d", r.next()), generated: true}
		return "ADD " + c.name + " BIGINT AS (stamp * 3) " + pick(r.dice, "VIRTUAL", "STORED"), append(columns, c)
	}
	convert := "CONVERT TO CHARACTER SET " + pick(r.dice, "utf8mb4", pick(r.dice, charsets...))
	// The server does not convert labels but reads their bytes anew, and then contradicts itself on what they are.
	if slices.ContainsFunc(columns, func(c column) bool { return strings.Contains(c.sql, "大") || strings.Contains(c.sql, "é") }) {
		convert = "FORCE"
	}
	return pick(r.dice, convert, "ADD INDEX (stamp)", "FORCE", "ENGINE=InnoDB", "DEFAULT CHARACTER SET "+pick(r.dice, charsets...)), columns
}

func (r *randomHistory) alter(name string, columns []column) []column {
	text, next := r.clause(columns)
	if r.oneIn(3) {
		var second string
		second, next = r.clause(next)
		text += ", " + second
	}
	if r.try("ALTER TABLE %s %s", name, text) {
		return next
	}
	return columns
}

func (r *randomHistory) redefine(t *table) {
	switch r.IntN(16) {
	case 0:
		r.try("TRUNCATE %s", t.name)
	case 1:
		t.exists = !r.try("DROP TABLE %s", t.name)
	case 2:
		names := "stamp"
		for _, c := range t.writable() {
			names += ", " + c.name
		}
		r.try("CREATE TABLE ghost LIKE %s", t.name)
		r.try("INSERT IGNORE ghost (%s) SELECT %[1]s FROM %s", names, t.name)
		t.columns = r.alter("ghost", t.columns)
		r.try("RENAME TABLE %s TO old, ghost TO %[1]s", t.name)
		r.try("DROP TABLE old")
	default:
		t.columns = r.alter(t.name, t.columns)
	}
}
