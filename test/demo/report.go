package main

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/parquet-go/parquet-go"

	"daybook/test/helpers/gmall"
)

// report is what has landed so far.
type report struct {
	lake       string
	days       []string
	rows       map[string][]string // by table, the count of each day
	partitions int
}

// check compares the rows in each of the day's partitions with the count that the nightly job's SELECT gives.
func (r *report) check(ctx context.Context, db *sql.DB, day string) error {
	first := len(r.days) == 0
	if first {
		r.rows = map[string][]string{}
	}
	r.days = append(r.days, day)
	for _, table := range gmall.Tables() {
		where, runs := table.Nightly(day, first)
		if !runs {
			r.rows[table.Name] = append(r.rows[table.Name], "-")
			continue
		}
		var selected int64
		query := fmt.Sprintf("SELECT COUNT(*) FROM %s.%s WHERE %s", database, table.Name, where)
		if err := db.QueryRowContext(ctx, query).Scan(&selected); err != nil {
			return err
		}
		landed, err := countRows(filepath.Join(r.lake, "db", table.Name, day))
		if err != nil {
			return fmt.Errorf("%s on %s: %w", table.Name, day, err)
		}
		if landed != selected {
			return fmt.Errorf("%s on %s has %d rows, and MySQL has %d", table.Name, day, landed, selected)
		}
		r.rows[table.Name] = append(r.rows[table.Name], strconv.FormatInt(landed, 10))
		r.partitions++
	}
	return nil
}

func countRows(partition string) (rows int64, err error) {
	paths, err := filepath.Glob(filepath.Join(partition, "part-*"))
	if err != nil {
		return 0, err
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return 0, err
		}
		file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
		if err != nil {
			return 0, err
		}
		rows += file.NumRows()
	}
	return rows, nil
}

func (r *report) print() error {
	fmt.Print("\nRows landed:\n\n")
	grid := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(grid, "  TABLE\tSTRATEGY\t%s\n", strings.Join(r.days, "\t"))
	for _, table := range gmall.Tables() {
		_, _ = fmt.Fprintf(grid, "  %s\t%s\t%s\n", table.Name, table.Strategy, strings.Join(r.rows[table.Name], "\t"))
	}
	if err := grid.Flush(); err != nil {
		return err
	}
	files, err := filepath.Glob(filepath.Join(r.lake, "db", "order_info", "*", "*"))
	if err != nil {
		return err
	}
	fmt.Print("\nThe files of one table:\n\n")
	for _, file := range files {
		fmt.Println("  lake" + strings.TrimPrefix(file, r.lake))
	}
	fmt.Printf("\nAll %d partitions hold as many rows as a SELECT counted at their cut.\n", r.partitions)
	return nil
}
