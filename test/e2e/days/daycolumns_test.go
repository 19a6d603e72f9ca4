package days_test

import (
	"fmt"
	"testing"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/oracle"
)

func TestDayColumnsSelectAsADailyWhereDoes(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		// Scripts run at +08:00, and the oracle in UTC.
		s := newSite(t, version, `SET sql_mode = '';
			CREATE TABLE t (id INT PRIMARY KEY, v INT DEFAULT 0, d DATE, dt DATETIME(6), ts TIMESTAMP(3) NULL);
			INSERT t (id, d) VALUES (1, '2020-06-14'), (2, '2020-06-15'), (3, '2020-06-17'), (4, '0000-00-00'), (5, NULL), (6, '2020-06-16');
			INSERT t (id, dt) VALUES (11, '2020-06-14 23:59:59.999999'), (12, '2020-06-15 00:00:00'),
				(13, '2020-06-15 23:59:59.999999'), (14, '2020-06-16 00:00:00'), (15, '2020-06-16 12:00:00');
			INSERT t (id, ts) VALUES (21, '2020-06-14 23:59:59.999'), (22, '2020-06-15 00:00:00'),
				(23, '2020-06-15 23:59:59.999'), (24, '2020-06-16 00:00:00');`, `
calendar: {timezone: Asia/Shanghai}
tables:
  - {match: t, columns: [id, v], strategy: changed, day_columns: [d, dt, ts]}
  - {match: t, also: true, as: by_dt, strategy: incremental, day_columns: [dt]}`)
		s.Run(t, "sync", day1)
		oracle.Same(t, "the first day", s.selected("t", "", "id", "v"), s.Rows(t, "t", day1))
		for _, step := range []struct {
			day, script  string
			late, lateDT int64
		}{
			{day: day2, script: `UPDATE t SET v = 1 WHERE id IN (2, 3); DELETE FROM t WHERE id = 6;
				UPDATE t SET dt = '2020-06-17 01:00:00' WHERE id = 15; UPDATE t SET dt = '2020-06-15 01:00:00' WHERE id = 1;
				INSERT t VALUES (31, 0, '2020-06-15', '2020-06-15 09:00:00', '2020-06-16 09:00:00');`},
			{day: day3, late: 3, lateDT: 2, script: `UPDATE t SET v = 2 WHERE id = 12;
				INSERT t (id, dt) VALUES (32, '2020-06-15 23:59:59'), (33, '2019-01-01 00:00:00'), (34, '2020-06-16 08:00:00');`},
			{day: day4},
		} {
			s.exec(step.script)
			s.Run(t, "sync", step.day)
			where := fmt.Sprintf("d = '%[1]s' OR DATE(dt) = '%[1]s' OR DATE(ts + INTERVAL 8 HOUR) = '%[1]s'", step.day)
			s.holds("t", step.day, lines(s.selected("t", where, "id", "v"))...)
			s.holds("by_dt", step.day, lines(s.selected("t", "DATE(dt) = '"+step.day+"'", "id", "v"))...)
			if got := s.Receipt(t, step.day).Tables; got["t"].LateRows != step.late || got["by_dt"].LateRows != step.lateDT {
				t.Errorf("%s has %d and %d late rows, want %d and %d", step.day, got["t"].LateRows, got["by_dt"].LateRows, step.late, step.lateDT)
			}
		}
	})
}

func TestChangesThatFallOnNoOpenDayLandAsLate(t *testing.T) {
	t.Parallel()
	s := newSite(t, anyVersion(), `CREATE TABLE t (id INT PRIMARY KEY, v INT, made DATE, paid DATETIME);
		INSERT t VALUES (1, 0, '2020-06-01', NULL), (2, 0, '2020-06-01', NULL), (3, 0, '2020-06-01', NULL);`, `
tables:
  - {match: t, columns: [id, v], strategy: changed, day_columns: [made, paid]}
  - {match: t, also: true, as: new, strategy: incremental, day_columns: [made]}`)
	s.Run(t, "sync", day1)
	s.hasNoFolder("t__late", day1)
	s.exec(`SET sql_mode = ''; UPDATE t SET v = 1 WHERE id = 1; UPDATE t SET paid = '2020-06-15 10:00:00' WHERE id = 2;
		INSERT t VALUES (4, 0, '0000-00-00', NULL), (5, 0, NULL, NULL), (6, 0, '2020-06-16', NULL), (7, 0, '2020-06-17', NULL);`)
	s.Run(t, "sync", day2)
	s.holds("t", day2, "2 0")
	s.holds("t__late", day2, "1 1", "4 0", "5 0")
	s.holds("new__late", day2, "4 0", "5 0")
	daybooktest.Mentions(t, s.Run(t, "hive-ddl").Stdout, "`t__late`", s.Folder("t__late", day2))

	// The day of row 6 is never closed.
	s.Run(t, "sync", day4)
	s.holds("t", day4, "7 0")
	s.holds("t__late", day4, "6 0")
	s.Run(t, "sync", "2020-06-18")
	s.hasNoFolder("t__late", "2020-06-18")
}

func TestLateRowsTakeNoOtherTablesPlace(t *testing.T) {
	t.Parallel()
	s := newSite(t, anyVersion(), "CREATE TABLE t (id INT PRIMARY KEY, d DATE);", "")
	other := s.server.NewDatabase(t)
	s.server.Exec(t, other, "CREATE TABLE t__late (id INT PRIMARY KEY); INSERT t__late VALUES (1), (2);")
	const entries = "tables: [{match: t, as: %s, strategy: incremental, day_columns: [d]}, {database: %s, match: t__late}]"
	s.ConfigureYAML(t, fmt.Sprintf(entries, "t", other))
	s.Run(t, "sync", day1)
	s.exec("INSERT t VALUES (1, NULL);")
	daybooktest.Mentions(t, s.Expect(t, 3, "sync", day2).Stderr, "the late rows of t", "another `as`")
	if rows := s.Receipt(t, day2).Tables["t__late"].Rows; rows != 2 {
		t.Errorf("the receipt has %d rows for the table of that name, want 2", rows)
	}
	s.ConfigureYAML(t, fmt.Sprintf(entries, "renamed", other))
	s.Run(t, "rebuild", day2, "renamed")
	s.holds("renamed__late", day2, "1 NULL")
}
