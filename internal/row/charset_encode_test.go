package row

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// A key that is converted otherwise than by the server would make its row look new.
func TestABackslashIsConvertedToSJISAsByTheServer(t *testing.T) {
	var text Vector
	text.Reset(&StringType)
	text.AppendBytes([]byte(`a\`))
	converted := Convert(&StringType, &Type{Kind: Text, Name: "text", Charset: "sjis"}, &text, &Vector{})
	require.Equal(t, []byte{'a', 0x81, 0x5F}, converted.Bytes(0))
}
