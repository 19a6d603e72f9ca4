package oracle

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"daybook/test/helpers/lakefs"
)

// Partition returns the rows of a closed partition: a local or hdfs:// folder that must hold an empty _SUCCESS,
// at least one part-* file, and nothing else.
func Partition(t testing.TB, folder string) Table {
	t.Helper()
	return mustRead(t, folder, true)
}

// OpenPartition is Partition for a day that is still open, and so must have no _SUCCESS.
func OpenPartition(t testing.TB, folder string) Table {
	t.Helper()
	return mustRead(t, folder, false)
}

func mustRead(t testing.TB, folder string, closed bool) Table {
	t.Helper()
	table, err := ReadPartition(folder, closed)
	if err != nil {
		t.Fatalf("partition %s: %v", folder, err)
	}
	return table
}

// ReadPartition is Partition or OpenPartition for callers that handle the error.
func ReadPartition(folder string, closed bool) (Table, error) {
	entries, err := lakefs.List(folder)
	if err != nil {
		return Table{}, err
	}
	var table Table
	marked := false
	for _, entry := range entries {
		if entry == (lakefs.Entry{Name: "_SUCCESS"}) {
			marked = true
			continue
		}
		if entry.IsDir || !strings.HasPrefix(entry.Name, "part-") {
			return Table{}, fmt.Errorf("%s does not belong there", entry.Name)
		}
		part, err := ReadFile(folder + "/" + entry.Name)
		if err != nil {
			return Table{}, fmt.Errorf("%s: %w", entry.Name, err)
		}
		if table.Columns != nil && !slices.Equal(table.Columns, part.Columns) {
			return Table{}, fmt.Errorf("%s has the columns %q, and the file before it %q", entry.Name, part.Columns, table.Columns)
		}
		table.Columns, table.Rows = part.Columns, append(table.Rows, part.Rows...)
	}
	switch {
	case table.Columns == nil:
		return Table{}, errors.New("no part-* file")
	case closed && !marked:
		return Table{}, errors.New("no _SUCCESS")
	case !closed && marked:
		return Table{}, errors.New("_SUCCESS in a day that should be open")
	}
	return table, nil
}
