package hive_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os/user"
	"slices"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"
	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/gmall"
	"daybook/test/helpers/hive"
	"daybook/test/helpers/lakefs"
)

func TestTextHasSqoopsSpellings(t *testing.T) {
	t.Parallel()
	var columns, values, want []string
	for i, line := range strings.Split(strings.TrimSuffix(string(read(t, "testdata/spellings.tsv")), "\n"), "\n")[1:] {
		cells := strings.Split(line, "\t")
		columns, values = append(columns, fmt.Sprintf("c%d %s", i, cells[0])), append(values, cells[1])
		want = append(want, strings.Replace(cells[len(cells)-1], "<NULL>", `\N`, 1))
	}
	insert := "SET time_zone = '+08:00'; INSERT INTO t VALUES (%d, " + strings.Join(values, ", ") + ");"
	s := newSite(t, daybooktest.Local,
		"CREATE TABLE t (id INT PRIMARY KEY, "+strings.Join(columns, ", ")+") CHARSET utf8mb4;"+fmt.Sprintf(insert, 1),
		"{lake: {format: text, text: {special_characters: space, tinyint1: boolean}}, calendar: {timezone: Asia/Shanghai}}")
	// From 8.0.19 on, MySQL drops the width of an unsigned TINYINT, which leaves it a number.
	var kept bool
	require.NoError(t, s.server.DB.QueryRow("SELECT COUNT(*) > 0 FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND COLUMN_TYPE = 'tinyint(1) unsigned'",
		s.database).Scan(&kept))
	for i, column := range columns {
		if !kept && strings.HasSuffix(column, "tinyint(1) unsigned") {
			want[i] = values[i]
		}
		// MariaDB keeps JSON as the text that it was given.
		if s.server.Version == "mariadb" && strings.HasSuffix(column, " json") {
			want[i] = strings.Trim(values[i], "'")
		}
	}
	s.Run(t, "sync")
	s.exec(fmt.Sprintf(insert, 2)) // this one comes through the log
	s.Run(t, "sync", day1)

	lines := s.lines("t", day1)
	for _, line := range lines {
		got := strings.Split(strings.TrimSuffix(line, "\n"), "\t")[1:]
		for i := range want {
			if got[i] != want[i] {
				t.Errorf("%s of %s is %q, want %q", columns[i], values[i], got[i], want[i])
			}
		}
	}
	// Each row has three impossible dates, three TINYINT(1) that are neither 0 nor 1, and the string \N.
	if altered := s.Receipt(t, day1).Tables["t"].AlteredValues; len(lines) != 2 || altered != 14 {
		t.Errorf("%d rows with %d altered values", len(lines), altered)
	}
}

func TestAValueThatFailsStopsOnlyItsTable(t *testing.T) {
	t.Parallel()
	s := newSite(t, daybooktest.Local, `CREATE TABLE bad (id INT PRIMARY KEY, note TEXT); CREATE TABLE good LIKE bad;
		INSERT INTO bad VALUES (1, 'hush\nhush'); INSERT INTO good VALUES (1, 'a\tb'), (2, NULL)`,
		`lake: {format: text, text: {delimiter: "|", null_string: "", special_characters: fail}}`)
	s.Expect(t, 3, "sync", day1)
	receipt := string(s.Receipt(t, day1).JSON)
	daybooktest.Mentions(t, receipt, `column \"note\"`, "special_characters")
	daybooktest.Omits(t, receipt+s.Log(), "hush")
	if got := s.lines("good", day1); !slices.Equal(got, []string{"1|a\tb\n", "2|\n"}) || daybooktest.Exists(t, s.Folder("bad", day1)) {
		t.Errorf("the good table holds %q, or the bad one has a folder", got)
	}

	s.ConfigureYAML(t, "lake: {text: {special_characters: space}}")
	s.Run(t, "rebuild", day1)
	if got := s.lines("bad", day1); !slices.Equal(got, []string{"1|hush hush\n"}) || s.Receipt(t, day1).Tables["bad"].AlteredValues != 1 {
		t.Errorf("after the remedy it holds %q, with the receipt %s", got, s.Receipt(t, day1).JSON)
	}
}

func TestGmallsFilesAreLzoThatOnlyHivesGroupCanMove(t *testing.T) {
	t.Parallel()
	s := newSite(t, daybooktest.HDFS, "", "{}")
	shop, err := gmall.Open(t.Context(), s.server.DB, s.database, 1)
	require.NoError(t, err)
	settings, err := gmall.Deployed(s.server.URL(s.database), s.Root)
	require.NoError(t, err)
	s.ConfigureYAML(t, settings)
	_, err = shop.Trade(t.Context(), 5)
	require.NoError(t, err)

	root, err := url.Parse(s.Root)
	require.NoError(t, err)
	as := func(name string) *hdfs.Client {
		client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{root.Host}, User: name})
		require.NoError(t, err)
		t.Cleanup(func() { _ = client.Close() })
		return client
	}
	me, err := user.Current()
	require.NoError(t, err)
	// The NameNode takes groups from its host, and every host has the user and the group "daemon".
	asOwner, asHive := as(me.Username), as("daemon")
	require.NoError(t, asOwner.MkdirAll(root.Path, 0o775))
	require.NoError(t, asOwner.Chmod(root.Path, 0o775))
	require.NoError(t, asOwner.Chown(root.Path, me.Username, "daemon"))
	s.Run(t, "sync", day1)
	s.Run(t, "sync", day2)

	require.NoError(t, asHive.Mkdir(root.Path+"/warehouse", 0o755))
	for day, rows := range map[string]int{day1: len(s.selected("order_detail").Rows), day2: 0} {
		folder := "/db/order_detail/" + day
		if got := strings.Count(string(hive.Lzop(t, read(t, s.Root+folder+"/part-00000.lzo"), "-d")), "\n"); got != rows {
			t.Errorf("%s has %d rows, want %d", day, got, rows)
		}
		entries, err := lakefs.List(s.Root + folder)
		require.NoError(t, err)
		if len(entries) != 3 {
			t.Errorf("%s holds %v", day, entries)
		}
		for _, name := range []string{"/part-00000.lzo", "/part-00000.lzo.index"} {
			require.NoError(t, asHive.Rename(root.Path+folder+name, root.Path+"/warehouse"+name))
		}
		require.NoError(t, asHive.Rename(root.Path+folder, root.Path+"/warehouse/"+day))
	}

	s.ConfigureYAML(t, `lake: {file_mode: "0664"}`)
	s.Run(t, "rebuild", day1, "order_detail")
	folder := root.Path + "/db/order_detail/" + day1
	for name, want := range map[string]fs.FileMode{"": 0o775, "/_SUCCESS": 0o664, "/part-00000.lzo": 0o664, "/part-00000.lzo.index": 0o664} {
		info, err := asHive.Stat(folder + name)
		require.NoError(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %o, want %o", folder+name, info.Mode().Perm(), want)
		}
	}
	if err := as("stranger").Remove(folder + "/part-00000.lzo"); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a user outside the group removes a file: %v", err)
	}
}
