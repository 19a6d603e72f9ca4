package ops_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/oracle"
	"daybook/test/helpers/tools"
)

// The README's own text is run, with the test server in place of db1 and a user of its own.
func TestTheREADMELeadsToLandedRows(t *testing.T) {
	readme, s := readFile(t, filepath.Join(tools.Repository(), "README.md")), newSite(t, orders)
	block := func(start string) string {
		return regexp.MustCompile("(?s)```\\w+\n(" + start + ".*?)```").FindStringSubmatch(readme)[1]
	}
	s.server.Exec(t, "", strings.NewReplacer("USER daybook", "USER newcomer", "TO daybook", "TO newcomer").Replace(block("CREATE USER")))
	script := strings.NewReplacer("//daybook:", "//newcomer:", "db1:3306/gmall", s.server.Address()+"/"+s.database).Replace(block("daybook init"))

	programs, folder := t.TempDir(), t.TempDir()
	require.NoError(t, os.Symlink(daybooktest.Binary(t), filepath.Join(programs, "daybook")))
	shell := exec.Command("sh", "-ec", script)
	shell.Dir, shell.Env = folder, append(os.Environ(), "PATH="+programs+":"+os.Getenv("PATH"))
	daybooktest.Mentions(t, output(t, shell), s.database+".orders", "following")

	days, err := filepath.Glob(filepath.Join(folder, "lake", s.database, "orders", "dt=*", "part-*"))
	if err != nil || len(days) == 0 {
		t.Fatalf("no partition: %v", err)
	}
	landed, err := oracle.ReadFile(days[0])
	require.NoError(t, err)
	oracle.Same(t, "orders", oracle.Select(t, s.server.DB, oracle.Query{Database: s.database, Table: "orders"}), landed)

	for _, link := range regexp.MustCompile(`\]\((docs/[^)#]+)`).FindAllStringSubmatch(readme, -1) {
		readFile(t, filepath.Join(tools.Repository(), link[1]))
	}
}
