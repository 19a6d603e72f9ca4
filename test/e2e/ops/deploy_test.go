package ops_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	product "daybook/internal/config"
	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/tools"
)

func monitoring(file string) string {
	return filepath.Join(tools.Repository(), "deploy/monitoring", file)
}

func promtool(t *testing.T) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs promtool")
	}
	output(t, exec.Command("./install-promtool"))
	return filepath.Join(tools.Dir(), "bin", "promtool")
}

func TestAlertsFireAsTheirTestsSay(t *testing.T) {
	t.Parallel()
	output(t, exec.Command(promtool(t), "test", "rules", monitoring("alerts_test.yml")))
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(readFile(t, monitoring("alerts.yml")), -1) {
		daybooktest.Mentions(t, readFile(t, monitoring("alerts_test.yml")), "alertname: "+alert[1])
		daybooktest.Mentions(t, readFile(t, filepath.Join(tools.Repository(), "docs/operations.md")), alert[1])
	}
}

func TestDashboardQueriesParse(t *testing.T) {
	t.Parallel()
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal([]byte(readFile(t, monitoring("dashboard.json"))), &dashboard))
	rules := "groups:\n- name: panels\n  rules:\n"
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			rules += "  - {record: panel, expr: '" + strings.ReplaceAll(target.Expr, "$__rate_interval", "5m") + "'}\n"
		}
	}
	file := filepath.Join(t.TempDir(), "rules.yml")
	require.NoError(t, os.WriteFile(file, []byte(rules), 0o600))
	daybooktest.Omits(t, output(t, exec.Command(promtool(t), "check", "rules", "--lint=none", file)), " 0 rules found")
}

// filled puts a value in place of each variable.
func filled(example string) string {
	example = regexp.MustCompile(`(?m)(^source:\s+url: )"?\$\{\w+\}"?`).ReplaceAllString(example, "${1}mysql://daybook@db1/shop")
	example = regexp.MustCompile(`(url: )"?\$\{\w+\}"?`).ReplaceAllString(example, "${1}http://search1:9200")
	return regexp.MustCompile(`\$\{\w+\}`).ReplaceAllString(example, "value")
}

func TestExampleConfigsLoad(t *testing.T) {
	whole, block := regexp.MustCompile(`(?m)^source:(.*\n +)*.*\burl:`), regexp.MustCompile("(?s)```yaml\n(.*?)```")
	loaded := 0
	for _, pattern := range []string{"README.md", "docs/*.md", "deploy/*.yaml", "deploy/examples/*.yaml", "deploy/examples/*/*.yaml"} {
		files, err := filepath.Glob(filepath.Join(tools.Repository(), pattern))
		require.NoError(t, err)
		for _, file := range files {
			examples := [][]string{{"", readFile(t, file)}}
			if strings.HasSuffix(file, ".md") {
				examples = block.FindAllStringSubmatch(readFile(t, file), -1)
			}
			for _, example := range examples {
				if strings.HasSuffix(file, ".md") && !whole.MatchString(example[1]) {
					continue
				}
				loaded++
				if _, err := product.Parse(filled(example[1]), file); err != nil {
					t.Error(err)
				}
			}
		}
	}
	if loaded < 3 {
		t.Errorf("only %d examples were found", loaded)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	t.Parallel()
	binary := daybooktest.Binary(t)
	_, list, _ := strings.Cut(output(t, exec.Command(binary, "--help")), "Available Commands:\n")
	list, _, _ = strings.Cut(list, "\n\n")
	daybooktest.Mentions(t, list, " init ", " check ", " run ")
	for line := range strings.Lines(list) {
		if name := strings.Fields(line)[0]; name != "help" {
			_, examples, _ := strings.Cut(output(t, exec.Command(binary, name, "--help")), "Examples:")
			daybooktest.Mentions(t, examples, "daybook "+name)
		}
	}
}

func TestMakeInstall(t *testing.T) {
	t.Parallel()
	// A tree of links, in which bin/daybook is the program under test.
	tree, root := t.TempDir(), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(tree, "bin"), 0o755))
	require.NoError(t, os.Symlink(daybooktest.Binary(t), filepath.Join(tree, "bin/daybook")))
	for _, name := range []string{"Makefile", "README.md", "CHANGELOG.md", "deploy", "docs"} {
		require.NoError(t, os.Symlink(filepath.Join(tools.Repository(), name), filepath.Join(tree, name)))
	}
	output(t, exec.Command("make", "-C", tree, "install", "DESTDIR="+root, "PREFIX=/opt/db"))
	daybooktest.Mentions(t, output(t, exec.Command(root+"/opt/db/bin/daybook", "version")), "daybook ")
	daybooktest.Mentions(t, readFile(t, root+"/opt/db/lib/systemd/system/daybook@.service"), "ExecStart=/opt/db/bin/daybook run")
	daybooktest.Mentions(t, readFile(t, root+"/opt/db/share/bash-completion/completions/daybook"), "__start_daybook")
}
