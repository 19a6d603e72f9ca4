package days_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/gmall"
	"daybook/test/helpers/lakefs"
	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/oracle"
)

func TestGmallEqualsItsNightlySelects(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		server := mysqltest.Shared(t, version)
		database := server.NewDatabase(t)
		shop, err := gmall.Open(t.Context(), server.DB, database, 1)
		require.NoError(t, err)
		var instances []*daybooktest.Daybook
		for _, lake := range daybooktest.Lakes() {
			d := daybooktest.New(t, lake, server.URL(database))
			settings, err := gmall.Config(server.URL(database), d.Root)
			require.NoError(t, err)
			d.ConfigureYAML(t, settings)
			d.Configure(t, config{"lake": config{"format": "parquet", "compression": "snappy", "text": nil}, "log": config{"level": "debug"}})
			instances = append(instances, d)
		}
		for i := range 3 {
			before := map[string]oracle.Table{}
			for _, table := range gmall.Tables() {
				before[table.Name] = oracle.Select(t, server.DB, oracle.Query{Database: database, Table: table.Name})
			}
			day, err := shop.Trade(t.Context(), 40)
			require.NoError(t, err)
			for _, d := range instances {
				d.Run(t, "sync", day)
				checkNightly(t, d, server, database, day, i == 0, before)
				if i == 2 { // The state of all three days is still kept.
					checkNoSecrets(t, d)
				}
				// Hive's LOAD DATA takes the files away.
				require.NoError(t, lakefs.RemoveAll(d.Root+"/db"))
			}
		}
	})
}

func checkNightly(t *testing.T, d *daybooktest.Daybook, server *mysqltest.Server, database, day string, first bool, before map[string]oracle.Table) {
	t.Helper()
	receipt, due := d.Receipt(t, day), 0
	for _, table := range gmall.Tables() {
		where, runs := table.Nightly(day, first)
		query := oracle.Query{Database: database, Table: table.Name, Columns: table.Columns, Where: where}
		if !runs {
			continue
		}
		due++
		want := oracle.Select(t, server.DB, query)
		oracle.Same(t, d.Folder(table.Name, day), want, d.Rows(t, table.Name, day))
		if entry := receipt.Tables[table.Name]; entry.Rows != int64(len(want.Rows)) || !entry.Exact {
			t.Errorf("the receipt of %s on %s is %+v, want %d exact rows", table.Name, day, entry, len(want.Rows))
		}
		if days := namesIn(t, d.Root+"/db/"+table.Name); len(days) != 1 {
			t.Errorf("%s has the folders %v: one that was taken away has come back", table.Name, days)
		}
		if first || len(table.DayColumns) == 0 {
			continue
		}
		if late := lateRows(t, server, query, table, day, before[table.Name]); len(late.Rows) > 0 {
			due++
			oracle.Same(t, "the late rows of "+table.Name, late, d.Rows(t, table.Name+"__late", day))
		}
	}
	if tables := namesIn(t, d.Root+"/db"); len(tables) != due || len(receipt.Tables) != due {
		t.Errorf("%s has %d folders and %d entries in its receipt, want %d", day, len(tables), len(receipt.Tables), due)
	}
}

// lateRows gives the rows that the table's strategy follows and that have no date on the day or after it.
func lateRows(t *testing.T, server *mysqltest.Server, query oracle.Query, table gmall.Table, day string, before oracle.Table) oracle.Table {
	t.Helper()
	// An update counts even if it touches only a column that does not land.
	query.Columns = nil
	query.Where = "TRUE"
	for _, column := range table.DayColumns {
		query.Where += fmt.Sprintf(" AND (%s >= '%s') IS NOT TRUE", column, day)
	}
	late := oracle.Select(t, server.DB, query)
	late.Rows = slices.DeleteFunc(late.Rows, func(now oracle.Row) bool {
		return slices.ContainsFunc(before.Rows, func(old oracle.Row) bool {
			return slices.Equal(old, now) || table.Strategy == "incremental" && old[0] == now[0]
		})
	})
	return late.Only(t, table.Columns...)
}

// checkNoSecrets decodes Parquet too, since compression would hide a value from a search of the bytes.
func checkNoSecrets(t *testing.T, d *daybooktest.Daybook) {
	t.Helper()
	texts := map[string]string{"the log": d.Log()}
	files, err := lakefs.Files(d.Root)
	require.NoError(t, err)
	for _, file := range files {
		content, err := lakefs.ReadFile(file)
		require.NoError(t, err)
		if texts[file] = string(content); strings.HasPrefix(texts[file], "PAR1") {
			rows, err := oracle.ReadFile(file)
			require.NoError(t, err)
			texts[file] += fmt.Sprint(lines(rows))
		}
	}
	for place, text := range texts {
		if strings.Contains(text, gmall.Private) || strings.Contains(text, mysqltest.Password) {
			t.Errorf("%s holds a secret", place)
		}
	}
}
