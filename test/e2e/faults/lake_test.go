package faults

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/child"
	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/hdfstest"
	"daybook/test/helpers/oracle"
	"daybook/test/helpers/relay"
)

func TestAStandbyTakesOverFromADeadOwner(t *testing.T) {
	s := newSite(t, sharedServer)
	s.set(t, "lake", "lease", "10m")
	s.begin(t)
	owner, standby := s.serve(t), s.Start(t, "run")
	standby.AwaitLog(t, "waiting as a standby")
	s.write(t)
	s.closeDay(t, day3)
	if strings.Contains(standby.Log(), "owning the lake") {
		t.Fatal("the standby took the lake from a live owner")
	}
	s.write(t)
	owner.Kill()
	standby.AwaitLog(t, "owning the lake")
	s.write(t)
	s.closeDay(t, day4)
	standby.Stop(t)
}

func TestAFrozenOwnerWakesToChangeNothing(t *testing.T) {
	s := newSite(t, sharedServer)
	s.begin(t)
	s.ConfigureYAML(t, "lake: {lease: 1s, checkpoint_interval: 1s}")
	frozen := s.serve(t)
	s.write(t)
	frozen.Signal(syscall.SIGSTOP)
	s.ConfigureYAML(t, "lake: {lease: 10m, checkpoint_interval: 1h}")
	successor := s.serve(t)
	s.write(t)
	s.closeDay(t, day3)

	before := s.publishedFiles(t)
	s.write(t)
	frozen.Signal(syscall.SIGCONT)
	frozen.AwaitLog(t, "waiting as a standby")
	frozen.Stop(t)
	if after := s.publishedFiles(t); !maps.Equal(before, after) {
		t.Errorf("published files were %v, and are %v", before, after)
	}
	s.closeDay(t, day4)
	successor.Stop(t)
	for _, saved := range s.checkpoints(t) {
		if saved.Damage != "" {
			t.Error(saved.Damage)
		}
	}
	if owned := strings.Count(frozen.Log()+successor.Log(), "owning the lake"); owned != 2 {
		t.Errorf("the lake was taken %d times", owned)
	}
}

// listen turns HTTP on, which tells of the lake's outage while the lake itself cannot.
func (s *site) listen(t *testing.T) (get func(path string) (code int, body string)) {
	port, err := child.FreePort()
	require.NoError(t, err)
	address := "127.0.0.1:" + strconv.Itoa(port)
	s.Configure(t, daybooktest.Config{"http": address})
	return func(path string) (int, string) {
		response, err := http.Get("http://" + address + path)
		if err != nil {
			return 0, ""
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(body)
	}
}

func TestNameNodesFailOverAndGoAway(t *testing.T) {
	s := newSite(t, sharedServer)
	cluster := hdfstest.Start(t, hdfstest.Options{HA: true})
	s.Env = []string{"HADOOP_CONF_DIR=" + cluster.ConfDir}
	s.set(t, "lake", "root", cluster.URL+"/lake")
	s.readFrom = "hdfs://" + cluster.NameNodes[0] + "/lake"
	get := s.listen(t)
	service := s.serve(t)
	s.closeDay(t, day1)

	cluster.StopNameNode(t)
	s.write(t)
	service.Await(t, "the outage on /healthz", func() bool { code, _ := get("/healthz"); return code == http.StatusServiceUnavailable })
	_, status := get("/status")
	daybooktest.Mentions(t, status, `"lake"`, `"outage"`)
	closing := s.Start(t, "sync", day2)
	cluster.FailOver(t)
	closing.Expect(t, 0)
	s.readFrom = "hdfs://" + cluster.NameNodes[1] + "/lake"
	s.noteClosed(t, day2)
	s.compare(t, day2)
	service.Await(t, "health", func() bool { code, _ := get("/healthz"); return code == http.StatusOK })
	service.Stop(t)
}

func TestNoTableStaysLockedWhileTheLakeIsAway(t *testing.T) {
	s := newSite(t, sharedServer)
	s.readFrom = daybooktest.New(t, daybooktest.HDFS, s.server.URL(s.database)).Root
	namenode, _, _ := strings.Cut(strings.TrimPrefix(s.readFrom, "hdfs://"), "/")
	proxy := relay.Start(t, namenode)
	s.set(t, "lake", "root", proxy.URL(s.readFrom))
	service := s.serve(t)
	s.Run(t, "sync")
	proxy.LeadTo("")
	logged := len(service.Log())
	s.exec(t, `SET sql_log_bin = 0; CREATE TABLE hits (n INT) ENGINE = MyISAM; INSERT INTO hits VALUES (1);
		SET sql_log_bin = 1; INSERT INTO hits VALUES (2);`)
	service.Await(t, "the read to end", func() bool { return strings.Contains(service.Log()[logged:], "table read") })
	proxy.LeadTo(namenode)
	s.Run(t, "sync", day1)
	oracle.Same(t, "hits", s.mysql(t, "hits", ""), oracle.Partition(t, s.readFrom+"/"+s.database+"/hits/dt="+day1))
}

func TestKerberosTicketsAreRenewed(t *testing.T) {
	s := newSite(t, sharedServer)
	kdc := hdfstest.StartKDC(t)
	cluster := hdfstest.Start(t, hdfstest.Options{KDC: kdc})
	s.Env = []string{"HADOOP_CONF_DIR=" + cluster.ConfDir}
	s.set(t, "lake", "root", cluster.URL+"/lake")
	daybooktest.Mentions(t, s.Expect(t, 2, "sync").Stderr, "lake.kerberos.keytab")

	s.set(t, "lake", "kerberos", daybooktest.Config{"principal": "daybook@" + hdfstest.Realm,
		"keytab": kdc.AddPrincipals(t, 8*time.Second, "daybook"), "krb5_conf": kdc.Config})
	service := s.serve(t)
	service.Await(t, "the first ticket to expire", func() bool { return kdc.Logins("daybook") >= 3 })
	s.Run(t, "sync", day1)
	// The NameNode looks at a ticket only when a client connects.
	cluster.RestartNameNode(t)
	s.write(t)
	s.Run(t, "sync", day2)
	service.Stop(t)

	var receipt struct {
		Tables map[string]struct {
			Path  string
			Files []string
		}
	}
	require.NoError(t, json.Unmarshal(cluster.Read(t, "/lake/_daybook/default/receipts/"+day2+".json"), &receipt))
	for _, table := range []string{"orders", "visits"} {
		entry, local := receipt.Tables[table], filepath.Join(t.TempDir(), "part")
		require.NoError(t, os.WriteFile(local, cluster.Read(t, "/lake/"+entry.Path+"/"+entry.Files[0]), 0o600))
		got, err := oracle.ReadFile(local)
		require.NoError(t, err)
		oracle.Same(t, table, s.mysql(t, table, ""), got)
	}
}
