package daybooktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/lakefs"
	"daybook/test/helpers/oracle"
)

// Folder returns the location of a partition of a table, or output, of the source URL's database.
func (d *Daybook) Folder(table, day string) string {
	database := ""
	if source, err := url.Parse(d.setting("source", "url")); err == nil {
		database = strings.TrimPrefix(source.Path, "/")
	}
	return d.FolderIn(database, table, day)
}

// FolderIn is Folder for a table of any database.
func (d *Daybook) FolderIn(database, table, day string) string {
	date, clock, _ := strings.Cut(day, "T")
	names := strings.NewReplacer("{database}", hiveEscape(database), "{table}", hiveEscape(table), "{day}", date, "{time}", clock)
	return d.setting("lake", "root") + "/" + names.Replace(cmp.Or(d.setting("lake", "path"), "{database}/{table}/dt={day}"))
}

func hiveEscape(name string) string {
	var escaped []byte
	for _, c := range []byte(name) {
		if c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// Rows returns the rows of a closed Parquet partition.
func (d *Daybook) Rows(t testing.TB, table, day string) oracle.Table {
	t.Helper()
	return oracle.Partition(t, d.Folder(table, day))
}

// Exists reports whether there is a file or folder at a local or hdfs:// location.
func Exists(t testing.TB, location string) bool {
	t.Helper()
	exists, err := lakefs.Exists(location)
	require.NoError(t, err)
	return exists
}

// Closed reports whether the day has a receipt.
func (d *Daybook) Closed(t testing.TB, day string) bool {
	t.Helper()
	return Exists(t, d.ReceiptFile(day))
}

// StateFolder returns the location of the instance's own files.
func (d *Daybook) StateFolder() string {
	return d.setting("lake", "root") + "/_daybook/" + cmp.Or(d.setting("name"), "default")
}

// ReceiptFile returns the location of a day's receipt.
func (d *Daybook) ReceiptFile(day string) string {
	return d.StateFolder() + "/receipts/" + day + ".json"
}

// Receipt has the documented fields of a day's receipt.
type Receipt struct {
	Day     string                  `json:"day"`
	GTIDSet string                  `json:"gtid_set"`
	CutTime string                  `json:"cut_time"`
	Tables  map[string]TableReceipt `json:"tables"`
	JSON    []byte                  `json:"-"` // the whole file
}

// TableReceipt is one output's entry in a receipt.
type TableReceipt struct {
	Rows          int64           `json:"rows"`
	Files         json.RawMessage `json:"files"`
	Checksum      string          `json:"checksum"`
	Exact         bool            `json:"exact"`
	LateRows      int64           `json:"late_rows"`
	AlteredValues int64           `json:"altered_values"`
}

// Receipt reads a closed day's receipt.
func (d *Daybook) Receipt(t testing.TB, day string) Receipt {
	t.Helper()
	content, err := lakefs.ReadFile(d.ReceiptFile(day))
	require.NoError(t, err)
	receipt := Receipt{JSON: content}
	require.NoError(t, json.Unmarshal(content, &receipt))
	return receipt
}

// Status has the documented fields of status --json.
type Status struct {
	Running       bool            `json:"running"`
	Phase         string          `json:"phase"`
	LagSeconds    float64         `json:"lag_seconds"`
	GTIDSet       string          `json:"gtid_set"`
	LastClosedDay string          `json:"last_closed_day"`
	Tables        json.RawMessage `json:"tables"`
	JSON          []byte          `json:"-"` // the whole output
	Code          int             `json:"-"` // the exit code
}

// Status runs status --json.
func (d *Daybook) Status(t testing.TB) Status {
	t.Helper()
	result := d.Try(t, "status", "--json")
	status := Status{JSON: []byte(result.Stdout), Code: result.Code}
	if err := json.Unmarshal(status.JSON, &status); err != nil {
		t.Fatalf("daybook status --json exited %d: %v in %q", result.Code, err, result.Stdout)
	}
	return status
}

// Contents gives the content of every file below some folders, by its location.
func Contents(t testing.TB, folders ...string) map[string]string {
	t.Helper()
	contents := map[string]string{}
	for _, folder := range folders {
		files, err := lakefs.Files(folder)
		require.NoError(t, err)
		for _, file := range files {
			content, err := lakefs.ReadFile(file)
			require.NoError(t, err)
			contents[file] = string(content)
		}
	}
	return contents
}
