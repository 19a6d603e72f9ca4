package config

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"daybook/internal/fault"
)

func TestSecretsDoNotPrint(t *testing.T) {
	c := parse(t, "source: {url: 'mysql://u:hunter2@h/d'}\nmask_key: hunter2")
	encoded, err := json.Marshal(c)
	equal(t, "encoding", err, nil)
	unexported := struct{ source Source }{c.Source}
	if printed := fmt.Sprintf("%v %+v %#v %s %+v %#v", c, c, c, encoded, unexported, unexported); strings.Contains(printed, "hunter2") {
		t.Error(printed)
	}
}

func TestSecretFileIsReadOnNeed(t *testing.T) {
	folder := t.TempDir()
	c, err := Load(write(t, filepath.Join(folder, "daybook.yaml"), minimal+"  password_file: password"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = c.Source.Password.Read()
	equal(t, "a missing file", fault.CodeOf(err), fault.Setup)
	for content, want := range map[string]string{" a b \n": " a b ", "\uFEFFab\r\n": "ab", "\xff\xfea\x00b\x00": "ab", "\x80\xff": "\x80\xff", "\n": ""} {
		write(t, filepath.Join(folder, "password"), content)
		got, err := c.Source.Password.Read()
		equal(t, content, got, want)
		equal(t, content+" fails", err != nil, want == "")
	}
}

func TestTLSVerifiesTheServer(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	authority := write(t, filepath.Join(t.TempDir(), "ca.pem"),
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	for keys, trusted := range map[string]bool{
		"{}": false, "{verify: false}": true, "{ca_file: " + authority + "}": true,
		"{ca_file: " + authority + ", server_name: other.test}": false,
	} {
		config, err := parse(t, "source: {url: mysql://u@127.0.0.1/d, tls: "+keys+"}").Source.TLS.Config()
		equal(t, keys, err, nil)
		client := http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
		response, err := client.Get(server.URL)
		if equal(t, keys, err == nil, trusted); err == nil {
			_ = response.Body.Close()
		}
	}
	for _, broken := range []TLS{{CAFile: "testdata/every-key.yaml"}, {CAFile: "absent"}, {CertFile: authority, KeyFile: authority}} {
		_, err := broken.Config()
		equal(t, "unusable files", fault.CodeOf(err), fault.Setup)
	}
}
