package envelope

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/internal/row"
)

func TestManualShowsRealMessages(t *testing.T) {
	page, err := os.ReadFile("../../docs/kafka-formats.md")
	require.NoError(t, err)
	var shown []string
	for _, block := range regexp.MustCompile("(?s)```json\n(.*?)```").FindAllSubmatch(page, -1) {
		var compact bytes.Buffer
		require.NoError(t, json.Compact(&compact, block[1]))
		shown = append(shown, compact.String())
	}

	stream := newStream([]int{0}, row.Column{Name: "id", Type: row.BigIntType}, row.Column{Name: "status", Type: varchar, Nullable: true},
		row.Column{Name: "amount", Type: money, Nullable: true}, row.Column{Name: "created", Type: wall, Nullable: true})
	event := update
	event.Row, event.Last = 0, true
	paid := change{stream, newRows(t, stream, "7|unpaid|199.00|2020-06-14 15:58:30", "7|paid|199.00|2020-06-14 15:58:30"), event}
	example := func(format string) Record { return encodeAll(t, newEncoder(t, format), paid)[0] }
	expectLines(t, shown, string(bytes.Join([][]byte{
		example("debezium").Key, example("debezium").Value, example("debezium-schema").Key, example("debezium-schema").Value,
		example("maxwell").Key, example("maxwell").Value, example("canal").Value,
	}, []byte("\n"))))
}
