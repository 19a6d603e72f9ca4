package sqoop_test

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/lakefs"
	"daybook/test/helpers/mysqltest"
)

// Every target lies in the test's own folders.
func TestDeleteTargetDirReplacesOnlyAnImport(t *testing.T) {
	t.Parallel()
	server := mysqltest.Shared(t, mysqltest.Versions()[0])
	for _, lake := range daybooktest.Lakes() {
		t.Run(string(lake), func(t *testing.T) {
			r := newRig(t, server, lake)
			r.sql(items)
			keepsLakesAndWarehouses(r)
			replacesAnImport(r)
			if lake == daybooktest.Local {
				keepsLocalFolders(r)
			} else {
				keepsTheHomeOnHDFS(r)
			}
		})
	}
}

// plant makes a folder of the root that holds an import's files.
func (r *rig) plant(folder string) { r.sqoop(0, folder, "--table", "item", "-m", "1") }

// refuses expects a refusal that changes nothing under the root. It comes before any work, as the server is never asked
// for the table, which does not exist.
func (r *rig) refuses(target, reason string) {
	r.Helper()
	before, err := lakefs.Files(r.Root)
	r.must(err)
	result := r.Expect(r.T, 2, "import", "--connect", r.url, "--username", mysqltest.User, "--password", mysqltest.Password,
		"--table", "absent", "--target-dir", target, "--delete-target-dir")
	daybooktest.Mentions(r.T, result.Stderr, "--delete-target-dir does not replace", reason)
	after, err := lakefs.Files(r.Root)
	r.must(err)
	r.same("the files after "+target, after, before...)
}

func keepsLakesAndWarehouses(r *rig) {
	r.Configure(r.T, daybooktest.Config{"lake": daybooktest.Config{"root": r.Root + "/site/_temporary/lake"}})
	r.Daybook.Run(r.T, "sync", "2020-06-14")
	r.plant("warehouse/item/2020-06-13")
	r.plant("hidden/.kept")
	lake := r.Root + "/site/_temporary/lake"
	for target, reason := range map[string]string{
		lake:                                "it is a lake",
		r.Root + "/site":                    "holds the lake",
		lake + "/_daybook":                  "_daybook folder",
		lake + "/_daybook/default/receipts": "_daybook folder",
		lake + "/_daybook/default/new":      "_daybook folder",
		lake + "/" + r.database + "/item/dt=2020-06-14": "a partition of the lake",
		r.Root + "/warehouse":                           "subfolders of data, such as item",
		r.Root + "/warehouse/item/":                     "subfolders of data, such as 2020-06-13",
		r.Root + "/warehouse/item/absent/..":            "subfolders of data",
		r.Root + "/hidden":                              "subfolders of data",
	} {
		r.refuses(target, reason)
	}
}

// An import may stand beside a lake's partitions.
func replacesAnImport(r *rig) {
	const folder = "site/_temporary/lake/report"
	r.plant(folder)
	r.plant(folder + "/_logs/history")
	r.plant(folder + "/_temporary/0")
	if filepath.IsAbs(r.Root) {
		r.must(os.WriteFile(filepath.Join(r.Root, folder, ".part-m-00000.crc"), nil, 0o600))
		r.must(os.Mkdir(filepath.Join(r.Root, folder, "empty"), 0o700))
	}
	r.sqoop(0, folder, "--table", "item", "-m", "2", "--delete-target-dir")
	r.same("files", r.names(folder), "_SUCCESS", "part-m-00000", "part-m-00001")
	r.holds(folder, itemLines)
}

func keepsLocalFolders(r *rig) {
	r.refuses(".", "the working folder")
	r.refuses("..", "the working folder")

	r.plant("homes/etl")
	r.Env = append(r.Env, "HOME="+r.Root+"/homes/etl")
	r.refuses(r.Root+"/homes/etl", "a home folder")
	r.refuses(r.Root+"/homes", "a home folder")

	links := r.TempDir()
	for name, to := range map[string]string{"home": "homes/etl", "days": "warehouse/item", "state": "site/_temporary/lake/_daybook"} {
		r.must(os.Symlink(filepath.Join(r.Root, to), filepath.Join(links, name)))
	}
	r.refuses(links+"/home", "a home folder")
	r.refuses(links+"/days", "subfolders of data")
	r.refuses(links+"/state/default/receipts", "_daybook folder")
	r.refuses(links, "links to folders")
}

func keepsTheHomeOnHDFS(r *rig) {
	root, err := url.Parse(r.Root)
	r.must(err)
	r.file("hdfs-site.xml", "<configuration><property><name>dfs.user.home.dir.prefix</name><value>"+root.Path+"/homes</value></property>"+
		"<property><name>fs.defaultFS</name><value>hdfs://"+root.Host+"</value></property></configuration>")
	r.refuses(".", "a home folder")
	r.refuses("..", "a home folder")
}
