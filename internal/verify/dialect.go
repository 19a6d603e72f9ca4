package verify

import (
	"slices"
	"strings"

	"daybook/internal/row"
	"daybook/router"
	"daybook/writers/text"
)

// dialect is one way in which the other tool may have written a table: which columns, and how they are spelled.
type dialect struct {
	text text.Options
	// fields are those of each of its rows, in order.
	fields []field
	// omitted names the partition's columns that cannot be compared.
	omitted []string
	// masks masks a value as the config does.
	masks *router.Route
}

type field struct {
	// Column has the type in which the other tool read it.
	row.Column
	// compared is false where the partition has no such column.
	compared bool
	// mask is the method that makes its value the partition's, or "".
	mask string
}

// dialects lists the ways to try, the likeliest first. Sqoop writes the partition's columns or all of the table's.
// It masks nothing and escapes nothing, and a flag of its JDBC driver says how it spells a TINYINT(1). The files
// may also be a lake's own.
func (d *Day) dialects(table *Table) []*dialect {
	sqoops := d.Text
	if !d.IsText || sqoops.Special == "escape" {
		sqoops.Special = "raw"
	}
	shapes := [][]field{table.landedFields()}
	selected := table.selectedFields()
	isSame := slices.EqualFunc(selected, shapes[0], func(a, b field) bool { return a.Name == b.Name && a.compared == b.compared })
	if !isSame && slices.ContainsFunc(selected, func(f field) bool { return f.compared }) {
		shapes = append(shapes, selected)
	}

	var dialects []*dialect
	for _, fields := range shapes {
		sqoops.TinyIntAsNumber = false
		dialects = append(dialects, table.dialect(sqoops, fields))
		if slices.ContainsFunc(fields, func(f field) bool { return f.Type.Kind == row.Int && sqoops.IsBoolean(&f.Type) }) {
			sqoops.TinyIntAsNumber = true
			dialects = append(dialects, table.dialect(sqoops, fields))
		}
	}
	if d.IsText && (d.Text.Special == "escape" || !dialects[0].isVerbatim()) {
		dialects = append(dialects, table.dialect(d.Text, table.publishedFields()))
	}
	return dialects
}

// publishedFields are the partition's columns as the lake has them.
func (t *Table) publishedFields() []field {
	fields := make([]field, len(t.Columns))
	for i := range t.Columns {
		_, mayShow := t.maskOf(&t.Columns[i])
		fields[i] = field{Column: t.Columns[i], compared: mayShow}
	}
	return fields
}

// landedFields are the partition's columns before any mask.
func (t *Table) landedFields() []field {
	fields := t.publishedFields()
	for i := range fields {
		f := &fields[i]
		f.mask, _ = t.maskOf(&f.Column)
		if source := row.Find(t.SourceColumns, f.Name); source >= 0 && f.mask != "" && !router.IsComputed(f.Column) {
			f.Type = t.SourceColumns[source].Type
		}
	}
	return fields
}

// selectedFields are what SELECT * gives.
func (t *Table) selectedFields() []field {
	var fields []field
	for _, column := range t.SourceColumns {
		if column.Invisible {
			continue
		}
		f := field{Column: column}
		if i := row.Find(t.Columns, column.Name); i >= 0 && !router.IsComputed(t.Columns[i]) {
			f.mask, f.compared = t.maskOf(&t.Columns[i])
		}
		fields = append(fields, f)
	}
	return fields
}

func (t *Table) dialect(spelling text.Options, fields []field) *dialect {
	d := &dialect{text: spelling, fields: fields, masks: t.Routes[0]}
	for _, column := range t.Columns {
		isCompared := func(f field) bool { return f.compared && f.mask != "redact" && strings.EqualFold(f.Name, column.Name) }
		if !slices.ContainsFunc(fields, isCompared) {
			d.omitted = append(d.omitted, column.Name)
		}
	}
	return d
}

// maskOf gives the mask on one of the partition's columns. mayShow is false if the config hides more than that.
func (t *Table) maskOf(column *row.Column) (method string, mayShow bool) {
	for _, route := range t.Routes {
		if method, mayShow = route.StoredMask(column); !mayShow {
			return "", false
		}
	}
	return method, true
}

// IsHashed reports whether a column is a hash, so that it takes the mask key to compare it.
func (t *Table) IsHashed() bool {
	return slices.ContainsFunc(t.Columns, func(column row.Column) bool {
		method, _ := t.maskOf(&column)
		return method == "hash"
	})
}

// isVerbatim reports whether their rows are compared as they are. They then need not be taken apart into fields,
// which raw line breaks and delimiters make uncertain.
func (d *dialect) isVerbatim() bool {
	return !slices.ContainsFunc(d.fields, func(f field) bool { return !f.compared || f.mask != "" })
}

// omissions ends a table's verdict.
func (d *dialect) omissions() string {
	if len(d.omitted) == 0 {
		return ""
	}
	return " (without the values of " + printable(strings.Join(d.omitted, ", ")) + ")"
}
