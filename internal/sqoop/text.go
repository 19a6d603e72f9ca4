package sqoop

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decodeText reads a file's content as the config is read: UTF-16 and a byte order mark are decoded, and other bytes
// stay as they are.
func decodeText(content []byte) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(content))
	return text, err
}
