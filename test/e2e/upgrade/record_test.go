package upgrade

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/test/helpers/daybooktest"
)

// TestRecordVersion1 makes the lakes of testdata/version1, with a binary that is built from the commit 0b62ae1:
//
//	DAYBOOK=PATH DAYBOOK_IS_VERSION1=record go test -run TestRecordVersion1 ./test/e2e/upgrade
func TestRecordVersion1(t *testing.T) {
	if os.Getenv("DAYBOOK_IS_VERSION1") != "record" {
		t.Skip("runs only on request")
	}
	lakes := followHistory(t)
	for _, l := range lakes {
		daybooktest.Mentions(t, string(read(t, l.StateFolder()+"/newest.json")), `"version":1,`)
	}
	if t.Failed() {
		return
	}
	for _, l := range lakes {
		l.pack(t)
		if l.isLive {
			l.saveTopics(t)
			l.saveIndexes(t)
		}
	}
}

// followHistory has the binary follow the history from its start, into a new lake for each fixture.
func followHistory(t *testing.T) []*lake {
	s := newSource(t, startRecordedServer(t))
	var lakes []*lake
	for _, f := range []fixture{parquetLake, textLake, clockLake, saltedLake} {
		lakes = append(lakes, f.empty(t, s.URL(database)))
	}
	interrupted := interruptedLake.empty(t, s.URL(database))
	lakes = append(lakes, interrupted)
	for _, day := range []string{day1, day2, day3, day4} {
		s.playHistory(t, day)
		for _, l := range lakes {
			l.Run(t, "sync")
		}
		if day == day4 {
			break
		}
		s.endDay(t, day)
		if day == day3 {
			interrupted.failToPublish(t, day)
			lakes = lakes[:len(lakes)-1]
		}
		for _, l := range lakes {
			l.closeDay(t, day)
		}
	}
	return append(lakes, interrupted)
}

// failToPublish closes a day while a file is in the place of one table's folder, and then puts the folder back.
func (l *lake) failToPublish(t *testing.T, day string) {
	folder := filepath.Dir(l.Folder("visits_log", day))
	require.NoError(t, os.Rename(folder, folder+".aside"))
	require.NoError(t, os.WriteFile(folder, nil, 0o644))
	l.Expect(t, 1, "sync")
	require.NoError(t, os.Remove(folder))
	require.NoError(t, os.Rename(folder+".aside", folder))
	published, err := filepath.Glob(l.Root + "/" + database + "/*/dt=" + day + "/_SUCCESS")
	require.NoError(t, err)
	if l.Closed(t, day) || len(published) == 0 {
		t.Fatalf("%s is not partly published", day)
	}
}

var hostInLease = regexp.MustCompile(`"host":"[^"]*"`)

// pack stores every file of the lake. Only the host's name in the lease is changed.
func (l *lake) pack(t *testing.T) {
	leases, err := filepath.Glob(l.StateFolder() + "/epochs/*/lease*")
	require.NoError(t, err)
	for _, lease := range leases {
		require.NoError(t, os.WriteFile(lease, hostInLease.ReplaceAll(read(t, lease), []byte(`"host":"etl1"`)), 0o644))
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	require.NoError(t, archive.AddFS(os.DirFS(l.Root)))
	require.NoError(t, archive.Close())
	require.NoError(t, os.WriteFile(l.file("lake.zip"), packed.Bytes(), 0o644))
}

func writeGzip(t *testing.T, file string, content []byte) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(content)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	require.NoError(t, os.WriteFile(file, packed.Bytes(), 0o644))
}

func readGzip(t *testing.T, file string) []byte {
	reader, err := gzip.NewReader(bytes.NewReader(read(t, file)))
	require.NoError(t, err)
	content, err := io.ReadAll(reader)
	require.NoError(t, err)
	return content
}
