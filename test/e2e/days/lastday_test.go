package days_test

import "testing"

func TestATableThatGoesStillGetsItsLastDay(t *testing.T) {
	t.Parallel()
	s := newSite(t, anyVersion(), `CREATE TABLE dropped (id INT PRIMARY KEY, v INT); INSERT dropped VALUES (1, 1), (2, 1);
		CREATE TABLE moved LIKE dropped; CREATE TABLE idle LIKE dropped; CREATE TABLE shard_1 LIKE dropped; CREATE TABLE shard_2 LIKE dropped;`, `
tables:
  - {match: dropped, strategy: changed, deletes: mark}
  - {match: dropped, also: true, as: whole}
  - {match: moved, strategy: changelog}
  - {match: "shard_*", as: shards, strategy: incremental}
  - {match: "*", strategy: incremental}`)
	s.Run(t, "sync", day1)
	s.exec(`ALTER TABLE dropped ADD w INT; UPDATE dropped SET w = 5 WHERE id = 1; DELETE FROM dropped WHERE id = 2; DROP TABLE dropped, idle;
		INSERT moved VALUES (1, 1); RENAME TABLE moved TO ` + s.server.NewDatabase(t) + `.moved;
		INSERT shard_1 VALUES (1, 1); INSERT shard_2 VALUES (2, 2); DROP TABLE shard_2;
		CREATE TABLE brief (id INT PRIMARY KEY); INSERT brief VALUES (7); DROP TABLE brief;`)
	for _, command := range rows("sync", "rebuild") {
		s.Run(t, command, day2)
		s.holds("dropped", day2, "1 1 5 false", "2 1 NULL true")
		s.logHolds("moved", day2, rows("id", "_op"), "1 insert")
		s.holds("shards", day2, "1 1", "2 2")
		s.holds("brief", day2, "7")
		s.hasNoFolder("whole", day2)
		s.hasNoFolder("idle", day2)
		s.Run(t, "sync", day3)
		s.hasNoFolder("dropped", day3)
		s.holds("shards", day3)
	}
}

func TestRowsDatedAheadLandOnTheLastDayOfTheirTable(t *testing.T) {
	t.Parallel()
	s := newSite(t, anyVersion(), "CREATE TABLE t (id INT PRIMARY KEY, d DATE); INSERT t VALUES (1, '2020-06-01');",
		"tables: [{match: t, strategy: incremental, day_columns: [d]}]")
	s.Run(t, "sync", day1)
	s.exec("INSERT t VALUES (2, '2020-06-20');")
	s.Run(t, "sync", day2)
	s.exec("INSERT t VALUES (3, '2020-06-16'), (4, '2020-06-17'), (5, '2020-06-02'); DROP TABLE t;")
	s.Run(t, "sync", day3)
	s.holds("t", day3, "3 2020-06-16")
	s.holds("t__late", day3, "2 2020-06-20", "4 2020-06-17", "5 2020-06-02")
}
