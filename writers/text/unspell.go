package text

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"time"

	"daybook/internal/row"
)

// AsMySQL turns a field that is not NULL and has no escapes back into what row.AppendText gives for its value. A
// field that is no value of the type is returned as it is.
func (o *Options) AsMySQL(t *row.Type, field []byte) []byte {
	if o.Alphabet(t) == "" {
		return field
	}
	plain, ok := o.undoSpelling(t, field)
	var value row.Vector
	value.Reset(t)
	if !ok || value.AppendParsed(t, plain) != nil {
		return field
	}
	return row.AppendText(nil, t, &value, 0)
}

// undoSpelling gives a field as MySQL sends it to a session in UTC.
func (o *Options) undoSpelling(t *row.Type, field []byte) (plain []byte, ok bool) {
	switch {
	case o.IsBoolean(t):
		var digit byte
		if string(field) == "true" {
			digit = 1
		}
		if t.Kind == row.Int {
			digit += '0'
		}
		return []byte{digit}, string(field) == "true" || string(field) == "false"
	case t.Kind == row.Bit, t.Kind == row.Binary:
		plain, err := hex.AppendDecode(nil, bytes.ReplaceAll(field, []byte(" "), nil))
		return plain, err == nil
	case t.Kind == row.Float, t.Kind == row.Double:
		return bytes.ToLower(field), true
	case t.Kind == row.Timestamp:
		instant, err := time.ParseInLocation(time.DateTime, string(field), cmp.Or(o.Zone, time.UTC))
		return row.AppendDateTime(nil, row.CivilOf(instant.UTC()), 6), err == nil
	}
	return field, true
}
