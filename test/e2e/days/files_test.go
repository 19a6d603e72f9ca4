package days_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/oracle"
)

func TestReceiptDescribesTheFiles(t *testing.T) {
	t.Parallel()
	s := newSite(t, anyVersion(), `SET sql_mode = '';
		CREATE TABLE t (id INT PRIMARY KEY, d DATE); INSERT t VALUES (1, '2020-01-01'), (2, '0000-00-00'), (3, '2020-06-00');`, "name: shop")
	began := time.Now().Add(-time.Second)
	s.Run(t, "sync", day1)
	s.equalsSource("t", day1)
	receipt := s.Receipt(t, day1)
	first := receipt.Tables["t"]
	if at, err := time.Parse(time.RFC3339, receipt.CutTime); err != nil || at.Before(began) || at.After(time.Now()) ||
		receipt.Day != day1 || receipt.GTIDSet == "" || first.Rows != 3 || first.AlteredValues != 2 || first.Checksum == "" {
		t.Errorf("the receipt is %s", receipt.JSON)
	}
	var files []string
	require.NoError(t, json.Unmarshal(first.Files, &files))
	if got := namesIn(t, s.Folder("t", day1)); len(files) != 1 || !slices.Equal(got, []string{"_SUCCESS", files[0]}) {
		t.Errorf("the folder has %v, and the receipt %v", got, files)
	}

	s.exec("DELETE FROM t WHERE id = 1; INSERT t VALUES (1, '2020-01-01');")
	s.Run(t, "sync", day2)
	s.exec("UPDATE t SET d = '2020-01-02' WHERE id = 1;")
	s.Run(t, "sync", day3)
	same, other := s.Receipt(t, day2).Tables["t"].Checksum, s.Receipt(t, day3).Tables["t"].Checksum
	if same != first.Checksum || other == first.Checksum {
		t.Errorf("the checksum %s became %s for the same rows, and %s for others", first.Checksum, same, other)
	}
}

func TestOddTableNamesStayInTheirOwnFolders(t *testing.T) {
	t.Parallel()
	folders := map[string]string{
		"a/b": "a%2Fb", "a%2Fb": "a%252Fb", "..": "%2E%2E", "../up": "..%2Fup", "dt=1": "dt%3D1", "{day}": "%7Bday}", "a:b*": "a%3Ab%2A",
		"it's `x`": "it%27s `x`", "订单": "订单", "select": "select", "Select": "Select", "a.b": "a.b",
	}
	var create, change string
	for name := range folders {
		table, value := "`"+strings.ReplaceAll(name, "`", "``")+"`", fmt.Sprintf("X'%x'", name)
		create += fmt.Sprintf("CREATE TABLE %[1]s (`the key` INT PRIMARY KEY, v BLOB); INSERT %[1]s VALUES (1, %[2]s);\n", table, value)
		change += fmt.Sprintf("INSERT %s VALUES (2, %s);\n", table, value)
	}
	for _, lake := range daybooktest.Lakes() {
		t.Run(string(lake), func(t *testing.T) {
			s := newSite(t, anyVersion(), create, "")
			s.Daybook = daybooktest.New(t, lake, s.server.URL(s.database))
			s.Run(t, "sync")
			s.exec(change)
			s.Run(t, "sync", day1)
			receipt := s.Receipt(t, day1)
			for name, folder := range folders {
				oracle.Same(t, name, s.selected(name, ""), oracle.Partition(t, s.Root+"/"+s.database+"/"+folder+"/dt="+day1))
				if receipt.Tables[name].Rows != 2 {
					t.Errorf("the receipt lacks %s", name)
				}
			}
			if got := namesIn(t, s.Root); !slices.Equal(got, []string{"_daybook", s.database}) {
				t.Errorf("the root holds %v", got)
			}
		})
	}
}
