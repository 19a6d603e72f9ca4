package hive_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/oracle"
)

// alikeColumns each have values that are easily spelled alike. NULL fills the shorter lists.
var alikeColumns = []struct {
	definition string
	values     []string
}{
	{"note TEXT", []string{`_utf8mb4 x'efbbbf61'`, `'a'`, `'\\N'`, `'null'`, `''`, `'a\tb'`, `'a b'`, `'a\nb'`, `'a\\nb'`, `'a\rb'`, `'a\\'`}},
	// Every server takes a lone surrogate in ucs2, and gives it back as three bytes that are not UTF-8.
	{"broken TEXT CHARSET ucs2", []string{`_ucs2 x'd800'`, `_ucs2 x'd801'`, `_ucs2 x'fffd'`}},
	{"state TINYINT(1)", []string{"0", "1", "2", "-1", "-128"}},
	{"born DATE", []string{"'0000-00-00'", "'2020-06-00'", "'2021-02-29'", "'2021-02-30'", "'2021-03-01'"}},
	{"at DATETIME(6)", []string{"'0000-00-00'", "'2020-00-10 01:02:03'", "'2021-02-29 01:02:03.5'", "'2021-03-01 01:02:03.5'"}},
	// In UTC. Chicago shows the first four as two readings, twice each.
	{"stamp TIMESTAMP(6) NULL", []string{"'2020-11-01 06:00:00'", "'2020-11-01 07:00:00'", "'2020-11-01 06:59:59.999999'",
		"'2020-11-01 07:59:59.999999'", "'2020-11-01 08:00:00'", "'0000-00-00'"}},
	{"d DOUBLE", []string{"0", "-0e0", "5e-324"}},
	{"span TIME(6)", []string{"'00:00:00.5'", "'-00:00:00.5'", "'24:00:00.000001'"}},
	{"e ENUM('null', 'a')", []string{"'null'", "'none of them'"}},
	{"j JSON", []string{"'null'", `'"null"'`, `'"a\\tb"'`}},
}

// valuesThatLookAlike lands those values as text, and checks that each has its own spelling. It gives the
// statements for Hive, and what its tables must then hold.
func valuesThatLookAlike(t *testing.T) (ddl string, want map[string]oracle.Table) {
	const rows, impossibleDates = 12, 8
	var definitions []string
	for _, column := range alikeColumns {
		definitions = append(definitions, column.definition)
	}
	script := "SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'; CREATE TABLE alike (" +
		strings.Join(definitions, ", ") + ", id INT PRIMARY KEY) CHARSET utf8mb4;"
	for i := range rows {
		script += "INSERT INTO alike VALUES ("
		for _, column := range alikeColumns {
			if i < len(column.values) {
				script += column.values[i] + ", "
			} else {
				script += "NULL, "
			}
		}
		script += fmt.Sprintf("%d);", i)
	}
	s := newSite(t, daybooktest.Local, script+"CREATE TABLE spaced (at DATETIME, n INT); INSERT INTO spaced VALUES ('2020-06-14 10:00:00', -1)", "{}")
	chicago, err := time.LoadLocation("America/Chicago")
	require.NoError(t, err)
	shown := oracle.Select(t, s.server.DB, oracle.Query{Database: s.database, Table: "alike", Zone: chicago})

	want = map[string]oracle.Table{}
	land := func(database, table, text string) *daybooktest.Daybook {
		d := daybooktest.New(t, daybooktest.Local, s.server.URL(s.database))
		d.ConfigureYAML(t, fmt.Sprintf("{calendar: {timezone: America/Chicago}, lake: {format: text, text: %s}, tables: [{match: %s}]}", text, table))
		d.Run(t, "sync", day1)
		ddl += d.Run(t, "hive-ddl", "--database", database).Stdout
		return d
	}
	for database, text := range map[string]string{"defaults": "{}", "worded": "{null_string: 'null'}"} {
		d := land(database, "alike", text)
		want[database+".alike"] = shown
		checkSpellingsDiffer(t, string(read(t, d.Folder("alike", day1)+"/part-00000")))
		if altered := d.Receipt(t, day1).Tables["alike"].AlteredValues; altered != impossibleDates {
			t.Errorf("%s has %d altered values, want %d", database, altered, impossibleDates)
		}
	}

	land("blank", "spaced", "{delimiter: ' '}")
	want["blank.spaced"] = oracle.Table{Columns: []string{"at", "n"},
		Rows: []oracle.Row{{{Kind: oracle.String, Text: "2020-06-14 10:00:00.0"}, {Kind: oracle.Number, Text: "-1"}}}}
	return ddl, want
}

func checkSpellingsDiffer(t *testing.T, file string) {
	t.Helper()
	// Escaped tabs are put out of the way, so that the rest part the fields.
	file = strings.NewReplacer(`\\`, `\\`, "\\\t", `\t`).Replace(file)
	for i, column := range alikeColumns {
		spellings := map[string]bool{}
		for line := range strings.Lines(file) {
			spellings[strings.Split(line, "\t")[i]] = true
		}
		if len(spellings) != len(column.values)+1 {
			t.Errorf("NULL and %d values of %s are spelled %v", len(column.values), column.definition, spellings)
		}
	}
}
