package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"daybook/internal/config"
	"daybook/internal/dayclose"
	"daybook/internal/fault"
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

With --day and --against, compare a closed day with another tool's text files instead, spelled as "lake.text"
says. DIR is local or hdfs://, and is one table's folder, a root under which "lake.path" applies, or a path
with {table} and {day}.`,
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
	layouts, err := a.dueLayouts(ctx, s, day, names)
	if err != nil {
		return err
	}
	names = nil
	for _, layout := range layouts {
		names = append(names, layout.Name)
	}
	comparison := verify.Day{Layouts: layouts, Text: textOptions(c), Path: c.Lake.Path, Scratch: c.Scratch, MemoryBytes: int(c.Memory / 8),
		Write: func(format writers.Format, visit func(name, folder, file string, content *io.SectionReader) error) error {
			return s.EachPartition(ctx, day, names, format, visit)
		}}
	if c.Lake.Format != config.FormatText {
		comparison.Text.Special = "raw" // Parquet keeps tabs and line breaks, as Sqoop does
	}
	if comparison.Against, err = foreignStore(c, against); err != nil {
		return err
	}
	if err := os.MkdirAll(c.Scratch, 0o700); err != nil {
		return fault.With(fault.Setup, err)
	}
	return comparison.Compare(ctx, os.Stdout)
}

// dueLayouts describes the named partitions of a kept day, or all. A name that is an output's means that one alone.
func (a *app) dueLayouts(ctx context.Context, s *service.Service, day string, names []string) ([]dayclose.Layout, error) {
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
		return slices.Contains(receipt.NotDue, l.Name) || allOutputs && !slices.Contains(names, l.Name)
	})
	if len(layouts) == 0 {
		return nil, fault.Setupf("there is nothing to compare: no such partition was due on %s", day)
	}
	return layouts, nil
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
