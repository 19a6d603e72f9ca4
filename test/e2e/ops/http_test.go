package ops_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/child"
	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/relay"
	"daybook/test/helpers/tools"
)

// rendered gives the page as Chromium holds it after the page has fetched itself anew.
func rendered(t *testing.T, url string) string {
	t.Helper()
	// The browser's helpers may outlive it by a moment, so a failure to remove their folder is no failure of the test.
	profile, err := os.MkdirTemp("", "daybook-chromium-")
	require.NoError(t, err)
	defer func() { _ = os.RemoveAll(profile) }()
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=" + profile, "--virtual-time-budget=7000", "--dump-dom", url}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), daybooktest.Patience)
	defer cancel()
	return output(t, exec.CommandContext(ctx, "chromium", args...))
}

func TestPageAndMetricsShowDaysAndProblems(t *testing.T) {
	t.Parallel()
	s := newSite(t, orders+"CREATE TABLE `<i>x` (id INT PRIMARY KEY); CREATE TABLE users (id INT PRIMARY KEY, name TEXT);")
	s.server.Exec(t, s.database, "SET sql_mode = ''; INSERT INTO orders VALUES (3, '0000-00-00')")
	s.ConfigureYAML(t, "http: 127.0.0.1:0\ncalendar: {timezone: UTC}\ntables: [{match: users, where: \"name IS NOT NULL\"}, {match: '*'}]")
	run := s.Start(t, "run")
	url := pageOf(t, run)
	awaitText(t, run, url, "No day is closed yet")
	run.AwaitLog(t, "owning the lake")
	s.Run(t, "sync", day1)
	awaitText(t, run, url, "<h1>"+day1+" is ready</h1>")
	s.server.Exec(t, s.database, "INSERT INTO orders VALUES (4, NULL); ALTER TABLE users DROP name")
	s.Expect(t, 3, "sync", day2)
	awaitText(t, run, url, "<h1>"+day2+" lacks 1 table</h1>")
	awaitText(t, run, url, ">stopped</td>")

	page := rendered(t, url)
	daybooktest.Mentions(t, page, `<th scope="row">&lt;i&gt;x</th>`, ">missing</td>", ">open</td>", ">3</td>", ">4</td>", "<code>daybook reread "+s.database+".users</code>", `role="alert" hidden`)
	if outside := regexp.MustCompile(`src=|href="(\w+:)?//|url\(|@import`).FindString(page); outside != "" {
		t.Errorf("the page refers to something outside it: %s", outside)
	}

	metrics := awaitText(t, run, url+"/metrics", `daybook_rows_total{from="binlog",name="default"} 1`)
	daybooktest.Mentions(t, metrics, `daybook_partition_rows{name="default",table="orders"} 4`, `daybook_partition_altered_values{name="default",table="orders"} 1`,
		`daybook_partition_exact{name="default",table="users"} 0`, `daybook_table_stopped{name="default",output="lake",table="`+s.database+`.users"} 1`,
		`daybook_last_closed_day_timestamp_seconds{name="default"} 1.5921792e+09`)
	lint := exec.Command(promtool(t), "check", "metrics")
	lint.Stdin = strings.NewReader(metrics)
	output(t, lint)

	var status daybooktest.Status
	_, text := request(t, http.MethodGet, url+"/status")
	if require.NoError(t, json.Unmarshal([]byte(text), &status)); !status.Running || status.LastClosedDay != day2 || !strings.Contains(text, `"missing"`) {
		t.Errorf("/status is %s", text)
	}
	if code, _ := request(t, http.MethodPost, url+"/status"); code != http.StatusMethodNotAllowed {
		t.Errorf("a POST gave %d", code)
	}
	daybooktest.Omits(t, page+metrics+text, "s3cret")
	run.Stop(t)
}

// farFromMidnight gives a zone in which it is about noon, and today's date there.
func farFromMidnight() (zone, today string) {
	now := time.Now().UTC()
	hours := 12 - now.Hour()
	return fmt.Sprintf("%+03d:00", hours), now.Add(time.Duration(hours) * time.Hour).Format(time.DateOnly)
}

