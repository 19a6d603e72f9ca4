package setup

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"daybook/internal/calendar"
	"daybook/internal/config"
	"daybook/internal/row"
	"daybook/internal/source"
	"daybook/router"
	"daybook/writers"
	"daybook/writers/partition"
)

const reachRemedy = "check that MySQL is up, and the host and port in source.url"

// checkSource gives the lake's folders that will hold the captured tables' partitions, and what would go to each
// live output.
func (s *Subject) checkSource(ctx context.Context, origin, tables *section) (folders []string, streams map[string][]*writers.Stream) {
	streams = map[string][]*writers.Stream{}
	s.checkCalendar(tables)
	server, err := s.Connect(ctx)
	if origin.failed(err, reachRemedy) {
		return nil, nil
	}
	defer server.Close()
	info, product := server.Info, "MySQL"
	if info.MariaDB {
		product = "MariaDB"
	}
	origin.summary = fmt.Sprintf("%s %d.%d.%d at %s", product, info.Version[0], info.Version[1], info.Version[2], s.Config.Source.Address)
	listed, err := server.Tables(ctx)
	if origin.failed(err, reachRemedy) {
		return nil, nil
	}
	routes, databases, captured := s.Router(s.Config.Tables), slices.Clone(s.Databases), 0
	for _, table := range listed {
		route := routes.Route(table.Name, info.LowerCaseNames != 0)
		if route == nil {
			continue
		}
		captured++
		if !slices.Contains(databases, table.Name.Database) {
			databases = append(databases, table.Name.Database)
		}
		definition, err := server.Describe(ctx, table.Name)
		if source.Transient(err) {
			origin.failed(err, reachRemedy)
			return folders, streams
		}
		if !tables.failed(err, "give the table `strategy: skip`, or remove the cause") && definition != nil {
			checkTable(tables, definition, route)
			addStreams(streams, definition, route)
		}
		folders = append(folders, s.foldersOf(table.Name, route)...)
	}
	tables.summary = english.Plural(captured, "table", "") + " to capture"
	s.checkEntries(tables, listed, info.LowerCaseNames != 0)

	problems, err := server.Check(ctx, databases)
	origin.problems = append(origin.problems, problems...)
	if !origin.failed(err, reachRemedy) {
		s.checkZone(ctx, origin, server)
	}
	return folders, streams
}

// addStreams adds a table to the live outputs that it goes to. One that the config does not fit goes nowhere.
func addStreams(streams map[string][]*writers.Stream, table *row.Table, route *router.Route) {
	plan, err := route.Plan(table, router.Past{})
	if err != nil {
		return
	}
	for _, output := range route.Outputs {
		stream := &writers.Stream{Source: table.Name, Name: output.Name, Schema: plan.Schema, Shard: -1}
		if route.SourceColumn() != "" {
			stream.Shard = row.Find(plan.Schema.Columns, route.SourceColumn())
		}
		if output.Kafka {
			streams["kafka"] = append(streams["kafka"], stream)
		}
		if output.Elasticsearch {
			streams["elasticsearch"] = append(streams["elasticsearch"], stream)
		}
	}
}

func (s *Subject) foldersOf(table row.TableName, route *router.Route) (folders []string) {
	for _, output := range route.Outputs {
		if output.Lake {
			names := partition.Names{Database: table.Database, Table: output.Name, Day: "0000-00-00", Time: "0000"}
			folders = append(folders, path.Dir(partition.Folder(s.Config.Lake.Path, names)))
		}
	}
	return folders
}

func (s *Subject) checkZone(ctx context.Context, origin *section, server *source.Server) {
	if s.Config.Calendar.Zone == nil {
		return
	}
	name, err := server.TimeZone(ctx)
	if origin.failed(err, reachRemedy) {
		return
	}
	theirs, err := calendar.LoadZone(name)
	if err != nil {
		origin.warn("the server's time zone, "+name+", is not a known one", "make sure that calendar.timezone is the zone in which your days end")
		return
	}
	const offset = "-07:00"
	if now, ours := time.Now(), s.Config.Calendar.Zone; now.In(theirs).Format(offset) != now.In(ours).Format(offset) {
		origin.warn(fmt.Sprintf("the server's time zone is %s, but days are cut in %s, so its dates and the partitions' differ", name, ours),
			fmt.Sprintf("unless that is meant, set calendar.timezone: %q", name))
	}
}

