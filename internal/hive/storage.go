package hive

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"daybook/internal/fault"
	"daybook/writers/partition"
)

const (
	textSerDe    = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
	lzoInput     = "com.hadoop.mapred.DeprecatedLzoTextInputFormat"
	textOutput   = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"
	lzoExtension = ".lzo"
)

// storage gives the clauses that say how files are read.
func (o *Options) storage() (string, error) {
	if o.Text == nil {
		return "STORED AS PARQUET", nil
	}
	delimiter := o.Text.Delimiter
	if len(delimiter) != 1 {
		return "", fault.Setupf("Hive's text reader splits fields at one byte, and lake.text.delimiter has %d; use one such as \"\\t\" or '\\001'", len(delimiter))
	}
	// Hive takes a number for a byte's code, which is signed.
	code := int8(delimiter[0])
	isDigit := code >= '0' && code <= '9'
	if isDigit || code < 0 {
		delimiter = strconv.Itoa(int(code))
	}
	properties := fmt.Sprintf("'field.delim'=%s, 'serialization.null.format'=%s", literal(delimiter), literal(o.Text.NullString))
	if o.Text.Special == "escape" {
		properties += `, 'escape.delim'='\\', 'serialization.escape.crlf'='true'`
	}
	files := "TEXTFILE"
	if o.Text.Compression == "lzo" {
		files = fmt.Sprintf("INPUTFORMAT '%s'\n  OUTPUTFORMAT '%s'", lzoInput, textOutput)
	}
	return fmt.Sprintf("ROW FORMAT SERDE '%s'\n  WITH SERDEPROPERTIES (%s)\nSTORED AS %s", textSerDe, properties, files), nil
}

// reads reports whether a table with that storage reads a published file.
func (o *Options) reads(file string) bool {
	if isParquet := path.Ext(file) == ".parquet"; isParquet || o.Text == nil {
		return isParquet && o.Text == nil
	}
	return (path.Ext(file) == lzoExtension) == (o.Text.Compression == "lzo")
}

// location spells a folder of the lake as Hadoop does: with no user, and nothing escaped.
func (o *Options) location(folder string) string {
	rest, onHDFS := strings.CutPrefix(o.Root, "hdfs://")
	if !onHDFS {
		return "file://" + path.Join(o.Root, folder)
	}
	host, root, _ := strings.Cut(rest, "/")
	if host = host[strings.LastIndexByte(host, '@')+1:]; strings.Contains(host, ",") {
		host = "" // Hadoop knows several NameNodes only as its default file system, or by a name that is not here
	}
	return "hdfs://" + host + path.Join("/", root, folder)
}

// tableFolder is a partition's folder without its day.
func (o *Options) tableFolder(names partition.Names) string {
	var kept []string
	for element := range strings.SplitSeq(o.Path, "/") {
		if !strings.Contains(element, "{day}") && !strings.Contains(element, "{time}") || strings.Contains(element, "{table}") {
			kept = append(kept, element)
		}
	}
	return partition.Folder(strings.Join(kept, "/"), partition.Names{Database: names.Database, Table: names.Table})
}

// partitionColumn is the name that the path gives a placeholder, as in dt={day}.
func (o *Options) partitionColumn(placeholder, otherwise string) string {
	for element := range strings.SplitSeq(o.Path, "/") {
		if name, found := strings.CutSuffix(element, "="+placeholder); found && name != "" && name == plainName(name) {
			return name
		}
	}
	return otherwise
}
