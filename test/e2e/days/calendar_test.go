package days_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/oracle"
)

// pastSite is a site whose server shows Daybook a clock that the test sets.
type pastSite struct{ *site }

// newPastSite makes the first read at a time. The table t lands in full, and as "new" incrementally.
func newPastSite(t *testing.T, server *mysqltest.Server, calendar config, start string) pastSite {
	t.Helper()
	s := pastSite{newSiteOn(t, server, "CREATE TABLE t (id INT PRIMARY KEY, dt DATETIME, ts TIMESTAMP NULL); INSERT t (id) VALUES (0);", `
tables:
  - {match: t, columns: [id]}
  - {match: t, also: true, as: new, strategy: incremental}
  - {match: t, also: true, as: by_dt, strategy: incremental, day_columns: [dt]}
  - {match: t, also: true, as: by_ts, strategy: incremental, day_columns: [ts]}`)}
	calendar["close"] = "clock"
	if calendar["timezone"] == nil {
		calendar["timezone"] = "UTC"
	}
	if calendar["grace"] == nil {
		calendar["grace"] = "0s"
	}
	s.Configure(t, config{"calendar": calendar})
	s.syncAt(start)
	return s
}

func (s pastSite) instant(text string) time.Time {
	s.t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	require.NoError(s.t, err)
	return at
}

// syncAt runs sync while the server's clock stands at a time. The server skips init_connect for root.
func (s pastSite) syncAt(now string) {
	s.t.Helper()
	s.setClock(now)
	s.Run(s.t, "sync")
}

// setClock stops the clock of the sessions that Daybook opens from now on.
func (s pastSite) setClock(now string) {
	s.t.Helper()
	s.exec(fmt.Sprintf("SET GLOBAL init_connect = 'SET timestamp = %d';", s.instant(now).Unix()))
}

// insertAt commits a row with the stamp of a time. Its dt is the wall clock as it is written there.
func (s pastSite) insertAt(id int, at string) { s.insertDated(id, at, at) }

func (s pastSite) insertDated(id int, dated, committed string) {
	s.t.Helper()
	s.execAt(committed, fmt.Sprintf("SET time_zone = '+00:00'; INSERT t VALUES (%d, '%s', FROM_UNIXTIME(%d));",
		id, s.instant(dated).Format(time.DateTime), s.instant(dated).Unix()))
}

// execAt runs a script whose transactions the log shows as committed at that time.
func (s pastSite) execAt(committed, script string) {
	s.t.Helper()
	s.exec(s.stamp(committed) + script)
}

func (s pastSite) stamp(committed string) string { return stampAs(s.instant(committed)) }

// stampAs is the statement after which a session's next transaction is logged as committed at a time.
func stampAs(at time.Time) string {
	return fmt.Sprintf("SET timestamp = %d /*!80001 , original_commit_timestamp = %d */;", at.Unix(), at.UnixMicro())
}

// closedAt checks a day's cut, and the rows that were committed in it.
func (s pastSite) closedAt(day, cut string, ids ...string) {
	s.t.Helper()
	s.holds("new", day, ids...)
	if got := s.Receipt(s.t, day).CutTime; !s.instant(got).Equal(s.instant(cut)) {
		s.t.Errorf("%s was cut at %s, want %s", day, got, cut)
	}
}

func (s pastSite) isOpen(day string) {
	s.t.Helper()
	if s.Closed(s.t, day) {
		s.t.Fatalf("%s is closed", day)
	}
}

func TestCalendar(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		server := mysqltest.Start(t, version)
		t.Run("days of downtime", func(t *testing.T) { testDowntime(t, server) })
		t.Run("grace", func(t *testing.T) { testGrace(t, server) })
		t.Run("period", func(t *testing.T) { testPeriod(t, server) })
		t.Run("23 hours", func(t *testing.T) {
			testClockChange(t, server, "2020-03-07T%s-05:00", "2020-03-08T%s-05:00", "2020-03-08T%s-04:00", "2020-03-09T%s-04:00")
		})
		t.Run("25 hours", func(t *testing.T) {
			testClockChange(t, server, "2020-10-31T%s-04:00", "2020-11-01T%s-04:00", "2020-11-01T%s-05:00", "2020-11-02T%s-05:00")
		})
		t.Run("forged stamp", func(t *testing.T) { testForgedStamp(t, server) })
		t.Run("contradicted stamps", func(t *testing.T) { testContradictedStamps(t, server) })
		t.Run("on_close after long downtime", func(t *testing.T) { testEveryMissedDayIsAnnounced(t, server) })
	})
}

