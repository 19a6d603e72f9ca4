package dayclose

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"daybook/internal/calendar"
	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/router"
	"daybook/writers/partition"
)

// output is one folder of a day. It has several members where shards are merged.
type output struct {
	// name is its key in the receipt.
	name, folder string
	day          calendar.Day
	members      []*member
}

// member is a source table's share of an output.
type member struct {
	manifest.CutTable
	router.Output
	selection router.Selection
	history   *manifest.History
	through   int64
	// late is set where the rows come from a later state than the cut's.
	late bool
}

func (m *member) schema() *row.Schema { return m.history.Schemas[m.Schema] }

func (c *Closer) outputs(m *manifest.Manifest, cut *manifest.Cut) []*output {
	var outputs []*output
	byFolder, folders, day := map[string]*output{}, map[string]int{}, calendar.Day(cut.Day)
	for _, share := range cut.Tables {
		route, table := c.Router.RouteIn(m, share.Name), m.Table(share.Name)
		if route == nil || table == nil {
			continue
		}
		for _, routed := range route.Outputs {
			if !routed.Lake {
				continue
			}
			folder := partition.Folder(c.Path, partition.Names{Database: share.Name.Database, Table: routed.Name, Day: day.Date(), Time: day.Time()})
			o := byFolder[folder]
			if o == nil {
				o = &output{name: routed.Name, folder: folder, day: day}
				byFolder[folder], outputs = o, append(outputs, o)
				folders[o.name]++
			}
			part := &member{CutTable: share, Output: routed, history: table.History, through: cut.Seq}
			part.First = share.First || slices.Contains(share.NewOutputs, routed.Name)
			if !part.First || share.Created || !c.SkipFirstDay {
				part.selection = routed.Selects(part.First || share.Missing != "" && !table.HadFirstDay)
			}
			if share.PerhapsOlder && c.SkipFirstDay {
				part.Inexact = cmp.Or(part.Inexact, "CREATE TABLE IF NOT EXISTS does not tell whether the table is new, so it may hold rows of earlier days")
			}
			o.members = append(o.members, part)
		}
	}
	for _, o := range outputs {
		if folders[o.name] > 1 {
			o.name = o.members[0].CutTable.Name.Database + "." + o.name
		}
	}
	return outputs
}

func (s Scope) narrow(outputs []*output) ([]*output, error) {
	if len(s.Outputs) == 0 {
		return outputs, nil
	}
	for _, name := range s.Outputs {
		if !slices.ContainsFunc(outputs, func(o *output) bool { return o.answersTo(name) }) {
			return nil, fault.Setupf("that day has no table named %q; its receipt lists them", name)
		}
	}
	return slices.DeleteFunc(outputs, func(o *output) bool { return !slices.ContainsFunc(s.Outputs, o.answersTo) }), nil
}

func (o *output) answersTo(name string) bool {
	return o.name == name || slices.ContainsFunc(o.members, func(m *member) bool {
		return m.CutTable.Name.Table == name || m.CutTable.Name.String() == name
	})
}

func (o *output) due() bool {
	return slices.ContainsFunc(o.members, func(m *member) bool { return m.selection != router.Selection{} })
}

// takeLate moves the members that are selected by date to the manifest's own position.
func (o *output) takeLate(m *manifest.Manifest) {
	for _, part := range o.members {
		table := m.Table(part.CutTable.Name)
		if part.selection.Dated && table.History != nil && table.Doubt == nil && !table.Dropped {
			part.late, part.through, part.Schema = true, m.Seq, table.History.Schema
			part.Missing, part.Inexact, part.selection.Removed = "", "", false
		}
	}
}

// present gives the members that have rows to give, and why the partition is inexact.
func (o *output) present() (members []*member, inexact string, err error) {
	for i, m := range o.members {
		reason := m.Inexact
		if m.Missing != "" {
			reason = m.Missing
		} else {
			members = append(members, m)
		}
		if reason != "" && len(o.members) > 1 {
			reason = m.CutTable.Name.String() + ": " + reason
		}
		if inexact == "" {
			inexact = reason
		}
		if i > 0 && o.members[i-1].CutTable.Name == m.CutTable.Name {
			return nil, "", ownFault{fmt.Errorf("two entries of the config land %s in %s; give one another `as`", m.CutTable.Name, o.folder)}
		}
	}
	if len(members) == 0 {
		return nil, "", ownFault{errors.New(inexact)}
	}
	return members, inexact, nil
}

// columnsOf gives the columns of a partition. Shards in the middle of a migration may differ: a column that one
// lacks is NULL in its rows, and of two types the wider is taken.
func columnsOf(members []*member) ([]row.Column, error) {
	var own, added []row.Column
	for _, m := range members {
		for _, column := range m.schema().Columns {
			i := row.Find(own, column.Name)
			switch {
			case column.Invisible:
			case i < 0:
				own = append(own, column)
			case reflect.DeepEqual(own[i].Type, column.Type), row.Widens(&column.Type, &own[i].Type):
			case row.Widens(&own[i].Type, &column.Type):
				own[i].Type = column.Type
			default:
				return nil, ownFault{fmt.Errorf("column %s is %s in %s, and %s in an earlier shard; give the shards one type, or names of their own",
					column.Name, column.Type.Name, m.CutTable.Name, own[i].Type.Name)}
			}
		}
		for _, column := range m.AddedColumns() {
			if row.Find(added, column.Name) < 0 {
				added = append(added, column)
			}
		}
	}
	for i := range own {
		own[i].Nullable = own[i].Nullable || len(members) > 1
	}
	return append(own, added...), nil
}
