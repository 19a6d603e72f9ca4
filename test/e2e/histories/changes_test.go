package histories

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/lakefs"
	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/oracle"
)

func TestChanges(t *testing.T) {
	onEachVersion(t, func(t *testing.T, server *mysqltest.Server) {
		for name, test := range map[string]func(*scene){
			"ordinary DDL scans nothing": ordinaryDDL, "listed columns": listedColumns, "renamed secret": renamedSecret,
			"tables join": tablesJoin, "unlogged change": unloggedChange, "cut while stale": cutWhileStale,
			"prepared XA": preparedXA, "shards": shards,
		} {
			t.Run(name, func(t *testing.T) { test(newScene(t, server, twoTables)) })
		}
	})
}

// scans counts the queries for t's rows that reach the server while Daybook closes a day.
func (s *scene) scans() int {
	s.do("TRUNCATE mysql.general_log; SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON")
	s.closeDay(0, "t")
	s.do("SET GLOBAL general_log = OFF")
	return s.number("SELECT COUNT(*) FROM mysql.general_log WHERE user_host LIKE '%daybook%' AND argument LIKE '%FROM `" +
		s.database + "`.`t`%' AND argument NOT LIKE '%LIMIT 0'")
}

func ordinaryDDL(s *scene) {
	s.do("ALTER TABLE t MODIFY id INT AUTO_INCREMENT; SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'; INSERT INTO t VALUES (0, 0, 0)")
	if s.scans() == 0 {
		s.Fatal("the general log does not show the first read")
	}
	for _, script := range []string{
		`ALTER TABLE t ADD c VARCHAR(5) NOT NULL DEFAULT 'new' AFTER id; ALTER TABLE t DROP b; ALTER TABLE t CHANGE a renamed BIGINT;
		ALTER TABLE t MODIFY id BIGINT AUTO_INCREMENT, MODIFY c VARCHAR(99) NOT NULL; CREATE INDEX i ON t (c)`,
		"TRUNCATE t; INSERT INTO t VALUES (7, 'x', 7)",
	} {
		if s.do(script); s.scans() != 0 {
			s.Errorf("the table was read after %s", script)
		}
	}
}

func listedColumns(s *scene) {
	s.ConfigureYAML(s.T, `tables: [{match: t, columns: [a, id]}, {match: keyless}]`)
	s.closeDay(0)
	for _, script := range []string{"ALTER TABLE t ADD c TIMESTAMP DEFAULT NOW() FIRST", "ALTER TABLE t CHANGE a b INT, CHANGE b a INT"} {
		s.do(script)
		s.closeDay(0)
		s.matches("t", "a", "id")
	}
	s.do("ALTER TABLE t DROP a; INSERT INTO keyless VALUES (2)")
	if result := s.closeDay(3, "keyless"); !strings.Contains(result.Stderr, "has no column") {
		s.Errorf("the lost column was not reported: %s", result.Stderr)
	}
	if daybooktest.Exists(s.T, s.Folder("t", s.day())) {
		s.Error("the stopped table got a partition")
	}
}

func renamedSecret(s *scene) {
	const secret = "hunter2"
	s.do(`ALTER TABLE t ADD pw VARCHAR(9) DEFAULT '` + secret + `'; CREATE TABLE u LIKE t; INSERT INTO u SELECT * FROM t`)
	s.ConfigureYAML(s.T, `{lake: {compression: none}, tables: [{match: "[tu]", exclude_columns: [pw]}, {match: "*"}]}`)
	s.closeDay(0)
	s.do(`ALTER TABLE t CHANGE pw password VARCHAR(9); UPDATE t SET a = 0;
		CREATE TABLE _u_gho LIKE u; ALTER TABLE _u_gho CHANGE pw password VARCHAR(9); INSERT INTO _u_gho SELECT * FROM u;
		RENAME TABLE u TO _u_del, _u_gho TO u`)
	s.closeDay(3, "keyless")
	files, err := lakefs.Files(s.Root)
	if err != nil || len(files) == 0 {
		s.Fatalf("no files in the lake: %v", err)
	}
	for _, file := range files {
		if content, err := os.ReadFile(file); err != nil || bytes.Contains(content, []byte(secret)) {
			s.Errorf("%s holds the secret, or cannot be read: %v", file, err)
		}
	}
}

