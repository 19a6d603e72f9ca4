package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/oracle"
	"daybook/test/helpers/tools"
)

const tables, rows = 1000, 100

// createManyTables gives a database of small tables, and a function that runs a statement for each. An @ in it stands
// for the table's number.
func createManyTables(b *testing.B, server *mysqltest.Server) (db string, each func(statement string)) {
	db = server.NewDatabase(b)
	each = func(statement string) {
		var script strings.Builder
		for i := range tables {
			script.WriteString(strings.ReplaceAll(statement, "@", strconv.Itoa(i)) + ";\n")
		}
		server.Exec(b, db, "BEGIN;"+script.String()+"COMMIT")
	}
	each(fmt.Sprintf(`CREATE TABLE t@ (id INT PRIMARY KEY, n BIGINT, note VARCHAR(40));
		INSERT INTO t@ WITH RECURSIVE k(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM k WHERE i < %d) SELECT i, i * @, MD5(i) FROM k`, rows))
	return db, each
}

// BenchmarkBusyDay runs the service through a day of 288 checkpoints, before each of which all 1,000 tables change.
func BenchmarkBusyDay(b *testing.B) {
	const checkpoints, quarters = 288, 4
	server := startServer(b)
	db, each := createManyTables(b, server)
	d := daybooktest.New(b, daybooktest.Local, server.URL(db))
	d.ConfigureYAML(b, "lake: {checkpoint_interval: 24h}")
	d.Run(b, "sync", "2025-01-01")
	service := d.Start(b, "run")
	service.AwaitLog(b, "owning the lake")

	// measured calls work some times, and prints what the service has spent on each.
	measured := func(name string, times int, work func()) {
		ticksBefore := cpuTicks(b, service.PID())
		mostFiles := 0
		for range times {
			work()
			files, err := filepath.Glob(d.StateFolder() + "/state/*.t0/*")
			require.NoError(b, err)
			mostFiles = max(mostFiles, len(files))
		}
		seconds := float64(cpuTicks(b, service.PID())-ticksBefore) / 100 / float64(times)
		fmt.Printf("| %s | %.2f s CPU | %d state files a table at most | %.0f MiB so far |\n", name, seconds, mostFiles, peakMiB(service.PID()))
	}
	for quarter := range quarters {
		measured(fmt.Sprintf("A checkpoint in quarter %d of the day", quarter+1), checkpoints/quarters, func() {
			each("UPDATE t@ SET n = n + 1 WHERE id <= 10")
			d.Run(b, "sync")
		})
	}
	measured("Closing the day", 1, func() { d.Run(b, "sync", "2025-01-02") })
	checkSample(b, server, db, d)
}

// BenchmarkManyTables lands 1,000 small tables on HDFS, and then leaves the service idle.
func BenchmarkManyTables(b *testing.B) {
	server := startServer(b)
	db, each := createManyTables(b, server)
	d := daybooktest.New(b, daybooktest.HDFS, server.URL(db))
	served := nameNodeCounts(b)
	step := func(work string, rows int, args ...string) {
		before := served
		show(work, rows, daybook(b, d, args...))
		served = nameNodeCounts(b)
		fmt.Printf("| %s | %d NameNode calls | %d files made |\n", work, served.calls-before.calls, served.files-before.files)
	}
	step("1,000 tables: first read and publication", tables*rows, "sync", "2025-01-01")
	each("UPDATE t@ SET n = 0 WHERE id <= 10")
	step("1,000 tables: a checkpoint with all changed", tables*10, "sync")
	step("1,000 tables: closing a full day", tables*rows, "sync", "2025-01-02")
	checkSample(b, server, db, d)

	service := d.Start(b, "run")
	service.AwaitLog(b, "owning the lake")
	d.Run(b, "sync")
	calls, ticks, began := nameNodeCounts(b).calls, cpuTicks(b, service.PID()), time.Now()
	calls, ticks = nameNodeCounts(b).calls-calls, cpuTicks(b, service.PID())-ticks
	idle := time.Since(began).Seconds()
	fmt.Printf("| 1,000 tables: idle | %.1f%% of a core | %.1f NameNode calls a second | %.0f MiB |\n", float64(ticks)/idle, float64(calls)/idle, peakMiB(service.PID()))
}

func checkSample(b *testing.B, server *mysqltest.Server, db string, d *daybooktest.Daybook) {
	for _, table := range []string{"t0", "t499", "t999"} {
		oracle.Same(b, table, oracle.Select(b, server.DB, oracle.Query{Database: db, Table: table}), d.Rows(b, table, "2025-01-02"))
	}
}

// cpuTicks is a process's CPU time, in hundredths of a second.
func cpuTicks(b *testing.B, pid int) int {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	require.NoError(b, err)
	fields := strings.Fields(string(stat))
	user, _ := strconv.Atoi(fields[13])
	system, _ := strconv.Atoi(fields[14])
	return user + system
}

type counts struct{ calls, files int }

// nameNodeCounts is the NameNode's own count of the calls that it has served, but for the DataNodes', and of the files made.
func nameNodeCounts(b *testing.B) (served counts) {
	time.Sleep(10 * time.Second) // It keeps its answers for that long.
	log, err := os.ReadFile(filepath.Join(tools.Repository(), ".services", "hdfs", "namenode.log"))
	require.NoError(b, err)
	port := regexp.MustCompile(`Jetty bound to port (\d+)`).FindSubmatch(log)[1]
	answer, err := http.Get("http://127.0.0.1:" + string(port) + "/jmx?qry=Hadoop:service=NameNode,name=RpcDetailedActivity*")
	require.NoError(b, err)
	defer func() { _ = answer.Body.Close() }()
	counters, err := io.ReadAll(answer.Body)
	require.NoError(b, err)
	// The "Overall" counters repeat the others, and exceptions are counted as calls too.
	leftOut := regexp.MustCompile(`^(Overall|Block|SendHeartbeat)|Exception$`)
	for _, counter := range regexp.MustCompile(`"(\w+)NumOps" : (\d+)`).FindAllStringSubmatch(string(counters), -1) {
		n, _ := strconv.Atoi(counter[2])
		if !leftOut.MatchString(counter[1]) {
			served.calls += n
		}
		if counter[1] == "Create" {
			served.files = n
		}
	}
	return served
}
