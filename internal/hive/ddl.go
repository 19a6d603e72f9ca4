// Package hive writes the statements by which Hive and Spark learn of the lake's tables and partitions.
package hive

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"daybook/internal/dayclose"
	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/writers/text"
)

// Options describe the lake.
type Options struct {
	// Root is an absolute path or an hdfs:// URL, and Path the template of a partition's folder.
	Root, Path string
	// Text is nil for Parquet.
	Text *text.Options
	// Micros is set where Parquet has timestamps as microseconds.
	Micros bool
	// Database, if set, takes every table, in place of one database for each of the source's.
	Database string
}

// script gathers the statements, each of which can be run again.
type script struct {
	*Options
	text           strings.Builder
	storageClauses string
	databases      map[string]bool
	// tables gives the output that has taken each name.
	tables map[string]string
}

// WriteDDL prints a table for each layout, and the partitions that the receipt has, if there is one. A table that
// cannot be described is left out, and named in a fault.Inexact at the end.
func (o *Options) WriteDDL(out io.Writer, layouts []dayclose.Layout, receipt *manifest.Receipt) (err error) {
	s := &script{Options: o, databases: map[string]bool{}, tables: map[string]string{}}
	if s.storageClauses, err = o.storage(); err != nil {
		return err
	}
	var troubles []error
	for i := range layouts {
		if err := s.add(&layouts[i], receipt); err != nil {
			troubles = append(troubles, fmt.Errorf("%s: %w", layouts[i].Name, err))
		}
	}
	if _, err := io.WriteString(out, s.text.String()); err != nil {
		return err
	}
	return fault.With(fault.Inexact, errors.Join(troubles...))
}

func (s *script) add(l *dayclose.Layout, receipt *manifest.Receipt) error {
	if l.Trouble != nil {
		return l.Trouble
	}
	database := identifier(plainName(cmp.Or(s.Database, l.Names.Database)))
	table := database + "." + identifier(plainName(l.Names.Table))
	if other, taken := s.tables[table]; taken {
		return fmt.Errorf("in Hive it would be %s, as %s is; give one of them another `as`", table, other)
	}
	s.tables[table] = l.Name
	names := columnNames{}
	columns, err := s.columns(l.Columns, names)
	if err != nil {
		return err
	}
	day := identifier(names.take(s.partitionColumn("{day}", "dt")))
	keys, values := day+" string", day+"="+literal(l.Names.Day)
	if strings.Contains(s.Path, "{time}") {
		period := identifier(names.take(s.partitionColumn("{time}", "tm")))
		keys, values = keys+", "+period+" string", values+", "+period+"="+literal(l.Names.Time)
	}

	if !s.databases[database] {
		s.databases[database] = true
		fmt.Fprintf(&s.text, "CREATE DATABASE IF NOT EXISTS %s;\n\n", database)
	}
	s.warn(l.Columns)
	fmt.Fprintf(&s.text, "CREATE EXTERNAL TABLE IF NOT EXISTS %s (\n  %s\n)\n", table, strings.Join(columns, ",\n  "))
	if l.Comment != "" {
		fmt.Fprintln(&s.text, comment(l.Comment))
	}
	fmt.Fprintf(&s.text, "PARTITIONED BY (%s)\n%s\nLOCATION %s;\n\n", keys, s.storageClauses, literal(s.location(s.tableFolder(l.Names))))

	if receipt == nil || receipt.Tables[l.Name].Path == "" {
		return nil
	}
	published := receipt.Tables[l.Name]
	if slices.ContainsFunc(published.Files, func(file string) bool { return !s.reads(file) }) {
		return fmt.Errorf("%s was published in another format than the config now has; %s writes it again", receipt.Day,
			fault.Command("daybook rebuild --replace", receipt.Day, l.Name))
	}
	fmt.Fprintf(&s.text, "ALTER TABLE %s ADD IF NOT EXISTS PARTITION (%s)\nLOCATION %s;\n\n", table, values, literal(s.location(published.Path)))
	return nil
}

// warn notes what of a Parquet table Spark reads, but Hive 3 fails on.
func (s *script) warn(columns []row.Column) {
	for i, c := range columns {
		switch kind := c.Type.Kind; {
		case s.Text != nil:
		case strings.ContainsAny(c.Name, " {}()="):
			fmt.Fprintf(&s.text, "-- Hive 3 cannot read Parquet with a name like that of column %d. Land it under another, or as text.\n", i+1)
		case s.Micros && (kind == row.DateTime || kind == row.Timestamp):
			fmt.Fprintf(&s.text, "-- Hive 3 reads column %d only under lake.timestamps: int96.\n", i+1)
		}
	}
}

// columns gives each column's definition. Text is bound by position, so there an unfit name can be changed.
func (s *script) columns(columns []row.Column, names columnNames) ([]string, error) {
	definitions := make([]string, len(columns))
	for i := range columns {
		c := &columns[i]
		name := names.take(unfitForColumn.ReplaceAllString(c.Name, "_"))
		if name != c.Name && s.Text == nil {
			return nil, fmt.Errorf("columns of Parquet are found by name, and Hive cannot have one named %q; "+
				"land it under another with `computed` and `exclude_columns`", c.Name)
		}
		if definitions[i] = identifier(name) + " " + s.columnType(&c.Type); c.Comment != "" {
			definitions[i] += " " + comment(c.Comment)
		}
	}
	return definitions, nil
}

// columnNames are those that a table has so far, in lower case.
type columnNames map[string]bool

// take adds underscores to a name until it is free.
func (taken columnNames) take(name string) string {
	for taken[strings.ToLower(name)] {
		name += "_"
	}
	taken[strings.ToLower(name)] = true
	return name
}
