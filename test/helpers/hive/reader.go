package hive

import (
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"daybook/test/helpers/oracle"
	"daybook/test/helpers/tools"
)

// Table is a table as its DDL declares it, with the rows of the partitions that were added.
type Table struct {
	oracle.Table
	// Name has the database before it.
	Name, Comment   string
	Types, Comments []string
}

var quickStart = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8"}

// Read gives the tables of a script by name, as Hive 3.1.2's parser and readers see them in a JVM in Shanghai.
// Settings are KEY=VALUE.
func Read(t testing.TB, ddl string, settings ...string) map[string]*Table {
	t.Helper()
	dir := install(t, "hive")
	classes := install(t, "hive-readers") + ":" + filepath.Join(dir, "jars", "*")
	arguments := append(append([]string{"-Duser.timezone=Asia/Shanghai", "-cp", classes}, quickStart...), "Reader")
	result := output(t, exec.Command(filepath.Join(dir, "bin", "java"), append(arguments, settings...)...), []byte(ddl))

	tables := map[string]*Table{}
	var table *Table
	for line := range strings.Lines(string(result)) {
		word, cells, nulls := parseLine(t, line)
		switch word {
		case "table":
			table = &Table{Name: cells[0], Comment: cells[1]}
			tables[table.Name] = table
		case "columns":
			table.Columns = cells
		case "types":
			table.Types = cells
		case "comments":
			table.Comments = cells
		default:
			table.Rows = append(table.Rows, table.row(t, cells, nulls))
		}
	}
	return tables
}

// Spark runs a script in the SQL shell of a Spark with Hive support and a fresh metastore, and then gives the rows
// of tables that it has made, in the columns of these.
func Spark(t testing.TB, script string, tables ...*Table) []oracle.Table {
	t.Helper()
	classes := install(t, "hive-readers")
	spark, err := tools.Install("spark")
	if err != nil {
		t.Fatal(err)
	}
	found := make([]oracle.Table, len(tables))
	for i, table := range tables {
		found[i].Columns = table.Columns
		script += fmt.Sprintf("\nSELECT 'row%d'", i)
		for j, column := range table.Columns {
			if column = "`" + column + "`"; table.Types[j] != "binary" {
				column = "CAST(" + column + " AS string)"
			}
			script += ", NVL(HEX(" + column + "), '-')"
		}
		script += " FROM " + table.Name + ";"
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "script.sql"), []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(filepath.Join(spark, "bin", "spark-sql"), "--master", "local[1]", "--driver-class-path", classes,
		"--driver-java-options", strings.Join(quickStart, " ")+" -Duser.timezone=UTC -Djava.io.tmpdir="+dir,
		"--conf", "spark.driver.host=127.0.0.1", "--conf", "spark.ui.enabled=false", "--conf", "spark.sql.codegen.wholeStage=false",
		"--conf", "spark.hadoop.io.compression.codecs=io.airlift.compress.lzo.LzopCodec",
		"--conf", "spark.hadoop.hive.exec.scratchdir="+filepath.Join(dir, "scratch"),
		"--conf", "spark.hadoop.javax.jdo.option.ConnectionURL=jdbc:derby:memory:metastore;create=true", "-S", "-f", "script.sql")
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "LC_ALL=C.UTF-8", "PYSPARK_PYTHON="+filepath.Join(spark, "bin", "python"))
	for line := range strings.Lines(string(output(t, cmd, nil))) {
		var i int
		if _, err := fmt.Sscanf(line, "row%d", &i); err == nil {
			_, cells, nulls := parseLine(t, line)
			found[i].Rows = append(found[i].Rows, tables[i].row(t, cells, nulls))
		}
	}
	return found
}

func parseLine(t testing.TB, line string) (word string, cells []string, nulls []bool) {
	t.Helper()
	fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
	for _, field := range fields[1:] {
		cell, err := hex.DecodeString(field)
		if err != nil && field != "-" {
			t.Fatalf("a reader printed %q", line)
		}
		cells, nulls = append(cells, string(cell)), append(nulls, field == "-")
	}
	return fields[0], cells, nulls
}

func (table *Table) row(t testing.TB, cells []string, nulls []bool) oracle.Row {
	t.Helper()
	kinds := map[string]oracle.Kind{"boolean": oracle.Boolean, "int": oracle.Number, "bigint": oracle.Number, "decimal": oracle.Number,
		"float": oracle.Float, "double": oracle.Double, "date": oracle.Date, "timestamp": oracle.Timestamp, "string": oracle.String, "binary": oracle.Bytes}
	row := make(oracle.Row, len(cells))
	for i, cell := range cells {
		if nulls[i] {
			continue
		}
		name, _, _ := strings.Cut(table.Types[i], "(")
		if bits := map[string]int{"float": 32, "double": 64}[name]; bits != 0 {
			number, err := strconv.ParseFloat(cell, bits)
			if err != nil {
				t.Fatal(err)
			}
			cell = strconv.FormatFloat(number, 'g', -1, bits)
		}
		if zeros, found := strings.CutPrefix(cell, "0E-"); found && name == "decimal" { // Spark's zero
			scale, _ := strconv.Atoi(zeros)
			cell = "0." + strings.Repeat("0", scale)
		}
		row[i] = oracle.Value{Kind: kinds[name], Text: cell}
	}
	return row
}
