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

func show(work string, rows int, s sample) {
	fmt.Printf("| %s | %d rows | %.2f s | %.0f rows/s | %.1f s CPU | %.0f MiB |\n", work, rows, s.wall.Seconds(), float64(rows)/s.wall.Seconds(), s.cpu.Seconds(), s.peakMiB)
}

// BenchmarkGrowth does the same work on a table of three columns at two sizes, once each.
func BenchmarkGrowth(b *testing.B) {
	server := startServer(b)
	for _, rows := range []int{2_000_000, 20_000_000} {
		db := server.NewDatabase(b)
		server.Exec(b, db, fmt.Sprintf(`SET sql_log_bin = 0, unique_checks = 0;
			CREATE TABLE k (i INT PRIMARY KEY);
			INSERT INTO k WITH RECURSIVE k(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM k WHERE i < 999) SELECT i FROM k;
			CREATE TABLE t (id BIGINT PRIMARY KEY, n BIGINT, note VARCHAR(20));
			INSERT INTO t SELECT STRAIGHT_JOIN a.i * 1000000 + b.i * 1000 + c.i, b.i * c.i, HEX(b.i * 7919 + c.i)
			FROM k a JOIN k b ON b.i >= a.i * 0 JOIN k c ON c.i >= b.i * 0 WHERE a.i < %d ORDER BY 1`, rows/1_000_000))
		d := instance(b, server, db, daybooktest.Config{"match": "t"})
		show("First read and publication", rows, daybook(b, d, "sync", "2025-01-01"))
		server.Exec(b, db, fmt.Sprintf("UPDATE t SET n = n + 1 WHERE id < %d; UPDATE t SET n = n + 2 WHERE id >= %d", rows/4, rows*3/4))
		show("Catching up two transactions, each a quarter of the table", rows/2, daybook(b, d, "sync"))
		show("Closing a full day, half changed", rows, daybook(b, d, "sync", "2025-01-02"))
		checkAgainstMySQL(b, server, db, "t", partition(d, "t", "2025-01-02"))
	}
}

// BenchmarkManyTables lands 1,000 small tables on HDFS, and then leaves the service idle.
func BenchmarkManyTables(b *testing.B) {
	const tables, rows = 1000, 100
	server := startServer(b)
	db := server.NewDatabase(b)
	each := func(statement string) {
		var script strings.Builder
		for i := range tables {
			script.WriteString(strings.ReplaceAll(statement, "@", strconv.Itoa(i)) + ";\n")
		}
		server.Exec(b, db, script.String())
	}
	each(fmt.Sprintf(`CREATE TABLE t@ (id INT PRIMARY KEY, n BIGINT, note VARCHAR(40));
		INSERT INTO t@ WITH RECURSIVE k(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM k WHERE i < %d) SELECT i, i * @, MD5(i) FROM k`, rows))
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
