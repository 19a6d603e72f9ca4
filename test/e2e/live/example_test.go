package live

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/child"
	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/gmall"
	"daybook/test/helpers/kafkatest"
	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/tools"
)

// theExampleShowsTheShopsSales runs the manual's example, with its own config, against the demo shop.
func theExampleShowsTheShopsSales(t *testing.T, server *mysqltest.Server, broker *kafkatest.Broker) {
	r, example := newRig(t, server, broker), filepath.Join(tools.Repository(), "deploy", "examples", "sales-by-province")
	shop, err := gmall.Open(t.Context(), server.DB, r.database, 1)
	require.NoError(t, err)
	_, err = shop.Trade(t.Context(), 20)
	require.NoError(t, err)
	config, err := os.ReadFile(filepath.Join(example, "daybook.yaml"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(r.ConfigFile(), config, 0o600))
	r.Env = append(r.Env, "SHOP_URL="+server.URL(r.database), "KAFKA="+broker.Address, "PREFIX="+r.prefix)
	run := r.Start(t, "run")
	run.Await(t, "first rows", func() bool {
		return len(broker.Read(t, r.prefix+".order_info")) > 0 && len(broker.Read(t, r.prefix+".base_province")) > 0
	})

	program := filepath.Join(t.TempDir(), "example")
	if output, err := exec.Command("go", "build", "-o", program, example).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	screen, err := os.Create(program + ".out")
	require.NoError(t, err)
	defer func() { _ = screen.Close() }()
	command := exec.Command(program, "-broker", broker.Address, "-prefix", r.prefix)
	command.Stdout, command.Stderr = screen, os.Stderr
	consumer, err := child.Start(command)
	require.NoError(t, err)
	defer consumer.Kill()

	_, err = shop.Trade(t.Context(), 20)
	require.NoError(t, err)
	var want string
	require.NoError(t, server.DB.QueryRowContext(t.Context(), fmt.Sprintf("SELECT GROUP_CONCAT(line ORDER BY id SEPARATOR '\\n') FROM ("+
		"SELECT p.id, CONCAT(LPAD(SUM(total_amount), 14, ' '), '  ', p.name) line FROM `%[1]s`.order_info o "+
		"JOIN `%[1]s`.base_province p ON p.id = province_id GROUP BY p.id, p.name) sales", r.database)).Scan(&want))
	t.Logf("MySQL says:\n%s", want)
	daybooktest.Await(t, "the same from the example", func() bool {
		shown, err := os.ReadFile(screen.Name())
		require.NoError(t, err)
		return strings.HasSuffix(string(shown), "\n\n"+want+"\n") || string(shown) == "\n"+want+"\n"
	})
}
