package sqoop

import (
	"context"
	"fmt"

	"daybook/internal/fault"
)

// ListDatabases prints the databases that the user can see, one a line.
func ListDatabases(ctx context.Context, args []string, o Options) error {
	c, err := parseListing(args)
	if err != nil {
		return err
	}
	return classify(ctx, list(ctx, c, "SELECT schema_name AS name FROM information_schema.schemata ORDER BY 1", o))
}

// ListTables prints the tables and views of the URL's database, one a line.
func ListTables(ctx context.Context, args []string, o Options) error {
	c, err := parseListing(args)
	if err != nil {
		return err
	}
	if c.database == "" {
		return fault.Setupf("--connect names no database: write %s", urlShape)
	}
	return classify(ctx, list(ctx, c, "SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY 1", o))
}

func parseListing(args []string) (connection, error) {
	a, err := connectionFlags.parse(args)
	if err != nil {
		return connection{}, err
	}
	return parseConnection(a)
}

func list(ctx context.Context, c connection, query string, o Options) error {
	server, err := c.connect(ctx, o.Log)
	if err != nil {
		return err
	}
	defer server.Close()
	conn, err := c.dial(ctx, server)
	if err != nil {
		return err
	}
	defer conn.Leave()
	records, err := conn.Records(query)
	for _, record := range records {
		if _, err := fmt.Fprintln(o.Results, record["name"]); err != nil {
			return err
		}
	}
	return err
}