func (s *Subject) checkCalendar(tables *section) {
	dated := slices.ContainsFunc(s.Config.Tables, func(t config.Table) bool { return len(t.DayColumns) > 0 })
	if c := s.Config.Calendar; dated && c.Grace == 0 && !c.Manual {
		tables.warn("grace is 0s beside day_columns, so a row dated just before the day's end and committed just after it misses its partition",
			"set calendar.grace: 5m")
	}
	if s.Config.Lake.Refresh > 0 && s.Config.Calendar.Manual {
		tables.warn("lake.refresh does nothing under close: manual, where a day has no name until it is closed", "set calendar.close: clock")
	}
}

func checkTable(tables *section, table *row.Table, route *router.Route) {
	for _, misfit := range route.Misfits(table) {
		tables.fault(misfit.Error(), "")
	}
	if table.Key() == nil {
		tables.warn(table.Name.String()+" has no key, so it is read in one piece, perhaps under a brief lock, and an update counts as a delete and an insert",
			"if you can: ALTER TABLE "+source.QuoteTable(table.Name)+" ADD PRIMARY KEY (...);")
	}
	for _, key := range table.ForeignKeys {
		var actions []string
		if key.OnDelete != "" {
			actions = append(actions, "ON DELETE "+key.OnDelete)
		}
		if key.OnUpdate != "" {
			actions = append(actions, "ON UPDATE "+key.OnUpdate)
		}
		if actions != nil {
			tables.warn(fmt.Sprintf("%s has foreign key %s with %s; the binlog hides what cascades, so the table is read again after such changes to %s",
				table.Name, key.Name, strings.Join(actions, " and "), key.Parent),
				"nothing if it is small; otherwise have the application change its rows, and make the key RESTRICT")
		}
	}
}

// checkEntries finds the entries that no table takes. Each entry's output is named by its number, for the router to tell.
func (s *Subject) checkEntries(tables *section, listed []source.Listed, foldsNames bool) {
	numbered := make([]config.Table, len(s.Config.Tables))
	for i, entry := range s.Config.Tables {
		numbered[i] = config.Table{Database: entry.Database, Match: entry.Match, Also: entry.Also, As: strconv.Itoa(i), Strategy: config.Full}
	}
	taken := func(entries []config.Table) map[string]bool {
		names, routes := map[string]bool{}, s.Router(entries)
		for _, table := range listed {
			if route := routes.Route(table.Name, foldsNames); route != nil {
				for _, output := range route.Outputs {
					names[output.Name] = true
				}
			}
		}
		return names
	}
	used := taken(numbered)
	for i, entry := range s.Config.Tables {
		if used[numbered[i].As] || entry.Match == "*" {
			continue
		}
		name := fmt.Sprintf("the entry on line %d, for %q,", entry.Line, entry.Match)
		alone := numbered[i]
		switch alone.Also = false; {
		case len(taken([]config.Table{alone})) == 0:
			if entry.Strategy != config.Skip {
				tables.warn(name+" matches no table", "check its spelling, its database and the user's grants; a table that is created later is captured")
			}
		case entry.Also:
			tables.warn(name+" adds an output to tables that are not captured", "give them an entry without `also`")
		case len(entry.Columns)+len(entry.ExcludeColumns)+len(entry.Masks)+len(entry.Where) > 0 || entry.Strategy == config.Skip:
			tables.warn(name+" never applies, so what it leaves out or masks may land", "move it above the entry that takes its tables")
		default:
			tables.warn(name+" never applies", "move it above the entry that takes its tables")
		}
	}
}
