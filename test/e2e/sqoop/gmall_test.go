package sqoop_test

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/gmall"
	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/oracle"
)

func TestNightlyJobsAndTheServiceGiveTheSameBytes(t *testing.T) {
	t.Parallel()
	server := mysqltest.Shared(t, mysqltest.Versions()[0])
	r := newRig(t, server, daybooktest.HDFS)
	config, err := gmall.Deployed(server.URL(r.database), r.Root+"/service")
	r.must(err)
	r.file(filepath.Base(r.ConfigFile()), config)
	root, err := url.Parse(r.Root)
	r.must(err)
	r.file("core-site.xml", "<configuration><property><name>fs.defaultFS</name><value>hdfs://"+root.Host+"</value></property></configuration>")
	r.must(os.Symlink(daybooktest.Binary(t), filepath.Join(r.Dir, "daybook")))
	shop, err := gmall.Open(t.Context(), server.DB, r.database, 1)
	r.must(err)

	for i := range 3 {
		day, err := shop.Trade(t.Context(), 40)
		r.must(err)
		var jobs strings.Builder
		counts := map[string]string{}
		for _, table := range gmall.Tables() {
			if where, runs := table.Nightly(day, i == 0); runs {
				query := oracle.Query{Database: r.database, Table: table.Name, Columns: table.Columns, Where: where}
				from := fmt.Sprintf("from %s where (%s)", table.Name, cmp.Or(query.Where, "1=1"))
				fmt.Fprintf(&jobs, "%s\tselect %s %s\n", table.Name, strings.Join(query.Columns, ", "), from)
				counts[table.Name] = "select count(*) " + from
			}
		}
		script := exec.CommandContext(t.Context(), "bash", "testdata/nightly.sh")
		script.Stdin = strings.NewReader(jobs.String())
		script.Env = append(append(os.Environ(), r.Env...), "PATH="+r.Dir+":"+os.Getenv("PATH"), "URL="+r.url,
			"LOGIN="+mysqltest.User, "PASSWORD="+mysqltest.Password, "ORIGIN="+root.Path+"/sqoop", "DAY="+day)
		if log, err := script.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, log)
		}
		r.Daybook.Run(t, "sync", day)
		for table, count := range counts {
			folder := "/db/" + table + "/" + day
			imported := r.lines("sqoop" + folder)
			if table == "sku_info" {
				imported = withSpaces(r, r.text("sqoop"+folder+"/part-m-00000.lzo"))
			}
			r.same(folder, r.lines("service"+folder), imported...)
			r.same(folder+": rows", []string{fmt.Sprintln(len(imported))}, r.mysql(count)...)
			r.same(folder+": files", r.names("sqoop"+folder), "_SUCCESS", "part-m-00000.lzo", "part-m-00000.lzo.index")
		}
	}

	// Replacing and appending, which rename in their own ways.
	for _, flag := range []string{"--append", "--delete-target-dir", "--append"} {
		r.sqoop(0, "again/region", "--table", "base_region", "--columns", "id", "-m", "1", flag)
	}
	r.holds("again/region", "SELECT id FROM base_region UNION ALL SELECT id FROM base_region")
	r.same("the parent", r.names("again"), "region")
}

// withSpaces makes the one intended difference. A description holds a tab and a line break, which an import leaves
// raw as Sqoop does, and which the service turns into spaces so that Hive's columns do not shift.
func withSpaces(r *rig, imported string) []string {
	for _, raw := range r.mysql(`SELECT sku_desc FROM sku_info WHERE sku_desc LIKE '%\n%'`) {
		if raw = strings.TrimSuffix(raw, "\n"); !strings.Contains(imported, raw) {
			r.Errorf("the import lacks %q", raw)
		}
		imported = strings.ReplaceAll(imported, raw, strings.NewReplacer("\t", " ", "\n", " ").Replace(raw))
	}
	return slices.Sorted(strings.Lines(imported))
}
