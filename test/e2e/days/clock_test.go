package days_test

import (
	"fmt"
	"testing"
	"time"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/oracle"
)

// realClock closes a site's days by the real time, in a zone where it is about noon. The open day began
// yesterday, and ends at 18:00 unless the test moves that.
type realClock struct {
	site *site
	zone *time.Location
	day  string
}

func (s *site) useRealClock() realClock {
	now := time.Now().UTC()
	hours := 12 - now.Hour()
	clock := realClock{site: s, zone: time.FixedZone("", hours*60*60)}
	clock.day = now.In(clock.zone).AddDate(0, 0, -1).Format(time.DateOnly)
	s.Configure(s.t, config{"calendar": config{"close": "clock", "timezone": fmt.Sprintf("%+03d:00", hours), "day_starts": "18:00:00"}})
	return clock
}

// endDayIn moves the open day's end for the commands that start from now on. The first read must have ended,
// so that however slow the machine is, it is this day that ends then.
func (c realClock) endDayIn(wait time.Duration) time.Time {
	end := time.Now().Add(wait + time.Second).Truncate(time.Second)
	c.site.Configure(c.site.t, config{"calendar": config{"day_starts": end.In(c.zone).Format(time.TimeOnly)}})
	return end
}

func TestFirstDayShowsAtOnceAndAnIdleServerClosesIt(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		// Another test's writes to a shared server would close the day.
		s := newSiteOn(t, mysqltest.Start(t, version), "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT t VALUES (1, 1), (2, 1);",
			"tables: [{match: t, strategy: changed}]")
		clock := s.useRealClock()
		service := s.Start(t, "run")
		service.Await(t, "the first day to show", func() bool { return daybooktest.Exists(t, s.Folder("t", clock.day)) })
		oracle.Same(t, "the open day", s.selected("t", ""), oracle.OpenPartition(t, s.Folder("t", clock.day)))
		s.Expect(t, 4, "wait", clock.day, "--timeout", "100ms")
		daybooktest.Mentions(t, s.Expect(t, 2, "wait").Stderr, "never be published", clock.day)
		daybooktest.Mentions(t, s.Expect(t, 2, "sync", clock.day).Stderr, "manual")
		s.exec("DELETE FROM t WHERE id = 1; INSERT t VALUES (3, 1);")
		service.Stop(t)

		end := clock.endDayIn(2 * time.Second)
		s.Start(t, "run")
		s.Run(t, "wait", clock.day)
		if early := time.Until(end); early > 0 {
			t.Errorf("the day was closed %v before its end", early)
		}
		s.equalsSource("t", clock.day)
		daybooktest.Mentions(t, s.Run(t, "wait", "--timeout", "1m").Stdout, clock.day)
	})
}

func TestWaitTakesYesterdayInTheZoneThatTheLakeHasOnRecord(t *testing.T) {
	t.Parallel()
	// In this zone, the date is not UTC's, and is an hour or more from changing.
	hours := 14
	if time.Now().UTC().Hour() < 11 {
		hours = -12
	}
	zone := fmt.Sprintf("%+03d:00", hours)
	yesterday := time.Now().In(time.FixedZone("", hours*60*60)).AddDate(0, 0, -1).Format(time.DateOnly)
	s := newSiteOn(t, mysqltest.Start(t, "8.4", "--default-time-zone="+zone), oneTable, "")
	early := s.Start(t, "wait", "t")
	s.Run(t, "sync", yesterday)
	daybooktest.Mentions(t, early.Expect(t, 0).Stdout, yesterday)
	s.server.Stop(t)
	daybooktest.Mentions(t, s.Run(t, "wait", "--timeout", "10s").Stdout, yesterday)
}

func TestTheServersOwnClockOverrulesForgedStamps(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		if version == "mariadb" {
			t.Skip("MariaDB does not log its own clock")
		}
		s := newSite(t, version, "CREATE TABLE t (id INT PRIMARY KEY);", "tables: [{match: t}]")
		clock := s.useRealClock()
		s.Run(t, "sync")
		// No later transaction contradicts this stamp, and by the next sync it is in the past.
		forged := time.Now().Add(2 * time.Second)
		s.exec(stampAs(forged) + "INSERT t VALUES (1);")
		atCut := s.selected("t", "")
		end := clock.endDayIn(0)
		daybooktest.Await(t, "the day's end", func() bool { return time.Now().After(end) && time.Now().After(forged) })
		s.exec(stampAs(end.Add(-time.Second)) + "INSERT t VALUES (2);")
		s.Run(t, "sync")
		oracle.Same(t, "the day", atCut, s.Rows(t, "t", clock.day))
	})
}
