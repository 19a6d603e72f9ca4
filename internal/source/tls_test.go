package source

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/stretchr/testify/require"

	"daybook/internal/fault"
	"daybook/test/helpers/mysqltest"
)

// newAuthority makes a CA, and the flags that give a server its certificate for 127.0.0.1.
func newAuthority(t *testing.T) (*x509.CertPool, []string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	from, until := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	ca := &x509.Certificate{Subject: pkix.Name{CommonName: "test CA"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: "test server"}, NotBefore: from, NotAfter: until,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	var flags []string
	write := func(flag, kind string, der []byte) []byte {
		path, text := filepath.Join(t.TempDir(), flag+".pem"), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
		require.NoError(t, os.WriteFile(path, text, 0o600))
		flags = append(flags, "--"+flag+"="+path)
		return text
	}
	sign := func(c *x509.Certificate) []byte {
		der, err := x509.CreateCertificate(rand.Reader, c, ca, &key.PublicKey, key)
		require.NoError(t, err)
		return der
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(write("ssl-ca", "CERTIFICATE", sign(ca)))
	write("ssl-cert", "CERTIFICATE", sign(leaf))
	write("ssl-key", "RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key))
	return roots, flags
}

func (f fixture) testTLS(t *testing.T, roots *x509.CertPool) {
	f.createUser(t, "careful", "REQUIRE SSL")
	o := options(f.mysql, "careful")
	refused := func(config *tls.Config, why string) {
		t.Helper()
		o.TLS = config
		if _, err := Open(t.Context(), o); fault.CodeOf(err) != fault.Setup || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %q", err, why)
		}
	}
	good := &tls.Config{RootCAs: roots}
	if !strings.Contains(f.text(t, "SELECT @@tls_version"), "TLSv1.2") {
		refused(good, "every TLS version")
		good.MinVersion, good.CipherSuites = tls.VersionTLS11, []uint16{tls.TLS_RSA_WITH_AES_128_CBC_SHA}
	}
	otherCA, otherName := good.Clone(), good.Clone()
	otherCA.RootCAs, otherName.ServerName = x509.NewCertPool(), "db.example"
	refused(nil, "requires TLS")
	refused(otherCA, "unknown authority")
	refused(otherName, "db.example")
	o.TLS = good
	streamsEncrypted(t, o)

	// The account requires TLS, so the server vouches for each connection.
	o.TLS = &tls.Config{InsecureSkipVerify: true}
	streamsEncrypted(t, o)
	o.TLS = nil
	o.PreferTLS = true
	streamsEncrypted(t, o)
}

func streamsEncrypted(t *testing.T, o Options) {
	t.Helper()
	s, err := Open(t.Context(), o)
	require.NoError(t, err)
	defer s.Close()
	if !s.Info.Encrypted {
		t.Error("the server's Info does not say that it is encrypted")
	}
	c, err := s.Dial(t.Context())
	require.NoError(t, err)
	received := 0
	require.NoError(t, c.Stream("SELECT REPEAT('x', 1000000)", func([]mysql.Field) error { return nil }, func(packet []byte) error {
		received += len(packet)
		return nil
	}))
	if received != 1000000+6 { // with its marker, NULLs and length
		t.Errorf("streamed %d bytes", received)
	}
}

// withoutTLS are the flags that keep a server of any version from offering TLS.
var withoutTLS = []string{"--loose-skip-ssl", "--tls-version="}

func (f fixture) testNoTLS(t *testing.T) {
	o := options(f.mysql, mysqltest.User)
	o.PreferTLS = true
	s, err := Open(t.Context(), o)
	require.NoError(t, err)
	defer s.Close()
	if _, err := s.Head(t.Context()); err != nil || s.Info.Encrypted {
		t.Errorf("encrypted: %t, %v", s.Info.Encrypted, err)
	}
	o.TLS = &tls.Config{InsecureSkipVerify: true}
	if _, err := Open(t.Context(), o); fault.CodeOf(err) != fault.Setup || !strings.Contains(err.Error(), "does not support TLS") {
		t.Errorf("where TLS is required: %v", err)
	}
}

// Go has none of the ciphers with a Diffie-Hellman exchange that is not on a curve.
func TestAFailedHandshakeDoesNotLeadToAPlainConnection(t *testing.T) {
	t.Parallel()
	_, flags := newAuthority(t)
	m := mysqltest.Start(t, "8.4", append(flags, "--tls-version=TLSv1.2", "--ssl-cipher=DHE-RSA-AES128-GCM-SHA256")...)
	o := options(m, mysqltest.User)
	o.PreferTLS = true
	if _, err := Open(t.Context(), o); fault.CodeOf(err) != fault.Setup || !strings.Contains(err.Error(), "source.tls: false") {
		t.Errorf("at the first connection: %v", err)
	}

	opened := &Server{Info: Info{Encrypted: true}, options: o}
	if _, err := opened.Dial(t.Context()); !Transient(err) {
		t.Errorf("where TLS has worked before: %v", err)
	}
}
