package gmall_test

import (
	"testing"

	"daybook/test/helpers/gmall"
	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/oracle"
)

// A comparison with an empty SELECT would prove nothing.
func TestEveryNightlySelectFindsRows(t *testing.T) {
	for _, version := range mysqltest.Versions() {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			server := mysqltest.Start(t, version)
			database := server.NewDatabase(t)
			shop, err := gmall.Open(t.Context(), server.DB, database, 1)
			if err != nil {
				t.Fatal(err)
			}
			for i, want := range []string{"2020-06-14", "2020-06-15", "2020-06-16"} {
				day, err := shop.Trade(t.Context(), 40)
				if err != nil || day != want {
					t.Fatalf("traded %q, %v; want %s", day, err, want)
				}
				for _, table := range gmall.Tables() {
					where, runs := table.Nightly(day, i == 0)
					query := oracle.Query{Database: database, Table: table.Name, Columns: table.Columns, Where: where}
					if runs && len(oracle.Select(t, server.DB, query).Rows) == 0 {
						t.Errorf("%s has no rows for %s", table.Name, day)
					}
				}
			}
			untouched := oracle.Query{Database: database, Table: "coupon_use",
				Where: "DATE(expire_time) = '2020-06-16' AND DATE(get_time) < '2020-06-16' AND using_time IS NULL"}
			if len(oracle.Select(t, server.DB, untouched).Rows) == 0 {
				t.Error("no coupon is due on a day without a change")
			}
		})
	}
}
