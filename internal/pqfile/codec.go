package pqfile

import (
	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/snappy"
)

// Snappy writes ordinary Snappy blocks. It gives up some size for much less work than parquet-go's own codec.
var Snappy compress.Codec = &fastSnappy{}

type fastSnappy struct{ snappy.Codec }

func (*fastSnappy) Encode(dst, src []byte) ([]byte, error) { return s2.EncodeSnappy(dst, src), nil }
