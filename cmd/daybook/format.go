package main

import (
	"daybook/internal/config"
	"daybook/writers"
	"daybook/writers/parquet"
	"daybook/writers/text"
)

func lakeFormat(c *config.Config) (writers.Format, error) {
	if c.Lake.Format == config.FormatText {
		options := textOptions(c)
		options.Compression = c.Lake.Compression
		return text.NewFormat(options)
	}
	return parquet.NewFormat(parquet.Options{Compression: c.Lake.Compression, Micros: c.Lake.Micros, Zone: c.Calendar.Zone, GroupBytes: int(c.Memory / 16)})
}

// textOptions say how the config spells rows as text, without compression.
func textOptions(c *config.Config) text.Options {
	t := &c.Lake.Text
	return text.Options{Delimiter: t.Delimiter, NullString: t.NullString, NullNonString: t.NullString, Special: t.SpecialCharacters, Zone: c.Calendar.Zone}
}