func tablesJoin(s *scene) {
	s.ConfigureYAML(s.T, `tables: [{match: t}]`)
	s.closeDay(0, "t")
	s.ConfigureYAML(s.T, `tables: [{match: "*"}]`)
	service := s.Start(s.T, "run")
	service.AwaitLog(s.T, "table read")
	s.do("CREATE TABLE late (id INT PRIMARY KEY); INSERT INTO late VALUES (1); INSERT INTO keyless VALUES (2); DELETE FROM t WHERE id = 1")
	s.closeDay(0, "t", "keyless", "late")
	service.Stop(s.T)
}

func unloggedChange(s *scene) {
	s.ConfigureYAML(s.T, `tables: [{match: "*"}, {match: t, also: true, as: changes, strategy: changed}]`)
	s.closeDay(0)
	s.do("SET sql_log_bin = 0; UPDATE t SET a = 0 WHERE id = 1; DELETE FROM keyless LIMIT 1")
	s.Expect(s.T, 0, "reread", "t", "keyless")
	s.closeDay(0, "t", "keyless")
	want := oracle.Select(s.T, s.server.DB, oracle.Query{Database: s.database, Table: "t", Where: "id = 1"})
	oracle.Same(s.T, "changes", want, s.Rows(s.T, "changes", s.day()))
}

// preparedXA leaves one transaction prepared from before the first read, and one across a restart of both sides.
func preparedXA(s *scene) {
	prepare := func(id int) {
		s.do(fmt.Sprintf("XA START 'x%d'; INSERT INTO t VALUES (%[1]d, 0, 0); XA END 'x%[1]d'; XA PREPARE 'x%[1]d'", id))
	}
	// A prepared transaction belongs to its session until the server has noticed that end.
	commit := func(id int) {
		daybooktest.Await(s.T, "the commit", func() bool {
			_, err := s.server.DB.Exec(fmt.Sprintf("XA COMMIT 'x%d'", id))
			return err == nil
		})
	}
	prepare(3)
	s.closeDay(0, "t")
	commit(3)
	prepare(4)
	s.closeDay(0, "t")
	s.server.Restart(s.T)
	commit(4)
	if s.scans() != 0 {
		s.Error("the table was read again although the prepared rows were kept")
	}
}

func shards(s *scene) {
	for _, shard := range []string{"shard_a", "shard_b"} {
		s.do("CREATE DATABASE " + shard + "; USE " + shard + ";" + twoTables)
	}
	s.ConfigureYAML(s.T, `{lake: {path: "{table}/dt={day}"}, tables: [{database: "shard_*", match: t, as: merged, source_column: shard}]}`)
	s.do(`CREATE VIEW expected AS SELECT *, 'shard_a.t' AS shard FROM shard_a.t UNION ALL SELECT *, 'shard_b.t' FROM shard_b.t`)
	for range 2 {
		s.closeDay(0)
		want := oracle.Select(s.T, s.server.DB, oracle.Query{Database: s.database, Table: "expected"})
		oracle.Same(s.T, "merged", want, oracle.Partition(s.T, s.Root+"/merged/dt="+s.day()))
		s.do("DELETE FROM shard_a.t WHERE id = 1; UPDATE shard_b.t SET a = a + 1")
	}
}

// cutWhileStale has a day end, while Daybook is down, between an ALTER that needs a read and that read.
func cutWhileStale(s *scene) {
	const layout = "2006-01-02"
	s.Configure(s.T, daybooktest.Config{"calendar": daybooktest.Config{"close": "clock"}})
	for lead := 3 * time.Second; ; lead *= 2 {
		cut := time.Now().UTC().Add(lead).Truncate(time.Second)
		s.Configure(s.T, daybooktest.Config{"name": fmt.Sprint("lead", lead), "calendar": daybooktest.Config{"day_starts": cut.Format(time.TimeOnly)}})
		s.Expect(s.T, 0, "sync")
		s.do(fmt.Sprintf("ALTER TABLE t ADD c%d INT AS (a + 1) STORED", lead))
		if !time.Now().Before(cut) {
			continue // too slow for this lead
		}
		daybooktest.Await(s.T, "the end of the day", func() bool { return time.Now().After(cut.Add(time.Second)) })
		s.do("UPDATE t SET a = 0")
		s.Expect(s.T, 3, "sync")
		if tables := s.Receipt(s.T, cut.AddDate(0, 0, -1).Format(layout)).Tables; tables["t"].Exact || tables["t"].Rows != 2 || !tables["keyless"].Exact {
			s.Errorf("want only t inexact, got %+v", tables)
		}
		return
	}
}
