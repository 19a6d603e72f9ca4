package oracle

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"daybook/test/helpers/tools"
)

// Spark returns the rows of each local or hdfs:// folder as Spark reads them, or skips the test under -short.
// Spark is slow to start, so ask for all folders at once.
func Spark(t testing.TB, folders ...string) []Table {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Spark")
	}
	dir, err := tools.Install("spark")
	if err != nil {
		t.Fatal(err)
	}
	script := filepath.Join(tools.Repository(), "test", "helpers", "oracle", "read-with-spark")
	cmd := exec.Command(filepath.Join(dir, "bin", "python"), append([]string{script}, folders...)...)
	var log strings.Builder
	cmd.Stderr = &log
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("Spark: %v\n%s", err, log.String())
	}
	tables, err := parseSpark(output)
	if err != nil || len(tables) != len(folders) {
		t.Fatalf("Spark gave %d of %d tables: %v", len(tables), len(folders), err)
	}
	return tables
}

func parseSpark(output []byte) ([]Table, error) {
	var tables []Table
	var types []string
	for text := range bytes.Lines(output) {
		var line struct {
			Columns, Types []string
			Row            []*string
		}
		err := json.Unmarshal(text, &line)
		if err != nil {
			return nil, fmt.Errorf("%w in %.200q", err, text)
		}
		if line.Row == nil {
			tables, types = append(tables, Table{Columns: line.Columns}), line.Types
			continue
		}
		row := make(Row, len(line.Row))
		for i, cell := range line.Row {
			if cell == nil {
				continue
			}
			if row[i], err = fromSpark(types[i], *cell); err != nil {
				return nil, err
			}
		}
		last := &tables[len(tables)-1]
		last.Rows = append(last.Rows, row)
	}
	return tables, nil
}

func fromSpark(sparkType, text string) (Value, error) {
	switch sparkType {
	case "boolean":
		b, err := strconv.ParseBool(text)
		return boolean(b), err
	case "float":
		return parseFloat(text)
	case "double":
		return parseDouble(text)
	case "date":
		days, err := strconv.ParseInt(text, 10, 64)
		return date(days), err
	case "timestamp", "timestamp_ntz":
		micros, err := strconv.ParseInt(text, 10, 64)
		return timestamp(time.UnixMicro(micros).UTC()), err
	case "string":
		b, err := hex.DecodeString(text)
		return Value{String, string(b)}, err
	case "binary":
		b, err := hex.DecodeString(text)
		return Value{Bytes, string(b)}, err
	default:
		return parseNumber(text)
	}
}
