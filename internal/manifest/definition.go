package manifest

import (
	"slices"

	"daybook/internal/row"
)

// Next numbers the new columns of a definition that the log has derived from this one, and gives the result.
func (d Definition) Next(source *row.Table) Definition {
	for i := range source.Columns {
		if source.Columns[i].ID == 0 {
			d.LastColumnID++
			source.Columns[i].ID = d.LastColumnID
		}
	}
	d.Source = source
	return d
}

// NextByName is Next for a definition that was not derived from this one. Its columns take the IDs of their
// namesakes, so that rows can be compared across the two. Where a concealed column has no namesake, any new column
// may be that one renamed, and is concealed too.
func (d Definition) NextByName(source *row.Table) Definition {
	var earlier []row.Column
	if d.Source != nil {
		earlier = d.Source.Columns
	}
	hasLostSecret := slices.ContainsFunc(earlier, func(column row.Column) bool {
		return slices.Contains(d.Concealed, column.ID) && row.Find(source.Columns, column.Name) < 0
	})
	for i := range source.Columns {
		column := &source.Columns[i]
		if namesake := row.Find(earlier, column.Name); namesake >= 0 {
			column.ID = earlier[namesake].ID
			column.Fill = earlier[namesake].Fill
			continue
		}
		d.LastColumnID++
		column.ID = d.LastColumnID
		column.Fill = nil
		if hasLostSecret {
			d.Concealed = append(slices.Clip(d.Concealed), column.ID)
		}
	}
	d.Source = source
	return d
}
