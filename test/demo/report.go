package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"

	"daybook/test/gmall"
	"daybook/test/oracle"
)

// report is what has landed so far.
type report struct {
	lake       string
	days       []string
	rows       map[string][]string // by table, the count of each day
	partitions int
}

// check compares each of the day's partitions with the nightly job's SELECT.
func (r *report) check(ctx context.Context, db oracle.Querier, day string) error {
	first := len(r.days) == 0
	if first {
		r.rows = map[string][]string{}
	}
	r.days = append(r.days, day)
	for _, table := range gmall.Tables() {
		query, runs := table.Nightly(database, day, first)
		if !runs {
			r.rows[table.Name] = append(r.rows[table.Name], "-")
			continue
		}
		want, err := query.Run(ctx, db)
		if err != nil {
			return err
		}
		got, err := oracle.ReadPartition(filepath.Join(r.lake, "db", table.Name, day), true)
		if err != nil {
			return fmt.Errorf("%s on %s: %w", table.Name, day, err)
		}
		if difference := oracle.Diff(want, got); difference != "" {
			return fmt.Errorf("%s on %s differs from MySQL: %s", table.Name, day, difference)
		}
		r.rows[table.Name] = append(r.rows[table.Name], strconv.Itoa(len(got.Rows)))
		r.partitions++
	}
	return nil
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
	fmt.Printf("\nAll %d partitions equal what a SELECT returned at their cut.\n", r.partitions)
	return nil
}
