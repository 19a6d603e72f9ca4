package source

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/internal/calendar"
	"daybook/internal/fault"
	"daybook/test/helpers/mysqltest"
)

// zoneFile copies one of the toolchain's zone files, so that a server can be in that zone on any host.
func zoneFile(t *testing.T, name string) string {
	t.Helper()
	root, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(t, err)
	archive, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(root)), "lib", "time", "zoneinfo.zip"))
	require.NoError(t, err)
	defer func() { _ = archive.Close() }()
	content, err := fs.ReadFile(archive, name)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "zone")
	require.NoError(t, os.WriteFile(file, content, 0o600))
	return file
}

// expectZone checks the zone's name, and that it gives what a new session shows at times all over the range.
func (f fixture) expectZone(t *testing.T, want string) {
	t.Helper()
	name, err := f.TimeZone(t.Context())
	if name != want || err != nil {
		t.Fatalf("the zone is %q (%v), want %q", name, err, want)
	}
	zone, err := calendar.LoadZone(name)
	require.NoError(t, err)
	session, err := f.Dial(t.Context())
	require.NoError(t, err)
	defer func() { _ = session.Close() }()
	require.NoError(t, session.Exec("SET time_zone = DEFAULT"))
	var seconds []string
	for second := int64(100_000); second < calendar.LastTimestamp; second += 3_000_017 {
		seconds = append(seconds, fmt.Sprint(second))
	}
	shown, err := session.pairs("SELECT n, FROM_UNIXTIME(n) FROM " + tableOf(seconds) + " AS seconds")
	require.NoError(t, err)
	for _, second := range seconds {
		if got := time.Unix(number(second), 0).In(zone).Format(time.DateTime); got != shown[second] {
			t.Fatalf("%s gives %s where the server shows %s", name, got, shown[second])
		}
	}
}

// loadZone fills the server's zone tables with a zone's changes before a year, and makes it the default.
func (f fixture) loadZone(t *testing.T, name, like string, endYear int) {
	t.Helper()
	zone, err := time.LoadLocation(like)
	require.NoError(t, err)
	script := fmt.Sprintf(`INSERT INTO time_zone (Use_leap_seconds) VALUES ('N'); SET @zone = LAST_INSERT_ID();
		INSERT INTO time_zone_name VALUES ('%s', @zone);`, name)
	var offsets []int
	for at := time.Unix(0, 0).In(zone); !at.IsZero() && at.Year() < endYear; {
		_, offset := at.Zone()
		if !slices.Contains(offsets, offset) {
			offsets = append(offsets, offset)
		}
		script += fmt.Sprintf(`REPLACE INTO time_zone_transition_type VALUES (@zone, %d, %d, 0, '');
			INSERT INTO time_zone_transition VALUES (@zone, %d, %[1]d);`, slices.Index(offsets, offset), offset, at.Unix())
		// The step past New Year's Eve keeps a recurring rule from standing still in a leap year.
		_, at = at.Add(48 * time.Hour).ZoneBounds()
	}
	f.mysql.Exec(t, "mysql", script+"SET GLOBAL time_zone = '"+name+"'")
}

func TestTimeZoneAgreesWithTheServer(t *testing.T) {
	for _, version := range mysqltest.Versions() {
		t.Run(version, func(t *testing.T) {
			t.Setenv("TZ", "UTC")
			f := start(t, version, "--default-time-zone=SYSTEM")
			f.expectZone(t, "UTC")
			for _, c := range []struct{ variable, want string }{
				{"ACST-9:30ACDT,M10.1.0,M4.1.0/3", "STD-9:30DST,M10.1.0,M4.1.0/3"},
				{zoneFile(t, "America/Chicago"), "America/Chicago"},
			} {
				t.Setenv("TZ", c.variable)
				f.mysql.Restart(t)
				f.expectZone(t, c.want)
			}

			f.loadZone(t, "posix/Asia/Shanghai", "Asia/Shanghai", 2038)
			f.expectZone(t, "Asia/Shanghai")
			f.loadZone(t, "EST", "EST", 2038)
			f.expectZone(t, "EST")
			f.loadZone(t, "Office", "America/Sao_Paulo", 2038)
			f.expectZone(t, "America/Sao_Paulo")

			f.loadZone(t, "Europe/London", "Europe/London", 2020)
			_, err := f.TimeZone(t.Context())
			if fault.CodeOf(err) != fault.Setup || !strings.Contains(err.Error(), "calendar.timezone") {
				t.Errorf("outdated tables give %v", err)
			}
		})
	}
}
