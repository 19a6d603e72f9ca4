package ops_test

import (
	"testing"

	"daybook/test/helpers/oracle"
)

func TestRefreshRepublishesTheOpenDay(t *testing.T) {
	t.Parallel()
	s := newSite(t, orders)
	zone, today := farFromMidnight()
	s.Configure(t, config{"http": "127.0.0.1:0", "calendar": config{"close": "clock", "timezone": zone}, "lake": config{"refresh": "1s"}})
	run := s.Start(t, "run")
	for _, change := range []string{"DO 0", "INSERT INTO orders VALUES (3, NULL)", "DELETE FROM orders WHERE id = 1; UPDATE orders SET placed = '2021-01-01'"} {
		s.server.Exec(t, s.database, change)
		want := oracle.Select(t, s.server.DB, oracle.Query{Database: s.database, Table: "orders"})
		run.Await(t, "the open day after "+change, func() bool {
			got, err := oracle.ReadPartition(s.Folder("orders", today), false)
			return err == nil && oracle.Diff(want, got) == ""
		})
	}
	if s.Closed(t, today) {
		t.Error("the open day has a receipt")
	}
	awaitText(t, run, pageOf(t, run), "The first is "+today)
	run.Stop(t)
}