func TestMonitoringNamesOnlyRealMetrics(t *testing.T) {
	t.Parallel()
	s := newSite(t, orders)
	s.Run(t, "sync", day1)
	closed, err := child.FreePort()
	require.NoError(t, err)
	zone, _ := farFromMidnight()
	s.Configure(t, config{"http": "127.0.0.1:0", "calendar": config{"close": "clock", "timezone": zone},
		"elasticsearch": config{"url": fmt.Sprint("http://127.0.0.1:", closed)}})
	run := s.Start(t, "run")
	url := pageOf(t, run) + "/metrics"
	manual := readFile(t, filepath.Join(tools.Repository(), "docs/operations.md"))
	used := readFile(t, monitoring("alerts.yml")) + readFile(t, monitoring("dashboard.json")) + manual
	var metrics string
	for _, name := range regexp.MustCompile(`\bdaybook_[a-z_]*[a-z]\b`).FindAllString(used, -1) {
		metrics = awaitText(t, run, url, "\n"+name+"{")
	}
	for _, name := range regexp.MustCompile(`(?m)^\w+`).FindAllString(metrics, -1) {
		if !strings.HasPrefix(name, "daybook_process_") && !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("the manual lacks the metric %s", name)
		}
	}
	run.Stop(t)
}

func TestHealthFollowsTheSourceAndTheLake(t *testing.T) {
	t.Parallel()
	s := newSite(t, orders)
	d := daybooktest.New(t, daybooktest.HDFS, s.server.URL(s.database))
	nameNode, folder, _ := strings.Cut(strings.TrimPrefix(d.Root, "hdfs://"), "/")
	user := nameNode[:strings.Index(nameNode, "@")+1]
	nameNode = strings.TrimPrefix(nameNode, user)
	toSource, toLake := relay.Start(t, s.server.Address()), relay.Start(t, nameNode)
	d.Configure(t, config{"http": "127.0.0.1:0", "source": config{"url": toSource.URL(s.server.URL(s.database))},
		"lake": config{"root": toLake.URL("hdfs://" + user + nameNode + "/" + folder)}})
	run := d.Start(t, "run")
	url := pageOf(t, run)
	run.AwaitLog(t, "owning the lake")
	d.Run(t, "sync", day1)
	awaitText(t, run, url, day1+" is ready")
	awaitHealth := func(want int) {
		run.Await(t, fmt.Sprint("health ", want), func() bool {
			code, _ := request(t, http.MethodGet, url+"/healthz")
			return code == want
		})
	}
	for part, target := range map[string]string{"source": s.server.Address(), "lake": nameNode} {
		way := map[string]*relay.Relay{"source": toSource, "lake": toLake}[part]
		way.LeadTo("")
		awaitHealth(http.StatusServiceUnavailable)
		daybooktest.Mentions(t, awaitText(t, run, url, "<b>"+part+"</b>: "), day1+" is ready")
		awaitText(t, run, url+"/metrics", `daybook_outage{name="default",part="`+part+`"} 1`)
		way.LeadTo(target)
		awaitHealth(http.StatusOK)
	}
	log := run.Stop(t).Stderr
	daybooktest.Omits(t, log, "errorVerbose")
	for line := range strings.Lines(log) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a line of the log is not JSON: %s", line)
		}
	}
}

func TestBusyPortStopsAllButAStandby(t *testing.T) {
	t.Parallel()
	s := newSite(t, orders)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s.Configure(t, config{"http": taken.Addr().String()})
	daybooktest.Mentions(t, s.Expect(t, 2, "run").Stderr, taken.Addr().String(), "set `http`")
	require.NoError(t, taken.Close())

	owner := s.Start(t, "run")
	owner.AwaitLog(t, "owning the lake")
	standby := s.Start(t, "run")
	standby.AwaitLog(t, "waiting as a standby")
	owner.Stop(t)
	awaitText(t, standby, pageOf(t, standby)+"/status", `"streaming"`)
	standby.Stop(t)
}
