package dayclose

import (
	"daybook/internal/manifest"
	"daybook/internal/row"
	"daybook/writers/partition"
)

// Layout is the shape of one of a day's partitions.
type Layout struct {
	// Name is its key in the receipt, and Names fill the template of its folder.
	Name  string
	Names partition.Names
	// Sources are the tables whose rows it holds.
	Sources []row.TableName
	// Comment is that of its first source table.
	Comment string
	// Columns is nil where Trouble says why the partition cannot be written.
	Columns []row.Column
	Trouble error
}

// Layouts describes a day's partitions, or the named ones, whether or not they are due.
func (o Options) Layouts(m *manifest.Manifest, cut *manifest.Cut, names []string) ([]Layout, error) {
	outputs, err := Scope{Outputs: names}.narrow((&Closer{Options: o}).outputs(m, cut))
	layouts := make([]Layout, len(outputs))
	for i, output := range outputs {
		first, l := output.members[0], &layouts[i]
		l.Name = output.name
		l.Names = partition.Names{Database: first.CutTable.Name.Database, Table: first.Output.Name, Day: output.day.Date(), Time: output.day.Time()}
		for _, member := range output.members {
			l.Sources = append(l.Sources, member.CutTable.Name)
		}
		if source := m.Table(first.CutTable.Name).Source; source != nil {
			l.Comment = source.Comment
		}
		var members []*member
		if members, _, l.Trouble = output.present(); l.Trouble == nil {
			l.Columns, l.Trouble = columnsOf(members)
		}
	}
	return layouts, err
}
