package dayclose

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/internal/version"
	"daybook/router"
)

// shape is the columns of a partition, and the place that each share's columns have among them.
type shape struct {
	columns []row.Column
	// isLive says of each column whether any share has it. The others hold NULL.
	isLive []bool
	// places gives, for each share, the position of each of its stored and then its added columns, or unplaced.
	places map[*Share][]int
}

const unplaced = -1

// shapeOf puts the shares' columns where the fields say, and the others after those: first the tables' own, then
// those that strategies add. Shards in the middle of a migration may differ: a column that one lacks is NULL in its
// rows, and of two types the wider is taken.
func shapeOf(fields *manifest.Fields, shares []*Share) (*shape, error) {
	fields = cmp.Or(fields, &manifest.Fields{})
	s := &shape{places: map[*Share][]int{}, isLive: make([]bool, len(fields.List))}
	for _, field := range fields.List {
		s.columns = append(s.columns, row.Column{Name: field.Name, Type: field.Type, Nullable: true})
	}
	for _, share := range shares {
		if err := s.placeStored(share, fields.Places[share.History.ID], len(shares) > 1); err != nil {
			return nil, err
		}
	}
	for _, share := range shares {
		for _, column := range share.addedColumns() {
			place := s.placeByName(column.Name, s.places[share])
			s.places[share] = append(s.places[share], place)
			if err := s.take(place, column, share); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

// placeStored goes by a column's ID before its name, so that a renamed column keeps its place.
func (s *shape) placeStored(share *Share, known map[int]int, isMerged bool) error {
	columns := share.schema().Columns
	places := slices.Repeat([]int{unplaced}, len(columns))
	for i := range columns {
		place, isKnown := known[router.SourceID(&columns[i])]
		if isKnown && !columns[i].Invisible && !slices.Contains(places, place) {
			places[i] = place
		}
	}
	unfilled := share.unfilledAt(share.Cut.After)
	for i, column := range columns {
		if column.Invisible {
			continue
		}
		if places[i] == unplaced {
			places[i] = s.placeByName(column.Name, places)
		}
		column.Nullable = column.Nullable || isMerged || slices.Contains(unfilled, column.ID)
		if err := s.take(places[i], column, share); err != nil {
			return err
		}
	}
	s.places[share] = places
	return nil
}

// placeByName gives the first place of that name that is not taken, and makes one where there is none.
func (s *shape) placeByName(name string, taken []int) int {
	for place := range s.columns {
		if strings.EqualFold(s.columns[place].Name, name) && !slices.Contains(taken, place) {
			return place
		}
	}
	s.columns = append(s.columns, row.Column{Name: name})
	s.isLive = append(s.isLive, false)
	return len(s.columns) - 1
}

func (s *shape) take(place int, column row.Column, share *Share) error {
	held := &s.columns[place]
	switch {
	case !s.isLive[place]:
		*held = column
		s.isLive[place] = true
	case reflect.DeepEqual(held.Type, column.Type), row.Widens(&column.Type, &held.Type):
	case row.Widens(&held.Type, &column.Type):
		held.Type = column.Type
	default:
		return ownFault{fmt.Errorf("column %s is %s in %s, and %s in an earlier shard; give the shards one type, or names of their own",
			column.Name, column.Type.Name, share.Member.Table, held.Type.Name)}
	}
	return nil
}

// fields gives the earlier fields with what the shape has added to them.
func (s *shape) fields(earlier *manifest.Fields) *manifest.Fields {
	fields := &manifest.Fields{Places: map[string]map[int]int{}}
	maps.Copy(fields.Places, earlier.Places)
	for _, column := range s.columns {
		fields.List = append(fields.List, manifest.Field{Name: column.Name, Type: column.Type})
	}
	for share, places := range s.places {
		known := map[int]int{}
		maps.Copy(known, earlier.Places[share.History.ID])
		for i, column := range share.schema().Columns {
			if places[i] != unplaced {
				known[router.SourceID(&column)] = places[i]
			}
		}
		fields.Places[share.History.ID] = known
	}
	return fields
}

// shape gives the partition's columns. A day that has been published before keeps the width that it had.
func (t *Task) shape(shares []*Share) (*shape, error) {
	s, err := shapeOf(t.Fields, shares)
	if err != nil {
		return nil, err
	}
	for last := len(s.columns) - 1; last >= t.Output.Width && !s.isLive[last]; last-- {
		s.columns = s.columns[:last]
	}
	s.renameDropped()
	return s, nil
}

// renameDropped frees the names that live columns have taken over from dropped ones.
func (s *shape) renameDropped() {
	for i := range s.columns {
		isTaken := func() bool {
			return row.Find(s.columns[:i], s.columns[i].Name) >= 0 || row.Find(s.columns[i+1:], s.columns[i].Name) >= 0
		}
		for !s.isLive[i] && isTaken() {
			s.columns[i].Name += "_dropped"
		}
	}
}

// takeFields has a text partition keep the positions that its output's columns have had.
func (t *Task) takeFields(m *manifest.Manifest) {
	if !t.Settings.IsText() {
		return
	}
	t.Fields = m.Fields[t.fieldsKey()]
	if t.Fields == nil {
		t.Fields = t.fieldsAsRead(m)
	}
	t.bindFields()
	t.Output.Width = len(t.Fields.List)
}

// fieldsAsRead gives the columns that tables on their first day had when they were read. A Hive table may have been
// made from those, before any schema change of that day.
func (t *Task) fieldsAsRead(m *manifest.Manifest) *manifest.Fields {
	shares, _, _ := t.present()
	var asRead []*Share
	for _, share := range shares {
		if share.Cut.First && !share.Cut.Created && m.Table(share.Member.Table).Reconfigured == 0 {
			oldest := *share
			oldest.Cut.Schema = slices.Min(slices.Collect(maps.Keys(share.History.Schemas)))
			asRead = append(asRead, &oldest)
		}
	}
	s, err := shapeOf(nil, asRead)
	if err != nil {
		return &manifest.Fields{}
	}
	return s.fields(&manifest.Fields{})
}

// bindFields adds the day's columns to the task's fields. Trouble is left for the writing of the partition to report.
func (t *Task) bindFields() {
	shares, _, err := t.present()
	if err != nil {
		return
	}
	if s, err := shapeOf(t.Fields, shares); err == nil {
		t.Fields = s.fields(t.Fields)
	}
}

func fieldsOf(tasks []*Task) version.SetFields {
	fields := map[string]*manifest.Fields{}
	for _, task := range tasks {
		if task.Fields != nil && len(task.Fields.List) > 0 {
			fields[task.fieldsKey()] = task.Fields
		}
	}
	return version.SetFields{Fields: fields}
}
