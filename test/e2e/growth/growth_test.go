// Package growth tests how Daybook's cost grows, by counting its work rather than timing it, and the ways past
// one machine.
package growth

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/oracle"
	"daybook/test/helpers/tools"
)

func numbers(n int) string {
	return fmt.Sprintf(`(WITH RECURSIVE k(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM k WHERE i < 999)
		SELECT a.i * 1000 + b.i AS n FROM k a JOIN k b WHERE a.i * 1000 + b.i < %d) numbers`, n)
}

func TestInstancesWithDisjointTablesShareARoot(t *testing.T) {
	server := mysqltest.Shared(t, "8.4")
	db := server.NewDatabase(t)
	server.Exec(t, db, "CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE b (id INT PRIMARY KEY)")
	instances, root := map[string]*daybooktest.Daybook{}, ""
	for _, table := range []string{"a", "b"} {
		d := daybooktest.New(t, daybooktest.HDFS, server.URL(db))
		if root == "" {
			root = d.Root
		}
		d.Root, instances[table] = root, d
		d.Configure(t, daybooktest.Config{"name": table, "lake": daybooktest.Config{"root": root}, "tables": []daybooktest.Config{{"match": table}}})
		d.Start(t, "run").AwaitLog(t, "the first read has ended")
	}
	for n, day := range []string{"2020-06-14", "2020-06-15"} {
		server.Exec(t, db, fmt.Sprintf("INSERT INTO a VALUES (%d); INSERT INTO b VALUES (%d)", n, 100+n))
		for _, d := range instances {
			d.Run(t, "sync", day)
		}
		for table, d := range instances {
			oracle.Same(t, table, oracle.Select(t, server.DB, oracle.Query{Database: db, Table: table}), d.Rows(t, table, day))
		}
	}
}

// The base is taken away to show that a close does not read it, and is spoiled but for its footer to show that
// day columns read only its statistics.
func TestClosingChangesDoesNotReadTheTable(t *testing.T) {
	server := mysqltest.Shared(t, "8.4")
	db := server.NewDatabase(t)
	server.Exec(t, db, `CREATE TABLE plain (id INT PRIMARY KEY, at DATETIME, note CHAR(32));
		INSERT INTO plain SELECT n, '2020-01-01' + INTERVAL n SECOND, MD5(n) FROM `+numbers(100_000)+`;
		CREATE TABLE dated LIKE plain; INSERT INTO dated SELECT * FROM plain`)
	d := daybooktest.New(t, daybooktest.Local, server.URL(db))
	d.ConfigureYAML(t, "tables: [{match: plain, strategy: changed}, {match: dated, strategy: changed, day_columns: [at]}]")
	d.Run(t, "sync", "2020-06-14")

	bases, err := filepath.Glob(d.StateFolder() + "/state/*/*-base.parquet")
	if err != nil || len(bases) < 2 {
		t.Fatalf("bases: %v, %v", bases, err)
	}
	for _, base := range bases {
		content, err := os.ReadFile(base)
		require.NoError(t, err)
		footer := 8 + int(content[len(content)-8]) + int(content[len(content)-7])<<8
		clear(content[:len(content)-footer])
		require.NoError(t, os.WriteFile(base, content, 0o600))
		if strings.Contains(base, ".plain/") {
			require.NoError(t, os.Remove(base))
		}
	}
	for _, table := range []string{"plain", "dated"} {
		server.Exec(t, db, "UPDATE "+table+" SET at = '2020-06-15 10:00' WHERE id % 1000 = 7; DELETE FROM "+table+" WHERE id = 1007")
	}
	d.Run(t, "sync", "2020-06-15")
	for _, table := range []string{"plain", "dated"} {
		want := oracle.Select(t, server.DB, oracle.Query{Database: db, Table: table, Where: "at >= '2020-06-15'"})
		oracle.Same(t, table, want, d.Rows(t, table, "2020-06-15"))
	}
}

const runSQL = `
import sys
from pyspark.sql import SparkSession
spark = (SparkSession.builder.master("local[1]").config("spark.driver.host", "127.0.0.1").config("spark.ui.enabled", "false")
    .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1").config("spark.sql.shuffle.partitions", "1").getOrCreate())
for statement in sys.stdin.read().split(";"):
    if statement.strip():
        spark.sql(statement)
spark.table("orders").coalesce(1).write.parquet(sys.argv[1])
`

func TestTheManualsSparkSQLGivesTheMergedState(t *testing.T) {
	server := mysqltest.Shared(t, "8.4")
	server.Exec(t, "", `CREATE DATABASE shop; CREATE TABLE shop.orders (id BIGINT PRIMARY KEY, note VARCHAR(40));
		INSERT INTO shop.orders SELECT n, MD5(n) FROM `+numbers(3000))
	d := daybooktest.New(t, daybooktest.Local, server.URL("shop"))
	// Two days leave journals that were compacted, whose files are still in the folder.
	for n, day := range []string{"", "2020-06-14", "", "2020-06-15"} {
		server.Exec(t, "shop", fmt.Sprintf(`UPDATE orders SET note = IF(id %% 2, NULL, 'round %d') WHERE id %% 7 = %[1]d; DELETE FROM orders WHERE id %% 11 = %[1]d;
			UPDATE orders SET id = id + 100000 WHERE id %% 13 = %[1]d AND id < 3000; REPLACE INTO orders VALUES (%[1]d, '又')`, n))
		d.Run(t, strings.Fields("sync "+day)...)
	}
	manual, err := os.ReadFile(filepath.Join(tools.Repository(), "docs", "architecture.md"))
	require.NoError(t, err)
	checkpoints, err := filepath.Glob(d.StateFolder() + "/checkpoints/*.json")
	require.NoError(t, err)
	newest := strings.TrimSuffix(filepath.Base(checkpoints[len(checkpoints)-1]), ".json")
	sql := regexp.MustCompile("(?s)```sql\n(.*?)```").FindSubmatch(manual)[1]

	spark, err := tools.Install("spark")
	require.NoError(t, err)
	result := filepath.Join(t.TempDir(), "result")
	command := exec.Command(filepath.Join(spark, "bin", "python"), "-c", runSQL, result)
	command.Dir, command.Env = t.TempDir(), append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1")
	command.Stdin = strings.NewReader(strings.NewReplacer("${lake}", d.StateFolder(), "${checkpoint}", newest).Replace(string(sql)))
	if log, err := command.CombinedOutput(); err != nil {
		t.Fatalf("Spark: %v\n%s", err, log)
	}
	files, err := filepath.Glob(result + "/part-*")
	require.NoError(t, err)
	computed, err := oracle.ReadFile(files[0])
	require.NoError(t, err)
	oracle.Same(t, "Spark against MySQL", oracle.Select(t, server.DB, oracle.Query{Database: "shop", Table: "orders"}), computed)
	oracle.Same(t, "Spark against Daybook's merge", d.Rows(t, "orders", "2020-06-15"), computed)
}

func TestMain(m *testing.M) { mysqltest.Main(m) }
