package partition

import (
	"fmt"
	"path"
	"strings"
)

// stateFolder is where Daybook keeps its own files under the root.
const stateFolder = "_daybook"

// Names fill the placeholders of a path template.
type Names struct{ Database, Table, Day, Time string }

// Folder is the slash path of a partition, relative to the root. Whatever the names, each stays within one element
// of the path, and the path stays under the root and out of any instance's state.
func Folder(template string, n Names) string {
	filled := strings.NewReplacer(
		"{database}", escape(n.Database),
		"{table}", escape(n.Table),
		"{day}", escape(n.Day),
		"{time}", escape(n.Time),
	).Replace(template)
	elements := strings.Split(path.Clean("/" + filled)[1:], "/")
	for i, element := range elements {
		if strings.EqualFold(element, stateFolder) {
			elements[i] = "%5F" + element[1:]
		}
	}
	return strings.Join(elements, "/")
}

// escape percent-escapes what Hive escapes in a partition's value, and a name of nothing but dots.
func escape(name string) string {
	if strings.Trim(name, ".") == "" {
		return strings.Repeat("%2E", len(name))
	}
	var escaped []byte
	for _, c := range []byte(name) {
		if c < ' ' || c == 0x7f || strings.IndexByte(`"#%'*/:=?\{[]^`, c) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}