func testDowntime(t *testing.T, server *mysqltest.Server) {
	s := newPastSite(t, server, config{"timezone": "Asia/Shanghai"}, "2020-06-14T07:00:00+08:00")
	s.insertAt(1, "2020-06-14T23:59:59.999999+08:00")
	s.insertAt(2, "2020-06-15T00:00:00+08:00")
	s.insertAt(3, "2020-06-14T23:59:58+08:00") // Later in the log, whatever its stamp says.
	s.insertAt(4, "2020-06-17T12:00:00+08:00")
	s.syncAt("2020-06-19T23:59:50+08:00")
	s.closedAt(day1, "2020-06-15T00:00:00+08:00", "0", "1")
	s.closedAt(day2, "2020-06-16T00:00:00+08:00", "2", "3")
	s.closedAt(day3, "2020-06-17T00:00:00+08:00")
	s.closedAt(day4, "2020-06-18T00:00:00+08:00", "4")
	s.closedAt("2020-06-18", "2020-06-19T00:00:00+08:00")
	s.holds("t", day3, "0", "1", "2", "3")
	s.isOpen("2020-06-13")
	s.isOpen("2020-06-19")
}

func testGrace(t *testing.T, server *mysqltest.Server) {
	s := newPastSite(t, server, config{"grace": "5m", "day_starts": "04:00:00"}, "2020-06-15T03:00:00Z")
	s.insertDated(1, "2020-06-16T03:59:59Z", "2020-06-16T04:01:00Z")
	s.syncAt("2020-06-16T04:04:00Z")
	s.closedAt(day1, "2020-06-15T04:05:00Z", "0")
	s.isOpen(day2)
	s.insertAt(2, "2020-06-16T04:04:59Z")
	s.insertDated(3, "2020-06-16T03:59:59Z", "2020-06-16T04:05:00Z")
	s.syncAt("2020-06-17T04:05:00Z")
	s.closedAt(day2, "2020-06-16T04:05:00Z", "1", "2")
	s.closedAt(day3, "2020-06-17T04:05:00Z", "3")
	for _, output := range []string{"by_dt", "by_ts"} {
		s.holds(output, day2, "1")
		s.holds(output, day3, "2")
		if late := s.Receipt(t, day3).Tables[output].LateRows; late != 1 {
			t.Errorf("%s has %d late rows, want 1", output, late)
		}
	}
}

func testPeriod(t *testing.T, server *mysqltest.Server) {
	s := newPastSite(t, server, config{"period": "15m", "timezone": "Asia/Kathmandu"}, "2020-06-14T23:40:00+05:45")
	s.insertAt(1, "2020-06-14T23:45:00+05:45")
	s.insertAt(2, "2020-06-14T23:59:59+05:45")
	s.insertAt(3, "2020-06-15T00:00:00+05:45")
	s.syncAt("2020-06-15T00:16:00+05:45")
	s.Configure(t, config{"lake": config{"path": "{database}/{table}/dt={day}/tm={time}"}}) // The default, for Folder.
	s.closedAt("2020-06-14T2330", "2020-06-14T23:45:00+05:45", "0")
	s.closedAt("2020-06-14T2345", "2020-06-15T00:00:00+05:45", "1", "2")
	s.closedAt("2020-06-15T0000", "2020-06-15T00:15:00+05:45", "3")
	s.holds("by_dt", "2020-06-14T2345", "1", "2")
	s.holds("by_ts", "2020-06-15T0000", "3")
	s.isOpen("2020-06-15T0015")
	s.Run(t, "wait", "2020-06-14T2345")
}

// testClockChange takes the times of the day before, of the day's two offsets, and of the day after.
func testClockChange(t *testing.T, server *mysqltest.Server, before, early, late, after string) {
	at := fmt.Sprintf
	s := newPastSite(t, server, config{"timezone": "America/New_York"}, at(before, "12:00:00"))
	s.insertAt(1, at(before, "23:59:59"))
	s.insertAt(2, at(early, "00:00:00"))
	s.insertAt(3, at(late, "23:59:59"))
	s.insertAt(4, at(after, "00:00:00"))
	s.syncAt(at(after, "00:30:00"))
	eve, _, _ := strings.Cut(before, "T")
	day, _, _ := strings.Cut(early, "T")
	s.closedAt(eve, at(early, "00:00:00"), "0", "1")
	s.closedAt(day, at(after, "00:00:00"), "2", "3")
	s.holds("by_dt", day, "2", "3")
	s.holds("by_ts", day, "2", "3")
}

func testForgedStamp(t *testing.T, server *mysqltest.Server) {
	s := newPastSite(t, server, config{}, "2020-06-14T12:00:00Z")
	s.insertAt(1, "2020-06-17T12:00:00Z")
	s.insertAt(2, "2020-06-14T13:00:00Z")
	s.syncAt("2020-06-14T14:00:00Z")
	s.isOpen(day1)
	s.insertAt(3, "2020-06-14T15:00:00Z")
	s.syncAt("2020-06-15T00:00:00Z")
	s.closedAt(day1, "2020-06-15T00:00:00Z", "0", "1", "2", "3")
	s.isOpen(day2)
}

