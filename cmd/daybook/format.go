package main

import (
	"errors"

	"daybook/internal/config"
	"daybook/writers"
	"daybook/writers/parquet"
)

func lakeFormat(c *config.Config) (writers.Format, error) {
	if c.Lake.Format == config.FormatText {
		return nil, errors.New("this build writes only Parquet; set `lake.format: parquet`")
	}
	return parquet.NewFormat(parquet.Options{Compression: c.Lake.Compression, Micros: c.Lake.Micros, Zone: c.Calendar.Zone, GroupBytes: int(c.Memory / 16)})
}
