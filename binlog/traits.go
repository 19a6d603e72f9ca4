package binlog

import (
	"context"

	"daybook/binlog/internal/jsonb"
	"daybook/internal/source"
)

// traits are what decoding needs of a server that its version does not tell.
type traits struct {
	collations map[int]string
	json       jsonb.Style
}

func learnTraits(ctx context.Context, server *source.Server, conn *source.Conn) (*traits, error) {
	collations, err := server.Collations(ctx)
	if err != nil {
		return nil, err
	}
	t := &traits{collations: collations.ByID}
	if server.Info.MariaDB {
		return t, nil
	}
	records, err := conn.Records("SELECT " + jsonb.Sample + " AS sample")
	for _, record := range records {
		t.json = jsonb.StyleOf(record["sample"])
	}
	return t, err
}