// The server's clock is past every stamp, so only their order tells which are forged.
func testContradictedStamps(t *testing.T, server *mysqltest.Server) {
	s := newPastSite(t, server, config{}, "2020-06-14T12:00:00Z")
	s.insertAt(1, "2020-06-15T00:00:01Z")
	s.exec(strings.Repeat(s.stamp("2020-06-16T09:00:00Z")+"UPDATE t SET dt = IF(dt IS NULL, NOW(), NULL) WHERE id = 0;", 2500))
	s.insertAt(2, "2020-06-14T13:00:00Z")
	s.insertAt(3, "2020-06-15T08:00:00Z")
	s.insertAt(4, "2019-01-01T00:00:00Z")
	s.insertAt(5, "2019-01-01T00:00:00Z")
	// These creep over the next cut, and the two real ones that follow are older than the first of them.
	s.insertAt(6, "2020-06-15T23:59:59Z")
	s.insertAt(7, "2020-06-16T00:00:00Z")
	s.insertAt(8, "2020-06-15T09:00:00Z")
	s.insertAt(9, "2020-06-15T09:00:01Z")
	s.syncAt("2020-06-16T12:00:00Z")
	s.closedAt(day1, "2020-06-15T00:00:00Z", "0", "1", "2")
	s.closedAt(day2, "2020-06-16T00:00:00Z", "3", "4", "5", "6", "7", "8", "9")

	// A transaction that began before another and is committed after it does not contradict it.
	long, err := server.DB.Conn(t.Context())
	require.NoError(t, err)
	defer func() { _ = long.Close() }()
	_, err = long.ExecContext(t.Context(), s.stamp("2020-06-16T23:00:00Z")+"BEGIN; INSERT "+s.database+".t (id) VALUES (10)")
	require.NoError(t, err)
	s.insertAt(11, "2020-06-17T00:00:01Z")
	_, err = long.ExecContext(t.Context(), "COMMIT; SET timestamp = DEFAULT /*!80001 , original_commit_timestamp = DEFAULT */")
	require.NoError(t, err)
	s.syncAt("2020-06-18T00:00:00Z")
	s.closedAt(day3, "2020-06-17T00:00:00Z")
	s.closedAt(day4, "2020-06-18T00:00:00Z", "10", "11")
}

func TestAColumnThatTheConfigNowHidesIsInNoLaterDay(t *testing.T) {
	t.Parallel()
	s := pastSite{newSiteOn(t, mysqltest.Start(t, mysqltest.Versions()[0]), `
		CREATE TABLE t (id INT PRIMARY KEY, secret INT); INSERT t VALUES (1, 7); CREATE TABLE u LIKE t; INSERT u VALUES (2, 8);`,
		"{calendar: {close: clock, timezone: UTC}, tables: [{match: t}, {match: u}]}")}
	s.syncAt("2020-06-14T12:00:00Z")
	s.syncAt("2020-06-15T12:00:00Z")
	s.ConfigureYAML(t, "tables: [{match: t, exclude_columns: [secret]}, {match: u, where: id > 0}]")
	s.exec(fmt.Sprintf("SET GLOBAL init_connect = 'SET timestamp = %d';", s.instant("2020-06-16T12:00:00Z").Unix()))
	s.execAt("2020-06-16T12:00:00Z", "INSERT u VALUES (3, 9);")
	s.Expect(t, 3, "sync")
	oracle.Same(t, "the day of the change", s.selected("t", "").Only(t, "id"), s.Rows(t, "t", day2))
	if got := lines(s.Rows(t, "u", day2)); len(got) != 1 {
		t.Errorf("a config that hides nothing must leave the day its inexact rows, but it has %q", got)
	}
	s.exec(fmt.Sprintf("SET GLOBAL init_connect = 'SET timestamp = %d';", s.instant("2020-06-17T12:00:00Z").Unix()))
	s.Expect(t, 3, "sync")
	oracle.Same(t, "the next day", s.selected("t", "").Only(t, "id"), s.Rows(t, "t", day3))
}

func TestAShardThatMayHaveBeenCreatedBeforeTheCutIsNotLeftOutSilently(t *testing.T) {
	t.Parallel()
	s := pastSite{newSiteOn(t, mysqltest.Start(t, mysqltest.Versions()[0]), "CREATE TABLE t (id INT PRIMARY KEY, dt DATETIME, ts TIMESTAMP NULL);",
		"{calendar: {close: clock, timezone: UTC}, tables: [{match: 't*', columns: [id], as: new, strategy: incremental}]}")}
	s.syncAt("2020-06-14T12:00:00Z")
	s.exec(fmt.Sprintf("SET timestamp = %d; CREATE TABLE IF NOT EXISTS t2 (id INT PRIMARY KEY); INSERT t2 VALUES (1);", s.instant("2020-06-14T13:00:00Z").Unix()))
	s.insertAt(2, "2020-06-15T01:00:00Z")
	s.exec(fmt.Sprintf("SET GLOBAL init_connect = 'SET timestamp = %d';", s.instant("2020-06-15T02:00:00Z").Unix()))
	daybooktest.Mentions(t, s.Expect(t, 3, "sync").Stderr, "t2")
	s.syncAt("2020-06-16T02:00:00Z")
	s.holds("new", day2, "1", "2")
}
