package image

import (
	"testing"

	"daybook/internal/row"
)

// sample has a column of most forms: its type, its code and metadata in a table map, and a stored value.
var sample = []struct {
	t                     row.Type
	code, metadata, value string
}{
	{row.Type{Kind: row.Int, Name: "mediumint"}, "\x09", "", "\xff\xff\xff"},
	{row.Type{Kind: row.Decimal, Length: 4, Scale: 2}, "\xf6", "\x04\x02", "\x81\x02"},
	{row.Type{Kind: row.Decimal, Length: 20, Scale: 2}, "\xf6", "\x14\x02", "\x80\x00\x00\x00\x00\x00\x00\x01\x02"},
	{row.Type{Kind: row.Time, Scale: 3}, "\x13", "\x03", "\x7f\xff\xff\xff\xf6"},
	{row.Type{Kind: row.DateTime, Scale: 1}, "\x0c", "", "\x00\x00\x00\x00\x00\x01"},
	{row.Type{Kind: row.Timestamp}, "\x11", "\x00", "\x00\x00\x00\x01"},
	{row.Type{Kind: row.Bit, Length: 9}, "\x10", "\x01\x01", "\x01\x00"},
	{row.Type{Kind: row.Text, Name: "char", Length: 2, Charset: "utf16"}, "\xfe", "\xfe\x08", "\x02\x00a"},
	{row.Type{Kind: row.Text, Name: "inet6", Charset: "ascii"}, "\xfe", "\xfe\x10", "\x01\x20"},
	{row.Type{Kind: row.Binary, Name: "binary", Length: 3}, "\xfe", "\xfe\x03", "\x01a"},
	{row.Type{Kind: row.Binary, Name: "tinyblob"}, "\x8c", "\x01", "\x05\x89\x01\x4b\x04\x00"},
	{row.Type{Kind: row.Enum, Labels: []string{"a"}, Charset: "latin1"}, "\xfe", "\xf7\x01", "\x01"},
	{row.Type{Kind: row.Set, Labels: []string{"a", "b"}, Charset: "latin1"}, "\xfe", "\xf8\x01", "\x03"},
	{row.Type{Kind: row.JSON}, "\xf5", "\x04", "\x02\x00\x00\x00\x04\x01"},
}

func FuzzRows(f *testing.F) {
	table, count := &row.Table{}, string(rune(len(sample)))
	codes, metadata, image := "", "", "\x00\x00"
	for _, c := range sample {
		table.Columns = append(table.Columns, row.Column{Name: "c", Type: c.t, Nullable: true})
		codes, metadata, image = codes+c.code, metadata+c.metadata, image+c.value
	}
	tableMap := "\x01d\x00\x01t\x00" + count + codes + string(rune(len(metadata))) + metadata + "\xff\xff" +
		"\x01\x01\x00" + "\x02\x03\x3f\x00\x36" + "\x06\x03\x01\x01a" + "\x05\x05\x02\x01a\x01b"
	decode := func(tableMap, body []byte, update, partialJSON bool) (row.Changes, error) {
		m, err := ParseTableMap(tableMap)
		if err != nil {
			return row.Changes{}, err
		}
		plan, err := NewPlan(m, table, Dialect{MariaDB: true, Collations: map[int]string{63: "binary", 54: "utf16_general_ci"}})
		if err != nil {
			return row.Changes{}, err
		}
		e := Event{Op: row.Insert, Body: body, PartialJSON: partialJSON}
		if update {
			e.Op = row.Update
		}
		return new(Decoder).Decode(plan, e)
	}
	for _, body := range []struct {
		text                string
		update, partialJSON bool
	}{
		{"\xff\xff" + image, false, false},
		{"\xff\xff\xff\xff" + image + image, true, false},
		{"\xff\xff\x00\x20" + image + "\x01\x01\x00" + "\x06\x00\x00\x00\x00\x01$\x02\x04\x02", true, true},
	} {
		if _, err := decode([]byte(tableMap), []byte(count+body.text), body.update, body.partialJSON); err != nil {
			f.Fatalf("a seed is not sound: %v", err)
		}
		f.Add([]byte(tableMap), []byte(count+body.text), body.update, body.partialJSON)
	}
	f.Fuzz(func(t *testing.T, tableMap, body []byte, update, partialJSON bool) {
		changes, err := decode(tableMap, body, update, partialJSON)
		if err != nil {
			return
		}
		for i, v := range changes.Rows.Columns {
			if v.Len() != len(changes.Ops) || len(v.Ints)+len(v.Ends) != v.Len() {
				t.Errorf("column %d has %d values for %d rows", i, v.Len(), len(changes.Ops))
			}
		}
	})
}
