package histories

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/mysqltest"
)

func TestWithoutGTIDsAndWithFoldedNames(t *testing.T) {
	for _, version := range mysqltest.Versions() {
		t.Run(version, func(t *testing.T) {
			s := newScene(t, mysqltest.Start(t, version, "--loose-gtid-mode=OFF", "--lower-case-table-names=1"), twoTables)
			s.ConfigureYAML(s.T, `tables: [{match: T}, {match: KeyLess}, {match: "Mixed*"}]`)
			s.followsWrites()
			s.do("FLUSH LOGS; ALTER TABLE T DROP B; CREATE TABLE MixedCase (id INT PRIMARY KEY); INSERT INTO MIXEDCASE VALUES (1)")
			s.closeDay(0, "t", "mixedcase")
		})
	}
}

func TestReplicaAsSource(t *testing.T) {
	onEachVersion(t, func(t *testing.T, primary *mysqltest.Server) {
		replica := primary.StartReplica(t)
		s := newScene(t, primary, twoTables)
		s.Configure(s.T, daybooktest.Config{"source": daybooktest.Config{"url": replica.URL(s.database)}})
		for day := range 2 {
			s.do(fmt.Sprintf("ALTER TABLE t ADD c%d INT DEFAULT 5; UPDATE t SET a = a + 1; INSERT INTO keyless VALUES (1)", day))
			replica.CatchUp(t, primary)
			s.closeDay(0, "t", "keyless")
		}
	})
}

// newCertificate writes a self-signed certificate for 127.0.0.1, and its key.
func newCertificate(t *testing.T) (certificate, key string) {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: rand.Text()}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private)
	if err != nil {
		t.Fatal(err)
	}
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	return write("CERTIFICATE", der), write("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(private))
}

func TestVerifiedTLS(t *testing.T) {
	certificate, key := newCertificate(t)
	stranger, _ := newCertificate(t)
	s := newScene(t, mysqltest.Start(t, "8.4", "--ssl-cert="+certificate, "--ssl-key="+key, "--require-secure-transport=ON"), twoTables)
	s.ConfigureYAML(s.T, fmt.Sprintf("source: {tls: {ca_file: %q}}", stranger))
	if result := s.Expect(s.T, 2, "sync"); !strings.Contains(result.Stderr, "unknown authority") {
		t.Errorf("the refusal does not name its cause: %s", result.Stderr)
	}
	s.ConfigureYAML(s.T, fmt.Sprintf("source: {tls: {ca_file: %q}}", certificate))
	s.followsWrites()
}

var peakResident = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

func TestTransactionLargerThanMemory(t *testing.T) {
	const rows, rowBytes, allowedBytes = 100_000, 4000, 200 << 20
	s := newScene(t, mysqltest.Start(t, "5.7"), `CREATE TABLE t (id INT PRIMARY KEY, v TEXT) ENGINE=MyISAM;
		CREATE TABLE digits (d INT); INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)`)
	s.ConfigureYAML(s.T, "memory: 64MiB")
	s.closeDay(0)
	service := s.Start(s.T, "run")
	s.do(fmt.Sprintf(`INSERT INTO t SELECT n, RPAD('', %d, MD5(n)) FROM (SELECT a.d + 10 * b.d + 100 * c.d + 1000 * d.d + 10000 * e.d AS n
		FROM digits a, digits b, digits c, digits d, digits e) numbers`, rowBytes))
	service.Await(s.T, "the service", func() bool { return s.Status(s.T).Running })
	s.closeDay(0)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", service.PID()))
	if err != nil {
		t.Fatal(err)
	}
	service.Stop(s.T)
	peak, _ := strconv.Atoi(string(peakResident.FindSubmatch(status)[1]))
	t.Logf("peak resident size: %d MiB", peak>>10)
	if landed := s.Receipt(s.T, s.day()).Tables["t"].Rows; landed != rows || peak<<10 > allowedBytes {
		t.Errorf("%d of %d rows landed, in %d MiB", landed, rows, peak>>10)
	}
}
