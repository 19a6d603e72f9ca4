package days_test

import (
	"fmt"
	"strings"
	"testing"

	"daybook/test/daybooktest"
	"daybook/test/gmall"
	"daybook/test/lakefs"
	"daybook/test/mysqltest"
	"daybook/test/oracle"
)

func TestGmallEqualsItsNightlySelects(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		server := mysqltest.Shared(t, version)
		database := server.NewDatabase(t)
		shop, err := gmall.Open(t.Context(), server.DB, database, 1)
		must(t, err)
		var instances []*daybooktest.Daybook
		for _, lake := range daybooktest.Lakes() {
			d := daybooktest.New(t, lake, server.URL(database))
			settings, err := gmall.Config(server.URL(database), d.Root)
			must(t, err)
			d.ConfigureYAML(t, settings)
			d.Configure(t, config{"lake": config{"format": "parquet", "compression": "snappy", "text": nil}, "log": config{"level": "debug"}})
			instances = append(instances, d)
		}
		for i := range 3 {
			day, err := shop.Trade(t.Context(), 40)
			must(t, err)
			for _, d := range instances {
				d.Run(t, "sync", day)
				checkNightly(t, d, server, database, day, i == 0)
				if i == 2 { // The state of all three days is still kept.
					checkNoSecrets(t, d)
				}
				// Hive's LOAD DATA takes the files away.
				must(t, lakefs.RemoveAll(d.Root+"/db"))
			}
		}
	})
}

func checkNightly(t *testing.T, d *daybooktest.Daybook, server *mysqltest.Server, database, day string, first bool) {
	t.Helper()
	receipt, due := d.Receipt(t, day), 0
	for _, table := range gmall.Tables() {
		query, runs := table.Nightly(database, day, first)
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
	}
	if tables := namesIn(t, d.Root+"/db"); len(tables) != due || len(receipt.Tables) != due {
		t.Errorf("%s has %d folders and %d entries in its receipt, want %d", day, len(tables), len(receipt.Tables), due)
	}
}

// checkNoSecrets decodes Parquet too, since compression would hide a value from a search of the bytes.
func checkNoSecrets(t *testing.T, d *daybooktest.Daybook) {
	t.Helper()
	texts := map[string]string{"the log": d.Log()}
	files, err := lakefs.Files(d.Root)
	must(t, err)
	for _, file := range files {
		content, err := lakefs.ReadFile(file)
		must(t, err)
		if texts[file] = string(content); strings.HasPrefix(texts[file], "PAR1") {
			rows, err := oracle.ReadFile(file)
			must(t, err)
			texts[file] += fmt.Sprint(lines(rows))
		}
	}
	for place, text := range texts {
		if strings.Contains(text, gmall.Private) || strings.Contains(text, mysqltest.Password) {
			t.Errorf("%s holds a secret", place)
		}
	}
}
