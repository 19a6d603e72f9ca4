package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"daybook/internal/config"
	"daybook/internal/dayclose"
	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/service"
	"daybook/internal/store"
	"daybook/internal/verify"
	"daybook/writers"
)

func (a *app) verifyCommand() *cobra.Command {
	var day, against string
	command := &cobra.Command{
		Use:   "verify [TABLE...]",
		Short: "Compare the kept state with MySQL, or a day with Sqoop's files, and list what differs",
		Long: `Read tables from MySQL and compare them with the kept state at one position of the binlog, so that
writes meanwhile cause no false alarm. It changes nothing, and exits 3 if anything differs.

With --day and --against, compare a closed day with another tool's text files instead. They have the delimiter
and null string of "lake.text". DIR is local or hdfs://, and is one table's folder, a root under which
"lake.path" applies, or a path with {table} and {day}. Hidden columns' values are never printed.`,
		Example: "  daybook verify\n  daybook verify order_info gmall.user_info\n" +
			"  daybook verify --day 2020-06-14 --against 'hdfs://namenode:8020/origin_data/gmall/db/{table}/{day}'",
		RunE: func(command *cobra.Command, args []string) error {
			if !command.Flags().Changed("day") && !command.Flags().Changed("against") {
				return a.withService(toCapture, func(ctx context.Context, s *service.Service, names []string) error {
					return s.Verify(ctx, names, a.results)
				})(command, args)
			}
			if day == "" || against == "" {
				return fault.Setupf("--day and --against go together: give both")
			}
			return a.withService(toRebuild, func(ctx context.Context, s *service.Service, names []string) error {
				return a.verifyDay(ctx, s, day, against, names)
			})(command, args)
		},
	}
	command.Flags().StringVar(&day, "day", "", "the closed `DAY` to compare")
	command.Flags().StringVar(&against, "against", "", "the `DIR` of the other tool's files")
	return command
}

func (a *app) verifyDay(ctx context.Context, s *service.Service, day, against string, names []string) error {
	if err := a.look(ctx, s); err != nil {
		return err
	}
	c := a.config
	tables, err := a.dueTables(ctx, s, day, names)
	if err != nil {
		return err
	}
	comparison := verify.Day{Tables: tables, Text: textOptions(c), IsText: c.Lake.Format == config.FormatText,
		Path: c.Lake.Path, Scratch: c.Scratch, MemoryBytes: int(c.Memory / 8),
		Write: func(name string, format writers.Format, visit func(name, folder, file string, content *io.SectionReader) error) error {
			return s.EachPartition(ctx, day, []string{name}, format, visit)
		}}
	if comparison.Against, err = foreignStore(c, against); err != nil {
		return err
	}
	if err := os.MkdirAll(c.Scratch, 0o700); err != nil {
		return fault.With(fault.Setup, err)
	}
	return comparison.Compare(ctx, os.Stdout)
}

// dueTables describes the named partitions of a kept day, or all. A name that is an output's means that one alone.
func (a *app) dueTables(ctx context.Context, s *service.Service, day string, names []string) ([]verify.Table, error) {
	receipt, err := a.closedDay(ctx, s, day)
	if err != nil {
		return nil, err
	}
	saved, err := s.Latest(ctx)
	if err != nil {
		return nil, err
	}
	if saved == nil || saved.Manifest.Cut(day) == nil {
		return nil, fault.Setupf("the state of %s is not kept; lake.keep_state_days says how far back it reaches", day)
	}
	layouts, err := a.layouts(saved.Manifest, saved.Manifest.Cut(day), names)
	if err != nil {
		return nil, err
	}
	allOutputs := len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !receipt.Mentions(name) })
	layouts = slices.DeleteFunc(layouts, func(l dayclose.Layout) bool {
		// Another tool has nothing like the late rows of an output.
		output, hasSuffix := strings.CutSuffix(l.Name, "__late")
		isLate := hasSuffix && receipt.Mentions(output)
		needsNaming := allOutputs || isLate
		return slices.Contains(receipt.NotDue, l.Name) || needsNaming && !slices.Contains(names, l.Name)
	})
	if len(layouts) == 0 {
		return nil, fault.Setupf("there is nothing to compare: no such partition was due on %s", day)
	}
	return a.withSources(saved.Manifest, layouts)
}

// withSources adds what the config does to each layout's tables. It needs the mask key only where one has a hash.
func (a *app) withSources(m *manifest.Manifest, layouts []dayclose.Layout) ([]verify.Table, error) {
	maskKey, keyErr := a.config.MaskKey.Read()
	routes := newRouter(a.config, maskKey)
	var tables []verify.Table
	for _, layout := range layouts {
		table := verify.Table{Layout: layout}
		for _, name := range layout.Sources {
			table.Routes = append(table.Routes, routes.RouteIn(m, name))
		}
		if definition := m.Table(layout.Sources[0]).Source; definition != nil {
			table.SourceColumns = definition.Columns
		}
		if keyErr != nil && table.IsHashed() {
			return nil, fmt.Errorf("%s is compared by the hashes of its values, which takes the mask key: %w", layout.Name, keyErr)
		}
		tables = append(tables, table)
	}
	return tables, nil
}

// foreignStore reaches a local or hdfs:// path, the latter with the lake's login.
func foreignStore(c *config.Config, location string) (store.Options, error) {
	if strings.HasPrefix(location, "hdfs://") {
		options := storeOptions(c, toLook)
		options.Root = location
		return options, nil
	}
	if location = strings.TrimPrefix(location, "file://"); strings.Contains(location, "://") {
		return store.Options{}, fault.Setupf("--against takes a local path or an hdfs:// URL")
	}
	root, err := filepath.Abs(location)
	return store.Options{Root: root, Patience: toLook.patience}, err
}
