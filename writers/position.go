package writers

import (
	"fmt"

	"daybook/internal/row"
)

// PositionKey names the position of a source table under one output name. An output that has lost the table's
// rows leaves that position out, and is then sent them again.
func PositionKey(source row.TableName, name string) string {
	return fmt.Sprintf("%q.%q as %q", source.Database, source.Table, name)
}
