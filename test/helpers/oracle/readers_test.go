package oracle_test

import (
	"testing"
	"time"

	"daybook/test/helpers/mysqltest"
	"daybook/test/helpers/oracle"
)

// PyArrow wrote testdata/types, with INT96 timestamps and the values that the lake should hold for these rows.
const types = `
SET sql_mode = '', time_zone = '+00:00';
CREATE TABLE types (i INT, u BIGINT UNSIGNED, flag BIT(1), bits BIT(12), d DECIMAL(16,2), wide DECIMAL(40,1), f FLOAT, g DOUBLE,
	day DATE, wall DATETIME(6), instant TIMESTAMP NULL, s VARCHAR(9) CHARSET gbk, b VARBINARY(9), t TIME);
INSERT INTO types VALUES
	(-7, 18446744073709551615, 1, 4095, -0.05, 1.5, 1.2345678, 0.1, '1969-12-31', '9999-12-31 23:59:59.25', '2020-06-14 16:00:00', '订单', x'00ff', '-01:02:03'),
	(NULL, 0, 0, NULL, 0, NULL, NULL, NULL, '2020-00-14', '0000-00-00', NULL, '', '', NULL)`

func TestReadersAgree(t *testing.T) {
	const folder = "testdata/types"
	want := oracle.Partition(t, folder)
	for _, version := range mysqltest.Versions() {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			server := mysqltest.Start(t, version)
			query := oracle.Query{Database: server.NewDatabase(t), Table: "types", Zone: time.FixedZone("", 8*3600)}
			server.Exec(t, query.Database, types)
			oracle.Same(t, "MySQL", want, oracle.Select(t, server.DB, query))
		})
	}
	t.Run("Spark", func(t *testing.T) {
		t.Parallel()
		oracle.Same(t, "Spark", want, oracle.Spark(t, folder)[0])
	})
	if _, err := oracle.ReadPartition(folder, false); err == nil {
		t.Error("a closed partition passes for an open one")
	}
}
