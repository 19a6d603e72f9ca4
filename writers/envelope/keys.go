package envelope

import (
	"strings"

	"daybook/writers"
)

// KeySpace is the same for two source tables whose rows can have the same record key. It is empty for a stream
// whose keys are null, or name its source table.
func (e *Encoder) KeySpace(stream *writers.Stream) string {
	isDebezium := e.format == "debezium" || e.format == "debezium-schema"
	if !isDebezium || len(stream.Schema.Key) == 0 || stream.Shard >= 0 {
		return ""
	}
	space := keyNames(stream)
	if e.format == "debezium-schema" {
		// The key's schema names the output. It names the database too, but a sink that merges shards drops that.
		space = quote(stream.Name) + ":" + space
	}
	return space
}

// KeySpelling differs where the format or a schema change gives the same row another key, or another partition.
func (e *Encoder) KeySpelling(stream *writers.Stream) string {
	if e.format == "debezium-schema" {
		return keySchema(e.format, newFields(stream, keyPositions(stream), e.debeziumKeySpeller))
	}
	return e.format + ":" + keyNames(stream)
}

func keyNames(stream *writers.Stream) string {
	var names []string
	for _, position := range keyPositions(stream) {
		names = append(names, quote(stream.Schema.Columns[position].Name))
	}
	return strings.Join(names, ",")
}
