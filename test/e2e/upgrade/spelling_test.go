package upgrade

import (
	"encoding/base64"
	"encoding/json"
	"math/big"
	"strconv"
	"strings"
	"time"

	"daybook/test/helpers/oracle"
)

// speller gives the text that an output has for a value from MySQL.
type speller func(column string, value oracle.Value) string

func respell(original oracle.Table, spell speller) oracle.Table {
	result := oracle.Table{Columns: original.Columns}
	for _, row := range original.Rows {
		spelled := make(oracle.Row, len(row))
		for i, value := range row {
			spelled[i] = text(spell(original.Columns[i], value))
		}
		result.Rows = append(result.Rows, spelled)
	}
	return result
}

var separatorsToSpaces = strings.NewReplacer("\t", " ", "\n", " ", "\r", " ")

// asText spells a field under the release's defaults. The only TINYINT(1) is vip.
func asText(column string, value oracle.Value) string {
	switch {
	case value.Kind == oracle.Null:
		return `\N`
	case column == "vip":
		return strconv.FormatBool(value.Text == "1")
	case value.Kind == oracle.Timestamp:
		return value.Text + ".0"
	}
	return separatorsToSpaces.Replace(value.Text)
}

const jsonNull = "<null>"

// asDocument spells a field of an index.
func asDocument(_ string, value oracle.Value) string {
	switch value.Kind {
	case oracle.Null:
		return jsonNull
	case oracle.Timestamp:
		return strings.Replace(value.Text, " ", "T", 1) + "Z"
	}
	return value.Text
}

// asDebezium spells a field of a Kafka record. No table in Kafka has a TIMESTAMP or a negative DECIMAL.
func asDebezium(_ string, value oracle.Value) string {
	switch {
	case value.Kind == oracle.Null:
		return jsonNull
	case value.Kind == oracle.Date:
		date, _ := time.Parse(time.DateOnly, value.Text)
		return strconv.FormatInt(date.Unix()/(24*60*60), 10)
	case value.Kind == oracle.Timestamp:
		reading, _ := time.Parse(time.DateTime, value.Text)
		return strconv.FormatInt(reading.UnixMilli(), 10)
	case value.Kind == oracle.Number && strings.Contains(value.Text, "."):
		unscaled, _ := new(big.Int).SetString(strings.Replace(value.Text, ".", "", 1), 10)
		withSignBit := make([]byte, unscaled.BitLen()/8+1)
		return base64.StdEncoding.EncodeToString(unscaled.FillBytes(withSignBit))
	}
	return value.Text
}

// object is a row in JSON.
type object map[string]json.RawMessage

// row gives the text of each of the columns, with strings out of their quotes.
func (o object) row(columns []string) oracle.Row {
	row := make(oracle.Row, len(columns))
	for i, column := range columns {
		spelled := string(o[column])
		switch {
		case spelled == "" || spelled == "null":
			spelled = jsonNull
		case spelled[0] == '"':
			_ = json.Unmarshal(o[column], &spelled) // it has been parsed before
		}
		row[i] = text(spelled)
	}
	return row
}
