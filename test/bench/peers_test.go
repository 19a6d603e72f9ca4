package bench

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/debezium"
	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/tools"
)

//go:embed data.sql
var data string

const tableRows = 2_000_000

// BenchmarkPeers prints a table: work, program, median time, rate, peak memory, and Daybook's rate as a
// multiple of that program's. DAYBOOK_BENCH_QUICK leaves out Debezium and Kafka.
func BenchmarkPeers(b *testing.B) {
	p := &peers{b: b, server: startServer(b), brokers: os.Getenv("DAYBOOK_TEST_KAFKA"), quick: os.Getenv("DAYBOOK_BENCH_QUICK") != ""}
	p.server.Exec(b, "", data)
	p.firstRead()
	p.catchUps()
	p.closeFullDay()
}

type peers struct {
	b       *testing.B
	server  *mysqltest.Server
	brokers string
	quick   bool
	// landed have published the first day of order_info.
	landed []*daybooktest.Daybook
	// topic is that of the last instance that feeds Kafka.
	topic string
}

func (p *peers) client(program string, args ...string) sample {
	connect := []string{"--no-defaults", "-h127.0.0.1", "-P" + strconv.Itoa(p.server.Port), "-u" + mysqltest.User, "-p" + mysqltest.Password,
		"--ssl-mode=DISABLED", "--get-server-public-key"}
	return measure(p.b, filepath.Join(tools.Dir(), "mysql-8.4", "bin", program), append(connect, args...)...)
}

func (p *peers) unlessQuick(run func(int) sample) func(int) sample {
	if p.quick {
		return nil
	}
	return run
}

func (p *peers) debezium(table, dir, brokers string) *debezium.Runner {
	if brokers != "" {
		p.renewDebeziumsTopic()
	}
	return debezium.Start(p.b, debezium.Options{Server: p.server, Database: "bench", Name: "debezium", Dir: dir, Brokers: brokers,
		BatchSize: 8192, QueueSize: 32768, JavaFlags: []string{"-Xmx2g", "-XX:+UseParallelGC"},
		Properties: map[string]string{"table.include.list": "bench." + table, "poll.interval.ms": "10", "tombstones.on.delete": "false",
			"producer.linger.ms": "20", "producer.batch.size": "1000000"}})
}

// timeDebezium gives the time that Debezium would take for so many rows at the rate it has after the first third.
func (p *peers) timeDebezium(runner *debezium.Runner, rows int) sample {
	warm := runner.Wait(p.b, rows/3)
	end := runner.Wait(p.b, rows)
	s := sample{wall: (end.Elapsed - warm.Elapsed) * time.Duration(rows) / time.Duration(end.Records-warm.Records), peakMiB: peakMiB(runner.PID())}
	process, err := os.FindProcess(runner.PID())
	require.NoError(p.b, err)
	require.NoError(p.b, process.Kill())
	return s
}

func (p *peers) firstRead() {
	race("First read and publication", tableRows,
		contestant{"Daybook", func(int) sample {
			p.landed = append(p.landed, instance(p.b, p.server, "bench", daybooktest.Config{"match": "order_info"}))
			return daybook(p.b, p.landed[len(p.landed)-1], "sync", "2025-01-01")
		}},
		contestant{"mysql --quick", func(int) sample {
			return p.client("mysql", "--quick", "--default-character-set=utf8mb4", "-e", "SELECT * FROM bench.order_info")
		}},
		contestant{"Debezium", p.unlessQuick(func(int) sample { return p.timeDebezium(p.debezium("order_info", "", ""), tableRows) })})
	checkAgainstMySQL(p.b, p.server, "bench", "order_info", partition(p.landed[0], "order_info", "2025-01-01"))
}

