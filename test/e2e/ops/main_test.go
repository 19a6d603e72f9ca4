// Package ops_test installs, sets up and watches the binary as an operator does.
package ops_test

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/mysqltest"
)

const day1, day2 = "2020-06-14", "2020-06-15"

type config = daybooktest.Config

func TestMain(m *testing.M) { mysqltest.Main(m) }

// site is a database on the shared server, and an instance that lands it.
type site struct {
	*daybooktest.Daybook
	server   *mysqltest.Server
	database string
}

func newSite(t *testing.T, script string) *site {
	t.Helper()
	s := &site{server: sharedServer(t)}
	s.database = s.server.NewDatabase(t)
	s.Daybook = daybooktest.New(t, daybooktest.Local, s.server.URL(s.database))
	s.server.Exec(t, s.database, script)
	return s
}

func sharedServer(t *testing.T) *mysqltest.Server {
	t.Helper()
	version, retention := slices.Max(mysqltest.Versions()), "--binlog-expire-logs-seconds=2592000"
	if version == "5.7" {
		retention = "--expire-logs-days=30"
	}
	return mysqltest.Shared(t, version, retention)
}

const orders = "CREATE TABLE orders (id INT PRIMARY KEY, placed DATE); INSERT INTO orders VALUES (1, '2020-06-14'), (2, NULL);"

// pageOf waits until a service listens, and gives its URL.
func pageOf(t *testing.T, run *daybooktest.Process) string {
	t.Helper()
	run.AwaitLog(t, "serving the status page")
	return regexp.MustCompile(`http://[\d.:]+`).FindString(run.Log())
}

func request(t *testing.T, method, url string) (code int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	require.NoError(t, err)
	response, err := (&http.Client{Timeout: daybooktest.Patience}).Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(content)
}

// awaitText waits until a URL's body holds a text, and gives that body.
func awaitText(t *testing.T, run *daybooktest.Process, url, text string) (body string) {
	t.Helper()
	run.Await(t, text+" at "+url, func() bool {
		_, body = request(t, http.MethodGet, url)
		return strings.Contains(body, text)
	})
	return body
}

// output runs a program that must succeed, and gives its standard output.
func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var complaint strings.Builder
	command.Stderr = &complaint
	text, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, text, complaint.String())
	}
	return string(text)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}
