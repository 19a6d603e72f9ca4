package envelope

import (
	"strconv"
	"strings"

	"daybook/internal/row"
	"daybook/writers"
)

// canal writes flat messages of one row each, with their members in alphabetical order.
type canal struct {
	*Encoder
	keyFields, valueFields fields
	codes                  []jdbcCode
	// labelFields are the ENUM and SET columns, and labelNumbers their labels' positions.
	labelFields  fields
	labelNumbers []labelNumbers
	// The parts of a message that do not change.
	database, mysqlTypes, keyNames, table, truncation string
}

func newCanal(e *Encoder, stream *writers.Stream) dialect {
	c := &canal{
		Encoder:     e,
		keyFields:   newFields(stream, keyPositions(stream), e.canalSpeller),
		valueFields: newFields(stream, valuePositions(stream), e.canalSpeller),
		database:    `,"database":` + quote(stream.Source.Database) + `,"es":`,
		table:       `,"table":` + quote(stream.Source.Table) + `,"ts":`,
	}
	var types, names []string
	for _, f := range c.valueFields {
		t := &f.column.Type
		types = append(types, f.label+quote(declaration(t)))
		c.codes = append(c.codes, newJDBCCode(&f))
		if t.Kind == row.Enum || t.Kind == row.Set {
			c.labelFields, c.labelNumbers = append(c.labelFields, f), append(c.labelNumbers, numberLabels(t))
		}
	}
	for _, f := range c.keyFields {
		names = append(names, quote(f.column.Name))
	}
	keyNames := "null"
	if len(names) > 0 {
		keyNames = "[" + strings.Join(names, ",") + "]"
	}
	c.mysqlTypes = `,"isDdl":false,"mysqlType":{` + strings.Join(types, ",") + `},"old":`
	c.keyNames = `,"pkNames":` + keyNames + `,"sql":"","sqlType":{`
	statement := "TRUNCATE TABLE " + identifier(stream.Source.Database) + "." + identifier(stream.Source.Table)
	c.truncation = `,"isDdl":true,"mysqlType":null,"old":null,"pkNames":null,"sql":` + quote(statement) + `,"sqlType":null`
	return c
}

func identifier(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (c *canal) encode(rows *row.Batch, event *writers.Event, emit func(*Record) error) error {
	const none = writers.NoRow
	switch event.Action {
	case writers.SnapshotBegin, writers.SnapshotEnd:
		return nil
	case writers.Truncate:
		c.record = Record{}
		dst := c.appendIdentity(append(c.value[:0], `{"data":null`...), event)
		return emit(c.finish(append(dst, c.truncation...), "TRUNCATE"))
	}
	if err := c.checkLabels(rows, event); err != nil {
		return err
	}
	switch event.Action {
	case writers.Delete:
		return emit(c.message(rows, event, "DELETE", event.Before, none))
	case writers.Update:
		if !event.KeyChanged || len(c.keyFields) == 0 {
			return emit(c.message(rows, event, "UPDATE", event.After, event.Before))
		}
		if err := emit(c.message(rows, event, "DELETE", event.Before, none)); err != nil {
			return err
		}
	}
	return emit(c.message(rows, event, "INSERT", event.After, none))
}

func (c *canal) message(rows *row.Batch, event *writers.Event, kind string, data, old int) *Record {
	c.record = Record{}
	if len(c.keyFields) > 0 {
		c.key = c.keyFields.appendObject(c.key[:0], rows, data)
		c.record.Route = c.key
	}
	dst := append(c.valueFields.appendObject(append(c.value[:0], `{"data":[`...), rows, data), ']')
	if dst = append(c.appendIdentity(dst, event), c.mysqlTypes...); old == writers.NoRow {
		dst = append(dst, "null"...)
	} else {
		dst = append(c.valueFields.appendChanged(append(dst, '['), rows, old, data), ']')
	}
	dst = append(dst, c.keyNames...)
	for i := range c.codes {
		dst = append(dst, c.codes[i].member(rows, data)...)
	}
	return c.finish(closeWith(dst, '}'), kind)
}

func (c *canal) appendIdentity(dst []byte, event *writers.Event) []byte {
	dst = append(strconv.AppendInt(append(dst, c.database...), event.Time.UnixMilli(), 10), `,"gtid":"`...)
	if event.Origin != nil {
		dst = append(dst, event.Origin.GTID...)
	}
	return strconv.AppendInt(append(dst, `","id":`...), event.Version, 10)
}

func (c *canal) finish(dst []byte, kind string) *Record {
	dst = strconv.AppendInt(append(dst, c.table...), c.now().UnixMilli(), 10)
	c.value = append(append(append(dst, `,"type":"`...), kind...), `"}`...)
	c.record.Value = c.value
	return &c.record
}