func (p *peers) catchUps() {
	var lakes, feeds []*daybooktest.Daybook
	for range runs {
		lakes = append(lakes, instance(p.b, p.server, "bench", daybooktest.Config{"match": "order_info_cdc"}))
		daybook(p.b, lakes[len(lakes)-1], "sync")
		if !p.quick {
			feeds = append(feeds, p.kafkaInstance())
		}
	}
	for n, log := range []struct {
		name, workload string
		changes        int
	}{{"large transactions", "CALL changes(0, 200, 1000)", 2_000_000}, {"one-row transactions", "CALL changes(1200000, 30000, 1)", 300_000}} {
		p.server.Exec(p.b, "bench", "FLUSH BINARY LOGS")
		var file, ignored string
		require.NoError(p.b, p.server.DB.QueryRow("SHOW BINARY LOG STATUS").Scan(&file, &ignored, &ignored, &ignored, &ignored))
		offsets := p.debeziumOffsets()
		p.server.Exec(p.b, "bench", log.workload)
		fromOffsets := func(brokers string) func(int) sample {
			return p.unlessQuick(func(int) sample {
				dir := p.b.TempDir()
				require.NoError(p.b, os.CopyFS(dir, os.DirFS(offsets)))
				return p.timeDebezium(p.debezium("order_info_cdc", dir, brokers), log.changes)
			})
		}
		contestants := []contestant{
			{"Daybook", func(run int) sample { return daybook(p.b, lakes[run], "sync") }},
			{"mysqlbinlog -v", func(int) sample { return p.client("mysqlbinlog", "-v", "--read-from-remote-server", file) }},
			{"Debezium", fromOffsets("")}}
		race("Catching up, "+log.name, log.changes, contestants[:3-n]...)
		day := fmt.Sprintf("2025-01-0%d", n+1)
		daybook(p.b, lakes[0], "sync", day)
		checkAgainstMySQL(p.b, p.server, "bench", "order_info_cdc", partition(lakes[0], "order_info_cdc", day))
		if !p.quick {
			race("Into Kafka, "+log.name, log.changes,
				contestant{"Daybook", func(run int) sample { return daybook(p.b, feeds[run], "sync") }},
				contestant{"Debezium", fromOffsets(p.brokers)})
		}
	}
	if !p.quick {
		p.checkTopic()
	}
}

// debeziumOffsets gives a folder from which Debezium goes on at the log's present end.
func (p *peers) debeziumOffsets() string {
	dir := p.b.TempDir()
	if !p.quick {
		runner := debezium.Start(p.b, debezium.Options{Server: p.server, Database: "bench", Name: "debezium", Dir: dir,
			Properties: map[string]string{"table.include.list": "bench.order_info_cdc", "snapshot.mode": "no_data", "heartbeat.interval.ms": "100"}})
		runner.WaitStreaming(p.b)
		runner.Wait(p.b, 1)
		runner.Stop(p.b)
	}
	return dir
}

func (p *peers) closeFullDay() {
	p.server.Exec(p.b, "bench", "UPDATE order_info SET order_status = '1009', operate_time = '2025-06-01' WHERE CRC32(id) % 10 = 0")
	for _, d := range p.landed {
		daybook(p.b, d, "sync")
	}
	// DuckDB merges the same base and journal, and is spared turning the stored integers into dates and decimals.
	merge := fmt.Sprintf(`SET threads = %d; SET preserve_insertion_order = false;
		CREATE VIEW journal AS FROM '%[2]s/*-journal.parquet';
		COPY (FROM '%[2]s/*-base.parquet' ANTI JOIN journal USING (id) UNION ALL
			SELECT COLUMNS(lambda c: c NOT LIKE '_daybook%%') FROM journal
			WHERE _daybook_seq IN (SELECT MAX(_daybook_seq) FROM journal GROUP BY id) AND _daybook_op IN (1, 2)
		) TO '%s' (COMPRESSION snappy)`,
		runtime.NumCPU(), p.landed[0].StateFolder()+"/state/bench.order_info", filepath.Join(p.b.TempDir(), "merged.parquet"))
	race("Closing a full day, 10% changed", tableRows,
		contestant{"Daybook", func(run int) sample { return daybook(p.b, p.landed[run], "sync", "2025-01-02") }},
		contestant{"DuckDB", func(int) sample { return measure(p.b, duckDB(), "-c", merge) }})
	checkAgainstMySQL(p.b, p.server, "bench", "order_info", partition(p.landed[0], "order_info", "2025-01-02"))
}
